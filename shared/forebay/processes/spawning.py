"""Starts and kills worker processes. It imports little, so that a command can begin with it."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from subprocess import PIPE, Popen

# Or glibc gives each block of a large text back to the system, and takes the next page by page.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}

_started_early: dict[str, "Child"] = {}


class Child:
    """A process that imports `module`, and then runs `forebay.processes.child`'s loop."""

    def __init__(self, module: str) -> None:
        self.whereabouts = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        shared = self.whereabouts.fileno()
        # -P keeps the working directory, which may be a drop folder, off the import path.
        # A session of its own keeps Ctrl-C from reaching the process before we do.
        self.process = Popen(
            [sys.executable, "-P", "-m", "forebay.processes.child", module, str(shared)],
            env={**_ALLOCATOR, **os.environ},
            bufsize=0,
            stdin=PIPE,
            stdout=PIPE,
            pass_fds=[shared],
            start_new_session=True,
        )

    def kill(self) -> None:
        # The whole group, since a process that a plug-in forked would keep the pipes open.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


def new_child(module: str) -> Child:
    return _started_early.pop(module, None) or Child(module)


@contextlib.contextmanager
def started_early(module: str) -> Iterator[None]:
    """The first pool for `module` gets a process that does its imports from now on."""
    with contextlib.suppress(OSError):  # The pool tries again, and reports it.
        _started_early[module] = Child(module)
    try:
        yield
    finally:
        if unused := _started_early.pop(module, None):
            with unused.process, unused.whereabouts:
                unused.kill()
