"""The validator stage: accepts a job's batches, or rejects or holds the job."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from forebay.background import one_ahead
from forebay.batches import read_batch, write_batches
from forebay.blobs import Blobs
from forebay.findings import Findings
from forebay.jobs import Remarks, Status
from forebay.ledger.claims import ClaimLostError, hand_on, hand_on_unchanged
from forebay.ledger.entry import Entry
from forebay.manifest import BatchFile, Manifest
from forebay.plugins import any_plugins
from forebay.processes.pool import Pool
from forebay.records import COLUMNS
from forebay.runtime import Runtime
from forebay.worker import Stage, serve
from forebay_validator.basic import check_basic
from forebay_validator.enhanced import TrackContinuity
from forebay_validator.repeats import RepeatScan, without_repeats
from forebay_validator.triples import TripleCheck

LOCAL_MODULE = "forebay_validator.local"


async def run_validator(runtime: Runtime) -> None:
    # The pool starts a process only when there is a plug-in to run.
    pool = Pool(LOCAL_MODULE, runtime.settings.stall_seconds, runtime.settings.max_worker_bytes)
    async with contextlib.aclosing(pool):
        await serve(Validator(runtime, pool))


class Validator(Stage):
    waiting = working = Status.VALIDATING

    def __init__(self, runtime: Runtime, pool: Pool) -> None:
        super().__init__(runtime)
        self._pool = pool

    async def work(self, entry: Entry) -> Status:
        assert entry.manifest
        manifest, findings = entry.manifest, Findings(entry.remarks)
        # A step at a time, so that a stop need not wait for the whole file.
        steps = self._graph_steps if manifest.release else partial(self._steps, entry.id)
        async with self.runtime.blobs.at_hand(batches_of=entry.id) as blobs:
            async for _ in one_ahead(steps(blobs, manifest, findings)):
                pass
            remarks = await self._with_local_checks(blobs, manifest, findings.remarks())
            await blobs.share_batches(entry.id)
        return await self._hand_on(entry, manifest, remarks)

    async def _hand_on(self, entry: Entry, manifest: Manifest, remarks: Remarks) -> Status:
        status = Status.WRITING
        if remarks.errors or remarks.questions:
            status = Status.REJECTED if remarks.errors else Status.HELD
        return await hand_on(self.runtime.db, entry, status, remarks=remarks, manifest=manifest)

    async def work_together(self, entries: Sequence[Entry]) -> Mapping[str, Status | None]:
        """In one thread. Those with nothing to remark on are accepted in one statement."""
        runtime, has_plugins = self.runtime, any_plugins(self.runtime.settings.plugin_folders)
        plain = [
            (entry, manifest.model_copy())
            for entry in entries
            if (manifest := entry.manifest)
            if not (manifest.release or (has_plugins and _tracks_in(manifest)))
        ]

        def checked(job: tuple[Entry, Manifest], blobs: Blobs) -> Remarks:
            entry, manifest = job
            list(self._steps(entry.id, blobs, manifest, findings := Findings(entry.remarks)))
            return findings.remarks()

        sound, statuses = [], {}
        async with contextlib.AsyncExitStack() as stack:
            at_hand = (runtime.blobs.at_hand(batches_of=entry.id) for entry, _ in plain)
            stores = [await stack.enter_async_context(each) for each in at_hand]
            found = await asyncio.to_thread(list, map(checked, plain, stores))
            for (entry, manifest), blobs, remarks in zip(plain, stores, found, strict=True):
                is_unchanged = (manifest, remarks) == (entry.manifest, entry.remarks)
                if is_unchanged and not remarks.questions:
                    sound.append(entry)
                    continue
                await blobs.share_batches(entry.id)
                with contextlib.suppress(ClaimLostError):
                    statuses[entry.id] = await self._hand_on(entry, manifest, remarks)
        accepted = await hand_on_unchanged(runtime.db, sound, Status.WRITING) if sound else []
        return statuses | dict.fromkeys(accepted, Status.WRITING)

    async def _with_local_checks(
        self, blobs: Blobs, manifest: Manifest, remarks: Remarks
    ) -> Remarks:
        folders, batches = self.runtime.settings.plugin_folders, _tracks_in(manifest)
        if not batches or not any_plugins(folders):
            return remarks
        from forebay_validator.local import LocalRequest

        request = LocalRequest(blobs=blobs.root, plugins=folders, batches=batches, remarks=remarks)
        return await self._pool.call("check_locally", request, Remarks)

    def _steps(
        self, job_id: str, blobs: Blobs, manifest: Manifest, findings: Findings
    ) -> Iterator[bool]:
        tracks: dict[str, TrackContinuity] = defaultdict(TrackContinuity)
        repeats = RepeatScan()
        for batch in manifest.batches:
            level = _level(manifest, batch)
            if batch.kind == "grids":
                continue
            rows = read_batch(blobs, batch)
            if level != "none":
                check_basic(batch.kind, rows, findings)
            if level == "enhanced" and batch.kind == "states":
                tracks[batch.importer].check(rows, findings)
            if batch.kind == "readings":
                repeats.add(rows)
            yield True
        for track in tracks.values():
            track.finish(findings)
        # While a zone or location is only a stand-in, readings may seem to repeat that do not.
        if repeats.may_repeat and not findings.questions:
            yield from self._remove_repeats(job_id, blobs, manifest, findings)

    def _graph_steps(self, blobs: Blobs, manifest: Manifest, findings: Findings) -> Iterator[bool]:
        assert manifest.release
        is_thorough = manifest.settings.get("validation") != "none"
        triples = TripleCheck(manifest.release, findings, is_thorough=is_thorough)
        for batch in manifest.batches:
            triples.check(read_batch(blobs, batch))
            yield True
        triples.finish()

    def _remove_repeats(
        self, job_id: str, blobs: Blobs, manifest: Manifest, findings: Findings
    ) -> Iterator[bool]:
        readings = [batch for batch in manifest.batches if batch.kind == "readings"]
        manifest.batches = [batch for batch in manifest.batches if batch.kind != "readings"]
        frames = [partial(read_batch, blobs, batch) for batch in readings]
        on_repeat = manifest.settings.get("on_repeat")
        for rows in without_repeats(frames, sum(b.rows for b in readings), on_repeat, findings):
            manifest.batches += write_batches(blobs, job_id, "readings", readings[0].importer, rows)
            yield True


def _tracks_in(manifest: Manifest) -> list[tuple[BatchFile, str]]:
    """The batches that local validators see, each with its level."""
    return [
        (batch, level)
        for batch in manifest.batches
        if "platform" in COLUMNS[batch.kind] and (level := _level(manifest, batch)) != "none"
    ]


def _level(manifest: Manifest, batch: BatchFile) -> str:
    return manifest.settings.get("validation", manifest.importers[batch.importer])
