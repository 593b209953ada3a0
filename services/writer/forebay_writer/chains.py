"""When a grown file is stored again, each line keeps the rank of the version that brought it."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from forebay.ledger.entry import Entry
from forebay.store.database import Transaction


@dataclass
class LineRanks:
    #: Of each version, oldest first, and the line after which its rows start.
    ranks: list[int]
    starts: list[int]

    @property
    def of_rows(self) -> pl.Expr:
        if len(self.ranks) == 1:
            return pl.lit(self.ranks[0], pl.Int64)
        version = pl.lit(pl.Series(self.starts[1:])).search_sorted(pl.col("line").cast(pl.Int64))
        return pl.lit(pl.Series(self.ranks)).gather(version)


async def rejoin_chain(transaction: Transaction, job: Entry, *, yields: bool) -> LineRanks:
    """Makes the job the last version of what is left of its chain, none of which has rows."""
    await transaction.execute(
        "UPDATE jobs SET chain = NULL WHERE chain = $1 AND rank <> $2"
        " AND (rank > $2 OR status NOT IN ('undone', 'superseded'))",
        *(job.chain, job.rank),
    )
    sql = "SELECT rank, id, kept_lines FROM jobs WHERE chain = $1 ORDER BY rank"
    rows = await transaction.execute(sql, job.chain)
    ranks = [row["rank"] for row in rows]
    sql = "UPDATE jobs SET chain = $2, yields = $3 WHERE rank = ANY($1)"
    await transaction.execute(sql, ranks, ranks[0], yields)
    await transaction.execute_many(
        "UPDATE jobs SET status = 'superseded', superseded_by = $2, remarks = '{}'"
        " WHERE id = $1 AND status = 'undone'",
        [(row["id"], following["id"]) for row, following in pairwise(rows)],
    )
    starts = pl.Series([row["kept_lines"] for row in rows]).cum_min(reverse=True)
    return LineRanks(ranks, starts.to_list())
