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
    encoded = io.BytesIO()
    rows.rechunk().write_ipc(encoded)
    blobs.batch(name).write_bytes(encoded.getbuffer())
    return name


def read_frame(blobs: Blobs, name: str) -> pl.DataFrame:
    with blobs.batch(name).open("rb") as file:
        return pl.read_ipc(file)
