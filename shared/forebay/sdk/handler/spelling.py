"""How a parser's times and values are to be read."""

from functools import lru_cache
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from forebay.file_settings import check_timezone

_MARKS = {".": "point", ",": "comma", "point": "point", "comma": "comma"}


class Spelling(NamedTuple):
    #: In the codes of `strptime`. None is ISO 8601, or any other spelling that tables may have.
    pattern: str | None = None
    zone: str | None = None
    #: "point" or "comma". None leaves it to the numbers and the settings.
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    trace: tuple[str, ...] = ()
    resolution: float | None = None


@lru_cache(maxsize=1024)
def checked(spelling: Spelling) -> Spelling:
    """In its one form. A `ValueError` says what is wrong with it."""
    pattern, zone, mark, *_ = spelling
    if mark and mark not in _MARKS:
        raise ValueError(f"{mark!r} is not a decimal mark: use '.' or ','.")
    try:
        zone = check_timezone(str(zone).strip()) if zone else None
    except ValueError as problem:
        raise ValueError(f"{zone!r} is not a time zone: {problem}.") from None
    return spelling._replace(
        pattern=_checked_pattern(pattern) if pattern else None,
        zone=zone,
        decimal=_MARKS[mark] if mark else None,
    )


@lru_cache(maxsize=64)
def _checked_pattern(pattern: str) -> str:
    from forebay.formats.model import check_pattern
    from forebay.formats.values import Pattern

    try:
        tidied: str = TypeAdapter(Pattern).validate_python("epoch" if pattern == "%s" else pattern)
    except ValidationError as invalid:
        problem = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise ValueError(f"{pattern!r} is not a time pattern: {problem}.") from None
    check_pattern(f"{pattern!r} is not a time pattern", tidied)
    return tidied
