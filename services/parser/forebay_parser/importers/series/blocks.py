"""Text in which a header comes again before each block of rows.

A file may have thousands of short blocks, so all those of one shape are read together.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import polars as pl

from forebay.findings import Findings
from forebay.sdk import (
    WHITESPACE,
    Batch,
    Body,
    Rows,
    Sheet,
    Timestamps,
    split_delimited,
    split_words,
)


class Shaped(Protocol):
    @property
    def shape(self) -> Hashable:
        """Equal for blocks whose rows are read in the same way."""


Block = TypeVar("Block", bound=Shaped)
HeaderOf = TypeVar("HeaderOf", covariant=True)


class HeaderReader(Protocol[HeaderOf]):
    def add(self, line: int, text: str) -> None: ...

    def block(self) -> HeaderOf | None:
        """What the lines since the last call say. None if they were only comments."""


@dataclass(frozen=True)
class Part(Generic[Block]):
    """Those rows of a chunk that belong to blocks of one shape."""

    rows: Rows
    blocks: list[Block]
    #: The line of each block's first row.
    starts: pl.Series

    def each(self, values: Sequence[object], dtype: pl.DataType) -> pl.Series:
        """For every row, the one of `values` that belongs to its block."""
        index = self.starts.search_sorted(self.rows.frame["line"], "right") - 1
        return pl.Series(values, dtype=dtype).gather(index)

    def names(self, name: Callable[[Block], str | None]) -> pl.Series:
        return self.each([name(block) for block in self.blocks], pl.Categorical())

    def with_rows(self, rows: Rows) -> Self:
        return replace(self, rows=rows)


class Stamp(NamedTuple):
    """Where a time stands in the rows of one shape."""

    field: str
    columns: tuple[int, ...]
    #: None leaves it to the setting.
    zone: str | None
    #: The columns that tell a block's series apart.
    series: tuple[int, ...] = ()
    #: Mends the text before it is read.
    tidy: Callable[[pl.Expr], pl.Expr] | None = None
    #: None for any usual spelling.
    pattern: str | None = None


class BlockFile(Generic[Block]):
    """`header` is a pattern for header lines, and `row` one for lines that must follow a header."""

    def __init__(
        self,
        sheet: Sheet,
        header: str,
        row: str,
        new_reader: Callable[[Findings], HeaderReader[Block]],
    ) -> None:
        self._sheet, self._header, self._row, self._new_reader = sheet, header, row, new_reader
        self._timestamps: dict[tuple[Hashable, Stamp], Timestamps] = {}

    def readings(self, read: Callable[[Part[Block]], Iterator[pl.DataFrame]]) -> Iterator[Batch]:
        """What `read` makes of each part, in file order. Its frames have the column `sound`."""
        file, count = self._sheet.file, 0
        for parts in self._chunks(file.findings):
            if frames := [frame for part in parts for frame in read(part)]:
                rows = pl.concat(frames, how="diagonal").filter("sound").drop("sound")
                rows = rows.sort("line", maintain_order=True) if len(frames) > 1 else rows
                file.declared.missing += rows["value"].null_count()
                count += rows["value"].count()
                yield Batch("readings", rows.drop_nulls("value"))
        if not count:
            file.findings.warn("The file holds no readings.", rule="empty")

    def look_ahead(self) -> Iterator[Part[Block]]:
        """All the rows again, without reporting their errors a second time."""
        return (part for parts in self._chunks(Findings()) for part in parts)

    def times(self, part: Part[Block], stamp: Stamp) -> pl.Series:
        """In UTC. Null where an error was reported."""
        shape = part.blocks[0].shape
        if (shape, stamp) not in self._timestamps:

            def split(first_line: int, findings: Findings) -> Iterator[Rows]:
                alike = (each for each in self.look_ahead() if each.blocks[0].shape == shape)
                return (_stamp_rows(each, stamp, with_series=True) for each in alike)

            body = Body(replace(self._sheet, split=split), 1, 2, 0)
            self._timestamps[shape, stamp] = Timestamps(
                body, (0,), zone=stamp.zone, series=(1,), pattern=stamp.pattern, name=stamp.field
            )
        rows = _stamp_rows(part, stamp, with_series=False)
        return rows.read(_time=self._timestamps[shape, stamp].field(rows))["_time"]

    def _chunks(self, findings: Findings) -> Iterator[list[Part[Block]]]:
        reader = self._new_reader(findings)
        blocks: dict[int, Block] = {}
        has_warned = False
        for lines in self._lines():
            lines = lines.filter(pl.col("text").str.contains(r'[^\s,;"]'))
            is_header = lines["text"].str.contains(self._header)
            follows_header = is_header.shift(1, fill_value=True)
            notable = lines.with_columns(is_header=is_header).filter(is_header | follows_header)
            blocks = dict(list(blocks.items())[-1:])
            for line, text, of_header in notable.iter_rows():
                if of_header:
                    reader.add(line, text)
                elif block := reader.block():
                    blocks[line] = block
            data = lines.filter(~is_header)
            is_early = data["line"] < next(iter(blocks), 2**31 - 1)
            if is_early.any():
                self._report_early(data.filter(is_early), findings, has_warned)
                data, has_warned = data.filter(~is_early), True
            for rows in self._split(data, findings) if data.height else ():
                yield _parts(rows, blocks)

    def _lines(self) -> Iterator[pl.DataFrame]:
        """A workbook's cells are joined by tabs."""
        if self._sheet.separator:
            return self._sheet.file.lines()
        text = pl.col("cells").list.join("\t")
        return (rows.frame.select("line", text=text) for rows in self._sheet.split(1, Findings()))

    def _split(self, lines: pl.DataFrame, findings: Findings) -> Iterator[Rows]:
        if self._sheet.separator == WHITESPACE:
            return iter([split_words(lines, findings)])
        return split_delimited([lines], self._sheet.separator or "\t", findings)

    def _report_early(self, lines: pl.DataFrame, findings: Findings, has_warned: bool) -> None:
        rows = lines.filter(pl.col("text").str.contains(self._row))
        findings.errors(rows, pl.lit("The row comes before any header."), rule="header")
        if not has_warned:
            message = "No readings were taken from the lines above the first header."
            findings.warn(message, rule="ignored", line=lines["line"][0])


def _parts(rows: Rows, blocks: dict[int, Block]) -> list[Part[Block]]:
    shapes: dict[Hashable, int] = {}
    numbers = [shapes.setdefault(block.shape, len(shapes)) for block in blocks.values()]
    whole = Part(rows, list(blocks.values()), pl.Series(list(blocks), dtype=pl.Int32))
    if len(shapes) == 1:
        return [whole]
    alike: list[dict[int, Block]] = [{} for _ in shapes]
    for number, (start, block) in zip(numbers, blocks.items(), strict=True):
        alike[number][start] = block
    frames = rows.frame.with_columns(shape=whole.each(numbers, pl.UInt32()))
    return [
        part
        for (number,), frame in frames.partition_by("shape", as_dict=True).items()
        for part in _parts(replace(rows, frame=frame.drop("shape")), alike[number])
    ]


def _stamp_rows(part: Part[Block], stamp: Stamp, *, with_series: bool) -> Rows:
    """Rows whose first cell is the whole stamp, and whose second names its series."""
    rows = part.rows
    text = pl.concat_str(map(rows.text, stamp.columns), separator=" ", ignore_nulls=True)
    text = text.str.strip_chars_end() if len(stamp.columns) > 1 else text
    cells = [stamp.tidy(text) if stamp.tidy else text]
    if with_series:
        block = pl.lit(part.each(part.starts.to_list(), pl.Int32()))
        names = map(rows.text, stamp.series)
        cells.append(pl.concat_str(block, *names, separator=" ", ignore_nulls=True))
    frame = rows.frame.select("line", cells=pl.concat_list(cells))
    return Rows(frame, rows.findings, padded=False)
