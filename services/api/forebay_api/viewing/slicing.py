"""Cuts a range of time into slices. Where the writer left blocks, their extremes are known."""

from bisect import bisect_left, bisect_right
from datetime import datetime
from itertools import groupby, pairwise

from forebay.store.database import Read, Row, as_time
from forebay_api.viewing.picking import Picks, Slice

_BLOCKS = """
SELECT * FROM reading_blocks r
WHERE r.series_id = $1 AND r.until > $2 AND r.until <= $3 AND r.since >= $2 AND {} ORDER BY r.until
"""


async def slices_of(
    read: Read, series_id: int, whole: Slice, count: int, visible: str
) -> dict[Slice, Picks]:
    """In order, each with the picks that its blocks give, or with none."""
    since, until = whole
    width = (until - since) / count
    edges = sorted({since + (until - since) * n / count for n in range(count)})
    runs: list[list[Row]] = []
    for block in await read(_BLOCKS.format(visible), series_id, since, until):
        block.update(since=as_time(block["since"]), until=as_time(block["until"]))
        if block["until"] - block["since"] <= width:
            if not runs or runs[-1][-1]["until"] != block["since"]:
                runs.append([])
            runs[-1].append(block)

    def cut(start: datetime, end: datetime) -> dict[Slice, Picks]:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        return {one: {} for one in pairwise([start, *inner, end]) if start < end}

    slices: dict[Slice, Picks] = {}
    # Each run adds a slice or two, so short ones would make them too many.
    for run in (run for run in runs if _extent(run)[1] - _extent(run)[0] >= width):
        slices |= cut(since, run[0]["since"])
        for _, some in groupby(run, lambda block: bisect_right(edges, block["since"])):
            blocks = list(some)
            slices[_extent(blocks)] = _picks(blocks)
        since = run[-1]["until"]
    return slices | cut(since, until)


def _extent(blocks: list[Row]) -> Slice:
    return blocks[0]["since"], blocks[-1]["until"]


def _picks(blocks: list[Row]) -> Picks:
    picks = {
        "lowest": min(blocks, key=lambda block: block["lowest"])["lowest_time"],
        "highest": max(blocks, key=lambda block: block["highest"])["highest_time"],
    }
    flagged = [(block["worst"], block["worst_time"]) for block in blocks if block["worst"]]
    return picks | {"flagged_by_file": min(flagged)[1] if flagged else None}
