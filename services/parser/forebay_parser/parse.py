"""Runs a file's importers and stores their batches. This is what a worker process does."""

from collections.abc import Callable
from functools import partial

import polars as pl

from forebay.background import OneBehind
from forebay.batches import write_batches, write_frame
from forebay.blobs import Blobs
from forebay.clearance import DEFAULT_PRIVACY
from forebay.errors import FileError
from forebay.jobs import Kind
from forebay.manifest import Manifest
from forebay.processes.source_requests import SOURCE_SETTING
from forebay.sdk import Batch, ColumnImporter, InputFile
from forebay.sdk.splitting import check_first_lines
from forebay_parser.conform import conformed
from forebay_parser.extractions import Extractions
from forebay_parser.matching import format_names, importers_for
from forebay_parser.request import Parsed, Request
from forebay_parser.translation.translator import Translator


class _StationZoneError(Exception):
    """The file names no zone, but its locations declare one. It is read again, in that."""


def parse(request: Request, on_progress: Callable[[float], None]) -> Parsed:
    if SOURCE_SETTING in request.settings:
        from forebay_parser.graphs.source import parse_graph

        return parse_graph(request, on_progress)
    if "domain" in request.settings:
        return _parse_tables(request, on_progress)
    settings = request.catalogue.with_import(request.settings)
    try:
        return _parse(request.model_copy(update={"settings": settings}), on_progress)
    except _StationZoneError as found:
        settings["timezone"] = zone = str(found)
        return _parse(request.model_copy(update={"settings": settings}), on_progress, zone)


def _parse_tables(request: Request, on_progress: Callable[[float], None]) -> Parsed:
    from forebay_parser.tables.importer import load_tables
    from forebay_parser.tables.shelf import Shelf

    file = InputFile(request.path, request.name, request.settings, on_progress, request.companions)
    manifest = Manifest(settings=request.settings)
    try:
        load_tables(file, request.name, manifest, Shelf(Blobs(request.blobs), request.job_id))
    except FileError as fault:
        file.findings.error(str(fault), rule=fault.rule, line=fault.line, field=fault.field)
    manifest.inputs = file.inputs
    return Parsed(manifest=manifest, remarks=file.findings.remarks())


def _parse(
    request: Request, on_progress: Callable[[float], None], station_zone: str | None = None
) -> Parsed:
    file = InputFile(request.path, request.name, request.settings, companions=request.companions)
    file.catalogue = request.catalogue
    manifest, blobs = Manifest(settings=request.settings), Blobs(request.blobs)
    translator = Translator(request.catalogue, request.settings, file)

    def shaped(batch: Batch) -> pl.DataFrame:
        rows = conformed(batch, file, request.settings, translator)
        is_asked = "timezone" in file.findings.questions and "timezone" not in request.settings
        if is_asked and len(translator.zones) == 1 and (zone := next(iter(translator.zones))):
            raise _StationZoneError(zone)
        return rows

    try:
        importers = importers_for(file, request)
        manifest.importers = {importer.name: importer.validation for importer in importers}
        if not importers:
            check_first_lines(file)
            file.findings.error(_unmatched_message(file), rule="unmatched")
        for done, importer in enumerate(importers):
            file.on_progress = _as_part(on_progress, done, len(importers))
            _run(importer, file, shaped, request.job_id, blobs, manifest)
    except FileError as fault:
        file.findings.error(str(fault), rule=fault.rule, line=fault.line, field=fault.field)
    translator.finish()
    if station_zone and translator.zones == {station_zone}:
        message = f"The file names no time zone, so it is read in its location's: {station_zone}."
        file.findings.warn(message, rule="timezone")
    elif station_zone:
        question = "The file's locations do not share a time zone. Which are its times in?"
        file.findings.ask("timezone", question, station_zone)
    manifest.inputs, manifest.declared = file.inputs, file.declared
    manifest.row_privacies = sorted({*manifest.row_privacies, *file.declared.least_privacies})
    return Parsed(manifest=manifest, remarks=file.findings.remarks())


def _run(
    importer: ColumnImporter,
    file: InputFile,
    shaped: Callable[[Batch], pl.DataFrame],
    job_id: str,
    blobs: Blobs,
    manifest: Manifest,
) -> None:
    trace = Extractions(importer.name) if importer.stores_extractions else None
    file.findings.trace, batches_before = trace, len(manifest.batches)
    manifest.claimed_privacies.append(importer.privacy or DEFAULT_PRIVACY)

    def store_spans() -> None:
        if trace and (rows := trace.drain()).height and not file.findings.error_count:
            manifest.extractions.append(write_frame(blobs, job_id, rows))

    def store(kind: Kind, rows: pl.DataFrame) -> None:
        manifest.batches += write_batches(blobs, job_id, kind, importer.name, rows)

    with OneBehind() as storing:
        for batch in importer.read(file):
            store_spans()
            if "privacy" in batch.rows.columns:
                given = batch.rows["privacy"].drop_nulls().unique()
                manifest.row_privacies = sorted({*manifest.row_privacies, *map(str, given)})
            # After an error the rest is read only to list further errors.
            if batch.rows.height and not file.findings.error_count:
                rows = shaped(batch)
                storing.do(partial(store, batch.kind, rows), rows.estimated_size())
    store_spans()
    if len(manifest.batches) > batches_before:
        manifest.privacies.append(importer.privacy)


def _as_part(
    on_progress: Callable[[float], None], done: int, parts: int
) -> Callable[[float], None]:
    return lambda share: on_progress((done + share) / parts)


def _unmatched_message(file: InputFile) -> str:
    if not file.path.stat().st_size:
        return "The file is empty."
    return (
        f"No importer recognises this file. If it is one of {', '.join(format_names())}, say so"
        " with the setting 'format', and with 'encoding' if it is not UTF-8. Otherwise run"
        " `forebay suggest FILE`, which writes a format file for it, or write a plug-in"
        " (docs/plugins.md)."
    )
