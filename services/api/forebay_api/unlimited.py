"""For endpoints that bear on everyone's files, whatever their privacy."""

from typing import Annotated

from fastapi import Depends, HTTPException

from forebay.clearance import Clearance
from forebay_api.routing import Caller


async def _unlimited(caller: Caller) -> Clearance:
    if caller.level is not None:
        raise HTTPException(403, "This needs a token without a privacy limit.")
    return caller


UnlimitedCaller = Annotated[Clearance, Depends(_unlimited)]
