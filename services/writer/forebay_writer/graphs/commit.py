"""All that one release of a graph changes in the database, within the writer's one transaction."""

import asyncio
import hashlib
import json

from forebay.background import one_ahead
from forebay.batches import read_frame
from forebay.blobs import Blobs
from forebay.findings import Findings
from forebay.graphs.terms import complete
from forebay.jobs import KindPreview, Preview, Status
from forebay.ledger.changes import record_change
from forebay.ledger.entry import Entry
from forebay.store.database import Row, Transaction
from forebay.tables.dropping import end_job
from forebay_writer.graphs.encoding import Encoder
from forebay_writer.graphs.merging import digest_of, merged
from forebay_writer.preview import sample_of

_STORED = """
SELECT r.*, j.id AS job_id FROM graph_releases r JOIN jobs j ON j.rank = r.job WHERE r.graph = $1
"""
_DESCRIBED = ("title", "description", "source", "licence", "rights", "version")


async def withdraw_release(transaction: Transaction, release: Row) -> None:
    sql = "DELETE FROM triples_rows WHERE id BETWEEN $1 AND $2"
    await transaction.execute(sql, release["first_id"], release["last_id"])
    for table in ("triple_forms", "release_inputs"):
        await transaction.execute(f"DELETE FROM {table} WHERE release = $1", release["id"])
    await transaction.execute("DELETE FROM graph_releases WHERE id = $1", release["id"])


class GraphCommit:
    def __init__(self, transaction: Transaction, entry: Entry, blobs: Blobs) -> None:
        assert entry.manifest
        assert entry.manifest.release
        self._transaction = transaction
        self._entry = entry
        self._blobs = blobs
        self._manifest = entry.manifest
        self._release = entry.manifest.release
        self._batches = [batch.name for batch in entry.manifest.batches if batch.rows]
        self._count = 0
        self.findings = Findings(entry.remarks)
        #: What to set on the job's row.
        self.columns: dict[str, object] = {}
        #: Other jobs that this one ends.
        self.ended: list[str] = []

    async def run(self) -> Status:
        """After `held` or `rejected`, the transaction must be rolled back."""
        transaction, entry, graph = self._transaction, self._entry, self._release.graph
        await transaction.lock(f"graph {graph}")
        old = next(iter(await transaction.execute(_STORED, graph)), None)
        digest = await asyncio.to_thread(self._digest)
        is_own = old and old["job"] == entry.rank  # then this is its retry
        if old and not is_own and old["digest"] == digest:
            sql = "UPDATE graph_releases SET last_given = $2 WHERE id = $1 AND last_given < $2"
            await transaction.execute(sql, old["id"], entry.rank)
            self.columns["duplicate_of"] = old["job_id"]
            return Status.DUPLICATE
        if old and not is_own and old["last_given"] > entry.rank:
            self.columns["superseded_by"] = old["job_id"]
            return Status.SUPERSEDED
        if not self._batches and (refusal := self._weigh_emptiness(old)):
            return refusal
        if old:
            await self._withdraw(old)
        await self._store(digest, max(entry.rank, old["last_given"] if old else 0))
        self.columns |= {"counts": {"triples": self._count}, "chain": entry.rank}
        details = {"graph": graph, "counts": self.columns["counts"], "supersedes": self.ended}
        await record_change(transaction, entry.received_by, "import", entry.file, details, entry.id)
        return Status.COMMITTED

    def preview(self) -> Preview:
        preview = Preview(kinds={}, new_platforms=[], supersedes=self.ended)
        if self._count:
            rows = complete(read_frame(self._blobs, self._batches[0]))
            preview.kinds["triples"] = KindPreview(
                rows=self._count, names=[self._release.graph], sample=sample_of(rows)
            )
        return preview

    def _digest(self) -> str:
        """Of all that makes a release, which the time of its retrieval does not."""
        described = self._release.model_dump(exclude={"inputs": {"__all__": {"retrieved_at"}}})
        described["foreign_prefixes"].sort()
        triples = digest_of(self._blobs, self._batches)
        parts = (self._entry.sha256, self._manifest.inputs, described, triples)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def _weigh_emptiness(self, old: Row | None) -> Status | None:
        choice = self._manifest.settings.get("on_conflict")
        if not old or not old["triple_count"] or choice == "replace":
            message = f"The source gave no triples, so the graph {self._release.graph} is empty."
            self.findings.warn(message, rule="empty")
            return None
        facts = f"The source gave no triples, and its graph has {old['triple_count']:,}."
        if choice == "keep":
            self.findings.error(f"{facts} They are kept.", rule="empty")
            return Status.REJECTED
        self.findings.ask("on_conflict", f"{facts} Keep them, or replace them with none?", "keep")
        return Status.HELD

    async def _withdraw(self, old: Row) -> None:
        execute = self._transaction.execute
        await withdraw_release(self._transaction, old)
        self.ended += await end_job(
            self._transaction, old["job"], Status.SUPERSEDED, self._entry.id
        )
        await execute("UPDATE jobs SET counts = '{}' WHERE rank = $1", old["job"])

    async def _store(self, digest: str, last_given: int) -> None:
        transaction, entry, release = self._transaction, self._entry, self._release.model_copy()
        release.version = release.version or f"{entry.received_at:%Y%m%d}"
        (made,) = await transaction.execute(
            "INSERT INTO graph_releases"
            f" (graph, job, last_given, digest, stored_at, {', '.join(_DESCRIBED)})"
            " VALUES ($1, $2, $3, $4, clock_timestamp(), $5, $6, $7, $8, $9, $10) RETURNING id",
            *(release.graph, entry.rank, last_given, digest),
            *(getattr(release, name) for name in _DESCRIBED),
        )
        await transaction.execute_many(
            "INSERT INTO release_inputs VALUES ($1, $2, $3, $4, $5)",
            [
                (made["id"], one.file, one.url, one.version, one.retrieved_at)
                for one in release.inputs
            ],
        )
        encoder = Encoder(made["id"], release)
        pieces = map(encoder.encode, merged(self._blobs, entry.id, self._batches))
        async for piece in one_ahead(pieces):
            await transaction.insert("triple_forms", piece.forms)
            await transaction.insert("triples_rows", piece.rows)
        release.foreign_prefixes = []
        release.prefixes = {
            prefix: base for prefix, base in release.prefixes.items() if base in encoder.used_bases
        }
        self._count = encoder.count
        await transaction.execute(
            "UPDATE graph_releases SET first_id = $2, last_id = $3, triple_count = $4,"
            " described = $5 WHERE id = $1",
            *(made["id"], encoder.first_id, encoder.last_id, encoder.count),
            release.model_dump_json(),
        )
