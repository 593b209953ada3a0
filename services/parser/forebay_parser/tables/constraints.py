"""Holds a table's batches to the registry's pinned types and primary key.

It follows the reading, since only the whole column shows what a cell means.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from forebay.tables.model import Table
from forebay.tables.values import values
from forebay_parser.tables.bad_rows import BadRows, as_bad, fault
from forebay_parser.tables.digits import significant, whole_digits
from forebay_parser.tables.pinning import loses_zeros, pinned_values, shown
from forebay_parser.tables.shelf import Shelf

#: How many keys are compared at a time.
GROUP_ROWS = 1_000_000
_SHOWN_CHARACTERS = 100
_OF_ZEROS = pl.lit(
    " It would lose its leading zeros. If it is a code, make the type TEXT. If it is a number,"
    " give the column 'drop_zeros: true'."
)


@dataclass
class Key:
    positions: list[int] = field(default_factory=list)
    #: Whether the line is part of it, so that it cannot repeat.
    has_line: bool = False


def enforce(table: Table, names: list[str], key: Key, shelf: Shelf, bad_rows: BadRows) -> None:
    pinned = [position for position, column in enumerate(table.columns) if column.pinned]
    if not pinned and not key.positions:
        return
    groups: list[list[str]] = [[] for _ in range(math.ceil(table.rows / GROUP_ROWS))]
    for number, name in enumerate(table.batches):
        batch = shelf.take(name)
        rows = _without_misfits(batch, table, names, pinned, key, bad_rows)
        table.rows -= batch.height - rows.height
        table.batches[number] = shelf.keep(rows)
        if key.positions and not key.has_line:
            keys = _keys(rows, table, key).with_columns(batch=pl.lit(number, pl.Int32))
            group = (pl.col("key").hash() % len(groups)).alias("group")
            for (index,), some in keys.group_by(group):
                groups[index].append(shelf.keep(some))
    for position in pinned:
        column = table.columns[position]
        column.spelling, column.is_untidy, column.markers = "plain", False, []
    _remove_repeats(table, names, key, _repeats(groups, shelf), shelf, bad_rows)


def _without_misfits(
    batch: pl.DataFrame,
    table: Table,
    names: list[str],
    pinned: list[int],
    key: Key,
    bad_rows: BadRows,
) -> pl.DataFrame:
    rows, faults = batch, []
    for position in pinned:
        if (name := f"c{position}") in batch.schema:
            column = table.columns[position]
            typed, misfits = pinned_values(batch[name], column)
            rows = rows.with_columns(typed)
            if misfits.any():
                cell = pl.lit(shown(batch[name])).str.head(_SHOWN_CHARACTERS)
                message = "'" + cell + f"' does not fit {column.pinned}, which the registry pins."
                message += pl.when(loses_zeros(cell, column)).then(_OF_ZEROS).otherwise(pl.lit(""))
                faults.append(pl.when(misfits).then(fault("type", names[position], message)))
    for position, cells in zip(key.positions, _key_values(rows, table, key), strict=True):
        if cells.has_nulls():
            message = pl.lit(f"{names[position]} has no value, but is in the primary key.")
            faults.append(pl.when(cells.is_null()).then(fault("key", names[position], message)))
    return rows.filter(bad_rows.sort_out(batch, faults)) if faults else rows


def _key_values(rows: pl.DataFrame, table: Table, key: Key) -> pl.DataFrame:
    """Equal where the store will find them so: 1.5 is 1.50."""
    wanted = []
    for position in key.positions:
        column = table.columns[position]
        if column.pinned:
            column = column.model_copy(update={"spelling": "plain", "is_untidy": False})
        kind = "float" if column.type == "fixed" else column.type
        value = values(rows.schema, position, column, kind)
        if kind == "decimal":
            digits = significant(value)
            sign = value.str.starts_with("-") & (digits != "")
            value = pl.format("{} {} {}", sign, digits, whole_digits(value))
        wanted.append(value.alias(f"c{position}"))
    return rows.select(wanted)


def _keys(rows: pl.DataFrame, table: Table, key: Key) -> pl.DataFrame:
    keys = _key_values(rows, table, key).to_struct("key")
    return rows.select("line", keys).with_row_index("row")


def _repeats(groups: list[list[str]], shelf: Shelf) -> Iterator[pl.DataFrame]:
    """The `batch`, `row` and `line` of each row whose key was already on the line `first`."""
    for group in filter(None, groups):
        keys = pl.concat(map(shelf.take, group))
        if keys["key"].n_unique() < keys.height:
            keys = keys.with_columns(first=pl.col("line").first().over("key"))
            yield keys.filter(~pl.col("key").is_first_distinct()).drop("key")


def _remove_repeats(
    table: Table,
    names: list[str],
    key: Key,
    repeats: Iterator[pl.DataFrame],
    shelf: Shelf,
    bad_rows: BadRows,
) -> None:
    by_batch: dict[int, list[str]] = {}
    for found in repeats:
        for (number,), some in found.group_by("batch"):
            by_batch.setdefault(number, []).append(shelf.keep(some))
    fields = ", ".join(names[position] for position in key.positions)
    for number, parts in sorted(by_batch.items()):
        found = pl.concat(map(shelf.take, parts)).sort("row")
        batch = shelf.take(table.batches[number])
        rows = batch[found["row"]]
        cells = [pl.lit(shown(rows[f"c{position}"])) for position in key.positions]
        value = pl.concat_str(cells, separator=", ").str.head(_SHOWN_CHARACTERS)
        message = pl.format("The primary key '{}' is already on line {}.", value, "first")
        bad_rows.add(as_bad(rows, found.select(fault("key", fields, message)).unnest("fault")))
        is_repeat = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(found["row"].implode())
        table.batches[number] = shelf.keep(batch.filter(~is_repeat))
        table.rows -= found.height
