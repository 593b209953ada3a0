"""`export`: a stream of bytes to standard output, or to a file that is whole or not there."""

import asyncio
import contextlib
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import click
from pydantic import ValidationError

from forebay.drafts import draft_of
from forebay.errors import UsageError
from forebay.settings import Settings
from forebay_api.export.request import ExportRequest
from forebay_api.export.stream import exported
from forebay_cli.assembly import open_database


def request_from(options: dict[str, Any]) -> ExportRequest:
    """Takes its own options out, which leaves the settings."""
    try:
        return ExportRequest(**{name: options.pop(name) for name in ExportRequest.model_fields})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        problem = error["msg"].removeprefix("Value error, ")
        raise click.BadParameter(problem, param_hint=f"--{error['loc'][0]}") from None


async def export(settings: Settings, wanted: ExportRequest, output: Path | None) -> None:
    if wanted.checked_format() == "parquet" and not output and sys.stdout.isatty():
        raise UsageError("Parquet is not text. Give --output FILE.")
    async with open_database(settings) as db, exported(db, wanted) as result:
        await deliver(result.chunks, output)
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)


async def deliver(chunks: AsyncIterator[bytes], output: Path | None) -> None:
    with _destination(output) as file:
        async for chunk in chunks:
            await asyncio.to_thread(_write, file.fileno(), chunk)


def _write(descriptor: int, chunk: bytes) -> None:
    """Unbuffered, so that nothing is left to flush into a pipe that has been closed."""
    rest = memoryview(chunk)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


@contextlib.contextmanager
def _destination(output: Path | None) -> Iterator[BinaryIO]:
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():  # a named pipe or a device
        with output.open("wb") as file:
            yield file
    else:
        try:
            with _whole_or_not(output.resolve()) as file:
                yield file
        except OSError as problem:
            raise UsageError(f"{output} cannot be written: {problem.strerror}.") from None


@contextlib.contextmanager
def _whole_or_not(path: Path) -> Iterator[BinaryIO]:
    with draft_of(path) as draft:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            os.fsync(file.fileno())
        draft.replace(path)
