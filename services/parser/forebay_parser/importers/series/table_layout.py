"""Works out what each column of a timestamped table means, from its header and preamble."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from forebay.names import as_it_reads
from forebay.sdk import Body, FileError, Record, ValueColumn
from forebay_parser.importers.series.table_header import Header
from forebay_parser.importers.series.table_times import is_number, words
from forebay_parser.importers.series.zones import unambiguous_zone

_PLACES = (
    *("location", "station", "stations", "stn", "site"),
    *("messstelle", "standort", "locatie", "estación", "estacion", "stazione"),
)
# Alone, these may as well title a measured value.
_DEVICES = ("gauge", "well", "logger", "device", "sensor")
_ENDINGS = (" id", " code", " no", " number", "", " name")
#: The titles of each kind of column, best first.
_ROLES = {
    "location": [noun + ending for noun in _PLACES + _DEVICES for ending in _ENDINGS],
    "variable": [noun + ending for noun in ("variable", "parameter") for ending in _ENDINGS],
    "value": ["value", "result", "reading"],
    "unit": ["unit", "units"],
    "source_flag": [
        "quality",
        "flag",
        "quality flag",
        "quality code",
        "qc",
        "qc flag",
        "state of value",
    ],
}
_NO_VALUES = {
    *("#", "record", "row", "index", "note", "notes", "comment", "comments", "remark", "remarks"),
    *_ROLES["location"],
    *_ROLES["source_flag"],
} - set(_DEVICES)
_TITLE_WITH_UNIT = re.compile(r"(.+?)\s*(?:[(\uff08](.*)[)\uff09]|[\[\uff3b](.*)[\]\uff3d])", re.S)
# `NO` is a gas.
_ROW_NUMBER = re.compile(r"N[or]\.|Nr|Unnamed: [0-9]+")
_MAX_TITLE_LENGTH = 300
_ZONE_IN_TITLE = re.compile(r"(?i)(?<![a-z/])(?:utc|gmt)(?![a-z/])(\s*[+-]\s*[0-9:]+)?")


@dataclass(frozen=True)
class Layout:
    body: Body
    time: tuple[int, ...]
    #: The column of each field that a row's readings share, such as `location`.
    shared: dict[str, int]
    values: list[ValueColumn]
    #: The titles of the columns that give nothing.
    unused: dict[int, str]
    #: What the preamble or the time's title says: `location`, `variable`, `unit`, `timezone`.
    stated: dict[str, str]
    #: The titles of further columns that tell series apart.
    keys: dict[int, str] = field(default_factory=dict)

    @property
    def series(self) -> tuple[int, ...]:
        """All the columns that do."""
        roles = ("location", "variable", "qualifiers")
        return (*(self.shared[role] for role in roles if role in self.shared), *self.keys)


def work_out_layout(header: Header) -> Layout:
    last = (header.subtitles or [header.titles])[-1]
    end = last.line + sum(text.count("\n") for text in last.cells)
    body = header.sheet.body(header.titles, header.sample[0].line if header.sample else end + 1)
    titles = [as_it_reads(title) for title in header.titles.cells[: body.width]]
    time = _time_columns(header, titles)
    body = replace(body, time_column=time[0])
    free = {column: title for column, title in enumerate(titles) if column not in time}

    flags = _own_flags(free)
    free = {column: title for column, title in free.items() if column not in flags.values()}

    shared = _roles(header, free)
    value = shared.pop("value", None)
    candidates = [
        column
        for column, title in free.items()
        if title and column not in shared.values() and _may_hold_values(title)
    ]
    if "variable" in shared and value is not None:
        candidates = [value]
    _refuse_side_by_side(header, candidates)
    if len(candidates) != 1:
        shared.pop("unit", None)
        if "variable" in shared:
            shared["qualifiers"] = shared.pop("variable")
    stated = _stated(header.preamble) | _zone_of(header, time)
    values = _value_columns(header, {column: titles[column] for column in candidates})
    if len(values) == 1:
        (only,) = values
        variable = only.variable
        if only.column == value or "variable" in shared:
            variable = stated.get("variable")
        unit = only.unit or stated.get("unit")
        values = [ValueColumn(only.column, only.title, variable, unit, only.column == value)]
    if flags:
        of_row = shared.pop("source_flag", None)
        values = [replace(each, flag=flags.get(each.column, of_row)) for each in values]
    used = {*(each.flag for each in values), *candidates, *shared.values()}
    unused = {column: title for column, title in free.items() if column not in used}
    return Layout(body, time, shared, values, unused, stated)


def _time_columns(header: Header, titles: list[str]) -> tuple[int, ...]:
    if len(header.times) == 1:
        return header.times[0]
    firsts = Counter(time[0] for time in header.times)
    names = [
        " and ".join(map(header.titles.text, time[:2])) if firsts[time[0]] > 1 else titles[time[0]]
        for time in header.times
    ]
    options = dict(zip(map(str.lower, names[::-1]), header.times[::-1], strict=True))
    question = f"Which column holds the time of the readings: {' or '.join(map(repr, names))}?"
    answer = header.sheet.file.require("time_column", question, names[0])
    if answer.lower() not in options:
        message = f"The setting 'time_column' is {answer!r}, but the times are in {names}."
        raise FileError(message, rule="header", line=header.titles.line)
    return options[answer.lower()]


def _roles(header: Header, titles: dict[int, str]) -> dict[str, int]:
    columns = {
        _key(title): column
        for column, title in reversed(titles.items())
        if _key(title) not in _DEVICES
        or (
            any(row.text(column)[:1].isalpha() for row in header.sample)
            and not any(is_number(row.text(column)) for row in header.sample)
        )
    }
    found = {
        role: [columns[key] for key in keys if key in columns] for role, keys in _ROLES.items()
    }
    return {role: matches[0] for role, matches in found.items() if matches}


def _own_flags(titles: dict[int, str]) -> dict[int, int]:
    """By value column: `level flag` beside `level`, or each of several that are titled `flag`."""
    keys, words = {column: _key(title) for column, title in titles.items()}, _ROLES["source_flag"]
    counts = Counter(keys.values())
    return {
        column - 1: column
        for column, key in keys.items()
        if (value := keys.get(column - 1))
        and key.removeprefix(f"{value} ") in words
        and (key not in words or counts[key] > 1)
    }


def _refuse_side_by_side(header: Header, values: list[int]) -> None:
    """Whichever time were chosen, the other table's values would be stored under it."""
    numeric = {n for n in values if any(is_number(row.text(n)) for row in header.sample)}
    starts = {time[0] for time in header.times if time[-1] + 1 in numeric}
    if len(starts) > 1:
        message = (
            "Tables stand side by side here, each with its own times. Save each as a file of its"
            " own, or describe each in a format file."
        )
        raise FileError(message, rule="header", line=header.titles.line)


def _may_hold_values(title: str) -> bool:
    if _ROW_NUMBER.fullmatch(title):
        return False
    return _key(title) not in _NO_VALUES and _key(title).split()[-1] != "id"


def _value_columns(header: Header, titles: dict[int, str]) -> list[ValueColumn]:
    unruled = (each for each in header.subtitles if "".join(each.cells).strip("-=_:"))
    units = next(unruled, Record(0, []))
    names = Counter(_name_and_unit(title)[0] for title in titles.values())
    columns = []
    for column, title in titles.items():
        name, unit = _name_and_unit(title)
        below = re.sub(r"^[(\[](.*)[)\]]$", r"\1", as_it_reads(units.text(column))).strip()
        below = "" if below == "-" else below
        # Then the brackets tell columns apart, as in "Level (min)" and "Level (max)".
        if names[name] > 1 or (below and unit and below != unit):
            name = title
        columns.append(ValueColumn(column, title, name, below or unit or None))
    for title, count in Counter(titles.values()).items():
        if count > 1:
            message = f"{count} columns are called {title!r}. Give each its own name."
            raise FileError(message, rule="header", line=header.titles.line, field=title)
    return columns


def _stated(preamble: list[Record]) -> dict[str, str]:
    """From lines such as `station=Weir 4`. What two lines give differently is left unsaid."""
    said: dict[str, set[str]] = {}
    for role, _, text in statements(preamble):
        said.setdefault(role, set()).add(text)
    stated = {role: texts.pop() for role, texts in said.items() if len(texts) == 1}
    return _as_zone(stated.pop("timezone", "")) | stated


def statements(preamble: list[Record]) -> Iterator[tuple[str, str, str]]:
    """What each line speaks of, as a key of `Layout.stated`, with its label and its text."""
    keys = {key: role for role in ("location", "variable", "unit") for key in _ROLES[role]}
    keys = {key: role for key, role in keys.items() if not key.startswith(_DEVICES)}
    keys |= {"timezone": "timezone", "time zone": "timezone"}
    for record in preamble:
        pair = [text for text in record.cells if text]
        pair = re.split("[=:\t]", pair[0], maxsplit=1) if len(pair) == 1 else pair
        if len(pair) == 2 and (role := keys.get(_key(pair[0]))) and (text := as_it_reads(pair[1])):
            yield role, pair[0], text


def _zone_of(header: Header, time: tuple[int, ...]) -> dict[str, str]:
    labels = [row.text(column) for row in (header.titles, *header.subtitles) for column in time]
    for label in labels:
        if zone := _as_zone(_name_and_unit(label)[1]):
            return zone
        if match := _ZONE_IN_TITLE.search(label):
            return _as_zone((match[1] or "UTC").replace(" ", ""))
    return {}


def _as_zone(text: str) -> dict[str, str]:
    return {"timezone": zone} if (zone := unambiguous_zone(text)) else {}


def _name_and_unit(title: str) -> tuple[str, str]:
    match = _TITLE_WITH_UNIT.fullmatch(title) if len(title) <= _MAX_TITLE_LENGTH else None
    unit = (match[2] or match[3] or "").strip() if match else ""
    # Brackets such as "(S/N: 111)" hold a remark.
    return (match[1].rstrip(" ,"), unit) if match and ": " not in unit else (title, "")


def _key(title: str) -> str:
    return " ".join(word for word in words(_name_and_unit(title)[0]) if word != "#") or title
