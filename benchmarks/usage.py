"""The processor time and memory of a process with all its descendants. It reads Linux's /proc."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cpu_seconds(pid: int) -> float:
    """Descendants that have ended count too."""
    ticks = sum(int(field) for fields in _statuses(pid) for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def cost_of(work: Callable[[], float]) -> Cost:
    """The seconds that `work` gives, and the peak memory of all that this process has started.

    PostgreSQL is not among those, as it detaches itself.
    """
    pages, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            pages.append(sum(int(fields[21]) for fields in _statuses(os.getpid())[1:]))

    threading.Thread(target=sample).start()
    try:
        return Cost(work(), max(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6)
    finally:
        ended.set()


def _statuses(pid: int) -> list[list[str]]:
    try:
        own = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [own, *(fields for child in _children(pid) for fields in _statuses(child))]


def _children(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError):
        for listing in list(Path(f"/proc/{pid}").glob("task/*/children")):
            with contextlib.suppress(OSError):
                found += map(int, listing.read_text().split())
    return found
