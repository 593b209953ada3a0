"""Finds the header of a timestamped table among a sheet's first records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forebay.sdk import WHITESPACE, Record, Sheet, looks_like_clock, looks_like_stamp

_CLOCK_WORDS = {"time", "hour", "zeit", "uhrzeit", "tijd", "tid", "hora", "heure", "ora"}
_TIME_WORDS = {
    *_CLOCK_WORDS,
    *("date", "datetime", "timestamp", "stamp", "datum", "zeitstempel", "zeitpunkt"),
    *("fecha", "horodatage", "data"),
}
_CLOCK_TITLE_WORDS = {*_CLOCK_WORDS, "utc", "gmt", "local", "hhmm", "hhmmss"}
UNIX_WORDS = {"unix", "unixtime", "epoch", "posix"}
# These title a time column too, but are as often its unit.
_WEAK_TIME_WORDS = {"ts", "utc", *UNIX_WORDS}
_CLOCK_ENDING_WORDS = {"am", "pm", "ampm", "time", "zone", "timezone", "tz", "utc", "offset"}
_CLOCK_ENDING = re.compile(
    r"(?i)[ap]\.?m\.?|z|(utc|gmt)([+-][0-9:]+)?|[+-][0-9]{2}:[0-9]{2}|[+-][01][0-9][03]0"
)
_TIME_UNIT = re.compile(r"(?i)\W*(|ts|s|.*(yy|hh|utc|gmt|iso|local|unit|date|time).*)\W*")
#: Spreadsheet serials, Unix times, and hours such as 2024050113.
TIME_AS_NUMBER = re.compile(r"([2-5][0-9]{4}|(1[0-9]|20)[0-9]{8}|1[0-9]{12})([.,][0-9]+)?")
_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?")
_NEARBY_RECORDS = 10


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    #: The records above the titles.
    preamble: list[Record]
    titles: Record
    #: The records between the titles and the data. The first of them gives units.
    subtitles: list[Record]
    #: The first data rows.
    sample: list[Record]
    #: What could be the time: a column of stamps, or one of dates and one of times of day.
    #: Those of AM or PM, and of a zone, may follow.
    times: list[tuple[int, ...]]

    @property
    def fits(self) -> bool:
        """Whether some data row has a cell for each title, and no text beyond them."""
        titled = [column + 1 for column, title in enumerate(self.titles.cells) if title]
        width = max(titled, default=len(self.titles.cells))
        return any(len(row.cells) >= width and not any(row.cells[width:]) for row in self.sample)


def words(title: str) -> list[str]:
    """A title's words, whatever its case and punctuation: `StationID` and `station_id` agree."""
    return re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z][a-zD])", " ", title).lower())


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def find_header(sheet: Sheet) -> Header | None:
    """The row of titles above the first dated rows, if the sheet has such a table."""
    for first_row in _first_rows(sheet.head):
        above = [index for index in range(first_row) if not _has_stamp(sheet.head[index])]
        headers = [_header(sheet, index, first_row) for index in above[-_NEARBY_RECORDS:]]
        if best := _best([header for header in headers if header]):
            return best
    return _header_without_rows(sheet)


def find_by_rows(sheet: Sheet) -> Header | None:
    """The first dated rows, whatever their titles say. Without any, the titles are all empty."""
    for first_row in _first_rows(sheet.head):
        rows = sheet.head[first_row : first_row + _NEARBY_RECORDS]
        width, top = len(rows[0].cells), first_row
        while top > max(first_row - 2, 0) and _could_title(sheet.head[top - 1], width):
            top -= 1
        titles = sheet.head[top] if top < first_row else Record(rows[0].line - 1, [""] * width)
        columns = [
            column
            for column in range(width)
            if looks_like_stamp(rows[0].text(column))
            or any(looks_like_clock(row.text(column)) for row in rows)
        ]
        is_table = 2 * sum(len(row.cells) == width for row in rows) > len(rows)
        if is_table and (times := _times(titles, rows, columns)):
            below = sheet.head[top + 1 : first_row]
            return Header(sheet, sheet.head[:top], titles, below, rows, times)
    return None


def _could_title(record: Record, width: int) -> bool:
    is_full = len(record.cells) == width and 2 * sum(map(bool, record.cells)) > width
    return is_full and not any(map(is_number, record.cells)) and not _has_stamp(record)


def _first_rows(head: list[Record]) -> Iterator[int]:
    """Where the data may start. A preamble has dates too, but seldom with a number beside them."""
    widths, without_numbers = set(), []
    for index, record in enumerate(head):
        if len(record.cells) > 1 and len(record.cells) not in widths:
            others = [text for text in record.cells if not _is_time(text)]
            if len(others) == len(record.cells):
                continue
            if any(map(is_number, others)):
                widths.add(len(record.cells))
                yield index
            else:
                without_numbers.append(index)
    yield from without_numbers[:_NEARBY_RECORDS]


def _header(sheet: Sheet, index: int, first_row: int) -> Header | None:
    titles, dated = sheet.head[index], sheet.head[first_row : first_row + _NEARBY_RECORDS]
    if len(titles.cells) < 2:
        return None
    named = [
        column
        for column, title in enumerate(titles.cells)
        if (_TIME_WORDS | _WEAK_TIME_WORDS).intersection(words(title))
    ]
    times = _times(titles, dated, named)
    first = dated[0].text(0)
    # Dates in the first column need no title that we know, unless they could be mere numbers.
    if not times and _is_stamp(first) and not any(map(is_number, titles.cells)):
        times = _times(titles, dated, [0] + [1] * looks_like_clock(dated[0].text(1)))
    if not times:
        return None
    start = index + 1
    while start < first_row and _is_subtitle(sheet.head[start], times[0][0]):
        start += 1
    sample = sheet.head[start : first_row + _NEARBY_RECORDS]
    return Header(sheet, sheet.head[:index], titles, sheet.head[index + 1 : start], sample, times)


def _best(headers: list[Header]) -> Header | None:
    """Of equals the lowest, since a row of group names stands above the titles."""

    def time_words(header: Header) -> set[str]:
        return set(words(header.titles.text(header.times[0][0])))

    named = [each for each in headers if time_words(each) & (_TIME_WORDS | _WEAK_TIME_WORDS)]
    fitting = [each for each in headers if each.fits]
    if headers and headers[0].sheet.separator == WHITESPACE:
        # Any prose splits at spaces, so more proof is needed.
        named, fitting = [each for each in named if each.fits], []
    if not named:
        return fitting[0] if len(fitting) == 1 else None
    return max(reversed(named), key=lambda each: (each.fits, bool(time_words(each) & _TIME_WORDS)))


def _header_without_rows(sheet: Sheet) -> Header | None:
    if len(sheet.head) == 1 and len(sheet.head[0].cells) > 1 and sheet.separator != WHITESPACE:
        for column, title in enumerate(sheet.head[0].cells):
            if title and _TIME_WORDS.issuperset(words(title) or [""]):
                return Header(sheet, [], sheet.head[0], [], [], [(column,)])
    return None


def _times(titles: Record, rows: list[Record], columns: list[int]) -> list[tuple[int, ...]]:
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
        counts = [column for column in columns if _is_time(texts[column][0])]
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
    column = time[-1] + 1
    is_titled_so = _CLOCK_ENDING_WORDS.issuperset(words(titles.text(column)))
    if is_titled_so and len(time) < 4 and _CLOCK_ENDING.fullmatch(rows[0].text(column)):
        return _with_endings((*time, column), titles, rows)
    return time


def _with_any_clock(date: int, titles: Record, rows: list[Record]) -> list[tuple[int, ...]]:
    """Under a title that we do not know, 05:30 beside the date may as well be the sunrise."""
    if not looks_like_clock(rows[0].text(date + 1)):
        return [(date,)]
    return [_with_endings((date, date + 1), titles, rows)] + [(date,)] * bool(titles.text(date + 1))


def _is_stamp(text: str) -> bool:
    return looks_like_stamp(text) and not text.isdigit()


def _is_time(text: str) -> bool:
    return looks_like_stamp(text) or bool(TIME_AS_NUMBER.fullmatch(text))


def _has_stamp(record: Record) -> bool:
    return any(map(_is_stamp, record.cells))


def _is_subtitle(record: Record, time_column: int) -> bool:
    has_numbers = any(map(is_number, record.cells))
    return not has_numbers and bool(_TIME_UNIT.fullmatch(record.text(time_column)))
