"""The keys of a suggested format that say where the time is, how it is spelt, and in which zone."""

import re

import polars as pl

from forebay.sdk import Rows, Timestamps
from forebay.sdk.times import parse_stamps
from forebay_parser.importers.series.table_counts import COUNTS, likely_count
from forebay_parser.suggesting.sample import Sample, time_parts
from forebay_parser.suggesting.yaml_lines import comment, entry, open_entry

_DATE = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})([-/.])([0-9]{1,4})")
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?(\s*)([AaPp]\.?[Mm]\.?)?")
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_ZONE_NOTE = (
    "The sample does not name its time zone, so Forebay will ask. Give a name such as "
    "Europe/London if the clock follows daylight saving, or an offset if not."
)


def time_keys(sample: Sample) -> list[str]:
    layout, first = sample.layout, sample.header.sample[0]
    columns = [sample.column(column) for column in layout.time]
    text = " ".join(map(first.text, layout.time))
    has_zone = False
    if (parts := time_parts(sample.header.titles)) and parts[0] == layout.time:
        pattern = parts[1].replace("%Y", "%y") if re.match("[0-9]{2} ", text) else parts[1]
        lines = [*entry("date_column", columns), *entry("date", pattern)]
    elif count := likely_count(sample.header, layout.time):
        note = f"The numbers look like {COUNTS.get(count, 'dates with their hour')}."
        lines = [*entry("date_column", columns), *entry("date", count, note)]
        has_zone = count != "serial"
    else:
        lines = entry("date_column", columns[0])
        lines += entry("time_column", columns[1:]) if len(columns) > 1 else []
        has_zone = parse_stamps(pl.Series([text]), "ymd")["offset"][0] is not None
        lines += _pattern_keys(sample, text)
    return lines + _zone_keys(sample, has_zone)


def _pattern_keys(sample: Sample, text: str) -> list[str]:
    """A pattern is written only if no other reads the sample as the general reader does."""
    layout = sample.layout
    file, rows = layout.body.sheet.file, next(layout.body.look_ahead(), None)
    if rows is None:
        return []
    wanted = _times(sample, rows, None)
    patterns = _patterns(text)
    if question := file.findings.questions.get("date_order"):
        lines = comment(f"{question.message} The sample does not prove it, so Forebay will ask.")
        if patterns:
            lines += comment("To settle it here, take the # from one of these:")
        return lines + [line for each in patterns for line in open_entry("date", each, "")]
    fitting = [each for each in patterns if _times(sample, rows, each).equals(wanted)]
    if len(fitting) == 1 and wanted.count():
        return entry("date", fitting[0], f"As in {text}")
    if not wanted.count():
        return open_entry("date", "%d.%m.%Y %H.%M", f"Times such as {text} need a pattern.")
    return comment(f"Times such as {text} need no pattern.")


def _times(sample: Sample, rows: Rows, pattern: str | None) -> pl.Series:
    layout = sample.layout
    field = Timestamps(layout.body, layout.time, zone="UTC", pattern=pattern).field(rows)
    return pl.select(field.value).to_series()


def _patterns(text: str) -> list[str]:
    """One for each order that the date could have."""
    if text.isdigit():
        return [_COMPACT[len(text)]] if len(text) in _COMPACT else []
    if not (date := _DATE.match(text)):
        return []
    if "%" in (rest := text[date.end() :]):
        return []
    if clock := _CLOCK.search(rest):
        seconds, fraction, space, half = clock.groups()
        codes = f"{'%I' if half else '%H'}:%M{':%S' * bool(seconds)}"
        codes += f"{fraction[0]}%f" if fraction else ""
        rest = rest.replace(clock[0], f"{codes}{space}{'%p' * bool(half)}", 1)
    elif re.fullmatch(" [0-9]{1,6}", rest):
        rest = " %H%M%S" if len(rest) > 5 else " %H%M" if len(rest) > 3 else ""
    if re.search("[0-9Z]|UTC|GMT", rest):
        return []
    orders = ["Ymd"] if len(date[1]) == 4 else ["dmY", "mdY"]
    orders = orders if 4 in (len(date[1]), len(date[5])) else ["dmy", "mdy", "ymd"]
    return [f"%{a}{date[2]}%{b}{date[4]}%{c}{rest}" for a, b, c in map(list, orders)]


def _zone_keys(sample: Sample, is_in_stamps: bool) -> list[str]:
    if is_in_stamps:
        return comment("The times carry their own zone.")
    if zone := sample.layout.stated.get("timezone"):
        return entry(
            "timezone", zone, "The sample says so. It is used for every file of this format."
        )
    if zone := sample.header.sheet.file.setting("timezone"):
        return entry("timezone", zone)
    return open_entry("timezone", "+01:00", _ZONE_NOTE)
