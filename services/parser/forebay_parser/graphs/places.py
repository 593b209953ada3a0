"""Gives triples their file and line, where the text of the line bears that out.

A source may read ahead of the triples that it adds, as when it groups rows. So the line that was
being read counts only if it holds a term of the subject's triples, and if no term of the triples
added there is found on the line before and missing from this one.
"""

import polars as pl

from forebay.sdk.graphs.graph import Spot

_PLACE = {"file": pl.String, "line": pl.Int32, "text": pl.String, "before": pl.String}


def placed(rows: pl.DataFrame, places: dict[int, Spot]) -> pl.DataFrame:
    """`rows` are all that were added, in order, with their terms as the source wrote them."""
    columns = dict(zip(_PLACE, zip(*places.values(), strict=True), strict=True))
    spots = pl.DataFrame(columns, schema=_PLACE).with_columns(_words(pl.col("text", "before")))
    starts = pl.Series(list(places), dtype=pl.Int64)
    spot = starts.search_sorted(pl.int_range(rows.height, eager=True), side="right") - 1

    def local(name: str) -> pl.Expr:
        return pl.col(name).str.strip_chars_end("/#").str.replace(r"^.*[:/#]", "")

    def holds(line: str, term: str) -> pl.Expr:
        found = pl.col(line).str.contains(pl.col(term), literal=True)
        return (found & (pl.col(term) != "  ")).fill_null(False)

    is_behind = (holds("before", "s") & ~pl.col("has_s")) | (
        holds("before", "o") & ~pl.col("has_o")
    )
    is_borne_out = (pl.col("has_s") | pl.col("has_o")).any().over("spot", "subject")
    is_sure = pl.col("text").is_null() | (is_borne_out & ~is_behind.any().over("spot"))
    return (
        pl.concat([rows, spots[spot]], how="horizontal")
        .lazy()
        .with_columns(
            spot=spot,
            s=_words(local("subject")),
            o=_words(pl.when("is_literal").then("object").otherwise(local("object"))),
        )
        .with_columns(has_s=holds("text", "s"), has_o=holds("text", "o"))
        .with_columns(is_sure=is_sure)
        .select(*rows.columns, pl.when("is_sure").then(pl.col("file", "line")).name.keep())
        .collect()
    )


def _words(text: pl.Expr) -> pl.Expr:
    """With a space on each side of each word, so that 12 is not found in 123."""
    words = text.str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.strip_chars(" ")
    return words.str.replace(r"^", " ") + " "
