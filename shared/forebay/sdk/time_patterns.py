"""Times whose spelling is declared: by the codes of `strptime`, or as a count from an epoch."""

import re
from functools import cache

import polars as pl

from forebay.sdk.times import DAY_MICROSECONDS, MONTHS, looks_like_stamp, parse_stamps

_TEXT = pl.col("text")
_SECOND = 1_000_000
#: Microseconds in a unit, the count at the start of 1970, and the counts that are believed.
_COUNTS = {
    "epoch": (_SECOND, 0, (-5e9, 1e10)),
    "%s": (_SECOND, 0, (-5e9, 1e10)),
    # Seconds must not pass for milliseconds in January 1970.
    "epoch_ms": (1000, 0, (1e10, 1e13)),
    # Before March 1900, spreadsheets count a leap day that never was.
    "serial": (DAY_MICROSECONDS, 25_569, (61, 150_000)),
}
_COUNT = r"-?[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?"
#: Each number with all its digits, as it must be where it touches another, and without.
_NUMBERS = {
    "Y": ("[12][0-9]{3}",) * 2,
    "y": ("[0-9]{2}",) * 2,
    "j": ("[0-9]{3}", "[0-9]{1,3}"),
    "f": ("[0-9]+",) * 2,
    **dict.fromkeys("mdHI", ("[0-9]{2}", "[0-9]{1,2}")),
    **dict.fromkeys("MS", ("[0-5][0-9]", "[0-5]?[0-9]")),
}
_WORDS = {
    **dict.fromkeys("bBaA", "[a-z]{3,9}"),
    "p": r"[ap]\.?\s?m\.?",
    "z": "z|utc|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?",
}


def fits_pattern(text: str, pattern: str | None) -> bool:
    """Whether a text has the shape that the pattern asks for. It need not be a real time."""
    if pattern in (None, "iso"):
        return looks_like_stamp(text)
    if pattern in _COUNTS:
        least, most = _COUNTS[pattern][2]
        return bool(re.fullmatch(_COUNT, text)) and least <= float(text.replace(",", ".")) <= most
    return bool(re.match(_expression(str(pattern), lenient=True), text))


def parse_by_pattern(texts: pl.Series, pattern: str) -> pl.DataFrame:
    """As `parse_stamps`. `pattern` has codes, or is iso, epoch, epoch_ms or serial."""
    if pattern == "iso":
        return parse_stamps(texts, None)
    frame = texts.to_frame("text")
    if pattern in _COUNTS:
        return _counted(frame, pattern)
    stamps = frame.with_columns(clock=_quickly(pattern), offset=pl.lit(None, pl.Int64)).drop("text")
    if stamps["clock"].has_nulls():
        others = stamps["clock"].is_null().arg_true()
        parsed = _by_parts(frame[others], pattern)
        stamps = pl.DataFrame([column.scatter(others, parsed[column.name]) for column in stamps])
    return stamps


def _counted(texts: pl.DataFrame, pattern: str) -> pl.DataFrame:
    unit, start, (least, most) = _COUNTS[pattern]
    count = _TEXT.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    microseconds = (pl.when(count.is_between(least, most)).then(count) - start) * unit
    # A serial of five decimals, as spreadsheets show them, is up to half a second out.
    step = _SECOND if pattern == "serial" else 1
    clock = ((microseconds / step).round().cast(pl.Int64) * step).cast(pl.Datetime("us"))
    offset = pl.lit(None if pattern == "serial" else 0, pl.Int64)
    return texts.with_columns(clock=clock, offset=offset).drop("text")


@cache
def _expression(pattern: str, lenient: bool) -> str:
    """A lenient one lets seconds come or go, as they do when a spreadsheet saves the file."""
    parts = re.findall(r"%.|\s+|.", pattern)
    is_number = [False, *(part[1:] in _NUMBERS for part in parts), False]
    pieces = []
    for index, part in enumerate(parts):
        code = part[1:] if part[0] == "%" else ""
        if code in _NUMBERS:
            touches = is_number[index] or is_number[index + 2]
            pieces.append(f"(?P<{code}>{_NUMBERS[code][not touches]})")
        elif code in _WORDS:
            pieces.append(f"(?P<{code}>{_WORDS[code]})")
        elif lenient and part in (" ", "T") and parts[index + 1 : index + 2] == ["%H"]:
            pieces.append(r"(?:\s+|t)")
        else:
            pieces.append(r"\s+" if part.isspace() else re.escape(part[-1]))
    if lenient and "%f" not in parts:
        seconds = r"(?P<S>[0-5][0-9])(?:[.,](?P<f>[0-9]+))?"
        if ":%M:%S" in pattern:
            pieces[parts.index("%S") - 1 : parts.index("%S") + 1] = [f"(?::{seconds})?"]
        elif ":%M" in pattern and "%S" not in parts:
            pieces[parts.index("%M")] += f"(?::{seconds})?"
    return f"(?i)^{''.join(pieces)}$"


def _quickly(pattern: str) -> pl.Expr:
    """polars' own parser, for the texts that it reads rightly. It is several times faster."""
    codes = set(re.findall("%(.)", pattern))
    if not codes <= set("YymdjbHIMSp") or not codes & set("dj") or ("S" in codes) > ("M" in codes):
        return pl.lit(None, pl.Datetime("us"))
    # It takes the year 69 for 2069, and no hour without minutes.
    shape = _expression(pattern, lenient=False).replace(
        "(?P<y>[0-9]{2})", "(?:[0-57-9][0-9]|6[0-8])"
    )
    text = _TEXT
    if codes & set("HI") and "M" not in codes:
        text, pattern = text + ":00", pattern + ":%M"
    clock = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return pl.when(_TEXT.str.contains(shape)).then(clock)


def _by_parts(texts: pl.DataFrame, pattern: str) -> pl.DataFrame:
    groups = _TEXT.str.to_lowercase().str.extract_groups(_expression(pattern, lenient=True))
    parts = texts.select(parts=groups).unnest("parts")

    def whole(code: str, default: int = 0) -> pl.Expr:
        return pl.col(code).cast(pl.Int64) if code in parts.columns else pl.lit(default, pl.Int64)

    year = whole("Y")
    if "y" in parts.columns:
        year = whole("y") + pl.when(whole("y") >= 69).then(1900).otherwise(2000)
    month = whole("m", 1)
    for code in {"b", "B"}.intersection(parts.columns):
        month = pl.col(code).replace_strict(MONTHS, default=None).cast(pl.Int64)
    digits = (year * 10_000 + month * 100 + whole("d", 1)).cast(pl.String)
    day = digits.str.to_date("%Y%m%d", strict=False) + pl.duration(days=whole("j", 1) - 1)
    hour = whole("H")
    if "I" in parts.columns:
        afternoon = pl.col("p").str.starts_with("p").cast(pl.Int64) * 12
        hour = pl.when(whole("I").is_between(1, 12)).then(whole("I") % 12 + afternoon)
    since = (hour * 3600 + whole("M") * 60 + whole("S").fill_null(0)) * _SECOND
    if "f" in parts.columns:
        since += pl.col("f").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    is_sound = (since <= DAY_MICROSECONDS) & (day.dt.year() == year)
    clock = pl.when(is_sound).then(day.cast(pl.Datetime("us")) + pl.duration(microseconds=since))
    offset = pl.lit(None, pl.Int64)
    if "z" in parts.columns:
        east = pl.col("z").str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(pl.Int64)
        sign = pl.when(pl.col("z").str.starts_with("-")).then(-1).otherwise(1)
        offset = sign * (east // 100 * 3600 + east % 100 * 60)
    return parts.with_columns(clock=clock, offset=offset).select("clock", "offset")
