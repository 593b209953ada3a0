"""Looking jobs up."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import NotFoundError
from forebay.jobs import Job, Status, printable
from forebay.ledger.entry import Entry
from forebay.store.database import Database, Read

MAX_PAGE_SIZE = 1000


class JobFilter(BaseModel):
    status: list[Status] = Field(default_factory=list, description="Any of these.")
    folder: str | None = None
    parent: str | None = Field(None, description="Members of the archive that has this job.")
    name: str | None = Field(
        None, description="A part of the file's path. `*` stands for any text."
    )
    since: datetime | None = Field(None, description="Received at or after. UTC if without zone.")
    until: datetime | None = Field(None, description="Received before. UTC if without zone.")
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$", description="A page's `next`.")
    limit: int = Field(50, ge=1, le=MAX_PAGE_SIZE)


class JobPage(BaseModel):
    items: list[Job]
    next: str | None


async def find_entry(db: Database, job_id: str, caller: Clearance = UNLIMITED) -> Entry:
    sql = f"SELECT * FROM jobs j WHERE id = $1 AND {caller.admits_job('j')}"
    rows = await db.read(sql, printable(job_id))
    if not rows:
        raise NotFoundError(f"There is no job {job_id!r}.")
    return Entry(**rows[0])


async def list_jobs(db: Database, wanted: JobFilter) -> JobPage:
    """Newest first."""
    conditions = {
        "status = ANY({})": wanted.status or None,
        "folder = {}": wanted.folder and printable(wanted.folder),
        "parent_id = {}": wanted.parent and printable(wanted.parent),
        "lower(file) LIKE lower({}) ESCAPE '!'": wanted.name and like_pattern(wanted.name),
        "received_at >= {}": wanted.since and _zoned(wanted.since),
        "received_at < {}": wanted.until and _zoned(wanted.until),
        "rank < {}": wanted.cursor and int(wanted.cursor),
    }
    given = {sql: value for sql, value in conditions.items() if value not in (None, "")}
    where = " AND ".join(sql.format(f"${number}") for number, sql in enumerate(given, start=1))
    rows = await db.read(
        f"SELECT * FROM jobs WHERE {where or 'TRUE'} ORDER BY rank DESC LIMIT {wanted.limit + 1}",
        *given.values(),
    )
    page = [Entry(**row) for row in rows[: wanted.limit]]
    return JobPage(
        items=[entry.as_job() for entry in page],
        next=str(page[-1].rank) if len(rows) > wanted.limit else None,
    )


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
