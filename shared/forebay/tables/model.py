"""A file's tables, as its manifest hands them from the parser to the writer."""

from typing import Literal

from pydantic import BaseModel, Field

#: PostgreSQL's 1,600, less room for the columns that Forebay adds.
MAX_COLUMNS = 1595
FIRST_CELL_CHARACTERS = 100

ColumnType = Literal[
    # No cell to judge by.
    "empty",
    # Nothing but markers such as NA. They are kept as text until a value shows what they are.
    "markers",
    "boolean",
    # Of up to 15 digits, which a float holds too; and of up to 64 bits.
    "integer",
    "bigint",
    # Decimals of up to 15 digits, such as 12.50. A float gives each of them back.
    "fixed",
    # Binary floats, and the decimals that are the shortest spelling of one.
    "float",
    # Any other number.
    "decimal",
    "date",
    "time",
    "timestamp",
    "timestamptz",
    "text",
    "json",
    "binary",
]

#: For numbers the decimal mark, and for dates their order. `plain` needs no rewriting.
Spelling = Literal["plain", "point", "comma", "ymd", "dmy", "mdy"]


class Column(BaseModel):
    #: As the file has it, or empty.
    title: str
    #: The narrowest type that holds every value of the file, or the one that the registry pins.
    type: ColumnType
    description: str | None = None
    #: The SQL type that the registry pins. Every cell fits it.
    pinned: str | None = None
    #: Whether the registry lets a pinned number take 007 as 7.
    drops_zeros: bool = False
    spelling: Spelling = "plain"
    #: Whether some cells are markers or have spaces around them.
    is_untidy: bool = False
    #: The cells, in lower case, that stand for no value unless the column is text.
    markers: list[str] = Field(default_factory=list)
    #: The start of the first cell of each type, in the file's order, to name in a warning.
    first_cells: dict[ColumnType, str] = Field(default_factory=dict)


class Table(BaseModel):
    #: The sheet or table, in a file that can have several.
    part: str | None = None
    columns: list[Column]
    #: Those in `batches`.
    rows: int = 0
    #: Frames of `line` and the cells `c0`, `c1`..., by their position. An absent one is null.
    #: Cells are as the file has them, and `values.values` gives them a type.
    batches: list[str] = Field(default_factory=list)
    #: Frames of `line`, `text` and `message`: the rows that `max_rejected_rows` set aside.
    rejected: list[str] = Field(default_factory=list)
    rejected_rows: int = 0
