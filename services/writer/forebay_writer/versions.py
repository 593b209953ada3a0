"""How a file relates to those that came before it: a copy, a continuation, or neither."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from forebay.blobs import Blobs
from forebay.file_settings import PLATFORM_PREFIX
from forebay.jobs import Status
from forebay.ledger.attempts import locked_entry
from forebay.ledger.entry import WITHIN, Entry
from forebay.ledger.queries import snapshot_holding
from forebay.store.database import Read, Transaction
from forebay_writer.contents import inputs_of
from forebay_writer.incoming import Incoming

_OF_MEASUREMENTS = "domain IS NULL AND archive IS NULL"
_VERSIONS = f"SELECT * FROM jobs WHERE origin = $1 AND NOT dry_run AND {_OF_MEASUREMENTS}"
_ACCEPTED = "status IN ('committed', 'superseded')"


@dataclass
class Lineage:
    duplicate_of: Entry | None = None
    #: A later version that is already stored and starts with all of this one's bytes.
    contained_in: Entry | None = None
    #: The committed version whose bytes this one starts with.
    grown_from: Entry | None = None
    #: Earlier versions that wait for an answer, though this one holds all that they do.
    held_prefixes: list[Entry] = field(default_factory=list)


async def with_relatives(read: Read, entries: Sequence[Entry]) -> set[str]:
    """The ids of those that may be a version or a copy of another job. Most files are neither."""
    rows = await read(
        f"SELECT id FROM jobs j WHERE id = ANY($1) AND (origin LIKE '%{WITHIN}'"
        " OR (SELECT count(*) FROM (SELECT 1 FROM jobs WHERE sha256 = j.sha256 LIMIT 2) n) > 1"
        " OR (SELECT count(*) FROM (SELECT 1 FROM jobs"
        f"  WHERE origin IN (j.origin, j.origin || '{WITHIN}') LIMIT 2) n) > 1)",
        [entry.id for entry in entries],
    )
    return {row["id"] for row in rows}


async def lock_files(transaction: Transaction, entries: Sequence[Entry]) -> set[str]:
    """Keeps out other versions and copies. Returns the ids of those `with_relatives` by then."""
    # Origins before hashes, and each sorted, so that no two writers wait for each other.
    origins = sorted(entry.origin for entry in entries if entry.origin)
    await transaction.lock(*origins, *sorted(entry.sha256 for entry in entries if entry.sha256))
    return await with_relatives(transaction.execute, entries)


async def lock_file(transaction: Transaction, job_id: str) -> Entry:
    """The job, once no other version or copy of its file is being committed."""
    (names,) = await transaction.execute("SELECT origin, sha256 FROM jobs WHERE id = $1", job_id)
    await transaction.lock(*filter(None, names.values()))
    return await locked_entry(transaction, job_id)


async def trace_lineage(
    transaction: Transaction, blobs: Blobs, entry: Entry, incoming: Incoming
) -> Lineage:
    async def versions(condition: str) -> list[Entry]:
        if entry.origin is None:
            return []
        rows = await transaction.execute(f"{_VERSIONS} AND {condition}", entry.origin, entry.rank)
        return [Entry(**row) for row in rows]

    if entry.status == Status.COMMITTED:
        # A retry has its place among the versions already, but its tracks must not double a copy's.
        may_double = incoming.track_kinds
        return Lineage(
            await _twin(transaction, entry, incoming, changed=False) if may_double else None
        )
    # Back to the last accepted version. Those that were rejected are as if they never came.
    earlier = await versions(
        f"(status = 'held' OR {_ACCEPTED}) AND rank < $2 AND rank >= COALESCE(("
        f" SELECT max(rank) FROM jobs WHERE origin = $1 AND rank < $2 AND {_ACCEPTED}"
        f" AND {_OF_MEASUREMENTS}), 0) ORDER BY rank DESC"
    )
    begun = await prefixes(transaction, blobs, entry, earlier)
    lineage = Lineage(held_prefixes=[one for one in begun if one.status == Status.HELD])
    changed = any(one.sha256 != entry.sha256 for one in earlier[:1])
    lineage.duplicate_of = await _twin(transaction, entry, incoming, changed=changed)
    if earlier and len(begun) == len(earlier) and earlier[-1].status == Status.COMMITTED:
        lineage.grown_from = earlier[-1]
    if not lineage.grown_from and not lineage.duplicate_of:
        copies = await versions("status = 'duplicate' AND rank < $2 ORDER BY rank DESC LIMIT 1")
        copies = [copy for copy in copies if all(copy.rank > one.rank for one in earlier)]
        for copy in await prefixes(transaction, blobs, entry, copies):
            # A file that was renamed and then grew. Its rows so far are stored under the old name.
            sql = "SELECT * FROM jobs WHERE id = $1 AND status = 'committed' FOR UPDATE"
            for row in await transaction.execute(sql, copy.duplicate_of):
                lineage.grown_from = Entry(**row) if copy.size < entry.size else None
    for later in await versions(f"{_ACCEPTED} AND rank > $2 ORDER BY rank LIMIT 1"):
        if await prefixes(transaction, blobs, later, [entry]):
            lineage.contained_in = later
    return lineage


def stops_keeping(incoming: Incoming, old: Entry) -> bool:
    """Whether the file is now to replace stored values that it was earlier told to keep."""
    choices = (old.parsed_with.get("on_conflict"), incoming.manifest.settings.get("on_conflict"))
    return choices == ("keep", "replace")


def is_other_sheet(incoming: Incoming, old: Entry) -> bool:
    assert old.contents
    return old.contents.inputs.get("sheet") != incoming.manifest.inputs.get("sheet")


def corrects(incoming: Incoming, old: Entry) -> bool:
    """Whether a setting that the writer applies, and so no digest shows, is now given otherwise."""
    return any(
        old.parsed_with.get(key) != value and (key != "privacy" or old.privacy != value)
        for key, value in incoming.manifest.settings.items()
        if key == "privacy" or key.startswith(PLATFORM_PREFIX)
    )


async def unchanged_lines(old: Entry, incoming: Incoming) -> int:
    """Up to which line the old version's rows are exactly the grown file's."""
    stored = old.contents
    assert stored
    digest, before_last = await asyncio.to_thread(incoming.digests_up_to, stored.last_line)
    if digest == stored.digest:
        return stored.last_line
    return stored.last_line - 1 if before_last == stored.digest_before_last else 0


async def prefixes(
    transaction: Transaction, blobs: Blobs, entry: Entry, others: list[Entry]
) -> list[Entry]:
    """Those of `others` whose bytes `entry` starts with."""
    known = {
        one.id for one in others if one.bytes_kept_by == entry.id or one.sha256 == entry.sha256
    }
    sizes = [one.size for one in others if one.id not in known and one.size < entry.size]
    hashes: dict[int, str] = {}
    if sizes and entry.site == blobs.site and not entry.pruned_at:
        name = await snapshot_holding(transaction.execute, entry.id)
        hashes = await asyncio.to_thread(blobs.prefix_hashes, name, sizes)
    return [one for one in others if one.id in known or hashes.get(one.size, "") == one.sha256]


async def _twin(
    transaction: Transaction,
    entry: Entry,
    incoming: Incoming,
    *,
    changed: bool,
) -> Entry | None:
    """A committed job with the same bytes, read in the same way."""
    rows = await transaction.execute(
        f"SELECT * FROM jobs WHERE sha256 = $1 AND status = 'committed' AND {_OF_MEASUREMENTS}"
        " AND duplicate_of IS NULL AND rank NOT IN (SELECT job FROM graph_releases) ORDER BY rank",
        entry.sha256,
    )
    twins = [Entry(**row) for row in rows]
    if twins and changed:
        # Back to earlier bytes is a new version. Only another file's track rows must not double.
        twins = [twin for twin in twins if twin.origin != entry.origin]
        if not incoming.track_kinds and await transaction.execute(
            "SELECT 1 FROM jobs WHERE sha256 = $1 AND origin = $2 AND rank < $3 AND NOT dry_run"
            " AND status IN ('committed', 'superseded', 'duplicate') LIMIT 1",
            entry.sha256,
            entry.origin,
            entry.rank,
        ):
            return None
    digest = None
    for twin in twins:
        if twin.origin == entry.origin and twin.rank > entry.rank and entry.origin:
            continue
        if stops_keeping(incoming, twin) and (
            twin.origin == entry.origin or not incoming.track_kinds
        ):
            continue
        if entry.origin and twin.origin == entry.origin and corrects(incoming, twin):
            continue
        assert twin.contents
        if twin.contents.inputs == inputs_of(incoming.manifest):
            return twin
        if digest is None:
            digest, _ = await asyncio.to_thread(incoming.digests_up_to, incoming.last_line)
        if digest == twin.contents.digest:
            return twin
    return None
