"""Finds the separator and the header of delimited text among its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from forebay_parser.tables.reading import Options
from forebay_parser.tables.text.records import Dialect, Record, records

SAMPLE_RECORDS = 200
MAX_TITLE_RECORDS = 30
#: Of two that fit equally, the first is less likely to be there by chance.
SEPARATORS = "\t;|,"

_EXCEL_HINT = re.compile(r'(?i)"?sep=([\t -!#-~])"?[,;\t]*\s*')
_FIGURE = re.compile(r"\s*[-+$€£]?[.,]?[0-9][-+0-9.,:/eETZ %]*")
_AFTER_A_SPACE = re.compile(r"( .*[^ ]| ?)", re.DOTALL)
_YEAR = re.compile(r"\s*(19|20)[0-9]{2}\s*")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    #: The titles and notes above the header.
    above: list[Record]
    #: The first records that hold any text, from the header on.
    sample: list[Record]
    #: The rows end in a separator that the header lacks.
    has_spare_separator: bool = False

    @property
    def width(self) -> int:
        return next((len(record.cells) for record in self.sample if record.cells), 0)

    @property
    def fit(self) -> float:
        """The share of the first records that are as wide as the header. Titles count against."""
        widths = (self.width, self.width + self.has_spare_separator)
        fitting = sum(len(record.cells or ()) in widths for record in self.sample)
        return fitting / max(len(self.above) + len(self.sample), 1)

    @property
    def starts_with_figures(self) -> bool:
        """Whether the first record looks like data. Years are common titles."""
        cells = [cell for cell in self.sample[0].cells or () if cell.strip()]
        return all(map(_FIGURE.fullmatch, cells)) and not all(map(_YEAR.fullmatch, cells))

    @property
    def is_mostly_split(self) -> bool:
        width, count = _usual_width(self.sample)
        return width > 1 and 2 * count > len(self.sample)


def find_layout(lines: Sequence[str], options: Options, usual: str = ",") -> Layout:
    """`usual` is the separator of a file that shows none, having one column."""
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        return _layout(lines, 1, hint[1], options)
    layouts = {separator: _layout(lines, 0, separator, options) for separator in SEPARATORS}
    if split := [layout for layout in layouts.values() if layout.width > 1]:
        return max(split, key=lambda layout: layout.fit)
    # Rows that are wider than their header are then refused, and not loaded as one column.
    return next((each for each in layouts.values() if each.is_mostly_split), layouts[usual])


def _layout(lines: Sequence[str], start: int, separator: str, options: Options) -> Layout:
    plain = _read_as(Dialect(separator, options.quoting), lines, start, options.header)
    sampled = lines[start : plain.sample[-1].end] if plain.sample else []
    if options.quoting in ("none", "nonnumeric") or f"{separator} " not in "".join(sampled):
        return plain
    # Only if it is the file's habit, so that one odd row costs no other its spaces.
    rows = [record.cells or [] for record in plain.sample]
    if f'{separator} "' in "".join(sampled):
        is_habit = all(cell[0] == " " for cells in rows[1:] for cell in cells[1:2] if cell)
    else:
        is_habit = all(_AFTER_A_SPACE.fullmatch(cell) for cells in rows for cell in cells[1:])
    if not is_habit:
        return plain
    spaced = _read_as(replace(plain.dialect, is_spaced=True), lines, start, options.header)
    return spaced if spaced.fit >= plain.fit else plain


def _read_as(dialect: Dialect, lines: Sequence[str], start: int, has_header: bool) -> Layout:
    found = records(lines, range(start, len(lines)), dialect)
    sample = list(islice((record for record in found if not record.is_blank), SAMPLE_RECORDS))
    header = _header_index(sample) if has_header else 0
    above, sample = sample[:header], sample[header:]
    if not has_header or len(sample) < 2 or not (titles := sample[0].cells):
        return Layout(dialect, above, sample)
    rows = [record.cells or [] for record in sample[1:]]
    if not titles[-1].strip() and all(len(cells) == len(titles) - 1 for cells in rows):
        sample[0] = sample[0]._replace(cells=titles[:-1])
    ends = [cells[len(titles) :] for cells in rows]
    # With text in that place, the header may as well lack its first title, as R writes it.
    is_spare = 2 * ends.count([""]) > len(rows) and not any(map(any, ends))
    return Layout(dialect, above, sample, is_spare)


def _usual_width(sample: list[Record]) -> tuple[int, int]:
    widths = Counter(len(record.cells or ()) for record in reversed(sample))
    return max(widths.items(), key=lambda item: item[1], default=(0, 0))


def _header_index(sample: list[Record]) -> int:
    """0, unless the first records are plainly titles above a plain header."""
    width, _ = _usual_width(sample)
    rows = [record.cells or [] for record in sample]
    index = next((at for at, cells in enumerate(rows) if not _is_title(cells, width)), 0)
    if not 0 < index <= MAX_TITLE_RECORDS or not _is_header(rows[index], width):
        return 0
    has_figures_below = any(
        _FIGURE.fullmatch(cell) and not _FIGURE.fullmatch(title)
        for cells in rows[index + 1 :]
        for title, cell in zip(rows[index], cells, strict=False)
    )
    is_set_apart = sample[index].start > sample[index - 1].end
    is_padded = len(rows[0]) == width > 2 and not any(rows[0][1:])
    is_proved = has_figures_below or is_set_apart or is_padded or rows[0][0].startswith("#")
    return index if is_proved else 0


def _is_title(cells: list[str], width: int) -> bool:
    """One text at the left, names of groups of columns, or short prose with a comma in it."""
    if not cells or width < 2:
        return False
    rest = [cell for cell in cells[1:] if cell.strip()]
    is_prose = cells[0].startswith("#") or all(cell.startswith(" ") for cell in rest)
    names_groups = bool(cells[0]) and len(cells) == width >= 2 * (len(rest) + 1)
    return not rest or names_groups or (len(cells) < width and is_prose)


def _is_header(cells: list[str], width: int) -> bool:
    titles = [cell for cell in cells if cell.strip()]
    figures = [title for title in titles if _FIGURE.fullmatch(title)]
    is_worded = len(figures) < len(titles) and all(map(_YEAR.fullmatch, figures))
    return len(cells) == width and 2 * len(set(titles)) > width and is_worded
