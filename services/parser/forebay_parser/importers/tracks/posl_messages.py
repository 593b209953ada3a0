"""What the two `$POSL` formats share: their messages, and the values remembered between them."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from forebay.findings import Findings
from forebay.jobs import Kind
from forebay.sdk import Batch, Field, InputFile, Rows, compact_time, fields
from forebay.sdk.rows import selected
from forebay_parser.importers.tracks.joined_lines import report_joined
from forebay_parser.importers.tracks.packed_positions import packed_position
from forebay_parser.importers.tracks.tally import Tally

TIME_FIELD = compact_time(2, 3)
HEADING = fields.angle("heading", 2).optional("")
POSITION = {"sensor": fields.name("sensor", 2).optional(""), **packed_position(3)}

_LINES_THAT_TELL_WECDIS = 100
_ROW_OF_WECDIS = re.compile(r"\$POSL,(?:CPOS|POS[0-9]|CONTACT|TMA),")
# A spreadsheet fills short lines up with commas.
_CHECKSUM = r"\*[0-9A-Za-z]{0,3}[\s,]*$"
_CELL_AND_COMMA = r'(?: *"[^"]*" *|[^,]*),'
_MAX_KIND_LENGTH = 20


def is_posl(file: InputFile) -> bool:
    first, second, *_ = [
        *islice((line for line in file.head if line.strip(" \t\ufffd")), 2),
        "",
        "",
    ]
    if file.suffix in (".log", ".txt") and "$POSL" in first:
        return True
    # A capture may begin in the middle of a line.
    return any(line.lstrip(' \t"\ufffd').startswith("$POSL") for line in (first, second))


def is_wecdis(file: InputFile) -> bool:
    early = file.head[:_LINES_THAT_TELL_WECDIS]
    return is_posl(file) and (
        any(",VER," in line or ",CHART," in line for line in early)
        # A piece cut from a log lacks its opening lines.
        or any(map(_ROW_OF_WECDIS.search, file.head))
    )


def messages_by_type(lines: pl.DataFrame, findings: Findings) -> Iterator[tuple[str, Rows]]:
    """The messages of each type in turn, without their checksums. Blank lines are left out."""
    is_joined = lines["text"].str.count_matches("$POSL,", literal=True) > 1
    report_joined(lines.filter(is_joined), findings)
    text = pl.col("text").str.replace(_CHECKSUM, "")
    cells = text.str.split(",")
    if lines["text"].str.contains('"', literal=True).any():
        bare = pl.element().str.strip_suffix(",").str.strip_chars(' "')
        cells = (text + ",").str.extract_all(_CELL_AND_COMMA).list.eval(bare)
    frame = selected(
        lines.filter(pl.col("text").str.contains(r"[^\s,]")), "line", cells.alias("cells")
    )
    rows = Rows(frame, findings)
    is_message = rows.text(0).str.ends_with("$POSL") & (rows.text(1) != "")
    kind = pl.when(is_message).then(rows.text(1).str.head(_MAX_KIND_LENGTH))
    typed = frame.with_columns(kind=kind.otherwise(pl.lit("other text")))
    for (name,), part in typed.group_by("kind", maintain_order=True):
        yield name, Rows(part.drop("kind"), findings)


def read_message(rows: Rows, kind: str, **wanted: Field) -> pl.DataFrame:
    """The `line` and fields of each sound message."""
    width = 1 + max(column for field in wanted.values() for column in field.columns)
    return rows.at_least(width, f"a {kind} message").read(**wanted).filter("sound").drop("sound")


class Memory:
    """The latest value of each name as of any line of a chunk, earlier chunks included."""

    def __init__(self) -> None:
        self._values: dict[str, pl.DataFrame] = {}

    def note(self, values: pl.DataFrame, source: str = "") -> None:
        """Remember every column but `line`. A null leaves the old value."""
        for name in values.drop("line").columns:
            new = values.select("line", value=name).drop_nulls()
            old = self._values.get(name + source, new.clear())
            self._values[name + source] = pl.concat([old, new]).sort("line")

    def recall(self, name: str, rows: pl.DataFrame) -> pl.Expr:
        """The value in force at each of the rows, which are in file order."""
        if name not in self._values:
            return pl.lit(None)
        found = rows.select("line").join_asof(self._values[name], on="line")
        return pl.lit(found["value"])

    def end_chunk(self) -> None:
        self._values = {name: values.tail(1) for name, values in self._values.items()}


def having(states: pl.DataFrame, column: str, setter: str, passed: Tally) -> pl.DataFrame:
    """The states for which the `setter` message had come."""
    passed.add(f"positions before the first {setter}", states[column].null_count())
    return states.filter(pl.col(column).is_not_null())


def as_batch(kind: Kind, rows: pl.DataFrame) -> Iterator[Batch]:
    """The rows, if any, less the columns of which nothing was remembered."""
    if rows.height:
        yield Batch(
            kind, rows.drop(name for name, dtype in rows.schema.items() if dtype == pl.Null)
        )
