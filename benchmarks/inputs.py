"""The inputs of one run. Each kind is generated once, and other sizes are made from that file."""

import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks import workloads
from benchmarks.commands import output_of

SMALL_LINES = 100
#: So that a file can grow by 1%, and another can overlap that by 99%.
SPARE = 1.02


class Kind(NamedTuple):
    lines: int
    label: str
    suffix: str
    header_lines: int
    #: Where Forebay stores it, and how many rows a line makes.
    view: str
    rows_a_line: int = 1


KINDS = {
    "track": Kind(1_000_000, "1M `track` lines", ".rep", 0, "states"),
    "series": Kind(2_000_000, "2M `series` lines", ".csv", 1, "readings"),
    "logger": Kind(400_000, "400k `logger` lines", ".dat", 4, "readings", 5),
    "table": Kind(2_000_000, "2M `table` lines", ".csv", 1, "stays"),
}
MEASUREMENTS = ("track", "series", "logger")


@dataclass
class Inputs:
    folder: Path
    seed: int
    scale: float
    #: A script that takes KIND LINES PATH SEED, in place of `workloads`.
    generator: Path | None = None

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 1)

    def lines(self, kind: str) -> int:
        return self.scaled(KINDS[kind].lines)

    def generated(self, kind: str) -> Path:
        path, lines = self.folder / kind, round(self.lines(kind) * SPARE)
        if not path.exists():
            unfinished = path.with_suffix(".part")
            if self.generator:
                arguments = map(str, (kind, lines, unfinished, self.seed))
                output_of(sys.executable, self.generator, *arguments)
            else:
                workloads.write(kind, lines, unfinished, self.seed)
            unfinished.rename(path)
        return path

    def text(self, kind: str, lines: int, skipped: int = 0) -> tuple[bytes, bytes]:
        """The header, and so many lines of data."""
        with self.generated(kind).open("rb") as file:
            header = b"".join(islice(file, KINDS[kind].header_lines))
            return header, b"".join(islice(file, skipped, skipped + lines))

    def write_copies(self, kind: str, path: Path, numbers: range) -> Path:
        """One file of the usual lines several times over, each time as other measurements."""
        header, body = self.text(kind, self.lines(kind))
        with path.open("wb") as file:
            file.write(header)
            for number in numbers:
                file.write(_later(body, number) if kind == "series" else renamed(body, number))
        return path

    def small_files(self, kind: str, folder: Path) -> Iterator[Path]:
        """As if each had a seed of its own, so a few gauges come again by chance."""
        text, chance = b"".join(self.text(kind, SMALL_LINES)), random.Random(self.seed)
        for number in count(1):
            path = folder / f"small-{number:06}{KINDS[kind].suffix}"
            path.write_bytes(_redrawn(text, chance) if kind == "series" else renamed(text, number))
            yield path


def renamed(text: bytes, number: int) -> bytes:
    for prefix in (b" VESSEL_", b"Z,G", b'"Station'):
        text = text.replace(prefix, b"%b%d_" % (prefix, number))
    return text


def _redrawn(series: bytes, chance: random.Random) -> bytes:
    numbers = iter(chance.sample(range(10**6), SMALL_LINES))
    return re.sub(rb",G\d+", lambda _: b",G%06d" % next(numbers), series)


def spoilt(text: bytes) -> bytes:
    """Every line of a track or series gets a number that is none."""
    return text.replace(b" 0.0\n", b" deep\n").replace(b",m\n", b"x,m\n")


def _later(series: bytes, years: int) -> bytes:
    """The `series` workload starts each line with its year, and stays within one."""
    year = int(series[:4])
    return (b"\n" + series).replace(b"\n%d" % year, b"\n%d" % (year + years))[1:]


def write_as_series(logger: Path, path: Path) -> Path:
    """A logger's readings, one a line and in the same order, for peers that cannot read TOA5."""
    with logger.open() as file:
        about, _, units = (re.findall('"(.*?)"', next(file)) for _ in range(3))
    wide = pl.read_csv(logger, skip_rows=1, skip_rows_after_header=2, infer_schema=False)
    long = wide.with_row_index().unpivot(wide.columns[2:], index=["index", "TIMESTAMP"])
    long.sort("index", maintain_order=True).select(
        time=pl.col("TIMESTAMP").str.replace(" ", "T") + "Z",
        location=pl.lit(about[1]),
        variable="variable",
        value="value",
        unit=pl.col("variable").replace(wide.columns, units),
    ).write_csv(path)
    return path
