"""Worker processes that are reused from file to file, and killed when they hang or swell."""

import asyncio
import contextlib
import os
import signal
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from typing import IO, NamedTuple, TypeVar

from pydantic import BaseModel

from forebay.errors import SetupError
from forebay.processes.memory import outgrown
from forebay.processes.messages import Call, Reply
from forebay.processes.whereabouts import last_words
from forebay.worker import ImporterCrashError

MAX_REPLY_BYTES = 256 << 20
LAST_WORDS_SECONDS = 1
#: A new process's imports are no stall of the importer's.
START_SECONDS = 120

Result = TypeVar("Result", bound=BaseModel)


class _Worker(NamedTuple):
    process: Process
    whereabouts: IO[bytes]


class Pool:
    """Each process imports `module` at its start, and then runs functions of it."""

    def __init__(self, module: str, stall_seconds: float, max_bytes: int = sys.maxsize) -> None:
        self._module = module
        self._stall_seconds = stall_seconds
        self._max_bytes = max_bytes
        self._idle: list[_Worker] = []

    async def warm_up(self) -> None:
        """Start a process now, so that the first file need not wait for its imports."""
        self._idle.append(await _spawn(self._module))

    async def aclose(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

    async def call(
        self,
        function: str,
        request: BaseModel,
        result: type[Result],
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> Result:
        call = Call(task=f"{self._module}:{function}", request=request.model_dump(mode="json"))
        worker = await self._free_worker()
        guard = asyncio.create_task(self._end_if_outgrown(worker.process))
        try:
            reply = await self._last_reply(worker, call, on_progress, guard.done)
        except BaseException:
            await _kill(worker)
            raise
        finally:
            guard.cancel()
        if guard.done():  # it replied as it was being ended
            await _kill(worker)
        else:
            self._idle.append(worker)
        if reply.result is not None:
            return result.model_validate(reply.result)
        assert reply.crash
        if reply.crash.errno:
            raise OSError(reply.crash.errno, reply.crash.message)
        raise (SetupError if reply.crash.setup else ImporterCrashError)(reply.crash.message)

    async def _free_worker(self) -> _Worker:
        while self._idle:
            worker = self._idle.pop()
            if worker.process.returncode is None:
                return worker
            worker.whereabouts.close()
        return await _spawn(self._module)

    async def _end_if_outgrown(self, process: Process) -> None:
        await outgrown(process.pid, self._max_bytes)
        _kill_group(process)

    async def _last_reply(
        self,
        worker: _Worker,
        call: Call,
        on_progress: Callable[[float], None],
        is_outgrown: Callable[[], bool],
    ) -> Reply:
        process, whereabouts = worker.process, worker.whereabouts.fileno()
        assert process.stdin and process.stdout
        process.stdin.write(call.model_dump_json().encode() + b"\n")
        patience = max(self._stall_seconds, START_SECONDS)
        while True:
            try:
                async with asyncio.timeout(patience):
                    line = await process.stdout.readline()
            except TimeoutError:
                await _ask_for_stack(process)
                stall = f"made no progress for {patience:g} seconds"
                message = f"{last_words(whereabouts, stall)}. The limit is stall_seconds."
                raise ImporterCrashError(message) from None
            if not line.endswith(b"\n"):
                code = await process.wait()
                if is_outgrown():
                    growth = f"took over {self._max_bytes:,} bytes of memory"
                    message = f"{last_words(whereabouts, growth)}. The limit is max_worker_bytes."
                    raise ImporterCrashError(message)
                how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                hint = " Memory may have run out." if code == -signal.SIGKILL else ""
                raise ImporterCrashError(f"{last_words(whereabouts, how)}.{hint}")
            reply = Reply.model_validate_json(line)
            if reply.result is not None or reply.crash:
                return reply
            patience = self._stall_seconds
            if reply.progress is not None:
                on_progress(reply.progress)


async def _spawn(module: str) -> _Worker:
    whereabouts = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
    # -P keeps the working directory, which may be a drop folder, off the import path.
    # A session of its own keeps Ctrl-C from reaching the process before we do.
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        "forebay.processes.child",
        module,
        str(whereabouts.fileno()),
        stdin=PIPE,
        stdout=PIPE,
        pass_fds=[whereabouts.fileno()],
        limit=MAX_REPLY_BYTES,
        start_new_session=True,
    )
    return _Worker(process, whereabouts)


async def _ask_for_stack(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError, TimeoutError):
        process.terminate()
        await asyncio.wait_for(process.wait(), LAST_WORDS_SECONDS)


def _kill_group(process: Process) -> None:
    # The whole group, since a process that a plug-in forked would keep the pipes open.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


async def _kill(worker: _Worker) -> None:
    _kill_group(worker.process)
    worker.whereabouts.close()
    await worker.process.communicate()
