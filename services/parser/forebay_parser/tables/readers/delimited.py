"""CSV, TSV and the like."""

import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from forebay.errors import FileError
from forebay.export.columns import TABLE_SOURCE
from forebay.export.formulas import unguarded
from forebay.sdk.input_file import HEAD_CHARACTERS, InputFile
from forebay_parser.tables.reading import (
    VALUE,
    OnBadRows,
    Options,
    OptionsOf,
    RawTable,
    check_width,
)
from forebay_parser.tables.text.blocks import Splitter
from forebay_parser.tables.text.layout import Layout, find_layout
from forebay_parser.tables.text.records import BAD_QUOTE, lines_of

NAME = "Delimited text"

_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_DOCUMENT_NAME = re.compile(r"(?i)(read_?me|licen[cs]e|copying|notice)(\.\w+)?|.*\.(md|rst)")
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(r"\s*([<{]|\[\s*[\[{]|%PDF)")
_SENTENCE = re.compile(r"(\S+ +){6}|(\S+ +)+\S+[.!?:]$")


def claims(file: InputFile) -> bool:
    """By its suffix, or else only if its first lines are plainly a table."""
    text = "\n".join(file.head)
    if 100 * len(_CONTROL.findall(text)) > len(text):
        return False
    if file.suffix in _SUFFIXES:
        return True
    if _DOCUMENT_NAME.fullmatch(file.name) or _MARKUP.match(text):
        return False
    layout = find_layout([f"{line}\n" for line in file.head], Options())
    if layout.width < 2 or len(layout.sample) < 2 or layout.fit < 0.5 or not layout.is_mostly_split:
        return False
    titles = layout.sample[0].cells or []
    is_prose = any(_SENTENCE.match(title.strip()) for title in titles)
    is_spaced = layout.dialect.is_spaced or all(title.startswith(" ") for title in titles[1:])
    return not (is_prose and is_spaced)


def read(file: InputFile, options_of: OptionsOf, on_bad_rows: OnBadRows) -> Iterator[RawTable]:
    options, blocks = options_of(None), file.blocks(as_written=True)
    head = _head(blocks)
    lines = lines_of(head)
    layout = find_layout(lines, options, _SUFFIXES.get(file.suffix, ","))
    if not layout.sample:
        yield RawTable(None, [], iter(()))
        return
    first = layout.sample[0]
    titles, start = [""] * max(layout.width, 1), first.start
    check_width(len(titles), first.start + 1)
    if options.header:
        if first.cells is None:
            raise FileError(BAD_QUOTE, rule="quote", line=first.start + 1)
        titles, start = [title.strip() for title in first.cells], first.end
        if layout.starts_with_figures:
            message = (
                "The header has only numbers or dates. If it is a row of data, set 'header: false'"
                " in the registry."
            )
            file.findings.warn(message, rule="header", line=first.start + 1)
    if layout.above:
        message = f"The text above the header on line {first.start + 1} is not loaded."
        file.findings.warn(message, rule="title", line=layout.above[0].start + 1)
    expectation = _expectation(layout, options)
    splitter = Splitter(
        layout.dialect, len(titles), expectation, on_bad_rows, start + 1, layout.has_spare_separator
    )
    body = head[len("".join(lines[:start]).encode()) :]
    chunks = splitter.chunks(chain([body] if body else [], blocks))
    if len({title for title in titles if title and not re.fullmatch(VALUE, title)}) > 1:
        chunks = (_without_headers(rows, titles, file) for rows in chunks)
    if tuple(titles[-len(TABLE_SOURCE) :]) == TABLE_SOURCE:  # Forebay's own export
        chunks = (rows.with_columns(unguarded(pl.col(pl.String))) for rows in chunks)
    yield RawTable(None, titles, (rows for rows in chunks if rows.height), splitter.types)


def _without_headers(rows: pl.DataFrame, titles: list[str], file: InputFile) -> pl.DataFrame:
    """Files that were joined end to end repeat their header."""

    def is_title(at: int) -> pl.Expr:
        return pl.col(f"c{at}").fill_null("").str.strip_chars() == titles[at]

    last = max(at for at, title in enumerate(titles) if title)
    # One plain search spares nearly every chunk the rest.
    likely = rows.filter(pl.col(f"c{last}").str.contains(titles[last], literal=True))
    if likely.is_empty():
        return rows
    lines = likely.filter(map(is_title, range(len(titles))))["line"]
    for line in lines:
        file.findings.warn("The header comes again, and is not loaded.", rule="title", line=line)
    return rows.filter(~pl.col("line").is_in(lines.implode()))


def _head(blocks: Iterator[bytes]) -> bytes:
    head = bytearray()
    for block in blocks:
        head += block
        if len(head) >= HEAD_CHARACTERS and block.strip(b' \t\r\n,;|"'):
            break
    return bytes(head)


def _expectation(layout: Layout, options: Options) -> str:
    if not options.header:
        return f"the first row has {layout.width}."
    line = layout.sample[0].start + 1
    expectation = f"the header on line {line} has {layout.width}."
    if layout.fit <= 0.5 and not layout.above and layout.is_mostly_split:
        return f"{expectation} If line {line} is a title above the header, remove it."
    return expectation
