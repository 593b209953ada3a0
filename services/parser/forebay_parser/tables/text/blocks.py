"""Splits blocks of delimited text into columns.

polars pads short rows and misreads stray quotes in silence. So it gets only the lines that a
pattern proves to be one sound record each, and `records` reads the others.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from forebay.sdk.input_file import MAX_LINE_CHARACTERS, split_lines
from forebay.sdk.splitting import MAX_FIELDS
from forebay.tables.model import MAX_COLUMNS, ColumnType
from forebay_parser.tables.reading import VALUE, BadRow, OnBadRows, report, text_cells
from forebay_parser.tables.text.records import BAD_QUOTE, Dialect, Record, lines_of, records

RECORDS_AT_ONCE = 20_000

_LONE_CR = re.compile(b"\r(?!\n)")


@dataclass
class Splitter:
    dialect: Dialect
    width: int
    #: Follows "The row has 3 cells, but".
    expectation: str
    on_bad_rows: OnBadRows
    #: The line on which the next block starts.
    line: int
    #: The rows end in a separator that the header lacks.
    has_spare_separator: bool = False
    #: Gains the columns in which `nonnumeric` quoting marks a number or boolean as text.
    types: dict[int, ColumnType] = field(default_factory=dict)
    #: The lines of a record that the last block left open.
    _open: bytes = b""

    def chunks(self, blocks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
        for block in blocks:
            yield self._split(self._open + block, is_last=False)
        if self._open:
            yield self._split(self._open, is_last=True)

    def _split(self, block: bytes, is_last: bool) -> pl.DataFrame:
        plain = _LONE_CR.sub(b"\n", block) if b"\r" in block else block
        texts = split_lines(plain)
        numbers = pl.int_range(self.line, self.line + len(texts), dtype=pl.Int32, eager=True)
        is_blank, is_easy = pl.DataFrame(texts).select(self._tests()).get_columns()
        is_hard, is_easy = ~(is_blank | is_easy), is_easy & ~is_blank
        # An open record that is past the limit already is not waited for any longer.
        wait_from = None if is_last else int(len(self._open) > MAX_LINE_CHARACTERS)
        self._open, used = b"", len(texts)
        hard_rows: list[pl.DataFrame] = []
        lines = lines_of(block) if is_hard.any() else []
        hard = records(lines, is_hard.arg_true().to_list(), self.dialect, wait_from)
        while found := list(islice(hard, RECORDS_AT_ONCE)):
            inner = [at for start, end, _ in found for at in range(start + 1, min(end, used))]
            is_easy = is_easy.scatter(inner, False) if inner else is_easy
            if found[-1].end > used:
                used = found.pop().start
                self._open = "".join(lines[used:]).encode()
            hard_rows += self._hard_rows(found, lines)
        if not is_easy.all() or self.has_spare_separator or self.dialect.is_spaced:
            plain = self._tidied(texts.filter(is_easy)).str.join("\n").item().encode()
            numbers = numbers.filter(is_easy)
        rows = self._easy_rows(plain).insert_column(0, numbers.alias("line"))
        self.line += used
        return pl.concat([rows, *hard_rows]).sort("line") if hard_rows else rows

    def _tests(self) -> list[pl.Expr]:
        """Whether a line is blank, and whether it is one sound record."""
        between, text = f"\\x{ord(self.dialect.separator):02x}", pl.col("text")
        cell, blank = f"[^{between}]*", f"[ \\t{between}]*"
        if self.dialect.quoting != "none":
            cell = f'(?:"(?:[^"]|"")*"|[^"{between}]*)'
            nothing = r'(?:"[ \t]*"|[ \t]*)'
            blank = f"{nothing}(?:{between}{nothing})*"
        end = between if self.has_spare_separator else ""
        is_easy = text.str.contains(f"^{cell}(?:{between}{cell}){{{self.width - 1}}}{end}$")
        if self.dialect.is_spaced:
            is_easy &= ~text.str.contains('"', literal=True)
        if self.dialect.quoting == "nonnumeric":
            is_easy &= ~text.str.contains(f'"{VALUE}"')
        return [text.str.contains(f"^{blank}$").alias("is_blank"), is_easy]

    def _tidied(self, texts: pl.Series) -> pl.Series:
        if self.has_spare_separator:
            texts = texts.str.strip_suffix(self.dialect.separator)
        if self.dialect.is_spaced:
            texts = texts.str.replace_all(f"(^|\\x{ord(self.dialect.separator):02x}) +", "$1")
        return texts

    def _easy_rows(self, text: bytes) -> pl.DataFrame:
        names = [f"c{at}" for at in range(self.width)]
        # A header of ours also keeps polars from taking the first bytes for a mark or compression.
        header = self.dialect.separator.join(names).encode()
        return pl.read_csv(
            b"\n".join((header, text)),
            separator=self.dialect.separator,
            quote_char=None if self.dialect.quoting == "none" else '"',
            schema=dict.fromkeys(names, pl.String),
            null_values="",
        )

    def _hard_rows(self, found: list[Record], lines: list[str]) -> Iterator[pl.DataFrame]:
        numbers, rows, bad = [], [], []
        for record in found:
            start, end, cells = record
            if record.is_blank:
                continue
            text = "".join(lines[start:end]).rstrip("\r\n")
            if cells and self.has_spare_separator and not cells[-1]:
                cells = cells[:-1]
            if cells is None:
                bad.append(BadRow(self.line + start, text, "quote", BAD_QUOTE))
            elif len(cells) != self.width:
                bad.append(BadRow(self.line + start, text, "columns", self._misfit(cells)))
            else:
                numbers.append(self.line + start)
                rows.append(cells)
                if self.dialect.quoting == "nonnumeric":
                    self.types.update(dict.fromkeys(_quoted_values(text, cells), "text"))
        report(bad, self.on_bad_rows)
        if rows:
            frame = text_cells(numbers, zip(*rows, strict=True))
            yield frame.with_columns(pl.col(pl.String).replace("", None))

    def _misfit(self, cells: list[str]) -> str:
        if len(cells) > MAX_FIELDS:
            return f"The row has far over {MAX_COLUMNS:,} columns, which is the limit."
        counted = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
        message = f"The row has {counted}, but {self.expectation}"
        heeds_space = self.dialect.quoting != "none" and not self.dialect.is_spaced
        if heeds_space and any(cell.startswith(' "') for cell in cells):
            return f"{message} A quote opens a cell only if no space stands before it."
        return message


def _quoted_values(text: str, cells: list[str]) -> Iterator[int]:
    position = 0
    for column, cell in enumerate(cells):
        if text.startswith('"', position):
            position += 2 + cell.count('"')
            if re.fullmatch(VALUE, cell):
                yield column
        position += len(cell) + 1
