"""Lengths of time, as settings spell them."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field

LONGEST = timedelta(days=200 * 365)

_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hour hours",
        86_400: "d day days",
        604_800: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_SPELT = re.compile(r"([0-9]{1,10}(?:\.[0-9]+)?) *([a-z]+)")


def _duration(given: object) -> object:
    # ISO 8601 is how pydantic writes one.
    if isinstance(given, timedelta) or str(given).startswith("P"):
        return given
    match = _SPELT.fullmatch(str(given).strip().lower())
    if match and match[2] in _SECONDS:
        seconds = float(match[1]) * _SECONDS[match[2]]
        if seconds <= LONGEST.total_seconds():
            return timedelta(seconds=seconds)
    raise ValueError('use a length of time such as "30 s", "15 min", "6 h" or "7 days"')


Duration = Annotated[timedelta, Field(le=LONGEST), BeforeValidator(_duration)]
