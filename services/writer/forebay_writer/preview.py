"""What a dry run would have stored."""

from typing import Any

import polars as pl

from forebay.jobs import Kind, KindPreview, Preview
from forebay.records import SERIES_KINDS
from forebay_writer.incoming import Incoming

SAMPLE_ROWS, MAX_NAMES, MAX_TEXT_LENGTH = 5, 50, 200


def preview_of(
    incoming: Incoming, counts: dict[Kind, int], new_platforms: list[str], supersedes: list[str]
) -> Preview:
    """`counts` are those of the commit, if it got so far. A counter's differ from its rows."""
    kinds = {}
    for kind, spans in incoming.names.items():
        parts = ["location", "variable"] if kind in SERIES_KINDS else ["platform"]
        names = spans.select(pl.concat_str(parts, separator=" / ")).to_series().unique().sort()
        first, last = spans.select(pl.min("first_time"), pl.max("last_time")).row(0)
        kinds[kind] = KindPreview(
            rows=counts.get(kind, incoming.row_count(kind)),
            first_time=first,
            last_time=last,
            names=names.head(MAX_NAMES).to_list(),
            sample=sample_of(next(incoming.frames(kind))),
        )
    return Preview(kinds=kinds, new_platforms=new_platforms[:MAX_NAMES], supersedes=supersedes)


def sample_of(rows: pl.DataFrame) -> list[dict[str, Any]]:
    first = rows.head(SAMPLE_ROWS).drop("cells", strict=False)
    return first.with_columns(pl.col(pl.String).str.head(MAX_TEXT_LENGTH)).to_dicts()
