"""Loads a file as the tables that it holds: finds its reader, and makes batches of each table."""

import importlib
import pkgutil
from functools import cache, partial
from types import ModuleType

import polars as pl

from forebay.background import OneBehind
from forebay.errors import FileError
from forebay.manifest import Manifest
from forebay.sdk import InputFile
from forebay.tables.edits import FILE, RECORD, ColumnEdits, Edits, TableEdits
from forebay.tables.model import MAX_COLUMNS, ColumnType, Table
from forebay.tables.names import column_names, given_column_name, source_of
from forebay.tables.sql_types import sql_type
from forebay_parser.tables import readers
from forebay_parser.tables.bad_rows import BadRows
from forebay_parser.tables.chunks import Limit, gathered, without_nul
from forebay_parser.tables.constraints import Key, enforce
from forebay_parser.tables.inference import Inference
from forebay_parser.tables.pinning import pinned_column, telling_shapes
from forebay_parser.tables.reading import Options, RawTable
from forebay_parser.tables.shelf import Shelf

#: These go by the look of a text, so the formats that have a signature are asked before them.
_ASKED_LAST = ("json_rows", "delimited")


def load_tables(file: InputFile, path: str, manifest: Manifest, shelf: Shelf) -> None:
    """Fills in the manifest. `path` is the file's within its folder, which names its tables."""
    reader = next((one for one in _readers() if one.claims(file)), None)
    if reader is None:
        raise FileError(_unmatched_message(), rule="unmatched")
    manifest.importers = {reader.NAME: "none"}
    file.setting("domain")
    gathering, all_edits = file.setting("table"), Edits.of_job(manifest.settings)
    rows = file.setting("limit")
    bad_rows = BadRows(file, shelf)
    limit = Limit(None if rows is None else int(rows), bad_rows)

    def edits_of(part: str | None) -> TableEdits:
        source = source_of(path, part, gathering)
        edits = all_edits.of_source(source)
        file.inputs[f"edits of {source.key}"] = edits.model_dump_json()
        return edits

    def options_of(part: str | None) -> Options:
        edits = edits_of(part)
        return Options(edits.header is not False, edits.quoting or "minimal")

    try:
        for raw in reader.read(file, options_of, limit.on_bad_rows):
            chunks = gathered(limit.applied(raw.chunks))
            # A text file with a NUL is refused as a whole, so looking again would only cost time.
            if not reader.__name__.endswith(".delimited"):
                chunks = without_nul(chunks, raw, bad_rows)
            raw.chunks = chunks
            manifest.tables.append(_loaded(raw, edits_of(raw.part), file, shelf, bad_rows))
    finally:
        bad_rows.report()


def _loaded(
    raw: RawTable, edits: TableEdits, file: InputFile, shelf: Shelf, bad_rows: BadRows
) -> Table:
    inference, table = Inference(file), Table(part=raw.part, columns=[])
    edited: list[ColumnEdits | None] = []

    def note_titles() -> None:
        if len(raw.titles) > MAX_COLUMNS:
            message = f"{_called(raw)} has over {MAX_COLUMNS:,} columns, which is the limit."
            raise FileError(message, rule="limit")
        if len(edited) < len(raw.titles):
            edited[:] = edits.of_columns(raw.titles)
            for position, one in enumerate(edited):
                if one and one.type:
                    inference.of(position).only = telling_shapes(sql_type(one.type))

    def keep(chunk: pl.DataFrame, stated: dict[int, ColumnType]) -> None:
        table.batches.append(shelf.keep(inference.take(chunk, stated)))
        table.rows += chunk.height

    # Each chunk is judged and written while the next is read.
    with OneBehind() as keeping:
        for chunk in raw.chunks:
            keeping.wait()
            note_titles()
            if chunk.height:
                keeping.do(partial(keep, chunk, dict(raw.types)), chunk.estimated_size())
    note_titles()

    table.columns = inference.columns(raw.titles, raw.types)
    names = column_names(raw.titles)
    for position, (column, one) in enumerate(zip(table.columns, edited, strict=True)):
        column.description = raw.descriptions.get(position)
        if one and one.name:
            names[position] = given_column_name(one.name)
        if one and one.type:
            column.drops_zeros, evidence = one.drop_zeros, inference.of(position)
            table.columns[position] = pinned_column(column, sql_type(one.type), evidence, file)
    if raw.titles:
        _warn_of_unused(edits, edited, raw, file)
        key = _key(edits, names, raw)
        # While a spelling is only a stand-in, cells may seem not to fit that do.
        if not file.findings.questions:
            enforce(table, names, key, shelf, bad_rows)
    bad_rows.hand_to(table)
    return table


def _key(edits: TableEdits, names: list[str], raw: RawTable) -> Key:
    key = Key(has_line=RECORD in edits.primary_key)
    for name in dict.fromkeys(edits.primary_key):
        if name in names:
            key.positions.append(names.index(name))
        elif name not in (FILE, RECORD):
            message = f"{_called(raw)} has no column {name!r}, which is in its primary key."
            raise FileError(message, rule="key", field=name)
    return key


def _warn_of_unused(
    edits: TableEdits, edited: list[ColumnEdits | None], raw: RawTable, file: InputFile
) -> None:
    for one in edits.columns:
        if one not in edited:
            message = f"{_called(raw)} has no column {one.source!r}, which the registry edits."
            file.findings.warn(message, rule="registry")


def _called(raw: RawTable) -> str:
    return "The table" if raw.part is None else f"The table {raw.part!r}"


@cache
def _readers() -> list[ModuleType]:
    names = {module.name for module in pkgutil.iter_modules(readers.__path__)}
    ordered = [*sorted(names - {*_ASKED_LAST}), *_ASKED_LAST]
    modules = [importlib.import_module(f"{readers.__name__}.{name}") for name in ordered]
    return [module for module in modules if hasattr(module, "claims")]


def _unmatched_message() -> str:
    return (
        f"This is not a table that Forebay reads ({', '.join(one.NAME for one in _readers())})."
        " If it is text that is not UTF-8, give the setting 'encoding'. If it is not meant to be"
        " loaded, leave it out with --pattern, or with the folder's 'include'."
    )
