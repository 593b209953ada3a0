"""Keeps a worker process from taking the memory of its neighbours. Both means need Linux."""

import asyncio
import contextlib
import mmap
from pathlib import Path

LOOK_SECONDS = 0.05


def be_first_to_go() -> None:
    """When memory runs out, the kernel then kills this process and not its service."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


async def outgrown(pid: int, max_bytes: int) -> None:
    """Returns once the process holds more.

    An rlimit would count address space, of which polars reserves far more than it uses.
    """
    while _held_bytes(pid) <= max_bytes:
        await asyncio.sleep(LOOK_SECONDS)


def _held_bytes(pid: int) -> int:
    """Without mapped files, which the kernel can drop."""
    try:
        _, resident, mapped, *_ = map(int, Path(f"/proc/{pid}/statm").read_bytes().split())
    except OSError:
        return 0
    return (resident - mapped) * mmap.PAGESIZE
