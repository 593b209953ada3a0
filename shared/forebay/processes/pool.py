"""Worker processes that are reused from file to file, and killed when they hang or swell."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from forebay.errors import SetupError
from forebay.processes.memory import outgrown
from forebay.processes.messages import Call, Reply
from forebay.processes.spawning import Child, new_child
from forebay.processes.whereabouts import last_words, was_in_plugin
from forebay.worker import ImporterCrashError, UnreadableError

MAX_REPLY_BYTES = 256 << 20
LAST_WORDS_SECONDS = 1
#: A new process's imports are no stall of the importer's.
START_SECONDS = 120
EXIT_POLL_SECONDS = 0.002
#: A process brings these on itself.
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGTRAP)

Result = TypeVar("Result", bound=BaseModel)


@dataclass
class _Worker:
    child: Child
    requests: asyncio.WriteTransport
    replies: asyncio.StreamReader
    reading: asyncio.ReadTransport
    has_started: bool = False

    async def exit_code(self) -> int:
        while (code := self.child.process.poll()) is None:
            await asyncio.sleep(EXIT_POLL_SECONDS)
        return code

    async def ask_for_stack(self) -> None:
        self.child.process.terminate()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.exit_code(), LAST_WORDS_SECONDS)

    async def kill(self) -> None:
        self.child.kill()
        self.child.whereabouts.close()
        self.requests.close()
        self.reading.close()
        await self.exit_code()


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
            await self._idle.pop().kill()

    async def call(
        self,
        function: str,
        request: BaseModel,
        result: type[Result],
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> Result:
        call = Call(task=f"{self._module}:{function}", request=request.model_dump(mode="json"))
        worker = await self._free_worker()
        guard = asyncio.create_task(self._end_if_outgrown(worker.child))
        try:
            reply = await self._last_reply(worker, call, on_progress, guard.done)
        except BaseException:
            await worker.kill()
            raise
        finally:
            guard.cancel()
        if guard.done():  # it replied as it was being ended
            await worker.kill()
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
            if worker.child.process.poll() is None:
                return worker
            await worker.kill()
        return await _spawn(self._module)

    async def _end_if_outgrown(self, child: Child) -> None:
        await outgrown(child.process.pid, self._max_bytes)
        child.kill()

    async def _last_reply(
        self,
        worker: _Worker,
        call: Call,
        on_progress: Callable[[float], None],
        is_outgrown: Callable[[], bool],
    ) -> Reply:
        whereabouts = worker.child.whereabouts.fileno()
        worker.requests.write(call.model_dump_json().encode() + b"\n")
        while True:
            patience = max(self._stall_seconds, 0 if worker.has_started else START_SECONDS)
            try:
                async with asyncio.timeout(patience):
                    line = await worker.replies.readline()
            except TimeoutError:
                await worker.ask_for_stack()
                stall = f"made no progress for {patience:g} seconds"
                message = f"{last_words(whereabouts, stall)}. The limit is stall_seconds."
                raise ImporterCrashError(message) from None
            if not line.endswith(b"\n"):
                code = await worker.exit_code()
                is_ours = worker.has_started and not was_in_plugin(whereabouts)
                crash = UnreadableError if is_ours else ImporterCrashError
                if is_outgrown():
                    growth = f"took over {self._max_bytes:,} bytes of memory"
                    message = f"{last_words(whereabouts, growth)}. The limit is max_worker_bytes."
                    raise crash(message)
                how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                hint = " Memory may have run out." if code == -signal.SIGKILL else ""
                if -code in _FAULTS and is_ours:
                    raise crash(f"The file is probably damaged: the library that read it {how}.")
                raise ImporterCrashError(f"{last_words(whereabouts, how)}.{hint}")
            reply, worker.has_started = Reply.model_validate_json(line), True
            if reply.result is not None or reply.crash:
                return reply
            if reply.progress is not None:
                on_progress(reply.progress)


async def _spawn(module: str) -> _Worker:
    loop, child = asyncio.get_running_loop(), new_child(module)
    replies = asyncio.StreamReader(MAX_REPLY_BYTES)
    try:
        requests, _ = await loop.connect_write_pipe(asyncio.Protocol, child.process.stdin)
        reading, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(replies), child.process.stdout
        )
    except BaseException:
        child.kill()
        raise
    return _Worker(child, requests, replies, reading)
