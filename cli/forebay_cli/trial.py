"""Tries one importer on one file, through every stage, in the caller's own process."""

import asyncio
import contextlib
import pkgutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from forebay.bus.memory import MemoryBus
from forebay.companions import CompanionRules
from forebay.file_settings import check_file_settings
from forebay.jobs import Job
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.ledger.queries import find_entry
from forebay.plugins import on_trial
from forebay.processes.plugin_loading import new_importer, sorted_by_kind
from forebay.processes.pool import Pool, Result
from forebay.settings import Settings
from forebay.worker import serve
from forebay_cli import assembly
from forebay_parser.stage import Parser
from forebay_validator.stage import LOCAL_MODULE, Validator
from forebay_watcher.scan import Found, named_file
from forebay_watcher.take import take

POLL_SECONDS = 0.01
_VIEWS = ("states", "contacts", "comments", "activations", "geometries", "readings", "grids")

Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """The job as it ended, and the rows of each view in the order of their lines."""

    job: Job
    states: list[Row]
    contacts: list[Row]
    comments: list[Row]
    activations: list[Row]
    geometries: list[Row]
    readings: list[Row]
    grids: list[Row]


def try_importer(
    importer: type[Any],
    path: str | Path,
    *,
    validators: Iterable[type[Any]] = (),
    keep: str | Path | None = None,
    **settings: object,
) -> Trial:
    """Import the file into a new SQLite database, which is then saved as `keep`, if given.

    No other importer runs. What the importer raises is raised here, and `breakpoint()` works.
    """
    plugins = sorted_by_kind([importer, *validators])
    if importer not in plugins.importers:
        raise TypeError(f"{importer.__name__} is no Importer, ColumnImporter or parser.")
    made = new_importer(importer)
    own = {key: str(settings.pop(key)) for key in made.settings & settings.keys()}
    found = named_file(Path(path), CompanionRules([made.companions]))
    given = check_file_settings(settings) | own
    token = on_trial.set(plugins)
    try:
        with tempfile.TemporaryDirectory() as home:
            db = Path(home, "trial.db")
            setup = Settings(home=Path(home), db=str(db), folders=[])
            outcome = asyncio.run(_ingest(setup, found, given))
            if isinstance(outcome, BaseException):
                raise outcome
            return _read_back(outcome, db, keep)
    finally:
        on_trial.reset(token)


class _InProcess(Pool):
    """Calls functions where a debugger can reach them, and keeps what they raise."""

    def __init__(self, module: str, raised: list[BaseException]) -> None:
        super().__init__(module, stall_seconds=0)
        self._raised = raised

    async def call(
        self,
        function: str,
        request: BaseModel,
        result: type[Result],
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> Result:
        task = pkgutil.resolve_name(f"{self._module}:{function}")
        try:
            return result.model_validate(task(request, on_progress))
        except Exception as problem:
            self._raised.append(problem)
        # A stage would try the job again. The trial ends instead, and cancels this.
        never: asyncio.Future[Result] = asyncio.Future()
        return await never


async def _ingest(setup: Settings, found: Found, given: dict[str, str]) -> Job | BaseException:
    raised: list[BaseException] = []
    async with (
        MemoryBus() as bus,
        assembly.open_runtime(setup, bus) as runtime,
        assembly.running(
            serve(Parser(runtime, _InProcess("forebay_parser.parse", raised))),
            serve(Validator(runtime, _InProcess(LOCAL_MODULE, raised))),
            assembly.writer(runtime),
        ),
    ):
        taken = take(found, runtime.blobs, setup.max_file_bytes)
        entry = await receive(runtime, Arrival(found.relative, settings=given), taken)
        assert entry
        while not (entry.ended or raised):
            await asyncio.sleep(POLL_SECONDS)
            entry = await find_entry(runtime.db, entry.id)
    return raised[0] if raised else entry.as_job()


def _read_back(job: Job, db: Path, keep: str | Path | None) -> Trial:
    with contextlib.closing(sqlite3.connect(db)) as connection:
        if keep:
            Path(keep).unlink(missing_ok=True)
            connection.execute("VACUUM INTO ?", [str(keep)])
        connection.row_factory = sqlite3.Row
        rows = {
            view: [dict(row) for row in connection.execute(f"SELECT * FROM {view} ORDER BY line")]
            for view in _VIEWS
        }
    return Trial(job, **rows)
