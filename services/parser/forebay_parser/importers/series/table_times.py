"""Tells by their titles and first rows which of a table's columns could hold its times."""

import re
from itertools import takewhile

from forebay.sdk import Record, looks_like_clock, looks_like_stamp

_CLOCK_WORDS = {"time", "hour", "zeit", "uhrzeit", "tijd", "tid", "hora", "heure", "ora"}
TIME_WORDS = {
    *_CLOCK_WORDS,
    *("date", "datetime", "timestamp", "stamp", "datum", "zeitstempel", "zeitpunkt"),
    *("fecha", "horodatage", "data"),
}
_CLOCK_TITLE_WORDS = {*_CLOCK_WORDS, "utc", "gmt", "local", "hhmm", "hhmmss"}
UNIX_WORDS = {"unix", "unixtime", "epoch", "posix"}
# These title a time column too, but are as often its unit.
WEAK_TIME_WORDS = {"ts", "utc", *UNIX_WORDS}
_CLOCK_ENDING_WORDS = {"am", "pm", "ampm", "time", "zone", "timezone", "tz", "utc", "offset"}
_CLOCK_ENDING = re.compile(
    r"(?i)[ap]\.?m\.?|z|(utc|gmt)([+-][0-9:]+)?|[+-][0-9]{2}:[0-9]{2}|[+-][01][0-9][03]0"
)
#: Spreadsheet serials, Unix times, and hours such as 2024050113.
TIME_AS_NUMBER = re.compile(r"([2-5][0-9]{4}|(1[0-9]|20)[0-9]{8}|1[0-9]{12})([.,][0-9]+)?")
_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?")


def words(title: str) -> list[str]:
    """A title's words, whatever its case and punctuation: `StationID` and `station_id` agree."""
    return re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z][a-zD])", " ", title).lower())


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_time(text: str) -> bool:
    return looks_like_stamp(text) or bool(TIME_AS_NUMBER.fullmatch(text))


def time_options(titles: Record, rows: list[Record], columns: list[int]) -> list[tuple[int, ...]]:
    """Dates alone count only if nothing gives the time of day as well."""

    def has_clock(text: str) -> bool:
        is_midnight = re.search("[T ]00:00(:00)?$", text)
        return ":" in text and not is_midnight

    texts = {column: [row.text(column) for row in rows] for column in columns}
    dates = [column for column in columns if any(map(looks_like_stamp, texts[column]))]
    clocks = [column for column in columns if any(map(looks_like_clock, texts[column]))]
    # A time of day such as 0930 or 9.30 looks like any number, so only its title gives it away.
    clocks = clocks or [
        column
        for column in columns
        if column not in dates
        and any(texts[column])
        and _CLOCK_TITLE_WORDS.issuperset(words(titles.text(column)) or [""])
    ]
    if not dates:
        counts = [column for column in columns if is_time(texts[column][0])]
        # A whole serial is only the day.
        dates = [column for column in counts if len(texts[column][0]) == 5]
        clocks = [column for column in clocks if column not in counts]
        if not (dates and clocks):
            return [(column,) for column in counts]
    precise: list[tuple[int, ...]] = []
    for date in dates:
        if any(map(has_clock, texts[date])):
            precise.append((date,))
        elif clocks:
            precise.append((date, min(clocks, key=lambda clock: abs(clock - date - 0.1))))
    if precise:
        return [_with_endings(time, titles, rows) for time in precise]
    return [time for date in dates for time in _with_any_clock(date, titles, rows)]


def _with_endings(time: tuple[int, ...], titles: Record, rows: list[Record]) -> tuple[int, ...]:
    """Passing over a column of PM or +02:00 would leave the times hours out."""
    endings = [
        column
        for column, text in enumerate(rows[0].cells)
        if _CLOCK_ENDING.fullmatch(text)
        and (titles.text(column) or column == time[-1] + 1)
        and _CLOCK_ENDING_WORDS.issuperset(words(titles.text(column)))
    ]
    return (*time, *endings[:2])


def _with_any_clock(date: int, titles: Record, rows: list[Record]) -> list[tuple[int, ...]]:
    """Under a title that we do not know, 05:30 beside the date may as well be the sunrise."""
    texts = takewhile(lambda text: not is_number(text), rows[0].cells[date + 1 :])
    for clock, text in enumerate(texts, date + 1):
        if looks_like_clock(text):
            return [_with_endings((date, clock), titles, rows)] + [(date,)] * bool(
                titles.text(clock)
            )
    return [(date,)]
