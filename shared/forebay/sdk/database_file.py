"""Opens the snapshot of a database, with all that was committed to it."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from forebay.databases import open_file
from forebay.databases.reader import DatabaseReader
from forebay.sdk.input_file import InputFile


@contextlib.contextmanager
def database_in(file: InputFile) -> Iterator[DatabaseReader]:
    """SQLite's latest rows may be in its log, which it reads only from beside the file."""
    # Only an index of the log, which SQLite makes again.
    file.companion("-shm", required=False)
    log = file.companion("-wal", required=False)
    with contextlib.ExitStack() as stack:
        path = file.path
        if log and log.stat().st_size:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "db")
            shutil.copyfile(file.path, path)
            shutil.copyfile(log, f"{path}-wal")
        yield stack.enter_context(open_file(path, live=path != file.path))
