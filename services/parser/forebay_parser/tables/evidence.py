"""What the cells of one column have shown about its type so far."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import reduce

import polars as pl

from forebay.tables.model import FIRST_CELL_CHARACTERS, Column, ColumnType, Spelling
from forebay.tables.values import SPACES
from forebay.tables.widening import widened
from forebay_parser.tables.shapes import COMMA_OR_THOUSANDS, POINT_OR_THOUSANDS, Shape, shape_of

MARKERS = ("", "na", "n/a", "#n/a", "nan", "null", ".", "\\n")


def whole_cell(patterns: Iterable[str], *, spaced: bool = False) -> str:
    # An empty class matches nothing.
    either = "|".join(patterns) or "[a&&b]"
    return f"^[{SPACES}]*(?:{either})[{SPACES}]*$" if spaced else f"^(?:{either})$"


@dataclass
class Evidence:
    #: The setting `missing`. These may look like numbers, so they are always looked for.
    given_markers: Collection[str] = ()
    #: Under a pinned type only these shapes count, and other cells are left to be rejected.
    only: list[Shape] | None = None
    #: What native cells, the file's own word or a cell of no shape have made it.
    floor: ColumnType = "empty"
    #: The type that the file states, which is all there is to go by if no cell has a value.
    stated: ColumnType = "empty"
    shapes: list[Shape] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)
    is_spaced: bool = False
    #: Whether a float would round one of its numbers.
    is_long: bool = False
    first_cells: dict[ColumnType, str] = field(default_factory=dict)

    @property
    def is_settled(self) -> bool:
        """Whether further cells can tell nothing."""
        return self.floor in ("text", "json", "binary") if self.only is None else not self.only

    @property
    def has_doubtful_mark(self) -> bool:
        return POINT_OR_THOUSANDS in self.shapes or COMMA_OR_THOUSANDS in self.shapes

    @property
    def spellings(self) -> list[Spelling]:
        """Those in which every cell can be read."""
        if not self.shapes:
            return ["plain"]
        return [
            one for one in self.shapes[0].types if all(one in shape.types for shape in self.shapes)
        ]

    def widen(self, kind: ColumnType) -> None:
        self.floor = widened(self.floor, kind)

    def is_news(self, cells: pl.Expr) -> pl.Expr:
        """True for the cells that `learn` has not seen the like of."""
        known = sorted(shape.pattern for shape in self.shapes)
        known += [f"(?i:{pl.escape_regex(marker)})" for marker in sorted(self.markers)]
        if self.only is None:
            return ~cells.str.contains(whole_cell(known, spaced=self.is_spaced))
        fitting = whole_cell((shape.pattern for shape in self._fitting()), spaced=True)
        return ~cells.str.contains(whole_cell(known, spaced=True)) & cells.str.contains(fitting)

    def learn(self, cell: str) -> bool:
        """Whether the cell told anything new."""
        before = (len(self.shapes), len(self.markers), self.is_spaced, self.floor)
        bare = cell.strip(SPACES)
        self.is_spaced |= bare != cell
        if bare.lower() in MARKERS or bare.lower() in self.given_markers:
            self.markers.add(bare.lower())
        elif self.only is not None:
            if (shape := shape_of(bare)) and shape in self._fitting() and shape not in self.shapes:
                self.shapes.append(shape)
        elif not (shape := shape_of(bare)):
            self.widen("text")
            self._note("text", cell)
        elif shape not in self.shapes:
            self.shapes.append(shape)
            self._note(next(iter(shape.types.values())), cell)
            if not self.spellings or self._type(self.spellings[0]) == "text":
                self.widen("text")
                self._note("text", cell)
        return before != (len(self.shapes), len(self.markers), self.is_spaced, self.floor)

    def column(self, title: str, spelling: Spelling | None) -> Column:
        """`spelling` is None where the cells can be read in several ways."""
        is_code = any(shape.is_doubtful for shape in self.shapes) and not any(
            shape.has_fraction for shape in self.shapes
        )
        if self.is_settled or spelling is None or (is_code and self.floor == "empty"):
            kind = self.floor if self.is_settled else "text"
            return Column(title=title, type=kind, first_cells=self.first_cells)
        kind = self._type(spelling)
        if kind == "empty":
            kind = "markers" if self.markers else self.stated
        return Column(
            title=title,
            type="decimal" if kind == "float" and self.is_long else kind,
            spelling=spelling,
            is_untidy=bool(self.is_spaced or self.markers or self.given_markers),
            markers=sorted({*self.markers, *self.given_markers}),
            first_cells=self.first_cells,
        )

    def _note(self, kind: ColumnType, cell: str) -> None:
        self.first_cells.setdefault(kind, cell[:FIRST_CELL_CHARACTERS])

    def _type(self, spelling: Spelling) -> ColumnType:
        return reduce(widened, (shape.types[spelling] for shape in self.shapes), self.floor)

    def _fitting(self) -> list[Shape]:
        left = set(self.spellings)
        return [one for one in self.only or () if not self.shapes or left & one.types.keys()]
