"""Which plug-in a worker process is running, and at which line of the data.

It is kept in a file that the pool shares, so it can be read after the process has hung or died.
Python's fault handler adds the stack to the same file.
"""

import faulthandler
import mmap
import os
import re
import signal
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

PAGE_BYTES = 4096
PULSE_SECONDS = 0.2
_LINE_BYTES = 8
_DUMPED_FRAME = re.compile(r'File "(.*)", line (\d+)')

#: A source file and a line of it.
Frame = tuple[str, int | None]

_page = memoryview(bytearray(PAGE_BYTES))
#: `line[0]` is the line of the data file that is being read, or 0.
line = _page[:_LINE_BYTES].cast("q")


class Whereabouts(NamedTuple):
    #: The path of the plug-in's source, or empty while none is running.
    plugin: str
    line: int

    def describe(self, what: str, frames: Iterable[Frame]) -> str:
        """Who did `what`, and where. `frames` start with the innermost."""
        frames = list(frames)
        if self.plugin:
            who = f"The plug-in {Path(self.plugin).name}"
            own = [frame for frame in frames if frame[0] == self.plugin]
        else:
            who = "An importer"
            own = [frame for frame in frames if "/importers/" in frame[0]] or frames
        code = f" in {Path(own[0][0]).name}, line {own[0][1]}" if own else ""
        data = f", at line {self.line} of the file" if self.line else ""
        return f"{who} {what}{code}{data}"


class Pulse:
    """Reports progress often enough to show life, and seldom enough to cost nothing."""

    def __init__(self, on_progress: Callable[[float], None]) -> None:
        self._on_progress = on_progress
        self._due = 0.0

    def beat(self, share: float) -> None:
        if (now := time.monotonic()) > self._due:
            self._due = now + PULSE_SECONDS
            self._on_progress(share)


def enter(plugin: str = "") -> None:
    """From now on this plug-in is running, or none."""
    _page[:] = (bytes(_LINE_BYTES) + os.fsencode(plugin)).ljust(PAGE_BYTES, b"\0")[:PAGE_BYTES]


def here() -> Whereabouts:
    return _decoded(bytes(_page))


def share_through(descriptor: int) -> None:
    """For the worker process, at its start."""
    global _page, line
    os.ftruncate(descriptor, PAGE_BYTES)
    os.lseek(descriptor, PAGE_BYTES, os.SEEK_SET)
    _page = memoryview(mmap.mmap(descriptor, PAGE_BYTES))
    line = _page[:_LINE_BYTES].cast("q")
    faulthandler.enable(descriptor)
    faulthandler.register(signal.SIGTERM, descriptor, chain=True)


def last_words(descriptor: int, what: str) -> str:
    """For the pool, once the process has gone."""
    left = os.pread(descriptor, 1 << 20, 0)
    dumped = _DUMPED_FRAME.findall(left[PAGE_BYTES:].decode(errors="replace"))
    where = _decoded(left[:PAGE_BYTES].ljust(PAGE_BYTES, b"\0"))
    return where.describe(what, ((path, int(number)) for path, number in dumped))


def was_in_plugin(descriptor: int) -> bool:
    return bool(os.pread(descriptor, 1, _LINE_BYTES).strip(b"\0"))


def _decoded(page: bytes) -> Whereabouts:
    plugin = os.fsdecode(page[_LINE_BYTES:].rstrip(b"\0"))
    return Whereabouts(plugin, memoryview(page)[:_LINE_BYTES].cast("q")[0])
