"""Reads the rows of one kind in the order of their index, and adds the names by column."""

import contextlib
from collections.abc import AsyncGenerator, Iterator

import polars as pl

from forebay.clearance import Clearance
from forebay.export.columns import SENSOR, SERIES, TEXT, exported, measured
from forebay.export.formats import KINDS
from forebay.names import folded
from forebay.platforms.lookup import platform_condition, unknown_platform
from forebay.records import TIME, TIMELESS
from forebay.store.database import Transaction, as_time
from forebay_api.export.request import ExportRequest
from forebay_api.export.sources import looked_up, ranks_of, sources

KEYS_PER_PORTION = 10_000
MAX_QUERIES_PER_PORTION = 100

_SENSORS = """
SELECT n.sensor_id, n.platform, n.sensor, NULLIF(p.nationality, ''), NULLIF(p.identifier, '')
FROM sensor_names n LEFT JOIN (SELECT * FROM platforms WHERE {}) p ON p.id = n.platform_id
"""
_NAMED = """
SELECT COALESCE(merged_into, id) FROM platforms
WHERE folded = ANY($1) OR id IN (SELECT platform_id FROM synonyms WHERE folded = ANY($1))
"""
_SPANS = """
SELECT COALESCE(s.shown_id, p.key_id) AS key_id, min(p.first_time) AS first_time,
    max(p.last_time) AS last_time, count(s.shown_id) AS derived
FROM spans p LEFT JOIN series s ON p.kind = 'readings' AND s.id = p.key_id
WHERE p.kind = $1 AND p.job = ANY($2) GROUP BY 1
"""
_FLAGS = "LEFT JOIN flags f ON f.series_id = r.series_id AND f.time = r.time"
# As the view `readings` has them, but for 'good', which is cheaper to fill in afterwards.
_FLAGGED = {
    "quality": "CASE WHEN r.quality = 'bad' THEN 'bad' ELSE COALESCE(f.quality, r.quality) END",
    "reason": "COALESCE(r.reason || '; ' || f.reason, r.reason, f.reason)",
}


class Measurements:
    """Frames have the `exported` columns, and `key`, the id of each row's sensor or series."""

    def __init__(self, scan: Transaction, kind: str) -> None:
        self.kind = kind
        self.columns = exported(kind)
        self._scan = scan
        self._is_series = kind == "readings"
        self._key = "r.series_id" if self._is_series else "r.sensor_id"
        self._conditions = ["TRUE"]
        self._values: list[object] = []
        self._names = self._names_by_key = self._jobs = pl.DataFrame()

    async def choose(self, wanted: ExportRequest, caller: Clearance) -> None:
        self._names = await (
            self._series(wanted) if self._is_series else self._sensors(wanted, caller)
        )
        ranks = await ranks_of(self._scan, wanted.job, caller)
        self._jobs = await sources(self._scan, ranks, caller)
        if ranks is not None:
            await self._only_jobs(ranks)
        self._names_by_key = self._names.sort("key")
        if wanted.since:
            self._only("r.time >= {}", wanted.since)
        if wanted.until:
            self._only("r.time < {}", wanted.until)
            self._only("r.time <> {}", TIMELESS)
        if caller.level is not None:
            self._conditions.append(_shown(self.kind, caller))

    async def extents(self) -> pl.DataFrame:
        """Of each `key` with readings: their `first` and `last` time, how many `ranges`, and how
        many times have `fractions` of a second."""
        counts = dict.fromkeys(("ranges", "fractions"), pl.Int64())
        return await self._scan.frame(
            f"SELECT {self._key}, min(r.time), max(r.time), count(COALESCE(minimum, maximum)),"
            " count(NULLIF(CAST(date_part('epoch', r.time) * 1e6 AS BIGINT) % 1000000, 0))"
            f" FROM readings_rows r WHERE {self._key} = ANY(${len(self._values) + 1})"
            f" AND {' AND '.join(self._conditions)} GROUP BY 1",
            {"key": pl.Int32(), "first": TIME, "last": TIME, **counts},
            *self._values,
            self._names["key"].to_list(),
        )

    async def frames(self) -> AsyncGenerator[pl.DataFrame]:
        """Without names, which `completed` adds, away from the event loop."""
        columns = {**measured(self.kind), "job": pl.Int64(), "line": pl.Int32()}
        columns |= {} if self._is_series else {"privacy": TEXT}
        special = _FLAGGED if self._is_series else {}
        for listed, chosen, order in self._in_order_of_names():
            sql = (
                f"SELECT {self._key}, {', '.join(special.get(one, f'r.{one}') for one in columns)}"
                f" FROM {listed} {self.kind}_rows r {_FLAGS if self._is_series else ''}"
                f" WHERE {self._key} {chosen} AND {' AND '.join(self._conditions)}"
                f" ORDER BY {order}, r.time{'' if self._is_series else ', r.job, r.line'}"
            )
            frames = self._scan.frames(sql, {"key": pl.Int32(), **columns}, *self._values)
            async with contextlib.aclosing(frames):
                async for frame in frames:
                    yield frame

    def completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = looked_up(looked_up(rows, "key", self._names_by_key), "job", self._jobs)
        if self._is_series:
            rows = rows.with_columns(pl.col("quality").fill_null("good"), privacy="job_privacy")
        else:
            rows = rows.with_columns(pl.col("privacy").fill_null(pl.col("job_privacy")))
        return rows.select(*self.columns, "key")

    def _in_order_of_names(self) -> Iterator[tuple[str, str, str]]:
        """For each query: what to join with, a condition on the key, and what to order by."""
        for portion in self._names.iter_slices(KEYS_PER_PORTION):
            runs = list(_rising_runs(keys := portion["key"].to_list()))
            if len(runs) <= MAX_QUERIES_PER_PORTION:
                yield from (("", f"IN ({', '.join(map(str, run))})", self._key) for run in runs)
            else:
                places = ", ".join(map(str, enumerate(keys)))
                yield f"(VALUES {places}) k CROSS JOIN", "= k.column2", "k.column1"

    def _only(self, condition: str, value: object) -> None:
        self._values.append(value)
        self._conditions.append(condition.format(f"${len(self._values)}"))

    async def _only_jobs(self, ranks: list[int]) -> None:
        """Their spans stand in for an index on job."""
        self._only("r.job = ANY({})", ranks)
        spans = await self._scan.execute(_SPANS, self.kind, ranks)
        self._names = self._names.filter(pl.col("key").is_in([span["key_id"] for span in spans]))
        # A derived reading may lie outside the span of the values that it came from.
        if spans and not any(span["derived"] for span in spans):
            self._only("r.time >= {}", as_time(min(span["first_time"] for span in spans)))
            self._only("r.time <= {}", as_time(max(span["last_time"] for span in spans)))

    async def _sensors(self, wanted: ExportRequest, caller: Clearance) -> pl.DataFrame:
        """Rows name their platform, but the register's details have a privacy of their own."""
        sql, values = _SENSORS.format(platform_condition(caller)), []
        if wanted.platform:
            sql, values = (
                f"{sql} WHERE n.platform_id IN ({_NAMED})",
                [list(map(folded, wanted.platform))],
            )
        names = await self._scan.frame(sql, {"key": pl.Int32(), **SENSOR}, *values)
        return names.sort("platform", "nationality", "identifier", "sensor", "key")

    async def _series(self, wanted: ExportRequest) -> pl.DataFrame:
        sql = f"SELECT id, {', '.join(SERIES)} FROM series WHERE role IS NULL"
        given = {"location": wanted.location, "variable": wanted.variable}
        given = {column: names for column, names in given.items() if names}
        sql += "".join(f" AND {column} = ANY(${at})" for at, column in enumerate(given, 1))
        names = await self._scan.frame(sql, {"key": pl.Int32(), **SERIES}, *given.values())
        return names.sort("location", "variable", "qualifiers", "forecast_time", "member")


async def check_platform(scan: Transaction, name: str, caller: Clearance) -> None:
    """A hidden platform is refused as an unknown one is, unless the caller may see rows of it."""
    has_rows = (
        f"EXISTS (SELECT 1 FROM sensor_names n JOIN {kind}_rows r ON r.sensor_id = n.sensor_id"
        f" WHERE n.platform_id = platforms.id AND {_shown(kind, caller)})"
        for kind in KINDS
        if kind != "readings"
    )
    is_seen = " OR ".join([platform_condition(caller), *has_rows])
    sql = f"SELECT 1 FROM platforms WHERE id IN ({_NAMED}) AND ({is_seen})"
    if not await scan.execute(sql, [folded(name)]):
        raise await unknown_platform(scan.execute, name, caller)


def _shown(kind: str, caller: Clearance) -> str:
    """A condition on a row `r`."""
    of_job = f"r.job IN (SELECT rank FROM jobs j WHERE {caller.admits('j.privacy')})"
    own = f"{caller.admits('r.privacy')} OR r.privacy IS NULL AND {of_job}"
    return of_job if kind == "readings" else f"({own})"


def _rising_runs(keys: list[int]) -> Iterator[list[int]]:
    """The index gives each run in the order of the names, with no sorting of rows."""
    start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or keys[end] < keys[end - 1]:
            yield keys[start:end]
            start = end
