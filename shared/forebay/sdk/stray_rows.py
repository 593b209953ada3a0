"""Leaves out the rows among a table's data that are none: its header again, totals and notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from forebay.findings import Findings
from forebay.sdk.rows import Rows

TOTALS = (
    r"(?i)^(grand |sub-?)?(totals?|totaal|totale|sum|summe|som|gesamt|ergebnis|mean|average|avg"
    r"|mittel(wert)?|min(imum)?|max(imum)?|count)\b"
)
MAX_FOOTER_ROWS = 20
# Words alone, or a remark. A last row that was cut short starts like a date instead.
_NOTE = re.compile(
    r"(?i)(?!(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\.? *(?:\d|$))[^\d\"']"
)
#: A row with a slip in its first character. A note has a word before any date.
_DAMAGED_DATE = re.compile(r"\S{1,2}\d+[-/.]\d+[-/.]\d")


def without_header(chunks: Iterable[Rows], header: Sequence[Sequence[str]]) -> Iterator[Rows]:
    """Downloads that are pasted together repeat it. A row that differs at all is kept."""
    known = {filled_part(cells) for cells in header}
    starts = pl.Series([cells[0] for cells in known if cells], dtype=pl.String).implode()
    for rows in chunks:
        firsts = rows.frame["cells"].list.first()
        is_alike = (firsts.str.strip_chars() if rows.padded else firsts).is_in(starts)
        if is_alike.any():
            alike = rows.frame.filter(is_alike).select("line", "cells").iter_rows()
            repeats = [line for line, cells in alike if filled_part(cells) in known]
            rows = rows.where(~pl.col("line").is_in(repeats))
        yield rows


def without_footer(
    chunks: Iterable[Rows], time_column: int, first_rows: list[list[str]], findings: Findings
) -> Iterator[Rows]:
    """Only at the very end. Further up, a note may say that another station's rows begin."""
    held: Rows | None = None
    for rows in chunks:
        rows = replace(rows, frame=pl.concat([held.frame, rows.frame])) if held else rows
        cells, end = rows.frame["cells"], len(rows)
        while end > max(len(rows) - MAX_FOOTER_ROWS, 0):
            if not _is_footer([text.strip() for text in cells[end - 1]], time_column, first_rows):
                break
            end -= 1
        held = replace(rows, frame=rows.frame[end:])
        yield replace(rows, frame=rows.frame[:end]) if held else rows
    if held:
        first, last = held.frame["line"][0], held.frame["line"][-1]
        message = f"No readings were taken from {lines_between(first, last)}, below the table."
        findings.warn(message, rule="ignored", line=first)


def lines_between(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first}-{last}"


def _is_footer(cells: list[str], time_column: int, first_rows: list[list[str]]) -> bool:
    def is_undated(row: list[str]) -> bool:
        return row[time_column : time_column + 1] in ([], [""], [label])

    label, *others = [text for text in cells if text] or [""]
    if re.match(TOTALS, label):
        # A station may be called Min River, and a variable max.
        return is_undated(cells) and all(is_undated(row) for row in first_rows if label in row)
    is_note = bool(_NOTE.match(label)) and not _DAMAGED_DATE.match(label)
    return is_note and not others and time_column == 0 and label == cells[0]


def filled_part(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple("\0".join(text.strip() for text in cells).rstrip("\0").split("\0"))
