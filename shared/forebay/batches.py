"""Batches as Arrow IPC streams in the blob store."""

import io
import secrets

import polars as pl

from forebay.blobs import Blobs
from forebay.jobs import Kind
from forebay.manifest import BatchFile

MAX_BATCH_ROWS = 500_000
#: From here on pyarrow is worth importing: it writes and maps a frame without copying it.
LARGE_BYTES = 2 << 20


def write_batches(
    blobs: Blobs, job_id: str, kind: Kind, importer: str, rows: pl.DataFrame
) -> list[BatchFile]:
    return [
        BatchFile(
            name=write_frame(blobs, job_id, part), kind=kind, importer=importer, rows=len(part)
        )
        for part in rows.iter_slices(MAX_BATCH_ROWS)
    ]


def read_batch(blobs: Blobs, batch: BatchFile) -> pl.DataFrame:
    return read_frame(blobs, batch.name)


def write_frame(blobs: Blobs, job_id: str, rows: pl.DataFrame) -> str:
    name = f"{job_id}/{secrets.token_hex(8)}.arrow"
    blobs.batch(job_id).mkdir(exist_ok=True)
    # Python writes the file, so that a full disk raises an error that can be recognised.
    with blobs.batch(name).open("wb") as file:
        if rows.estimated_size() < LARGE_BYTES:
            rows.rechunk().write_ipc_stream(encoded := io.BytesIO())
            file.write(encoded.getbuffer())
        else:
            import pyarrow as pa

            table = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
            with pa.ipc.new_stream(file, table.schema) as stream:
                stream.write_table(table)
    return name


def read_frame(blobs: Blobs, name: str) -> pl.DataFrame:
    path = blobs.batch(name)
    if path.stat().st_size < LARGE_BYTES:
        return pl.read_ipc_stream(path.read_bytes())
    import pyarrow as pa

    with pa.memory_map(str(path)) as mapped:
        return pl.DataFrame(pa.ipc.open_stream(mapped).read_all())
