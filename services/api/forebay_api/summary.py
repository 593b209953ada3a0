"""What the list of jobs and the upload form have to offer."""

from collections import Counter

from pydantic import BaseModel, Field

from forebay.clearance import DEFAULT_PRIVACY, Clearance
from forebay.jobs import NEEDS_ATTENTION, Status
from forebay.ledger.queries import IS_LISTED, IS_MENDED
from forebay.privacies import Privacies
from forebay.runtime import Runtime
from forebay.settings_file import INBOX


class FolderChoice(BaseModel):
    name: str
    accepts_uploads: bool = Field(description="False for a source, or one no longer watched.")


class Summary(BaseModel):
    total: int
    attention: int = Field(description="The rejected, unmatched, held or failed, unless mended.")
    statuses: dict[Status, int]
    folders: list[FolderChoice]
    privacies: list[str] = Field(description="Those that the caller sees, the least private first.")
    max_file_bytes: int
    inbox: str | None = Field(description="Where to drop files. Null for a token with limits.")


async def summary_for(runtime: Runtime, caller: Clearance) -> Summary:
    settings, privacies = runtime.settings, await Privacies.of(runtime.db.read)
    rows = await runtime.db.read(
        f"SELECT status, folder, count(*) AS count, count(*) FILTER (WHERE {IS_MENDED}) AS mended"
        f" FROM jobs j WHERE {caller.admits_job('j')} AND {IS_LISTED} GROUP BY 1, 2"
    )
    statuses = Counter(dict.fromkeys(Status, 0))
    for row in rows:
        statuses[Status(row["status"])] += row["count"]
    mended = sum(row["mended"] for row in rows)
    watched = {folder.name for folder in settings.folders}
    names = {row["folder"] for row in rows if row["folder"]} | {
        folder.name
        for folder in settings.job_folders
        if privacies.admit(caller, folder.settings.get("privacy", DEFAULT_PRIVACY))
    }
    has_no_limits = caller.level is None and caller.may_write
    return Summary(
        total=statuses.total(),
        attention=sum(statuses[status] for status in NEEDS_ATTENTION) - mended,
        statuses=statuses,
        folders=[FolderChoice(name=one, accepts_uploads=one in watched) for one in sorted(names)],
        privacies=[name for name in privacies.names if privacies.admit(caller, name)],
        max_file_bytes=settings.max_file_bytes,
        inbox=str(settings.folder(INBOX).path) if has_no_limits else None,
    )
