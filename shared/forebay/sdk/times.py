"""Dates and times of day, as files spell them."""

import re
from functools import cache

import polars as pl

from forebay.records import TIME
from forebay.sdk.rows import Field, cell

DATE_ORDERS = ("dmy", "mdy", "ymd")

_DAYS_OF_A_CENTURY = 36_525
DAY_MICROSECONDS = 86_400_000_000
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:length]: f"{number:02d}"
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_PART = "[0-9]{1,2}|[a-z]{3,9}"
_DATE = (
    f"(?P<a>[12][0-9]{{3}}|{_PART})[-/. ]+(?P<b>{_PART})[-/., ]+(?P<c>[0-9]{{4}}|[0-9]{{1,2}})"
    "|(?P<compact>[12][0-9]{3}[01][0-9][0-3][0-9])"
)
_CLOCK = (
    "(?:(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?"
    "|(?P<digits>[0-9]{2}(?:[0-5][0-9]){1,2}))"
    r"(?:[.,](?P<fraction>[0-9]+))?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"(?:\s*(?:utc|gmt)?(?P<sign>[+-])(?P<east>0?[0-9]|1[0-4]):?(?P<past>[0-5][0-9])?"
    r"|\s*(?P<zulu>z|utc|gmt))?"
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_STAMP = rf"(?i)^{_WEEKDAY}(?:{_DATE})(?:(?P<gap>t|_|,?\s+)?{_CLOCK})?$"

#: A date whose numbers do not show which of them is the day.
UNORDERED_DATE = r"^([0-9]{1,2}[-/. ]+[0-9]{1,2}[-/., ]+(?:[0-9]{4}|[0-9]{2}))"

_REGULAR = re.compile(
    r"(\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{4})([T ])\d\d:\d\d(:\d\d)?(Z?)", re.ASCII
)


def looks_like_stamp(text: str) -> bool:
    """Whether a text has the shape of a date, with or without a time. It need not be a real one."""
    match = re.match(_STAMP, text)
    words = [match[part].lower() for part in "ab" if match[part]] if match else []
    return bool(match) and all(word.isdigit() or word in MONTHS for word in words)


def looks_like_clock(text: str) -> bool:
    return ":" in text and bool(re.fullmatch(_CLOCK, text, re.IGNORECASE))


def parse_stamps(texts: pl.Series, order: str | None) -> pl.DataFrame:
    """Each text's `clock`, null if it is no time, and its `offset` from UTC in seconds, if any.

    `order` is one of `DATE_ORDERS`. Without it, a date that needs one is no time.
    """
    stamps = _parse_like_first(texts, order)
    if stamps["clock"].has_nulls():
        others = stamps["clock"].is_null().arg_true()
        left = texts.gather(others).to_frame("text")
        parsed = left.join(_parse_any(left.unique(), order), "text", "left", maintain_order="left")
        stamps = pl.DataFrame([column.scatter(others, parsed[column.name]) for column in stamps])
    return stamps


def compact_time(date_column: int, time_column: int) -> Field:
    """UTC, from `YYMMDD` or `YYYYMMDD` and `HHMMSS` with an optional fraction."""
    date, clock = cell(date_column), cell(time_column)
    # polars takes the year 69 for 2069, and would let through a missing digit and second 60.
    day = (
        pl.when(date.str.contains("^[0-9]{6}$"))
        .then(
            date.str.to_date("%y%m%d", strict=False).cast(pl.Int64)
            - date.str.starts_with("69") * _DAYS_OF_A_CENTURY
        )
        .when(date.str.contains("^[12][0-9]{7}$"))
        .then(date.str.to_date("%Y%m%d", strict=False).cast(pl.Int64))
    )
    nanoseconds = pl.when(clock.str.contains(r"^[0-9]{4}[0-5][0-9](?:\.[0-9]+)?$")).then(
        clock.str.to_time("%H%M%S%.f", strict=False).cast(pl.Int64)
    )
    return Field(
        "time",
        (date_column, time_column),
        (day * DAY_MICROSECONDS + nanoseconds // 1000).cast(TIME),
        "time",
        "is not a date and time of the form YYMMDD HHMMSS",
    )


def exact_time(layout: str, *columns: int) -> Field:
    """UTC, from columns that spell `layout` when joined by spaces, with every leading zero.

    The layout is made of `%Y`, `%m`, `%d`, `%H`, `%M`, `%S` and characters that stand as they are.
    """
    text = pl.concat_str(map(cell, columns), separator=" ")
    form = re.sub("%(.)", lambda code: code[1].upper() * (4 if code[1] == "Y" else 2), layout)
    value = _parse_exactly(text, layout).cast(TIME)
    return Field("time", columns, value, "time", f"is not a date and time of the form {form}")


def _parse_exactly(text: pl.Expr, layout: str) -> pl.Expr:
    # polars alone would let through the year 24, and second 60.
    shape = re.sub("%[dmH]", "[0-9]{2}", re.escape(layout)).replace("\\ ", " ")
    shape = re.sub("%[MS]", "[0-5][0-9]", shape).replace("%Y", "[12][0-9]{3}")
    return pl.when(text.str.contains(f"^{shape}$")).then(
        text.str.to_datetime(layout, time_unit="us", strict=False)
    )


def _parse_like_first(texts: pl.Series, order: str | None) -> pl.DataFrame:
    """Read the texts that are spelt like the first, if that is regular. It is 20 times faster."""
    layout = None
    match = _REGULAR.fullmatch(texts[0]) if texts.len() else None
    if match and (match[1][:4].isdigit() or order in ("dmy", "mdy")):
        date, gap, seconds, zulu = match.groups()
        parts = "Ymd" if date[:4].isdigit() else "dmY" if order == "dmy" else "mdY"
        mark = date.strip("0123456789")[0]
        layout = f"%{parts[0]}{mark}%{parts[1]}{mark}%{parts[2]}{gap}%H:%M{':%S' * bool(seconds)}"
        layout += zulu
    return texts.to_frame("text").with_columns_seq(_stamp_columns(layout))[["clock", "offset"]]


@cache
def _stamp_columns(layout: str | None) -> tuple[pl.Expr, pl.Expr]:
    clock = _parse_exactly(pl.col("text"), layout) if layout else pl.lit(None, pl.Datetime("us"))
    offset = pl.lit(0 if layout and layout.endswith("Z") else None, pl.Int64)
    return clock.alias("clock"), offset.alias("offset")


def _parse_any(texts: pl.DataFrame, order: str | None) -> pl.DataFrame:
    def whole(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64)

    def of_clock(name: str, position: int) -> pl.Expr:
        digits = pl.col("digits").str.slice(position, 2)
        return pl.coalesce(name, digits).cast(pl.Int64, strict=False)

    hour, half = of_clock("hour", 0).fill_null(0), pl.col("half")
    hour = (
        pl.when(half.is_null())
        .then(hour)
        .when(hour.is_between(1, 12))
        .then(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    )
    second = of_clock("second", 4)
    fraction = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64)
    seconds = hour * 3600 + of_clock("minute", 2).fill_null(0) * 60 + second.fill_null(0)
    microseconds = seconds * 1_000_000 + fraction.fill_null(0)
    is_sound = (
        (microseconds <= DAY_MICROSECONDS)
        & (fraction.is_null() | second.is_not_null())
        # Only compact digits may run on from the date.
        & (pl.col("gap").is_not_null() | pl.col("hour").is_null())
        & (pl.col("gap").is_not_null() | pl.col("digits").is_null() | pl.col("a").is_null())
    )
    east = whole("east") * 3600 + whole("past").fill_null(0) * 60
    return (
        texts.lazy()
        .with_columns(parts=pl.col("text").str.to_lowercase().str.extract_groups(_STAMP))
        .unnest("parts")
        .select(
            "text",
            clock=pl.when(is_sound).then(_day(order) + pl.duration(microseconds=microseconds)),
            offset=pl.when(pl.col("zulu").is_not_null())
            .then(0)
            .when(pl.col("sign") == "-")
            .then(-east)
            .otherwise(east),
        )
        .collect(engine="in-memory")
    )


def _day(order: str | None) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")

    def compact(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        century = pl.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
        year = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
        return year + month.replace(MONTHS).str.zfill(2) + day.str.zfill(2)

    ordered = {"dmy": compact(c, b, a), "mdy": compact(c, a, b), "ymd": compact(a, b, c)}
    digits = (
        pl.when(a.is_null())
        .then("compact")
        .when(a >= "a")
        .then(ordered["mdy"])
        .when(a.str.len_bytes() == 4)
        .then(ordered["ymd"])
        .when(b >= "a")
        .then(ordered["dmy"])
        .otherwise(ordered[order] if order else None)
    )
    digits = pl.when(digits.str.contains("^[12][0-9]{7}$")).then(digits)
    return digits.str.to_date("%Y%m%d", strict=False).cast(pl.Datetime("us"))
