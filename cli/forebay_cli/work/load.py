"""`load`: runs files through the stages as tables, and keeps the registry."""

import asyncio
import json
import secrets
import stat
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forebay.errors import UsageError
from forebay.file_settings import check_file_settings
from forebay.jobs import SUCCEEDED, Job, printable
from forebay.ledger.arrival import Arrival
from forebay.ledger.entry import Entry
from forebay.private_folders import make_private
from forebay.runtime import Runtime, through_outages
from forebay.settings import Settings
from forebay.store import is_postgres
from forebay.tables.dropping import drop_domain
from forebay.tables.registry import Registry
from forebay.tables.repeats import earlier_load, receive_duplicate, undone_by_user
from forebay.tables.routes import gathering_tables, tables_for_edits
from forebay.tables.stored import LoadedTable, loaded_tables
from forebay_cli import assembly
from forebay_cli.loader_config import LoaderConfig
from forebay_cli.terminal.following import POLL_SECONDS, Follower
from forebay_cli.work.embedded import embedded
from forebay_cli.work.ingest import receive_files
from forebay_cli.work.table_files import Listing, table_files, told_apart
from forebay_watcher.scan import Found
from forebay_watcher.take import in_groups


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    jobs: list[Job]


async def load_and_print(settings: Settings, config: LoaderConfig, as_json: bool) -> int:
    return (await load(settings, config, as_json)).exit_code


async def load(settings: Settings, config: LoaderConfig, as_json: bool) -> Outcome:
    """All that can be wrong with the call is found before anything is dropped or loaded."""
    if not config.paths and not config.drop:
        raise UsageError("Name files or directories with --data, or give --drop.")
    given = _job_settings(config)
    default = settings.registry / f"{given['domain']}.yaml"
    path = Path(config.registry).expanduser() if config.registry else default
    registry = Registry(path, given["domain"])
    listing = table_files(config.paths, config.patterns, path, settings)
    if config.paths and not listing.files:
        reasons = "".join(f"\n{line}" for line in _skipped(listing))
        raise UsageError(
            f"There is nothing to load in {', '.join(map(str, config.paths))}.{reasons}"
        )
    given |= {"pattern": json.dumps(sorted(listing.patterns))} if listing.patterns else {}
    if not config.dryrun:
        async with embedded(settings, as_json) as (runtime, follower):
            return await _Load(runtime, follower, config, given, registry).run(listing)
    # A database and a blob store of its own, so that a dry run needs no server and leaves nothing.
    make_private(settings.home)
    with tempfile.TemporaryDirectory(prefix=".dryrun-", dir=settings.home) as home:
        own = {"home": Path(home), "db": f"{home}/dryrun.db", "kafka": None}
        own["blobs"] = Path(home, "blobs")
        async with embedded(settings.model_copy(update=own), as_json) as (runtime, follower):
            if is_postgres(settings):
                follower.job_of = partial(_in_schema, registry.domain.schema)
            return await _Load(runtime, follower, config, given, registry).run(listing)


def _in_schema(schema: str, entry: Entry) -> Job:
    """A dry run's tables as PostgreSQL would call them."""
    job = entry.as_job()
    if job.preview:
        tables = {
            f"{schema}.{name.removeprefix(f'{schema}_')}": rows
            for name, rows in job.preview.tables.items()
        }
        job.preview = job.preview.model_copy(update={"tables": tables})
    return job


def _job_settings(config: LoaderConfig) -> dict[str, str]:
    def values_of(*flags: str) -> dict[str, object]:
        return {flag: value for flag in flags if (value := getattr(config, flag)) is not None}

    given = check_file_settings(
        {**config.settings, **config.table_settings, **values_of("domain", "max_rejected_rows")}
    )
    given |= {flag: str(value) for flag, value in values_of("limit", "page", "buffer").items()}
    # One token for the run, so that files gathered in a table neither replace nor bar each other.
    if config.sloppy:
        given |= {"sloppy": "true", "run": secrets.token_hex(8)}
    elif config.reset:
        given["reset"] = secrets.token_hex(8)
    return given


def _skipped(listing: Listing) -> list[str]:
    return [printable(f"skipped    {path}: {why}") for path, why in sorted(listing.skipped.items())]


@dataclass
class _Load:
    runtime: Runtime
    follower: Follower
    config: LoaderConfig
    given: dict[str, str]
    registry: Registry

    def __post_init__(self) -> None:
        self._gathering = gathering_tables(self.given)
        #: The jobs that had already loaded files of this run.
        self._earlier: list[str] = []
        self._counted = self._rows = 0

    async def run(self, listing: Listing) -> Outcome:
        if list(listing.patterns) != self.config.patterns:
            self.follower.note(f"The shell expanded --pattern. Using {' '.join(listing.patterns)}.")
        for line in _skipped(listing):
            self.follower.note(line)
        if self.config.drop:
            await self._drop()
        async with assembly.running(self._log_rows()):
            code = await self.follower.follow(self._receive(listing.files), len(listing.files))
        self._count_rows()
        ended = self.follower.ended
        job_ids = [*self._earlier, *(one.id for one in ended if one.status in SUCCEEDED)]
        tables = await through_outages(partial(loaded_tables, self.runtime.db, job_ids))
        if self.config.verbose:
            self._describe(tables)
        self._save(tables)
        return Outcome(code, [self.follower.job_of(entry) for entry in ended])

    async def _drop(self) -> None:
        schema = self.registry.domain.schema
        if self.config.dryrun:
            self.follower.note("A dry run drops nothing.")
            return
        tables: list[str | None] = [*self._gathering]
        for table in tables or [None]:
            dropped = await drop_domain(self.runtime, schema, table)
            for name in dropped:
                self.follower.note(f"dropped    {name}")
            if not dropped:
                self.follower.note(f"Forebay has made no {table or 'table'} in {schema}.")

    async def _receive(self, files: list[Found]) -> None:
        tables = tables_for_edits(self.given)
        files = told_apart(files) if self._gathering else files
        for group in in_groups(files, lambda found: found):
            new: list[tuple[Found, Arrival]] = []
            for found in group:
                name = printable(found.relative)
                settings = self.given | self.registry.settings_for(name, *tables)
                arrival = Arrival(name, found.origin, None, settings, self.config.dryrun)
                if earlier := await through_outages(partial(self._earlier_load, found, arrival)):
                    # First, so that jobs keep the order of their files.
                    await receive_files(self.runtime, self.follower, new)
                    new = []
                    await through_outages(partial(self._repeat, arrival, earlier))
                else:
                    new.append((found, arrival))
            await receive_files(self.runtime, self.follower, new)

    async def _earlier_load(self, found: Found, arrival: Arrival) -> list[str]:
        if "reset" in self.given or found.companions or not stat.S_ISREG(found.status.st_mode):
            return []
        size, or_undone = found.status.st_size, self.config.incremental
        return await earlier_load(self.runtime, arrival, found.path, size, or_undone=or_undone)

    async def _repeat(self, arrival: Arrival, earlier: list[str]) -> None:
        if self.config.incremental:
            undone = await undone_by_user(self.runtime.db, earlier)
            why = f"already loaded by job {earlier[0]}"
            if undone.issuperset(earlier[1:] or earlier):
                why = f"undone. To load it: forebay retry {earlier[0]}"
            self.follower.note(f"skipped    {arrival.file}: {why}")
            earlier = [job_id for job_id in earlier if job_id not in undone]
        else:
            self.follower.add(await receive_duplicate(self.runtime, arrival, earlier[0]))
        self._earlier += earlier

    async def _log_rows(self) -> None:
        while self.config.log:
            await asyncio.sleep(POLL_SECONDS)
            self._count_rows()

    def _count_rows(self) -> None:
        if not (interval := self.config.log):
            return
        for entry in self.follower.ended[self._counted :]:
            before = self._rows
            self._counted += 1
            self._rows += 0 if entry.archive else entry.counts.get("rows", 0)
            if self._rows // interval > before // interval:
                self.follower.note(f"{self._rows:,} rows loaded")

    def _describe(self, tables: list[LoadedTable]) -> None:
        for table in tables:
            self.follower.note(f"{table.name if self.config.dryrun else table.sql_name}:")
            for column in table.columns:
                self.follower.note(f"    {column.name} {column.sql_type}, from {column.title!r}")

    def _save(self, tables: list[LoadedTable]) -> None:
        document = self.registry.document
        try:
            is_written = self.registry.save(tables, self.given.get("table"))
        except (OSError, UsageError) as problem:
            if self.config.dryrun:
                raise
            self.follower.note(f"The registry {document.name} was not updated: {problem}")
            return
        if is_written and (self.config.dryrun or self.config.registry or self.config.verbose):
            self.follower.note(f"Wrote the registry {document.name}.")
        elif self.config.dryrun and tables:
            reason = "up to date" if document.path else "in an archive, and is not written"
            self.follower.note(f"The registry {document.name} is {reason}.")
