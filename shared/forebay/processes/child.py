"""A worker process: reads requests from standard input and replies on standard output."""

import importlib
import os
import pkgutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import TextIO, get_type_hints

from forebay.errors import SetupError, UsageError
from forebay.jobs import printable
from forebay.processes.messages import Call, Crash, Reply


def main() -> None:
    # Whatever an importer prints goes to standard error, and cannot garble a reply.
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    importlib.import_module(sys.argv[1])
    for line in sys.stdin.buffer:
        _send(replies, _reply_to(Call.model_validate_json(line), replies))


def _reply_to(call: Call, replies: TextIO) -> Reply:
    try:
        task = pkgutil.resolve_name(call.task)
        request = get_type_hints(task)["request"].model_validate(call.request)
        result = task(request, lambda share: _send(replies, Reply(progress=share)))
        return Reply(result=result.model_dump(mode="json"))
    except (SetupError, UsageError) as problem:
        return Reply(crash=Crash(message=str(problem), setup=True))
    except BaseException as problem:  # a panic in native code is no Exception
        return Reply(
            crash=Crash(message=_described(problem), errno=getattr(problem, "errno", None))
        )


def _described(problem: BaseException) -> str:
    frames = traceback.extract_tb(problem.__traceback__)
    frame = ([frame for frame in frames if "/importers/" in frame.filename] or frames)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return printable(f"An importer raised {type(problem).__name__} in {place}: {problem}")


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
