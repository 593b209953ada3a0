"""Time ranges of many series at once: what lies in them, and next to them."""

from collections.abc import AsyncIterator, Mapping

import polars as pl

from forebay.records import TIME
from forebay.store.database import Transaction, as_time
from forebay_writer.quality_checks import NEIGHBOURS

PORTION_ROWS = 200_000

RANGE = {"key_id": pl.Int32(), "first_time": TIME, "last_time": TIME}
IS_USABLE = "COALESCE(r.quality, '') <> 'bad'"
#: Spares reading back the many values that are well within their limits.
IS_TELLING = " OR ".join(
    f"r.{name} NOT BETWEEN w.minimum AND w.maximum" for name in ("value", "minimum", "maximum")
)


def within(table: str) -> str:
    """The end of a query for the rows `r` in the staged ranges."""
    # CROSS JOIN tells SQLite to start from the small table.
    return (
        f"FROM qc_ranges w CROSS JOIN {table} r"
        " WHERE r.series_id = w.key_id AND r.time BETWEEN w.first_time AND w.last_time"
    )


async def stage(transaction: Transaction, ranges: pl.DataFrame) -> None:
    """Ranges may also have the `minimum` and `maximum` that IS_TELLING needs."""
    await transaction.stage("qc_ranges", "spans, readings_rows", ranges.drop("reach", strict=False))


def is_inside(rows: pl.DataFrame, ranges: pl.DataFrame) -> pl.Series:
    bounds = rows.select("time", key_id="series_id").join(
        ranges, "key_id", "left", maintain_order="left"
    )
    return bounds["time"].is_between(bounds["first_time"], bounds["last_time"]).fill_null(False)


def longer(ranges: pl.DataFrame) -> pl.DataFrame:
    """Widened by each range's `reach`, if it has one."""
    reach = pl.col("reach").fill_null(pl.duration(microseconds=0))
    return ranges.with_columns(pl.col("first_time") - reach, pl.col("last_time") + reach)


async def with_neighbours(transaction: Transaction, ranges: pl.DataFrame) -> pl.DataFrame:
    """Each range that has a `reach` takes in the nearest usable readings on both sides."""
    looking = ranges.filter(pl.col("reach").is_not_null())
    if not looking.height:
        return ranges

    def edge(name: str, side: str, order: str, farthest: str) -> str:
        return (
            f"COALESCE((SELECT {farthest}(n.time) FROM (SELECT r.time FROM readings_rows r"
            f" WHERE r.series_id = w.key_id AND r.time {side} w.{name} AND {IS_USABLE}"
            f" ORDER BY r.time {order} LIMIT {NEIGHBOURS}) n), w.{name}) AS {name}"
        )

    await stage(transaction, looking)
    edges = f"{edge('first_time', '<', 'DESC', 'min')}, {edge('last_time', '>', 'ASC', 'max')}"
    wider = await transaction.frame(f"SELECT w.key_id, {edges} FROM qc_ranges w", RANGE)
    return ranges.update(wider, on="key_id")


async def read(
    transaction: Transaction, table: str, columns: Mapping[str, pl.DataType], condition: str
) -> pl.DataFrame:
    """The rows of `table` in the staged ranges."""
    names = ", ".join(f"r.{name}" for name in columns)
    return await transaction.frame(f"SELECT {names} {within(table)} AND {condition}", columns)


async def in_portions(
    transaction: Transaction, ranges: pl.DataFrame
) -> AsyncIterator[pl.DataFrame]:
    """Ranges with about PORTION_ROWS readings in all at a time. Empty ones are left out."""
    await stage(transaction, ranges)
    sizes = await transaction.frame(
        "SELECT w.key_id, (SELECT count(*) FROM (SELECT 1 FROM readings_rows r"
        " WHERE r.series_id = w.key_id AND r.time BETWEEN w.first_time AND w.last_time"
        f" LIMIT {PORTION_ROWS + 1}) n) AS size FROM qc_ranges w",
        {"key_id": pl.Int32(), "size": pl.Int64()},
    )
    size = pl.col("size")
    sized = ranges.join(sizes, "key_id").sort("key_id")
    small = sized.filter(size.is_between(1, PORTION_ROWS))
    portion = (size + 2 * NEIGHBOURS).cum_sum() // PORTION_ROWS
    for some in small.with_columns(portion=portion).partition_by("portion"):
        yield some.select(ranges.columns)
    for rest in sized.filter(size > PORTION_ROWS).select(ranges.columns).iter_slices(1):
        while (
            len(
                cut := await transaction.execute(
                    "SELECT time FROM readings_rows WHERE series_id = $1 AND time BETWEEN $2 AND $3"
                    f" ORDER BY time LIMIT 2 OFFSET {PORTION_ROWS - 1}",
                    *rest.select(list(RANGE)).row(0),
                )
            )
            == 2
        ):
            last, following = (pl.lit(as_time(row["time"]), TIME) for row in cut)
            yield rest.with_columns(last_time=last)
            rest = rest.with_columns(first_time=following)
        yield rest
