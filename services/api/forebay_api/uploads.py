"""The files of a multipart request."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import PureWindowsPath

from fastapi import HTTPException, UploadFile

from forebay.blobs import Blobs, Snapshot
from forebay.errors import UsageError
from forebay.ledger.arrival import too_large

MAX_FILE_NAME_LENGTH = 255


def by_name(uploads: list[UploadFile], max_bytes: int) -> dict[str, UploadFile]:
    files: dict[str, UploadFile] = {}
    for upload in uploads:
        if (size := upload.size or 0) > max_bytes:
            raise HTTPException(413, too_large(size, max_bytes).message)
        # Browsers on Windows have sent whole paths.
        name = PureWindowsPath(upload.filename or "").name[-MAX_FILE_NAME_LENGTH:]
        name = name if name.strip(".") else "upload"
        if files.setdefault(name, upload) is not upload:
            raise UsageError(f"Send one file in each request. Two are named {name!r}.")
    return files


@contextlib.asynccontextmanager
async def snapshots(
    blobs: Blobs, files: dict[str, UploadFile]
) -> AsyncIterator[dict[str, Snapshot]]:
    """Any that is not kept by the end is discarded, so an outage does not fill the disk."""
    with contextlib.ExitStack() as at_the_end:
        taken = {}
        for name, upload in files.items():
            taken[name] = await asyncio.to_thread(blobs.snapshot, upload.file)
            at_the_end.callback(blobs.discard, taken[name])
        yield taken
