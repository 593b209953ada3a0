"""Reaching a bucket for the first time."""

import asyncio
from functools import partial
from pathlib import Path

from forebay.bucket.blobs import BucketBlobs
from forebay.bucket.objects import Objects, RefusedError
from forebay.errors import UsageError
from forebay.runtime import through_outages


async def open_bucket(url: str, scratch: Path, *, patient: bool = False) -> BucketBlobs:
    """A `patient` caller waits for a server that is not up yet, but not for one that refuses."""
    attempt = partial(asyncio.to_thread, _open, url, scratch)
    return await (through_outages(attempt) if patient else attempt())


def _open(url: str, scratch: Path) -> BucketBlobs:
    try:
        blobs = BucketBlobs(scratch, Objects(url))
        blobs.site  # noqa: B018 (read now, so that the event loop never waits for it)
    except RefusedError as refusal:
        raise UsageError(str(refusal)) from None
    return blobs
