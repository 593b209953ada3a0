"""Debrief's Replay format: states, then contacts, then comments."""

import polars as pl

from forebay.units import KNOT_M_S, YARD_M
from forebay_api.export.writer import Writer, decimal, joined

_SYMBOL = pl.lit("@A")
_NULL = "NULL"
_PARTS_OF_A_SECOND = 10**8
_IS_NOWHERE = pl.col("latitude").is_null() | pl.col("longitude").is_null()
_YEAR = pl.col("time").dt.year()


class RepWriter(Writer):
    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        rows = self.without(rows, ~_YEAR.is_between(1000, 2999), "Rows outside the years 1000-2999")
        write = {"states": self._states, "contacts": self._contacts, "comments": self._comments}
        rows, words = write[kind](rows)
        self.holds_only(rows, kind, *{name for word in words for name in word.meta.root_names()})
        line = pl.concat_str(words, separator=" ", ignore_nulls=True)
        return joined(rows, line, "\n") if rows.height else b""

    def end(self) -> bytes:
        return "".join(f";; {note}\n" for note in self.notes()).encode()

    def _states(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.Expr]]:
        rows = self.without(rows, _IS_NOWHERE, "States without a position")
        heading, course = pl.col("heading_deg"), pl.col("course_deg")
        only_course = heading.is_null() & course.is_not_null()
        self.note(rows, only_course, "States without heading, written with their course for it")
        rows = rows.with_columns(heading.fill_null(course), pl.when(~only_course).then(course))
        is_unknown = heading.is_null() | pl.col("speed_m_s").is_null()
        self.note(rows, is_unknown, "States without heading or speed, written with NULL")
        return rows, [
            _time(),
            self._name(rows, "platform"),
            _SYMBOL,
            _position(),
            _number("heading_deg"),
            _number("speed_m_s", KNOT_M_S),
            _tidy(-pl.col("elevation_m")).fill_null("NaN"),
        ]

    def _contacts(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.Expr]]:
        extras = ("ambiguous_bearing_deg", "frequency_hz")
        is_extended = pl.any_horizontal(pl.col(extras).is_not_null())
        return rows, [
            pl.when(is_extended).then(pl.lit(";SENSOR2:")).otherwise(pl.lit(";SENSOR:")),
            _time(),
            self._name(rows, "platform"),
            _SYMBOL,
            _position().fill_null(_NULL),
            _number("bearing_deg"),
            *(pl.when(is_extended).then(_number(extra)) for extra in extras),
            _number("range_m", YARD_M),
            self._name(rows, "sensor"),
        ]

    def _comments(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.Expr]]:
        text = pl.col("text").str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
        rows = self.without(rows, text == "", "Comments without text")
        self.note(rows, text != pl.col("text"), "Comments put on one line, with single spaces")
        type_ = pl.col("comment_type").str.replace_all(r'[\s"]', "_").replace("", None)
        self.note(rows, type_ != pl.col("comment_type"), "Comment types made one word with _")
        return rows, [
            pl.when(type_.is_null()).then(pl.lit(";NARRATIVE:")).otherwise(pl.lit(";NARRATIVE2:")),
            _time(),
            self._name(rows, "platform"),
            type_,
            text,
        ]

    def _name(self, rows: pl.DataFrame, column: str) -> pl.Expr:
        name = pl.col(column)
        needs_quotes = name.str.contains(f'\\s|^"|"$|^{_NULL}$')
        is_changed = needs_quotes & name.str.contains('"', literal=True)
        self.note(rows, is_changed, "Names with \" written as '")
        quoted = pl.format('"{}"', name.str.replace_all('"', "'").str.replace_all(r"\p{Cc}", " "))
        return pl.when(needs_quotes).then(quoted).otherwise(name).fill_null(_NULL)


def _time() -> pl.Expr:
    """Two digits for the year only where every reader takes them for the same century."""
    text = pl.col("time").dt.to_string("%Y%m%d %H%M%S%.f")
    return pl.when(_YEAR.is_between(1970, 2049)).then(text.str.slice(2)).otherwise(text)


def _number(column: str, unit: float = 1) -> pl.Expr:
    return _tidy(pl.col(column) / unit).fill_null(_NULL)


def _tidy(value: pl.Expr) -> pl.Expr:
    """Without the last digits, which conversions of units disturb, or a sign on zero."""
    return decimal(pl.when(value == 0).then(0.0).otherwise(value.round_sig_figs(14)))


def _position() -> pl.Expr:
    return pl.format("{} {}", _angle("latitude", 2, "NS"), _angle("longitude", 3, "EW"))


def _angle(column: str, width: int, sides: str) -> pl.Expr:
    """Rounded once, as a whole number, so that the seconds never come to 60."""
    parts = (pl.col(column).abs() * 3600 * _PARTS_OF_A_SECOND).round().cast(pl.Int64)
    seconds = parts // _PARTS_OF_A_SECOND

    def digits(number: pl.Expr, count: int) -> pl.Expr:
        return number.cast(pl.String).str.zfill(count)

    return pl.format(
        "{} {} {}.{} {}",
        digits(seconds // 3600, width),
        digits(seconds // 60 % 60, 2),
        digits(seconds % 60, 2),
        digits(parts % _PARTS_OF_A_SECOND, 8).str.strip_chars_end("0").str.pad_end(2, "0"),
        pl.when(pl.col(column) < 0).then(pl.lit(sides[1])).otherwise(pl.lit(sides[0])),
    )
