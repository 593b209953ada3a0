"""The CSV files that `forebay export` writes, of any kind of row."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from forebay.export.columns import SOURCE, exported
from forebay.export.formats import KINDS
from forebay.export.formulas import unguarded
from forebay.meaning import Meaning
from forebay.records import COLUMNS, NAME, TIME
from forebay.sdk import Batch, ColumnImporter, Field, InputFile, cell, fields, text_sheet

_KINDS = {",".join(exported(kind)): kind for kind in KINDS}
_MEANING = ("nature", "stamp", "interval_seconds")
_REQUIRED = ("time", "value", "text", "wkt")
_CHOICES = {
    "quality": ("good|doubtful|bad", "good, doubtful or bad"),
    "nature": ("total|mean|minimum|maximum", "total, mean, minimum or maximum"),
    "stamp": ("start|end", "start or end"),
    "interval_seconds": ("[1-9][0-9]{0,8}", "a number of seconds"),
}


class ForebayCsv(ColumnImporter):
    name = "Forebay CSV"

    def claims(self, file: InputFile) -> bool:
        return bool(file.head) and file.head[0] in _KINDS

    def read(self, file: InputFile) -> Iterator[Batch]:
        kind = _KINDS[file.head[0]]
        # The rows now come from this file, whose folder says how private they are.
        read = {
            name: _field(name, column, COLUMNS[kind].get(name))
            for column, name in enumerate(exported(kind))
            if name not in SOURCE
        }
        sheet = text_sheet(file, ",")
        for rows in sheet.body(sheet.head[0], 2):
            batch = replace(rows, padded=False).batch(kind, **read)
            yield Batch(kind, _with_meaning(batch.rows)) if kind == "readings" else batch


def _field(name: str, column: int, type_: pl.DataType | None) -> Field:
    if name in _CHOICES:
        field = fields.matching(name, column, *_CHOICES[name])
    elif type_ == TIME:
        text = pl.when(cell(column).str.contains("^[0-9]{4}-")).then(cell(column))
        time = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False)
        problem = "is not a time such as 2024-05-01T12:00:00Z"
        field = Field(name, (column,), time.cast(TIME), "time", problem)
    elif type_ == pl.Float64:
        field = fields.number(name, column)
    else:
        field = (fields.name if type_ == NAME else fields.text)(name, column)
        field = replace(
            field, value=unguarded(field.value.cast(pl.String)).cast(type_ or pl.String)
        )
    return replace(field, missing=None) if name in _REQUIRED else field.optional("")


def _with_meaning(rows: pl.DataFrame) -> pl.DataFrame:
    stated = rows.select(_MEANING).unique()
    texts = [
        Meaning(**one).text() if any(one.values()) else None for one in stated.iter_rows(named=True)
    ]
    stated = stated.with_columns(meaning=pl.Series(texts, dtype=NAME))
    rows = rows.join(stated, on=_MEANING, how="left", nulls_equal=True, maintain_order="left")
    return rows.drop(_MEANING)
