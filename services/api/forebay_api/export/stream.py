"""An export as a stream of bytes from one snapshot. It knows nothing of files or of HTTP."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import NotFoundError
from forebay.export.formats import TABLES
from forebay.store.database import Database
from forebay.store.user_tables import RefusedError
from forebay_api.export.geojson import GeoJsonWriter
from forebay_api.export.gpx import GpxWriter
from forebay_api.export.graphs.stream import exported_graph
from forebay_api.export.measurements import Measurements, check_platform
from forebay_api.export.pi_xml import PiXmlWriter
from forebay_api.export.rep import RepWriter
from forebay_api.export.request import ExportRequest
from forebay_api.export.tables import TableRows, sql_name_of
from forebay_api.export.tabular import CsvWriter, ParquetWriter
from forebay_api.export.writer import Writer

Rows = Measurements | TableRows

# Work by column has a fixed cost, which the frames of many small series share.
MIN_FRAME_BYTES = 1 << 20


@dataclass
class Export:
    chunks: AsyncIterator[bytes]
    #: Once the chunks have ended: what the format could not hold, or that there was nothing.
    notes: list[str] = field(default_factory=list)


@contextlib.asynccontextmanager
async def exported(
    db: Database, wanted: ExportRequest, caller: Clearance = UNLIMITED
) -> AsyncIterator[Export]:
    """A wrong call raises before any bytes."""
    format_name = wanted.checked_format()
    if wanted.graph:
        async with exported_graph(
            db, wanted.graph, format_name, with_metadata=wanted.metadata, caller=caller
        ) as triples:
            yield Export(triples)
        return
    notes: list[str] = []
    async with _chosen(db, wanted, caller) as parts:
        writer = await _writer(format_name, next(iter(parts.values())))
        async with contextlib.aclosing(_chunks(writer, parts, notes)) as chunks:
            yield Export(chunks, notes)


@contextlib.asynccontextmanager
async def _chosen(
    db: Database, wanted: ExportRequest, caller: Clearance
) -> AsyncIterator[Mapping[str, Rows]]:
    if not wanted.table:
        async with db.scan() as scan:
            for name in wanted.platform:
                await check_platform(scan, name, caller)
            kinds = {kind: Measurements(scan, kind) for kind in wanted.contents()}
            for rows in kinds.values():
                await rows.choose(wanted, caller)
            yield kinds
        return
    sql_name = await sql_name_of(db.read, wanted.table, caller)
    try:
        async with db.scan(sql_name) as scan:
            table = await TableRows.find(scan, sql_name, caller)
            await table.choose(wanted.job, caller)
            yield {TABLES: table}
    except RefusedError as refusal:
        raise NotFoundError(f"The table {sql_name} cannot be read: {refusal}") from None


async def _writer(format_name: str, rows: Rows) -> Writer:
    match format_name, rows:
        case "csv", _:
            return CsvWriter(rows.columns)
        case "pi-xml", Measurements() as readings:
            return PiXmlWriter(await readings.extents())
        case "parquet", _:
            if isinstance(rows, TableRows):
                await rows.size_decimals()
            return ParquetWriter(rows.columns)
        case "geojson", _:
            return GeoJsonWriter()
        case "gpx", _:
            return GpxWriter()
    return RepWriter()


async def _chunks(
    writer: Writer, parts: Mapping[str, Rows], notes: list[str]
) -> AsyncGenerator[bytes]:
    def write(kind: str, frames: list[pl.DataFrame]) -> bytes:
        return writer.write(kind, parts[kind].completed(pl.concat(frames, rechunk=True)))

    yield writer.start()
    is_empty = True
    for kind, rows in parts.items():
        waiting, size = [], 0.0
        async with contextlib.aclosing(rows.frames()) as frames:
            async for frame in frames:
                waiting.append(frame)
                size, is_empty = size + frame.estimated_size(), False
                if size >= MIN_FRAME_BYTES:
                    yield await asyncio.to_thread(write, kind, waiting)
                    waiting, size = [], 0
        if waiting:
            yield await asyncio.to_thread(write, kind, waiting)
    yield await asyncio.to_thread(writer.end)
    notes += ["No stored row matches."] if is_empty else writer.notes()
