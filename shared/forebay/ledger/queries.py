"""Looking jobs up."""

import re
from datetime import UTC, datetime

from pydantic import Field

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import NotFoundError
from forebay.jobs import AT_FAULT, NEEDS_ATTENTION, Job, Status, printable
from forebay.ledger.entry import Entry
from forebay.paging import Page, Paged, cursor_field, limit_field
from forebay.store.database import Database, Read

#: Fewer digits, such as a year, would find ids by chance.
MIN_ID_SEARCH = 6

_IN_NEED = ", ".join(f"'{status}'" for status in NEEDS_ATTENTION)
#: A condition on `jobs j`. Until an attempt needs attention, its job stands for it.
IS_LISTED = f"(j.attempt_of IS NULL OR j.status IN ({_IN_NEED}))"
#: To be formatted with a name for `jobs`.
IS_AT_FAULT = "{}.status IN (" + ", ".join(f"'{status}'" for status in AT_FAULT) + ")"
IS_MENDED = f"(j.superseded_by IS NOT NULL AND {IS_AT_FAULT.format('j')})"
_WANTS_ATTENTION = f"(j.status IN ({_IN_NEED}) AND NOT {IS_MENDED})"


class JobFilter(Paged):
    status: list[Status] = Field(default_factory=list, description="Any of these.")
    folder: str | None = None
    parent: str | None = Field(None, description="Members of the archive that has this job.")
    name: str | None = Field(
        None, description="A part of the file's path. `*` stands for any text."
    )
    search: str | None = Field(
        None, description="As `name`, or the start of a job's id or of its SHA-256."
    )
    since: datetime | None = Field(None, description="Received at or after. UTC if without zone.")
    until: datetime | None = Field(None, description="Received before. UTC if without zone.")
    attention: bool = Field(False, description="Only those that need attention.")
    attention_first: bool = Field(False, description="Those that need attention, then the rest.")
    cursor: str | None = cursor_field(r"^a?[0-9]{1,18}$")
    limit: int = limit_field(50)


async def find_entry(db: Database, job_id: str, caller: Clearance = UNLIMITED) -> Entry:
    sql = f"SELECT * FROM jobs j WHERE id = $1 AND {caller.admits_job('j')}"
    rows = await db.read(sql, printable(job_id))
    if not rows:
        raise NotFoundError(f"There is no job {job_id!r}.")
    return Entry(**rows[0])


def job_conditions(wanted: JobFilter, caller: Clearance = UNLIMITED) -> tuple[str, list[object]]:
    """A condition on `jobs j`, and its values. It takes no notice of pages."""
    named = "lower(j.file) LIKE lower({0}) ESCAPE '!'"
    # Without its first sign, the pattern is one for the start of a text.
    started = "LIKE lower(substr({0}, 2)) ESCAPE '!'"
    is_hex = re.fullmatch(f"[0-9a-fA-F]{{{MIN_ID_SEARCH},}}", wanted.search or "")
    by_id = f" OR j.id {started} OR j.sha256 {started}" if is_hex else ""
    conditions = {
        "j.status = ANY({})": wanted.status or None,
        "j.folder = {}": wanted.folder and printable(wanted.folder),
        "j.parent_id = {}": wanted.parent and printable(wanted.parent),
        named: wanted.name and like_pattern(wanted.name),
        f"({named}{by_id})": wanted.search and like_pattern(wanted.search),
        "j.received_at >= {}": wanted.since and _zoned(wanted.since),
        "j.received_at < {}": wanted.until and _zoned(wanted.until),
    }
    given = {sql: value for sql, value in conditions.items() if value not in (None, "")}
    numbered = (sql.format(f"${number}") for number, sql in enumerate(given, start=1))
    listed = _WANTS_ATTENTION if wanted.attention else IS_LISTED
    return " AND ".join([*numbered, listed, caller.admits_job("j")]), list(given.values())


async def list_entries(
    db: Database, wanted: JobFilter, caller: Clearance = UNLIMITED
) -> Page[Entry]:
    """Newest first."""
    where, values = job_conditions(wanted, caller)
    cursor = wanted.cursor or ""
    # The condition of each part of the list, by the mark that its cursors start with.
    parts = {"": "TRUE"}
    if wanted.attention_first:
        parts = {"": f"NOT {_WANTS_ATTENTION}"}
        if not cursor.isdigit():
            parts = {"a": _WANTS_ATTENTION, **parts}
    before = f"AND j.rank <= {int(cursor.removeprefix('a'))}" if cursor else ""
    found: list[Entry] = []
    marks: dict[int, str] = {}
    for mark, part in parts.items():
        rows = await db.read(
            f"SELECT * FROM jobs j WHERE {where} AND {part} {before}"
            f" ORDER BY j.rank DESC LIMIT {wanted.limit + 1 - len(found)}",
            *values,
        )
        found += [Entry(**row) for row in rows]
        marks |= {row["rank"]: mark for row in rows}
        before = ""
    return Page[Entry].of(found, wanted, lambda entry: f"{marks[entry.rank]}{entry.rank}")


async def list_jobs(db: Database, wanted: JobFilter) -> Page[Job]:
    page = await list_entries(db, wanted)
    return Page[Job](items=[entry.as_job() for entry in page.items], next=page.next)


async def snapshot_holding(read: Read, job_id: str) -> str:
    """The name of the snapshot that starts with the job's bytes: its own, or a later version's."""
    rows = await read(
        "WITH RECURSIVE links (id, kept_by) AS ("
        " SELECT id, bytes_kept_by FROM jobs WHERE id = $1 UNION ALL"
        " SELECT j.id, j.bytes_kept_by FROM links JOIN jobs j ON j.id = links.kept_by"
        ") SELECT id FROM links WHERE kept_by IS NULL",
        job_id,
    )
    return str(rows[0]["id"])


def like_pattern(name: str) -> str:
    escaped = printable(name).translate({ord(sign): f"!{sign}" for sign in "!%_"})
    return f"%{escaped.replace('*', '%')}%"


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
