"""What a pool and its processes say to each other, as lines of JSON."""

from typing import Any

from pydantic import BaseModel


class Call(BaseModel):
    #: `module:function`. The function takes `request`, a pydantic model, and `on_progress`.
    task: str
    request: dict[str, Any]


class Crash(BaseModel):
    message: str
    #: The installation is at fault, so trying again is of no use.
    setup: bool = False
    #: Set where the disk is full, which is waited out.
    errno: int | None = None


class Reply(BaseModel):
    """An empty one once started. For each call, any with `progress`, then `result` or `crash`."""

    progress: float | None = None
    result: dict[str, Any] | None = None
    crash: Crash | None = None
