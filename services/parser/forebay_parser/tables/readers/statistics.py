"""SAS, SPSS and Stata files, through pyreadstat."""

import io
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from forebay.sdk import FileError, InputFile
from forebay_parser.tables.readers import sas_transport, typed_cells
from forebay_parser.tables.readers.statistics_times import Maker, number_cells
from forebay_parser.tables.reading import OnBadRows, OptionsOf, RawTable

NAME = "SAS, SPSS or Stata"
#: To start at a row, pyreadstat passes over all before it. Few starts keep the time linear.
MOST_STARTS = 32

Columns = dict[str, list[Any]]


class _Format(NamedTuple):
    maker: Maker
    function: str
    signature: bytes


_XPORT = _Format("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB(RARY|V8)")
_PORTABLE = _Format("SPSS", "read_por", rb".{400,500}S\s*P\s*S\s*S\s*P\s*O\s*R\s*T")
_STATA = _Format("Stata", "read_dta", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0")
_FORMATS = (
    _Format("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60"),
    _Format("SPSS", "read_sav", rb"\$FL[23]@\(#\)"),
    *(_XPORT, _PORTABLE, _STATA),
)


def claims(file: InputFile) -> bool:
    return _format_of(file) is not None


def read(file: InputFile, options_of: OptionsOf, on_bad_rows: OnBadRows) -> Iterator[RawTable]:
    form = _format_of(file)
    assert form
    reader = _Reader(file, form)
    # It states no count of rows, but Zs fill its last line.
    if form is _PORTABLE and not typed_cells.last_bytes(file, 80).rstrip().endswith(b"Z"):
        raise typed_cells.damaged("SPSS", "it is cut short.")
    if form is not _XPORT:
        about = reader.read(file.path, metadataonly=True)[1]
        yield reader.table(None, about, reader.row_ranges(about))
        return
    members = sas_transport.members(file.path)
    for member in members:
        about = reader.read(io.BytesIO(member.header), metadataonly=True)[1]
        part = about.table_name if len(members) > 1 else None
        yield reader.table(part, about, reader.pieces(about, member))


def _format_of(file: InputFile) -> _Format | None:
    start = typed_cells.first_bytes(file, 512)
    return next((one for one in _FORMATS if re.match(one.signature, start, re.DOTALL)), None)


class _Reader:
    def __init__(self, file: InputFile, form: _Format) -> None:
        self._file, self._format = file, form
        self._warned_of: set[str] = set()
        self._options: dict[str, object] = {}
        if form is not _PORTABLE and (encoding := file.setting("encoding")):
            self._options["encoding"] = encoding.replace("latin-1", "latin1")
        if form not in (_XPORT, _PORTABLE):
            self._options["user_missing"] = True

    def read(self, source: Path | io.BytesIO, **options: object) -> tuple[Columns, Any]:
        maker = self._format.maker
        try:
            import pyreadstat
        except ImportError:
            raise typed_cells.lacking(maker, "pyreadstat", "stats") from None
        function = getattr(pyreadstat, self._format.function)
        options |= self._options | {"output_format": "dict", "disable_datetime_conversion": True}
        faults = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, TypeError)
        try:
            columns, about = function(source, **options)
        except faults as problem:
            if not isinstance(problem, UnicodeError) and "encoding" not in str(problem):
                raise typed_cells.damaged(maker, problem) from None
            message = (
                f"The {maker} file has bytes that are not text in its encoding. If the file is"
                " sound, name its encoding in the setting 'encoding' (cp1252)."
            )
            raise FileError(message, rule="encoding") from None
        return columns, about

    def row_ranges(self, about: Any) -> Iterator[Columns]:
        total, rows = about.number_rows, typed_cells.rows_at_once(about.number_columns)
        if not total:
            yield self.read(self._file.path)[0]
            return
        if self._format is not _STATA:
            rows = max(rows, total // MOST_STARTS + 1)
        for start in range(0, total, rows):
            columns = self.read(self._file.path, row_offset=start, row_limit=rows)[0]
            if (end := start + _height(columns)) != min(start + rows, total):
                reason = f"it has {end:,} of its {total:,} rows."
                raise typed_cells.damaged(self._format.maker, reason)
            yield columns
            self._file.on_progress(end / total)

    def pieces(self, about: Any, member: sas_transport.Member) -> Iterator[Columns]:
        width = sum(about.variable_storage_width.values())
        for piece, rows in member.pieces(width, typed_cells.rows_at_once(about.number_columns)):
            columns = self.read(piece)[0]
            # Rows of nothing but spaces at the end of a piece are taken for padding.
            blank = [""] * (rows - _height(columns))
            yield {name: values + blank for name, values in columns.items()}

    def table(self, part: str | None, about: Any, ranges: Iterator[Columns]) -> RawTable:
        def chunks() -> Iterator[typed_cells.Chunk]:
            rows = typed_cells.rows_at_once(about.number_columns)
            for columns in ranges:
                for start in range(0, _height(columns), rows):
                    cut = ((name, values[start : start + rows]) for name, values in columns.items())
                    yield typed_cells.Chunk(
                        [self._cells(about, name, values) for name, values in cut]
                    )
                columns.clear()

        table = typed_cells.raw_table(part, [name or "" for name in about.column_names], chunks())
        for position, name, label in zip(count(), about.column_names, about.column_labels):
            codes = about.variable_value_labels.get(name, {}).items()
            meanings = ", ".join(
                f"{typed_cells.spelt(code)} = {meaning}" for code, meaning in codes
            )
            if description := ": ".join(filter(None, (label, meanings))):
                table.descriptions[position] = description
        return table

    def _cells(self, about: Any, name: str, values: list[Any]) -> typed_cells.Cells:
        stored = about.readstat_variable_types[name]
        if stored == "string":
            return typed_cells.Cells(pl.Series(values, dtype=pl.String), "text")
        try:
            doubles = pl.Series(values, dtype=pl.Float64)
        except TypeError:
            doubles = self._without_letters(name, values)
        if stored == "float":
            # Stata keeps whole numbers in floats too, and those are exact as they are.
            doubles = doubles.zip_with(doubles == doubles.floor(), typed_cells.shortest(doubles))
        display = about.original_variable_types[name] or ""
        return number_cells(doubles.fill_nan(None), self._format.maker, display)

    def _without_letters(self, name: str, values: list[Any]) -> pl.Series:
        if name not in self._warned_of:
            self._warned_of.add(name)
            message = f"The special missing values of {name!r}, such as .a, are stored as NULL."
            self._file.findings.warn(message, rule="missing", field=name)
        doubles = [None if isinstance(value, str) else value for value in values]
        return pl.Series(doubles, dtype=pl.Float64)


def _height(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))
