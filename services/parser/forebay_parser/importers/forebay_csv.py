"""The CSV files that `forebay export` writes, of any kind of row, also when saved again."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from forebay.export.columns import SOURCE, exported
from forebay.export.formats import KINDS
from forebay.export.formulas import unguarded
from forebay.jobs import Kind
from forebay.meaning import Meaning
from forebay.records import COLUMNS, NAME, TIME
from forebay.sdk import Batch, ColumnImporter, Field, FileError, InputFile, Rows, cell, fields
from forebay.sdk.timestamps import Timestamps
from forebay_parser.importers.tracks.export_table import (
    ExportTable,
    first_lines,
    plain_title,
    split_titles,
)

# The rows now come from this file.
_OWN: dict[Kind, dict[str, str]] = {
    kind: {plain_title(name): name for name in exported(kind) if name not in SOURCE}
    for kind in KINDS
}
#: Of a kind's titles. With fewer, the file is a table of the user's own.
_LEAST_SHARE = 0.75
_HEADER_CHARACTERS = 2000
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
        return _header(file)[0] is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        line, kind = _header(file)
        table = ExportTable(file, line)
        types = {name: COLUMNS[kind].get(name) for name in _names(table, kind, file)}
        numbers = [name for name in types if types[name] == pl.Float64]
        # Only among semicolons is a comma in any number likelier to be the decimal mark.
        table.find(types, [one for one in numbers if table.separator == ";" or "itude" in one])
        read = {name: _field(table, name, type_) for name, type_ in types.items()}
        body = table.body()
        respelt = {
            name: Timestamps(body, (table[name],), name=name)
            for name in types
            if types[name] == TIME
        }
        # Exported texts keep the spaces around them.
        is_padded = f"{table.separator} " in file.head[table.header.line - 1]
        for rows in body:
            rows = replace(rows, padded=is_padded)
            times = {
                name: replace(stamps.field(rows), missing=read[name].missing)
                for name, stamps in respelt.items()
                if not _is_as_exported(rows, table[name])
            }
            if "privacy" in table.titles and not file.setting("privacy"):
                _keep_private(file, rows, table.titles.index("privacy"))
            batch = rows.batch(kind, **read | times)
            yield Batch(kind, _with_meaning(batch.rows)) if kind == "readings" else batch


def _header(file: InputFile) -> tuple[int | None, Kind]:
    """Its line, and the kind of row whose titles are most like its own."""
    for line, text in first_lines(file):
        if "time" in (start := text[:_HEADER_CHARACTERS].lower()):
            titles = set(map(plain_title, split_titles(start)))
            shared = {kind: len(titles & own.keys()) for kind, own in _OWN.items()}
            if fits := [kind for kind in KINDS if shared[kind] >= _LEAST_SHARE * len(_OWN[kind])]:
                return line, max(fits, key=shared.__getitem__)
    return None, "states"


def _names(table: ExportTable, kind: Kind, file: InputFile) -> list[str]:
    """Columns may have been deleted or added. Both at once may be one in another unit."""
    known = {"", *_OWN[kind], *map(plain_title, SOURCE)}
    added = ", ".join(repr(one) for one in table.header.cells if plain_title(one) not in known)
    absent = [name for title, name in _OWN[kind].items() if title not in table.titles]
    if added and absent:
        message = f"The header has {added}, but not {', '.join(map(repr, absent))} of an export."
        raise FileError(message, rule="header", line=table.header.line)
    if added:
        message = f"An export of {kind} has no column {added}, so nothing was taken from there."
        file.findings.warn(message, rule="ignored", line=table.header.line)
    return [name for name in _OWN[kind].values() if name in _REQUIRED or name not in absent]


def _keep_private(file: InputFile, rows: Rows, column: int) -> None:
    """Rows that were more private than the default must not lose that on their way back in."""
    named = rows.frame.select(rows.text(column).drop_nulls().unique()).to_series()
    file.declared.least_privacies = sorted({*file.declared.least_privacies, *named} - {""})


def _is_as_exported(rows: Rows, column: int) -> bool:
    texts = rows.frame.select(rows.text(column)).to_series()
    return ((texts.str.ends_with("Z") & (texts.str.slice(10, 1) == "T")) | (texts == "")).all()


def _field(table: ExportTable, name: str, type_: pl.DataType | None) -> Field:
    column = table[name]
    if name in _CHOICES:
        field = fields.matching(name, column, *_CHOICES[name])
    elif type_ == TIME:
        text = pl.when(cell(column).str.contains("^[0-9]{4}-")).then(cell(column))
        time = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False)
        problem = "is not a time such as 2024-05-01T12:00:00Z"
        field = Field(name, (column,), time.cast(TIME), "time", problem)
    elif type_ == pl.Float64:
        field = table.number(name, name)
    else:
        field = (fields.name if type_ == NAME else fields.text)(name, column)
        field = replace(
            field, value=unguarded(field.value.cast(pl.String)).cast(type_ or pl.String)
        )
    return replace(field, missing=None) if name in _REQUIRED else field.optional("")


def _with_meaning(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(one) for one in _MEANING if one not in rows
    )
    stated = rows.select(_MEANING).unique()
    texts = [
        Meaning(**one).text() if any(one.values()) else None for one in stated.iter_rows(named=True)
    ]
    stated = stated.with_columns(meaning=pl.Series(texts, dtype=NAME))
    rows = rows.join(stated, on=_MEANING, how="left", nulls_equal=True, maintain_order="left")
    return rows.drop(_MEANING)
