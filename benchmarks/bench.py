"""What a case has to work with in one run."""

import contextlib
import secrets
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import workloads
from benchmarks.inputs import KINDS, MEASUREMENTS, SMALL_LINES, Inputs
from benchmarks.rows import Row
from benchmarks.service import Service, running
from benchmarks.stores import check_rows
from deploy.throwaway.postgres import Postgres

STORES = ("PostgreSQL", "SQLite")


@dataclass
class Bench:
    postgres: Postgres
    inputs: Inputs
    #: Emptied after each case.
    scratch: Path
    #: Slow peers take part in the first run only.
    is_first: bool = True
    #: By kind, Forebay's seconds for the usual file, which later cases of the run compare with.
    first_loads: dict[str, float] = field(default_factory=dict)

    @property
    def postgres_pid(self) -> int:
        return int((self.postgres.directory / "data/postmaster.pid").read_text().split()[0])

    def path(self, suffix: str = "") -> Path:
        return self.scratch / f"{secrets.token_hex(4)}{suffix}"

    def file(self, kind: str, lines: int = 0, name: str = "", skipped: int = 0) -> Path:
        """Lines of this run's input: by default, as many as the kind usually has."""
        path = self.scratch / name if name else self.path(KINDS[kind].suffix)
        with path.open("wb") as file:
            file.writelines(self.inputs.text(kind, lines or self.inputs.lines(kind), skipped))
        return path

    def new_file(self, kind: str, lines: int, name: str) -> Path:
        """With a seed of its own."""
        workloads.write(kind, lines, self.scratch / name, secrets.randbelow(2**31))
        return self.scratch / name

    def home(self, plugin: str | None = None) -> Path:
        (plugins := self.path() / "plugins").mkdir(parents=True)
        if plugin:
            shutil.copy(Path(__file__).with_name("plugins") / plugin, plugins)
        return plugins.parent

    @contextlib.contextmanager
    def database(self, store: str = "PostgreSQL") -> Iterator[str]:
        if store == "SQLite":
            yield str(self.path(".db"))
            return
        name = self.postgres.create_database()
        try:
            yield self.postgres.url_of(name)
        finally:
            self.postgres.drop_database(name)

    @contextlib.contextmanager
    def service(self, db: str, *options: str, home: Path | None = None) -> Iterator[Service]:
        """Already running: it has read a few small files."""
        with running(home or self.home(), db, *options) as service:
            names = {kind: f"warm-up-{self.path(KINDS[kind].suffix).name}" for kind in MEASUREMENTS}
            service.drop(*(self.new_file(kind, SMALL_LINES, name) for kind, name in names.items()))
            yield service


def check_stored(db: str, kind: str, lines: int) -> None:
    """Counts the rows in the store itself, whatever the jobs have said."""
    view = f"{KINDS[kind].view} WHERE file NOT LIKE 'warm-up%'"
    check_rows(db, view, lines * KINDS[kind].rows_a_line)


@dataclass
class Case:
    name: str
    run: Callable[[Bench], Iterator[Row]]
    #: The inputs to generate beforehand.
    kinds: tuple[str, ...] = ()
