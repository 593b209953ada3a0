"""The flags of `forebay load`, for a caller in Python."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from forebay.errors import UsageError
from forebay.file_settings import ROUTE_PREFIX
from forebay.jobs import Job
from forebay.settings import load_settings
from forebay_cli.launch import first_of

_LEAST = {"limit": 0, "page": 1, "buffer": 1, "log": 1}


@dataclass(kw_only=True, slots=True)
class LoaderConfig:
    """Each field is the flag of its name, and `settings` is `--set`."""

    domain: str = ""
    data: str | Path | Sequence[str | Path] = ()
    pattern: str | Sequence[str] = ()
    registry: str | Path | None = None
    table: str | Sequence[str] | None = None
    dryrun: bool = False
    reset: bool = False
    drop: bool = False
    incremental: bool = False
    sloppy: bool = False
    limit: int | None = None
    max_rejected_rows: int | None = None
    page: int | None = None
    buffer: int | None = None
    log: int | None = None
    threads: int | None = None
    parallelization: Literal["lines", "files", "none"] = "lines"
    autocommit: bool = False
    verbose: bool = False
    home: str | Path | None = None
    db: str | Path | None = None
    connection: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        several = [self.data] if isinstance(self.data, str | Path) else self.data
        return [Path(path).expanduser() for path in several]

    @property
    def patterns(self) -> list[str]:
        return [self.pattern] if isinstance(self.pattern, str) else list(self.pattern)

    @property
    def table_settings(self) -> dict[str, str]:
        """`NAME` is the setting `table`, and `NAME=PATTERN` is `table.NAME`."""
        given: dict[str, str] = {}
        for one in [self.table] if isinstance(self.table, str) else self.table or ():
            name, has_pattern, pattern = one.partition("=")
            if has_pattern:
                key = ROUTE_PREFIX + name
                given[key] = f"{given[key]},{pattern}" if key in given else pattern
            elif given.setdefault("table", name) != name:
                raise UsageError("Give each of several tables its files: --table NAME=PATTERN.")
        return given

    def run(self) -> list[Job]:
        """Do and print what the command would, and return the jobs as they ended.

        A wrong call raises `UsageError`. A bad file raises nothing: see its job's `status`.
        """
        from forebay_cli.work.load import load

        for flag, least in _LEAST.items():
            value = getattr(self, flag)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise UsageError(f"{flag} must be a whole number of at least {least}.")
        try:
            return asyncio.run(load(load_settings(self.options()), self, as_json=False)).jobs
        except ExceptionGroup as group:
            raise first_of(group) from None

    def options(self) -> dict[str, Any]:
        """For `load_settings`."""
        return {
            "home": self.home,
            "db": self.db and os.fspath(self.db),
            "connection": self.connection,
            "workers": 1 if self.parallelization == "none" else self.threads,
        }
