"""The settings that a folder, `--set` or an answer can give for a file."""

import codecs
import difflib
import re
import zoneinfo
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path

from forebay.errors import UsageError
from forebay.formats.setting import checked_definition, is_definition

MAX_NAME_LENGTH = 150
MAX_IDENTIFIER_BYTES = 63
UNIT_PREFIX = "unit."
PLATFORM_PREFIX = "platform."
#: Of a location or variable that differs from a known one only in letter case.
SPELLING_PREFIX = "spelling."
#: Of the questions that a line importer words itself.
ANSWER_PREFIX = "answer."
#: Of the free properties that a parser can ask for.
PROPERTY_PREFIX = "property."
#: Of a table, which gathers the files that match the value's patterns.
ROUTE_PREFIX = "table."
MAX_ANSWER_LENGTH = 1000

#: Where the plug-ins are whose settings count too. A process serves one home, and
#: `load_settings` fills this in.
plugin_folders: list[Path] = []
#: Likewise the names that the catalogue offers for `id_map` and its like.
catalogue_choices: dict[str, list[str]] = {}

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d{1,2})(?::?([0-5]\d))?", re.IGNORECASE)


@cache
def _zone_names() -> dict[str, str]:
    return {
        name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}
    }


def check_timezone(text: str) -> str:
    """`UTC`, an offset such as `+01:00` or an IANA name. Anything else is a `ValueError`."""
    if text.upper() in ("UTC", "Z"):
        return "UTC"
    if (offset := _OFFSET.fullmatch(text)) and int(offset[2]) <= 14:
        hours, minutes = int(offset[2]), int(offset[3] or 0)
        return f"{offset[1]}{hours:02d}:{minutes:02d}" if hours or minutes else "UTC"
    if name := _zone_names().get(text.lower()):
        return name
    raise ValueError("use a name such as Europe/London or an offset such as +01:00")


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise ValueError("use a name such as utf-8, cp1252 or utf-16") from None
    return codecs.lookup(text).name


def check_name(text: str) -> str:
    if not 0 < len(text) <= MAX_NAME_LENGTH or not text.isprintable():
        raise ValueError(f"use 1 to {MAX_NAME_LENGTH} printable characters")
    return text


def check_identifier(text: str) -> str:
    """A name that a user gives to a schema, table or column. SQL ignores its letter case."""
    if not re.fullmatch(r"[^\W\d]\w*", text) or len(text.lower().encode()) > MAX_IDENTIFIER_BYTES:
        raise ValueError(
            f"use up to {MAX_IDENTIFIER_BYTES} letters, digits and underscores, and no digit first"
        )
    return text.lower()


def _domain(text: str) -> str:
    name = check_identifier(text)
    if re.fullmatch("forebay|information_schema|pg_.*|sqlite(_.*)?", name):
        raise ValueError("that name belongs to Forebay or to the database")
    return name


def _format(text: str) -> str:
    return checked_definition(text) if is_definition(text) else check_name(text)


def _free_text(text: str) -> str:
    if len(text) > MAX_ANSWER_LENGTH or not text.isprintable():
        raise ValueError(f"use up to {MAX_ANSWER_LENGTH} printable characters")
    return text


def _time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("use ISO 8601, such as 2024-05-01T12:00Z") from None


def _list(text: str) -> str:
    items = {item.strip().lower() for item in text.split(",")} - {""}
    if not items or not text.isprintable():
        raise ValueError("use one or more printable items, with commas between them")
    return ",".join(sorted(items))


def _decimal(text: str) -> str:
    return _one_of("point", "comma")({".": "point", ",": "comma"}.get(text, text))


def _seconds(text: str) -> str:
    if not re.fullmatch(r"[+-]?[0-9]{1,7}(\.[0-9]{1,6})?", text):
        raise ValueError("use a number of seconds, such as -18")
    return repr(float(text))


def _amount(text: str) -> str:
    match = re.fullmatch(r"([0-9]{0,6}[.,]?[0-9]{1,9}) *([A-Za-z]{1,20})", text)
    if not match or not (number := float(match[1].replace(",", "."))):
        raise ValueError("use a number above 0 and its unit, such as 0.2 mm")
    return f"{number!r} {match[2]}"


def _one_of(*choices: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"use one of: {', '.join(choices)}")
        return text.lower()

    return check


def _from_catalogue(key: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text in (names := catalogue_choices.get(key, [])):
            return text
        raise ValueError(f"use one of: {', '.join(names)}" if names else "none is declared")

    return check


def _whole_number(least: int, most: int) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ValueError(f"use a whole number from {least} to {most}")
        return str(int(text))

    return check


# Each check returns one spelling, so that equal settings make equal jobs. The settings
# that only `forebay load` gives, such as `reset`, are not here, so that nobody else can give them.
CHECKS: dict[str, Callable[[str], str]] = {
    "timezone": check_timezone,
    "location": check_name,
    "platform": check_name,
    "variable": check_name,
    "time": _time,
    "year": _whole_number(1, 9999),
    "month": _whole_number(1, 12),
    "privacy": check_name,
    "encoding": _encoding,
    "date_order": _one_of("dmy", "mdy", "ymd"),
    "date_numbers": _one_of("serial", "epoch", "epoch_ms"),
    "repeated_hour": _one_of("first", "second"),
    "row_order": _one_of("sorted", "unsorted"),
    "zone_until": lambda text: "none" if text.lower() == "none" else _time(text),
    "outer_rows": _one_of("read", "skip"),
    "decimal": _decimal,
    "missing": _list,
    "trace": _list,
    "ignore_columns": _list,
    "series_columns": _list,
    "time_column": check_name,
    "sheet": check_name,
    "series_by": _one_of("none", "module", "step", "both"),
    "rain_counter": check_name,
    "rain_per_tip": _amount,
    "time_offset": _seconds,
    "unknown_platforms": _one_of("create", "ask"),
    "format": _format,
    "validation": _one_of("none", "basic", "enhanced"),
    "on_conflict": _one_of("replace", "keep", "ask"),
    "on_repeat": _one_of("error", "first", "last", "sum"),
    "crs": _free_text,
    "feed": check_name,
    "convert_datum": _one_of("true", "false"),
    "domain": _domain,
    "table": check_identifier,
    "max_rejected_rows": _whole_number(0, 2**31 - 1),
    **{
        key: _from_catalogue(key)
        for key in ("id_map", "unit_conversions", "flag_conversions", "series", "fews_import")
    },
}


def check_file_settings(given: Mapping[str, object]) -> dict[str, str]:
    """The settings in their one spelling. A misspelt key or a bad value is a `UsageError`.

    It may wait for the plug-ins to load, so a service calls it in a thread.
    """
    checked = {key: _checked(key, text) for key, text in _flattened(given).items()}
    if "table" in checked and any(key.startswith(ROUTE_PREFIX) for key in checked):
        raise UsageError("Give either one table for all files, or a pattern for each table.")
    return checked


def declared_by_plugins() -> list[str]:
    """Ask only about a key that is not Forebay's own, since it may take a process to answer."""
    from forebay.processes.plugin_catalogue import catalogue_of

    return catalogue_of(plugin_folders).settings


def did_you_mean(word: str, known: list[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "None is declared."


def _flattened(given: Mapping[str, object]) -> dict[str, str]:
    """TOML reads `unit.level = "m"` as a table, and a list means the same as its items."""
    flat: dict[str, str] = {}
    for key, value in given.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": text for inner, text in _flattened(value).items()}
        else:
            flat[key] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return flat


def _check_for(key: str) -> Callable[[str], str]:
    if key in CHECKS:
        return CHECKS[key]
    if key.startswith((UNIT_PREFIX, PLATFORM_PREFIX, SPELLING_PREFIX)) and key.isprintable():
        return check_name
    if key.startswith((ANSWER_PREFIX, PROPERTY_PREFIX)) and key.isprintable():
        return _free_text
    if key.startswith(ROUTE_PREFIX):
        name = key.removeprefix(ROUTE_PREFIX)
        if _checked("table", name) != name.lower():
            raise UsageError(f"Leave the spaces out of {key!r}.")
        return lambda text: _list(_free_text(text))
    declared = declared_by_plugins()
    if key not in declared:
        raise UsageError(f"There is no setting {key!r}. {did_you_mean(key, [*CHECKS, *declared])}")
    return _free_text


def _checked(key: str, text: str) -> str:
    check = _check_for(key)
    try:
        return check(text.strip())
    except ValueError as problem:
        raise UsageError(f"{text!r} is not a valid {key}: {problem}.") from None
