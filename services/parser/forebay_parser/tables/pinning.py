"""Reads a column as the type that the registry pins. A cell that would be changed does not fit."""

import contextlib
import json
from typing import NoReturn

import polars as pl

from forebay.sdk import InputFile
from forebay.tables.model import Column, ColumnType, Spelling
from forebay.tables.sql_types import SqlType, sql_type
from forebay.tables.values import SPACES, TRUE, as_text, from_text, plain_numbers, tidied
from forebay.tables.widening import NUMBERS
from forebay_parser.tables.digits import significant, survives_float, whole_digits
from forebay_parser.tables.evidence import MARKERS, Evidence, whole_cell
from forebay_parser.tables.shapes import (
    EXPONENT,
    FLOAT_DIGITS,
    INFINITY,
    MOMENT_SHAPES,
    NUMBER_SHAPES,
    Shape,
)

_FALSE = ("false", "f", "no", "n", "0")
_MOMENTS = ("date", "timestamp", "timestamptz")
_ANY_NUMBER = rf"[-+]?(?:[0-9]{{1,1000}}(?:\.[0-9]{{0,1000}})?|\.[0-9]{{1,1000}})(?:{EXPONENT})?"


def telling_shapes(sql: SqlType) -> list[Shape]:
    """Those that show how a column of this type is spelt."""
    if sql.kind in NUMBERS:
        return NUMBER_SHAPES
    return MOMENT_SHAPES if sql.kind in _MOMENTS else []


def pinned_column(inferred: Column, sql: SqlType, evidence: Evidence, file: InputFile) -> Column:
    """How to read its cells. It asks where they can be read in two ways."""
    kind: ColumnType = "bigint" if sql.bits == 64 else sql.kind
    if kind == "decimal" and sql.size and sql.size <= FLOAT_DIGITS:
        kind = "fixed"
    left, spelling = evidence.spellings, inferred.spelling
    if kind not in (*NUMBERS, *_MOMENTS):
        spelling = "plain"
    elif "dmy" in left and "mdy" in left:
        question = f"Are the dates of {inferred.title!r} day first (dmy) or month first (mdy)?"
        spelling = "mdy" if file.require("date_order", question, "dmy") == "mdy" else "dmy"
    elif len(left) == 1:
        spelling = left[0]
    elif inferred.type == "text" and evidence.has_doubtful_mark:
        question = f"Is the decimal mark of {inferred.title!r} a point or a comma?"
        spelling = "comma" if file.require("decimal", question, "point") == "comma" else "point"
    elif kind in _MOMENTS:
        spelling = left[0]
    markers = [*MARKERS, *evidence.given_markers]
    pin = {"type": kind, "pinned": str(sql), "is_untidy": True, "markers": markers}
    return inferred.model_copy(update=pin | {"spelling": spelling})


def pinned_values(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """The values, and which cells do not fit."""
    sql = sql_type(column.pinned or "")
    if sql.kind == "binary":
        return cells, pl.repeat(False, cells.len(), eager=True)
    if cells.dtype != pl.String:
        column = column.model_copy(update={"spelling": "plain"})
    texts = shown(cells).to_frame("text")
    usual = None if cells.dtype == pl.Binary else _usual(column, sql)
    if usual and texts["text"].str.contains(whole_cell([usual])).all():
        values = texts.select(from_text(pl.col("text"), column, column.type)).to_series()
        return values.alias(cells.name), pl.repeat(False, cells.len(), eager=True)
    if sql.kind != "text" and sql.kind != "json":
        texts = texts.select(tidied(pl.col("text"), column))
    if cells.dtype == pl.Binary:
        decoded = pl.Series("text", list(map(_decoded, cells)), pl.String)
        values = _converted(decoded.to_frame(), column, sql)
    else:
        values = _converted(texts, column, sql)
    return values.alias(cells.name), values.is_null() & texts["text"].is_not_null()


def loses_zeros(texts: pl.Expr, column: Column) -> pl.Expr:
    """Whether a pinned number would take what may be a code, as the postcode 02134 is."""
    if column.type not in NUMBERS or column.drops_zeros:
        return pl.lit(False)
    return texts.str.contains(f"^[{SPACES}]*[-+]?0[0-9]+(?:[.,][0-9]*)?[{SPACES}]*$")


def shown(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    return cells.to_frame().select(as_text(pl.first(), cells.dtype)).to_series()


def _usual(column: Column, sql: SqlType) -> str | None:
    """A pattern for cells that plainly fit. A batch of only those is spared the close look."""
    if column.spelling != "plain" or len(column.markers) > len(MARKERS):
        return None
    if column.type in _MOMENTS:
        return next(one.pattern for one in MOMENT_SHAPES if one.types.get("plain") == column.type)
    if column.type not in NUMBERS:
        return None
    whole, scale = 8, FLOAT_DIGITS - 8
    if sql.bits:
        whole, scale = len(str(2 ** (sql.bits - 1))) - 1, 0
    elif sql.size:
        whole, scale = sql.size - (sql.scale or 0), sql.scale or 0
    start = f"(?:0|[1-9][0-9]{{0,{whole - 1}}})" if whole else "0"
    return f"-?{start}" + (rf"(?:\.[0-9]{{1,{scale}}})?" if scale else "")


def _converted(texts: pl.DataFrame, column: Column, sql: SqlType) -> pl.Series:
    text = pl.col("text")
    if sql.kind == "text":
        steps = [pl.when(text.str.len_chars() <= sql.size).then(text) if sql.size else text]
    elif sql.kind == "json":
        return pl.Series(
            "text", [one if _is_json(one) else None for one in texts["text"]], pl.String
        )
    elif sql.kind == "boolean":
        known = text.str.to_lowercase().is_in([*TRUE, *_FALSE])
        steps = [pl.when(known).then(from_text(text, column, "boolean"))]
    elif sql.kind in NUMBERS:
        unpadded = pl.when(~loses_zeros(text, column)).then(text)
        steps = [unpadded, _numbers(text, column.spelling), _fitted(text, column.type, sql)]
    else:
        steps = _moments(text, column)
    # One at a time, so that no step sees a cell that an earlier one refused.
    for step in steps:
        texts = texts.select(text=step)
    return texts["text"]


def _numbers(text: pl.Expr, spelling: Spelling) -> pl.Expr:
    """Whoever pins a number asks for +7 and 7. to be one."""
    spelt = [shape.pattern for shape in NUMBER_SHAPES if spelling in shape.types]
    loose = _ANY_NUMBER.replace(r"\.", ",") if spelling == "comma" else _ANY_NUMBER
    is_number = text.str.contains(whole_cell([loose, *spelt]))
    plain = plain_numbers(text, spelling).str.replace(r"^\+?(-?)0*([0-9])", "${1}${2}")
    return pl.when(is_number).then(plain.str.strip_prefix("+").str.strip_suffix("."))


def _fitted(number: pl.Expr, kind: ColumnType, sql: SqlType) -> pl.Expr:
    if kind == "float":
        return pl.when(survives_float(number)).then(number.cast(pl.Float64))
    if not sql.bits and not sql.size:
        return number
    scale, whole = sql.scale or 0, whole_digits(number)
    fits = (
        (significant(number).str.len_bytes().cast(pl.Int64) - whole <= scale)
        & (whole <= (sql.size or len(str(2**63))) - scale)
        & ~number.str.contains(INFINITY)
    )
    if kind == "decimal":
        return pl.when(fits).then(number)
    exact = pl.when(fits).then(number).cast(pl.Decimal(38, scale), strict=False)
    if not sql.bits:
        return exact.cast(pl.String)
    value, limit = exact.cast(pl.Int64, strict=False), 2 ** (sql.bits - 1)
    return pl.when(value.is_between(-limit, limit - 1)).then(value)


def _moments(text: pl.Expr, column: Column) -> list[pl.Expr]:
    is_naive = column.type in ("date", "timestamp")
    kinds: tuple[ColumnType, ...] = ("date", "timestamp") if is_naive else (column.type,)
    spelling = "ymd" if column.spelling == "plain" and column.type != "time" else column.spelling
    spelt = [shape.pattern for shape in MOMENT_SHAPES if shape.types.get(spelling) in kinds]
    if column.type == "time":
        spelt.append("[0-9]:[0-5][0-9]")
    reading = column.model_copy(update={"spelling": spelling})
    steps = [
        pl.when(text.str.contains(whole_cell(spelt))).then(text),
        from_text(text, reading, kinds[-1]),
    ]
    if column.type == "date":
        steps.append(pl.when(text == text.dt.truncate("1d")).then(text.dt.date()))
    return steps


def _decoded(cell: bytes | None) -> str | None:
    with contextlib.suppress(UnicodeError):
        return cell.decode() if cell is not None and b"\0" not in cell else None
    return None


def _is_json(cell: str | None) -> bool:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        # What a store cannot hold as text, it cannot hold in JSON.
        text = json.dumps(json.loads(cell or "", parse_constant=refuse), ensure_ascii=False)
        return b"\\u0000" not in text.encode().replace(b"\\\\", b"")
    except (ValueError, RecursionError):
        return False
