"""A worker process: reads requests from standard input and replies on standard output."""

import errno
import gc
import importlib
import os
import pkgutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache
from typing import TextIO, get_type_hints

from pydantic import BaseModel

from forebay.errors import SetupError, UsageError, WordedCrashError
from forebay.jobs import printable
from forebay.processes import memory, whereabouts
from forebay.processes.messages import Call, Crash, Reply
from forebay.quick_start import start_quickly

#: A small file is done by then, and each reply wakes the service.
QUIET_SECONDS = 0.02


def main() -> None:
    # Whatever an importer prints goes to standard error, and cannot garble a reply.
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    # Nor can one that asks for input take a request for its answer.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    memory.be_first_to_go()
    whereabouts.share_through(int(sys.argv[2]))
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    start_quickly()
    importlib.import_module(sys.argv[1])
    gc.freeze()
    _send(replies, Reply())
    for line in requests:
        _send(replies, _reply_to(Call.model_validate_json(line), replies))


def _reply_to(call: Call, replies: TextIO) -> Reply:
    started = time.monotonic()

    def tell_progress(share: float) -> None:
        if time.monotonic() > started + QUIET_SECONDS:
            _send(replies, Reply(progress=share))

    whereabouts.enter()
    try:
        task, request_type = _task_named(call.task)
        result = task(request_type.model_validate(call.request), tell_progress)
        return Reply(result=result.model_dump(mode="json"))
    except (SetupError, UsageError) as problem:
        return Reply(crash=Crash(message=str(problem), setup=True))
    except WordedCrashError as problem:
        return Reply(crash=Crash(message=str(problem)))
    except BaseException as problem:  # a panic in native code is no Exception
        code = problem.errno if isinstance(problem, OSError) else None
        disk_full = code if code in (errno.ENOSPC, errno.EDQUOT) else None
        return Reply(crash=Crash(message=described(problem), errno=disk_full))


@cache
def _task_named(name: str) -> tuple[Callable[..., BaseModel], type[BaseModel]]:
    task = pkgutil.resolve_name(name)
    return task, get_type_hints(task)["request"]


def described(problem: BaseException) -> str:
    frames = traceback.extract_tb(problem.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in reversed(frames)]
    event = whereabouts.here().describe(f"raised {type(problem).__name__}", places)
    return printable(f"{event}: {problem}")


def _send(replies: TextIO, reply: Reply) -> None:
    try:
        print(reply.model_dump_json(), file=replies, flush=True)
    except BrokenPipeError:
        os._exit(1)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    main()
