"""Times that a table gives as numbers: a spreadsheet's days, or Unix time."""

import re

from forebay.sdk.time_patterns import fits_pattern
from forebay_parser.importers.series.table_header import Header
from forebay_parser.importers.series.table_times import TIME_AS_NUMBER, UNIX_WORDS, words

# A serial would also pass for seconds on 1 January 1970, so it is tried first.
COUNTS = {
    "serial": "a spreadsheet's days since 1900",
    "epoch": "seconds since 1970",
    "epoch_ms": "milliseconds since 1970",
}
_COMPACT_HOUR = re.compile("(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]([01][0-9]|2[0-4])")
_TITLE_WORDS = {"serial": {"excel", "serial"}, "epoch": UNIX_WORDS, "epoch_ms": UNIX_WORDS}


def likely_count(header: Header, time: tuple[int, ...]) -> str | None:
    """The key of `COUNTS` that the first time fits, or the pattern of hours such as 2024050113."""
    texts = [" ".join(map(row.text, time)) for row in header.sample]
    if not texts or not TIME_AS_NUMBER.fullmatch(text := texts[0]):
        return None
    if all(map(_COMPACT_HOUR.fullmatch, [text, *filter(str.isdigit, texts)])):
        return "%Y%m%d%H"
    return next((name for name in COUNTS if fits_pattern(text, name)), None)


def count_pattern(header: Header, time: tuple[int, ...]) -> str | None:
    """What the numbers count is asked, unless their title or unit says so."""
    if (likely := likely_count(header, time)) not in COUNTS:
        return likely
    labels = (record.text(time[0]) for record in (header.titles, *header.subtitles))
    if _TITLE_WORDS[likely].intersection(words(" ".join(labels))):
        return likely
    question = (
        f"The times are numbers such as {header.sample[0].text(time[0])}. Are they"
        f" {COUNTS[likely]}? Then give {likely!r}. For other numbers, write a format file."
    )
    return header.sheet.file.require("date_numbers", question, likely)
