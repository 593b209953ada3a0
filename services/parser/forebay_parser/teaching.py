"""Suggests a format for a kept file, and tries one on its start. This is for a worker process."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import polars as pl

from forebay.batches import read_batch
from forebay.blobs import Blobs
from forebay.errors import FileError, SetupError
from forebay.formats.folder import format_files
from forebay.formats.lessons import FormatPreview, Lesson, PreviewRow
from forebay.formats.loading import FormatError, parse_format
from forebay.formats.model import Format
from forebay.processes.plugin_loading import load_plugins, new_importer
from forebay.sdk import WORKBOOK_SUFFIXES, InputFile
from forebay_parser.formats.home import home_formats
from forebay_parser.matching import format_names, importers_for
from forebay_parser.parse import parse
from forebay_parser.request import LessonRequest, Request
from forebay_parser.suggesting import suggest_format

SAMPLE_BYTES = 32 << 20
PREVIEW_BYTES = 1 << 20
PREVIEW_ROWS = 20
MAX_FINDINGS_SHOWN = 20

_TEMPLATE = """\
name: {name}
delimiter: ","
# The lines above the data. Columns count from 0.
first_row: 1
date_column: 0
date: "%Y-%m-%d %H:%M"
classifications:
  - {{variable: level, value: 1, unit: m}}
"""


def lesson(request: LessonRequest, on_progress: Callable[[float], None]) -> Lesson:
    name, yaml, problem = request.save_as or _name_for(request.name), request.yaml, None
    if yaml is None:
        try:
            sample = request.model_copy(update={"path": _start_of(request, SAMPLE_BYTES)})
            yaml = suggest_format(_file(sample), name).yaml
        except (FileError, SetupError) as fault:
            yaml, problem = _TEMPLATE.format(name=name), str(fault)
    return Lesson(name=name, yaml=yaml, problem=problem, preview=_preview(request, yaml, name))


def _name_for(file: str) -> str:
    """Without digits, which tend to differ from one file of a format to the next."""
    words = re.findall(r"[^\W\d_]+", PurePosixPath(file).stem)
    return f"{' '.join(words)[:50].strip() or 'my'} files"


def _file(request: LessonRequest) -> InputFile:
    file = InputFile(request.path, request.name, request.settings, companions=request.companions)
    file.catalogue = request.catalogue
    return file


def _preview(request: LessonRequest, yaml: str, name: str) -> FormatPreview:
    try:
        definition = parse_format(yaml, name=name)
    except FormatError as problem:
        return FormatPreview(mistakes=problem.mistakes)
    preview = _read_start(request, definition)
    if taken := _taken_names(request, name) & {name.casefold(), definition.name.casefold()}:
        preview.conflict = f"Another format is called {min(taken)!r}. Give another name."
        return preview
    try:
        readers = _readers_once_saved(request, definition, name)
    except (FileError, SetupError) as fault:
        preview.conflict = str(fault)
        return preview
    preview.is_recognised = definition.name in readers
    if preview.is_recognised and (others := readers - {definition.name}):
        preview.conflict = (
            f"Forebay already reads this file as {min(others)}, so such files would be read twice."
        )
    return preview


def _read_start(request: LessonRequest, definition: Format) -> FormatPreview:
    blobs, start = Blobs(request.scratch), _start_of(request, PREVIEW_BYTES)
    settings = request.settings | {"format": definition.text()}
    changes = {"path": start, "settings": settings, "job_id": "preview", "blobs": blobs.root}
    parsed = parse(Request.model_validate(dict(request) | changes), lambda share: None)
    preview = FormatPreview(**dict(parsed.remarks), is_partial=start != request.path)
    del preview.errors[MAX_FINDINGS_SHOWN:], preview.warnings[MAX_FINDINGS_SHOWN:]
    if batches := parsed.manifest.batches:
        rows = pl.concat((read_batch(blobs, batch) for batch in batches), how="diagonal")
        first = rows.sort("line", maintain_order=True).head(PREVIEW_ROWS)
        preview.rows = [PreviewRow(**row) for row in first.iter_rows(named=True)]
        preview.reading_count = rows.height
    return preview


def _start_of(request: LessonRequest, size: int) -> Path:
    """A file of the first whole lines. A workbook cannot be cut."""
    with request.path.open("rb") as file:
        head = file.read(size + 1)
    if len(head) <= size or _file(request).suffix in WORKBOOK_SUFFIXES:
        return request.path
    end = (head.rfind(b"\n", 0, -1) + 1) or (head.rfind(b"\r", 0, -1) + 1) or size
    # In little-endian UTF-16 a line end has a second byte.
    end += end % 2 and head[end] == 0
    (start := request.scratch / "start").write_bytes(head[:end])
    return start


def _taken_names(request: LessonRequest, name: str) -> set[str]:
    """A format takes the place of an importer of its name, for everyone's files."""
    home = home_formats(request.formats)
    replaced = home.sound.pop(name, None)
    plugins = (new_importer(one).name for one in load_plugins(request.plugins).importers)
    taken = {*format_names(), *plugins, *home.sound, *(one.name for one in home.sound.values())}
    own = {name, replaced.name} if replaced else set()
    return set(map(str.casefold, taken)) - set(map(str.casefold, own))


def _readers_once_saved(request: LessonRequest, definition: Format, name: str) -> set[str]:
    (formats := request.scratch / "formats").mkdir()
    (formats / "tried.yaml").write_text(definition.text(), encoding="utf-8")
    for number, (other, path) in enumerate(format_files(request.formats).items()):
        if other != name:
            (formats / str(number)).mkdir()
            shutil.copyfile(path, formats / str(number) / path.name)
    saved = request.model_copy(update={"formats": formats})
    return {importer.name for importer in importers_for(_file(saved), saved)}
