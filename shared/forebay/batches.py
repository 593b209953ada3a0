"""Batches as Arrow IPC files in the blob store."""

import io
import secrets

import polars as pl

from forebay.blobs import Blobs
from forebay.jobs import Kind
from forebay.manifest import BatchFile

MAX_BATCH_ROWS = 500_000


def write_batches(
    blobs: Blobs, job_id: str, kind: Kind, importer: str, rows: pl.DataFrame
) -> list[BatchFile]:
    blobs.batch(job_id).mkdir(exist_ok=True)
    written = []
    for part in rows.iter_slices(MAX_BATCH_ROWS):
        name = f"{job_id}/{secrets.token_hex(8)}.arrow"
        # Python writes the file, so that a full disk raises an error that can be recognised.
        encoded = io.BytesIO()
        part.rechunk().write_ipc(encoded)
        blobs.batch(name).write_bytes(encoded.getbuffer())
        written.append(BatchFile(name=name, kind=kind, importer=importer, rows=part.height))
    return written


def read_batch(blobs: Blobs, batch: BatchFile) -> pl.DataFrame:
    with blobs.batch(batch.name).open("rb") as file:
        return pl.read_ipc(file)
