"""Opens the snapshot of a database, with all that was committed to it."""

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from forebay.databases import open_file
from forebay.databases.reader import DatabaseReader, faults
from forebay.sdk.input_file import InputFile


@contextlib.contextmanager
def database_in(file: InputFile) -> Iterator[DatabaseReader]:
    """SQLite's latest rows may be in its log, which it reads only from beside the file."""
    # Only an index of the log, which SQLite makes again.
    file.companion("-shm", required=False)
    logs = {end: file.companion(end, required=False) for end in ("-wal", "-journal")}
    with contextlib.ExitStack() as stack:
        path = file.path
        if filled := {end: log for end, log in logs.items() if log and log.stat().st_size}:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "db")
            shutil.copyfile(file.path, path)
            for end, log in filled.items():
                shutil.copyfile(log, f"{path}{end}")
            # Only a connection that may write rolls back what a journal shows to be unfinished.
            with faults("SQLite", sqlite3.Error), contextlib.closing(sqlite3.connect(path)) as db:
                db.execute("PRAGMA schema_version")
        yield stack.enter_context(open_file(path, live=path != file.path))
