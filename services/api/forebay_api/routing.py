"""What the endpoints share."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from forebay.runtime import Runtime

#: A token names nobody, so this is all that the record of changes can say.
WHO = "api"


class Problem(BaseModel):
    detail: str


def problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem} for code in codes}


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Forebay = Annotated[Runtime, Depends(_runtime)]
