"""Worker processes that are reused from file to file, and killed when they hang."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from forebay.errors import SetupError
from forebay.processes.messages import Call, Reply
from forebay.worker import ImporterCrashError

MAX_REPLY_BYTES = 256 << 20

Result = TypeVar("Result", bound=BaseModel)


class Pool:
    """Each process imports `module` at its start, and then runs functions of it."""

    def __init__(self, module: str, stall_seconds: float) -> None:
        self._module = module
        self._stall_seconds = stall_seconds
        self._idle: list[Process] = []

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
        self._idle = [process for process in self._idle if process.returncode is None]
        process = self._idle.pop() if self._idle else await _spawn(self._module)
        try:
            reply = await self._last_reply(process, call, on_progress)
        except BaseException:
            await _kill(process)
            raise
        self._idle.append(process)
        if reply.result is not None:
            return result.model_validate(reply.result)
        assert reply.crash
        if reply.crash.errno:
            raise OSError(reply.crash.errno, reply.crash.message)
        raise (SetupError if reply.crash.setup else ImporterCrashError)(reply.crash.message)

    async def _last_reply(
        self, process: Process, call: Call, on_progress: Callable[[float], None]
    ) -> Reply:
        assert process.stdin and process.stdout
        process.stdin.write(call.model_dump_json().encode() + b"\n")
        while True:
            try:
                async with asyncio.timeout(self._stall_seconds):
                    line = await process.stdout.readline()
            except TimeoutError:
                message = f"An importer made no progress for {self._stall_seconds:g} seconds."
                raise ImporterCrashError(f"{message} The limit is stall_seconds.") from None
            if not line.endswith(b"\n"):
                code = await process.wait()
                how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                raise ImporterCrashError(f"The importers' process {how}.")
            reply = Reply.model_validate_json(line)
            if reply.progress is None:
                return reply
            on_progress(reply.progress)


async def _spawn(module: str) -> Process:
    # -P keeps the working directory, which may be a drop folder, off the import path.
    # A session of its own keeps Ctrl-C from reaching the process before we do.
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        "forebay.processes.child",
        module,
        stdin=PIPE,
        stdout=PIPE,
        limit=MAX_REPLY_BYTES,
        start_new_session=True,
    )


async def _kill(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.communicate()
