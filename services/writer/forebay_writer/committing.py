"""Commits a job of any kind within the caller's transaction, or ends it with nothing stored."""

from forebay.blobs import Blobs
from forebay.findings import Findings
from forebay.jobs import Status
from forebay.ledger.claims import hand_on
from forebay.ledger.entry import Entry
from forebay.manifest import Manifest
from forebay.privacies import HIDDEN_TABLES, hides_tables
from forebay.runtime import Runtime
from forebay.store.database import Database, Transaction
from forebay_writer.commit import Commit
from forebay_writer.graphs.commit import GraphCommit
from forebay_writer.incoming import Incoming
from forebay_writer.offloading import rows_in, worked_out
from forebay_writer.privacy import privacy_of
from forebay_writer.sender import sender_of
from forebay_writer.swapping import Swap
from forebay_writer.tables.commit import TableCommit

_OF_A_DRY_RUN = ("duplicate_of", "tally", "loaded")
#: What a job that is stored again may have from the last time, when it was of another kind.
_BLANK = dict.fromkeys(
    ("contents", "track_start", "track_end", "domain", "target", "loaded", "duplicate_of")
)

_AnyCommit = Commit | GraphCommit | TableCommit
#: The job's status, and the other jobs to announce after the commit.
Outcome = tuple[Status, dict[str, Status]]


class RollBackError(Exception):
    """Leaves the transaction without committing it."""

    def __init__(self, entry: Entry, status: Status, commit: _AnyCommit) -> None:
        self.entry, self.status, self.commit = entry, status, commit


def has_measurements(manifest: Manifest) -> bool:
    return "domain" not in manifest.settings and not manifest.release


async def incoming_of(entry: Entry, blobs: Blobs) -> Incoming | None:
    assert entry.manifest
    if not has_measurements(entry.manifest):
        return None
    return await worked_out(rows_in(entry.manifest), Incoming, blobs, entry.manifest)


async def commit_job(
    runtime: Runtime,
    transaction: Transaction,
    entry: Entry,
    incoming: Incoming | None,
    blobs: Blobs,
    has_relatives: bool,
) -> Outcome:
    """Stores the rows and ends the job, or raises."""
    assert entry.manifest
    sender = await sender_of(transaction.execute, runtime.settings.tokens, entry)
    swap = Swap(transaction, entry, runtime) if entry.attempt_of else None
    job = await swap.begin() if swap else entry
    if job is None:
        return await hand_on(transaction, entry, Status.SUPERSEDED), {}
    commit: _AnyCommit
    if incoming:
        catalogue = runtime.settings.catalogue
        commit = Commit(transaction, job, incoming, catalogue, sender, has_relatives=has_relatives)
    elif entry.manifest.release:
        commit = GraphCommit(transaction, job, blobs)
    else:
        commit = TableCommit(transaction, job, blobs, sender)
    status = await commit.run()
    if not incoming and await hides_tables(
        transaction.execute, sender, entry.manifest.settings, job.folder_settings, commit.ended
    ):
        # Only now are its tables locked. What the load had to say could tell of them.
        commit.findings = Findings(entry.remarks)
        commit.findings.error(HIDDEN_TABLES, rule="privacy")
        status = Status.REJECTED
    if status == Status.COMMITTED and not incoming:
        earlier = job if job.chain else None
        privacy = await privacy_of(transaction, entry.manifest, earlier, commit.findings)
        commit.columns["privacy"] = privacy.of_job
        status = Status.HELD if commit.findings.questions else status
    # A dry run does all the work too, since only that finds every question.
    if entry.dry_run or status in (Status.HELD, Status.REJECTED):
        raise RollBackError(entry, status, commit)
    columns = _BLANK | commit.columns | {"remarks": commit.findings.remarks()}
    if swap:
        return await swap.end(status, columns), _others(commit)
    return await hand_on(transaction, entry, status, **columns), _others(commit)


async def end_unstored(db: Database, stopped: RollBackError) -> Status:
    entry, status, commit = stopped.entry, stopped.status, stopped.commit
    remarks = commit.findings.remarks()
    if status in (Status.HELD, Status.REJECTED):
        return await hand_on(db, entry, status, remarks=remarks)
    told = {name: commit.columns[name] for name in _OF_A_DRY_RUN if name in commit.columns}
    if status == Status.DUPLICATE:
        return await hand_on(db, entry, status, remarks=remarks, **told)
    preview = commit.preview()
    return await hand_on(db, entry, Status.CHECKED, remarks=remarks, preview=preview, **told)


def _others(commit: _AnyCommit) -> dict[str, Status]:
    started = commit.started if isinstance(commit, TableCommit) else {}
    return dict.fromkeys(commit.ended, Status.SUPERSEDED) | started
