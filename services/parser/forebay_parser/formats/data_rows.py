"""The data rows of a file that a format was laid over: without comments and the footer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile
from statistics import mode

import polars as pl

from forebay.findings import Findings
from forebay.sdk import Body, FileError, Record, Rows
from forebay.sdk.stray_rows import lines_between
from forebay_parser.formats.placing import Placement

_CELLS, _LINE = pl.col("cells"), pl.col("line")
_NAME_KEYS = ("location", "variable", "unit", "qualifier", "member")


def data_rows(placement: Placement, last_column: int) -> Body:
    """`last_column` is the highest that the format uses."""
    layout, sheet = placement.layout, placement.sheet
    body = _body(placement, last_column)

    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        chunks: Iterable[Rows] = sheet.split(first_line, findings)
        if layout.footer_rows:
            chunks = _without_footer(chunks, placement)
        for rows in chunks:
            if layout.comment:
                rows = rows.where(~rows.text(0).str.starts_with(layout.comment))
            if layout.short_rows:
                rows = _padded(rows, body.width, min(layout.short_rows, body.width))
            yield rows

    # A comment in a second header could name another station, and would go unseen.
    sources = (getattr(each, key) for each in placement.classifications for key in _NAME_KEYS)
    is_stated = any(
        each and each.preamble for each in (*sources, layout.date_from, layout.forecast_time)
    )
    return replace(
        body,
        sheet=replace(sheet, split=split),
        time_column=next(iter(placement.pattern_and_columns[1]), None),
        header_repeats=not (layout.comment and is_stated),
    )


def at_first_row(placement: Placement) -> Placement:
    """A title more or a line less above the table moves its data away from `first_row`."""
    layout, sheet = placement.layout, placement.sheet
    if layout.first_row is None or placement.lacking:
        return placement
    line = placement.first_line
    header_end = placement.titles.record.line if layout.header_row is not None else 0
    above = [each for each in sheet.head if header_end < each.line < line]
    left_out = list(takewhile(placement.is_data, reversed(above)))
    if left_out and _is_to_be_read(placement, left_out[-1].line, "first_row"):
        line = left_out[-1].line
    elif not left_out and layout.header_row is None and placement.fit[1]:
        start = next(dropwhile(placement.is_heading, placement.sample)).line
        if start > (first := placement.sample[0].line):
            passed = lines_between(first, start - 1)
            message = f"No readings were taken from {passed}, above the data."
            sheet.file.findings.warn(message, rule="ignored", line=first)
            line = start
    if line == placement.first_line:
        return placement
    return Placement(layout.model_copy(update={"first_row": line - 1}), sheet)


def _is_to_be_read(placement: Placement, line: int, key: str) -> bool:
    question = (
        f"Line {line} looks like data, but the format's {key} leaves it out."
        " Are such rows to be read? Give 'read' or 'skip'."
    )
    return placement.sheet.file.require("outer_rows", question, "read") == "read"


def _body(placement: Placement, last_column: int) -> Body:
    sheet, header, sample = placement.sheet, placement.titles.record, placement.sample
    first_line, widths = placement.first_line, [len(record.cells) for record in sample]
    # Rows wider than the titles above them betray decimal commas between commas.
    is_split = sheet.separator == "," and last_column < len(header.cells) < mode(widths or [0])
    if (placement.has_header and header.cells) or is_split:
        body = sheet.body(header, first_line)
        width = max(body.width, last_column + 1)
        body = replace(body, width=width, spare=max(body.width + body.spare - width, 0))
    else:
        width = max(widths or [0]) if placement.layout.short_rows else mode(widths or [0])
        body = Body(sheet, first_line, max(width, last_column + 1), 0, "the table")
    if widths and max(widths) + placement.layout.short_rows <= last_column:
        message = (
            f"The format {placement.layout.name!r} uses column {last_column}, counted from 0, but"
            f" the rows have only {max(widths)}. Check its delimiter and first_row."
        )
        raise FileError(message, rule="fields", line=sample[0].line)
    return body


def _without_footer(chunks: Iterable[Rows], placement: Placement) -> Iterator[Rows]:
    """Blank lines at the very end are no part of the footer."""
    held: Rows | None = None
    for rows in chunks:
        if rows := replace(rows, frame=pl.concat([held.frame, rows.frame])) if held else rows:
            is_last = rows.frame["line"][-1] - placement.layout.footer_rows < _LINE
            held = rows.where(is_last)
            yield rows.where(~is_last)
    if not held:
        return
    records = (Record(n, [text.strip() for text in cells]) for n, cells in held.frame.iter_rows())
    lines = [record.line for record in records if placement.is_data(record)]
    if lines and _is_to_be_read(placement, lines[0], "footer_rows"):
        yield held.where(_LINE.is_in(lines))


def _padded(rows: Rows, width: int, most: int) -> Rows:
    is_short = _CELLS.list.len().is_between(width - most, width - 1)
    if not rows.frame.select(is_short.any()).item():
        return rows
    longer = _CELLS.list.concat(pl.lit([""] * most)).list.head(width)
    cells = pl.when(is_short).then(longer).otherwise(_CELLS)
    return replace(rows, frame=rows.frame.with_columns(cells=cells))
