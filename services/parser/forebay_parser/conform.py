"""Brings an importer's rows into the shape that the later stages rely on."""

from pathlib import PurePosixPath

import polars as pl

from forebay.file_settings import MAX_NAME_LENGTH, UNIT_PREFIX
from forebay.jobs import Kind
from forebay.names import as_it_reads
from forebay.records import COLUMNS, NAME, SERIES_KINDS, TIME, TIMELESS
from forebay.sdk import Batch, InputFile
from forebay.sdk.decimals import all_finite
from forebay.sdk.rows import mostly_distinct
from forebay_parser.translation.translator import Translator

_OPTIONAL = {("comments", "platform"), ("geometries", "platform"), ("grids", "location")}
_QUESTIONS = {
    "platform": "The file does not name its platform. Which ship, aircraft or vehicle is it from?",
    "location": "The file does not name its location. Which station or site is it from?",
    "variable": "The file does not name its variable. What was measured?",
}


def _with_time(rows: pl.DataFrame) -> pl.DataFrame:
    """The time that rows are indexed by. Views show only the start and end."""
    times = [pl.col(name) for name in ("start_time", "end_time", "time") if name in rows.columns]
    return rows.with_columns(time=pl.coalesce(*times, pl.lit(TIMELESS, TIME)))


def _sound(rows: pl.DataFrame, kind: Kind, file: InputFile) -> pl.DataFrame:
    """Whatever a plug-in gives, no NaN, infinity, minus zero or row without a time is stored."""
    for column in (column for column in rows if column.dtype.is_float()):
        if not all_finite(column):
            message = pl.lit("The number is infinite.")
            wrong = rows.filter(column.is_infinite())
            file.findings.errors(wrong, message, rule="number", field=column.name)
            rows = rows.with_columns(column.fill_nan(None))
        if (column == 0).any():
            value = pl.col(column.name)
            rows = rows.with_columns(pl.when(value == 0).then(0.0).otherwise(value).name.keep())
    if rows["time"].has_nulls():
        timeless = rows.filter(pl.col("time").is_null())
        file.findings.errors(timeless, pl.lit("The row has no time."), rule="time", field="time")
    if kind == "readings":
        file.declared.missing += rows["value"].null_count()
        return rows.drop_nulls("value") if rows["value"].has_nulls() else rows
    return _sound_grids(rows, file) if kind == "grids" else rows


def _sound_grids(rows: pl.DataFrame, file: InputFile) -> pl.DataFrame:
    is_placed = pl.all_horizontal(
        pl.col("west", "north").is_not_null(), pl.col("cell_width", "cell_height") > 0
    ).fill_null(False)
    message = pl.lit("The grid needs numbers for west and north, and cell sizes above 0.")
    file.findings.errors(rows.filter(~is_placed), message, rule="grid", field="geometry")
    rows = rows.filter(is_placed)
    # An empty grid would hide the stored one of its time.
    has_value = pl.Series([grid.is_not_nan().any() for grid in rows["cells"]], dtype=pl.Boolean)
    file.declared.missing += rows.height - int(has_value.sum())
    return rows.filter(has_value)


def _typed(rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """The columns that hold anything, in the kind's order and types."""
    given = {column.name: column for column in rows if column.count()}
    types = COLUMNS[kind]
    return pl.DataFrame([given[name].cast(types[name]) for name in types if name in given])


def conformed(
    batch: Batch, file: InputFile, settings: dict[str, str], translator: Translator
) -> pl.DataFrame:
    columns = COLUMNS[batch.kind]
    if strangers := [name for name in batch.rows.columns if name not in columns]:
        raise ValueError(f"{batch.kind} have no column {strangers[0]!r}")
    rows = _with_time(batch.rows) if "start_time" in columns else batch.rows
    rows = _typed(_sound(rows, batch.kind, file), batch.kind)
    if not rows.height:
        return rows
    for name, question in _QUESTIONS.items():
        if name in columns and (name not in rows.columns or rows[name].has_nulls()):
            if (batch.kind, name) in _OPTIONAL:
                rows = _filled(rows, name, pl.lit(file.setting(name) or ""))
                continue
            suggestion = PurePosixPath(file.name).stem[:MAX_NAME_LENGTH]
            rows = _filled(rows, name, pl.lit(file.require(name, question, suggestion)))
    if batch.kind in SERIES_KINDS:
        rows = _with_given_units(_as_they_read(rows), settings)
        if (translated := translator.translated(batch.kind, rows)) is not rows:
            rows = _typed(_sound(translated, batch.kind, file), batch.kind)
    _check_names(rows, file)
    return rows


def _filled(rows: pl.DataFrame, name: str, value: pl.Expr) -> pl.DataFrame:
    value = value.cast(NAME)
    return rows.with_columns((pl.coalesce(name, value) if name in rows else value).alias(name))


def _as_they_read(rows: pl.DataFrame) -> pl.DataFrame:
    """Names that look the same make one series, whichever program wrote them."""
    for name in ("location", "variable"):
        texts = mostly_distinct(rows[name]).to_list()
        if changed := {text: tidy for text in set(texts) if (tidy := as_it_reads(text)) != text}:
            rows = rows.with_columns(pl.col(name).cast(pl.String).replace(changed).cast(NAME))
    return rows


def _with_given_units(rows: pl.DataFrame, settings: dict[str, str]) -> pl.DataFrame:
    units = {
        key.removeprefix(UNIT_PREFIX): unit
        for key, unit in settings.items()
        if key.startswith(UNIT_PREFIX)
    }
    if not units:
        return rows
    variable = pl.col("variable").cast(pl.String)
    return _filled(rows, "unit", variable.replace_strict(units, default=None))


def _check_names(rows: pl.DataFrame, file: InputFile) -> None:
    for name in (name for name, kind in rows.schema.items() if kind == NAME and name != "meaning"):
        texts = mostly_distinct(rows[name]).to_list()
        too_long = [text for text in texts if text and len(text) > MAX_NAME_LENGTH]
        if too_long:
            message = pl.lit(f"The {name} is longer than {MAX_NAME_LENGTH} characters.")
            wrong = rows.filter(pl.col(name).cast(pl.String).is_in(too_long)).unique("line")
            file.findings.errors(wrong, message, rule="limit", field=name)
