"""The reader that polls throughout, and what a run must have left behind."""

import asyncio
import contextlib
import json
import time
from collections import Counter

from forebay.errors import OutageError
from forebay.jobs import NEEDS_ATTENTION
from tests.harness import instant

# Spare readings count, since a file's readings are whole even while another file's are shown.
_READINGS = "(SELECT job, value FROM readings_rows UNION ALL SELECT job, value FROM readings_spare)"
_TOTALS = "SELECT file, sum(n) AS n, sum(total) AS total FROM ({}) r JOIN jobs ON rank = job"
_ROWS = {
    "states": "SELECT file, line, time, platform, latitude, longitude, elevation_m FROM states",
    "readings": "SELECT file, line, time, location, variable, value, unit, quality FROM readings",
    "spare readings": "SELECT file, line, time, value FROM readings_spare JOIN jobs ON rank = job",
}
_VISITS = "SELECT file, _line, site, minute, value FROM {} LEFT JOIN loaded_files USING (_job)"


async def _loaded_tables(db):
    return [row["table_name"] for row in await db.read("SELECT table_name FROM loaded_tables")]


class Reader:
    def __init__(self, db, wholes):
        self._db, self._wholes = db, wholes
        self._seen = set()
        self.polls = 0
        self.problems = set()

    async def keep_polling(self):
        while True:
            started = time.monotonic()
            with contextlib.suppress(OutageError):
                await self.poll()
            await asyncio.sleep(min(0.02 + 2 * (time.monotonic() - started), 0.5))

    async def poll(self):
        sources = [("job", "-elevation_m", "states_rows"), ("job", "value", f"{_READINGS} r")]
        sources += [("_job", "value", table) for table in await _loaded_tables(self._db)]
        by_job = " UNION ALL ".join(
            f"SELECT {job} AS job, count(*) AS n, sum({value}) AS total FROM {table} GROUP BY 1"
            for job, value, table in sources
        )
        rows = await self._db.read(f"{_TOTALS.format(by_job)} GROUP BY file")
        self.polls += 1
        found = {row["file"]: (int(row["n"]), round(row["total"])) for row in rows}
        for file, stored in list(found.items()):
            source = self._first_name(file, stored)
            found.setdefault(source, stored)
            if stored not in self._wholes[source]:
                self.problems.add(f"A reader saw {stored[0]} rows of {file}: no whole version.")
        self.problems |= {f"The rows of {file} vanished." for file in self._seen - found.keys()}
        self._seen |= found.keys()

    def _first_name(self, file, stored):
        """A table's copy takes over the job of a file that no longer has those bytes."""
        if self._wholes[file] or not file.startswith("table-"):
            return file
        return next((name for name, wholes in self._wholes.items() if stored in wholes), file)

    def files_never_seen(self):
        return [
            f"No row of {file} was stored."
            for file, wholes in self._wholes.items()
            if wholes and file not in self._seen
        ]


async def outcome(db):
    """All that must not depend on faults, or on the store."""
    queries = dict(_ROWS)
    for table in await _loaded_tables(db):
        queries[f"rows of {table.replace('.', '_')}"] = _VISITS.format(table)
    found = {}
    for kind, sql in queries.items():
        found[kind] = Counter(
            tuple(_moment(value) if name == "time" else value for name, value in row.items())
            for row in await db.read(sql)
        )
    # An upload whose answer was lost is sent again, and is then rightly a duplicate.
    jobs = await db.read(
        "SELECT file, sha256, status, counts, remarks FROM jobs"
        " WHERE origin IS NOT NULL OR status <> 'duplicate'"
    )
    found["jobs"] = Counter(
        (
            *(job["file"], job["sha256"], job["status"], job["counts"]),
            *(error["line"] for error in json.loads(job["remarks"]).get("errors", [])),
        )
        for job in jobs
    )
    return found


def _moment(stored):
    """In microseconds, as SQLite's own tables have it."""
    return stored if isinstance(stored, int) else round(instant(stored).timestamp() * 1e6)


def differences(calm, stormy):
    for kind, expected in calm.items():
        found = stormy.get(kind, Counter())
        for word, rows in (("missing", expected - found), ("too many", found - expected)):
            if rows:
                yield f"{kind}: {rows.total()} {word}, such as {list(rows)[:3]}"


async def loose_ends(db, site):
    sql = "SELECT id, file, status, owner, reported, remarks, superseded_by FROM jobs"
    for job in await db.read(sql):
        wants_report = job["status"] in NEEDS_ATTENTION and not job["superseded_by"]
        if not job["reported"] or job["status"] == "failed":
            yield f"A job did not end well: {job}"
        elif wants_report and not any(site.home.glob(f"reports/*{job['id']}*")):
            yield f"{job['file']} has no report."
    if left := batches_of(site):
        yield f"Batches are left over: {left[:3]}"
    for process in site.processes:
        if "Traceback" in process.log.read_text():
            yield f"{process.log} has a traceback."


def batches_of(site):
    return list(site.home.glob("blobs/batches/*"))
