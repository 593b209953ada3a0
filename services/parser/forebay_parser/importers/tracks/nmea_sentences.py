"""Finds the RMC and GGA sentences of an NMEA 0183 log, and leaves out the damaged ones."""

import re

import polars as pl

from forebay.sdk import InputFile, Rows
from forebay.sdk.rows import selected
from forebay_parser.importers.tracks.tally import Tally

#: A talker never starts with P: `$PGRMC` is one maker's own sentence.
FIX_SENTENCE = r"\$[A-OQ-Z][A-Z0-9](?:RMC|GGA),"
CHECKSUM = r"\*[0-9A-Fa-f]{2}"

_TEXT = pl.col("text")
_KIND = pl.col("kind")
# With fewer fields a sentence without a checksum was cut short.
_FULL_WIDTH = pl.when(_KIND == "RMC").then(12).otherwise(15)
_MAX_LINES_NAMED = 10


class Sentences:
    def __init__(self, file: InputFile) -> None:
        self.passed = Tally("Sentences")
        self._findings = file.findings
        # Early talkers sent none. Elsewhere a missing checksum means a missing end.
        self._has_checksums = any(re.search(CHECKSUM, line) for line in file.head)
        self._damaged_count = 0
        self._damaged_lines: list[int] = []

    def of(self, lines: pl.DataFrame) -> Rows:
        """The whole RMC and GGA sentences, with their `kind` and their `order` in the chunk."""
        found = _one_a_row(lines)
        is_fix = found["text"].str.contains(f"^{FIX_SENTENCE}")
        address = found["text"].filter(~is_fix).str.head(6)
        self.passed.add_each(_kinds(address))
        parts = _TEXT.str.split_exact("*", 1).struct
        fixes = selected(
            found.filter(is_fix),
            "line",
            _TEXT.str.slice(3, 3).alias("kind"),
            parts.field("field_0").alias("body"),
            parts.field("field_1").alias("stated"),
        )
        fixes = selected(fixes, pl.all(), pl.col("body").str.split(",").alias("cells"))
        stated = pl.col("stated").str.head(2)
        is_whole = (stated.str.len_bytes() == 2) & (
            stated.str.to_integer(base=16, strict=False) == pl.lit(_checksums(fixes["body"]))
        )
        if not self._has_checksums:
            is_whole |= stated.is_null() & (pl.col("cells").list.len() >= _FULL_WIDTH)
        whole = fixes.with_columns(whole=is_whole.fill_null(False))["whole"]
        damaged = fixes["line"].filter(~whole)
        self._damaged_count += damaged.len()
        self._damaged_lines += damaged.head(_MAX_LINES_NAMED - len(self._damaged_lines)).to_list()
        sentences = fixes.select("line", "kind", "cells").filter(whole)
        return Rows(sentences.with_row_index("order"), self._findings)

    def warn(self) -> None:
        if self._damaged_count:
            lines = ", ".join(map(str, self._damaged_lines))
            more = " and others" if self._damaged_count > len(self._damaged_lines) else ""
            self._findings.warn(
                "Sentences that are cut short or fail their checksum were skipped, "
                f"{self._damaged_count:,} in all: line {lines}{more}.",
                rule="checksum",
                line=self._damaged_lines[0],
            )
        self.passed.warn(self._findings)


def _one_a_row(lines: pl.DataFrame) -> pl.DataFrame:
    """Loggers put stamps before a sentence, and a lost line ending joins two."""
    text = lines["text"]
    if text.str.starts_with("$").all() and text.str.count_matches("$", literal=True).max() == 1:
        return lines
    lines = lines.filter(_TEXT.str.contains(r"\S"))
    has_sentence = _TEXT.str.contains("$", literal=True)
    sentences = pl.when(has_sentence).then(_TEXT.str.extract_all(r"\$[^$]*"))
    return lines.with_columns(text=sentences.otherwise(pl.concat_list(_TEXT))).explode("text")


def _kinds(addresses: pl.Series) -> pl.Series:
    """`$GPGSV` and `$GLGSV` are one kind."""
    address = pl.col("address")
    kind = (
        pl.when(address.str.contains(r"^\$P[A-Z]{3}"))
        .then(address.str.slice(1).str.strip_suffix(","))
        .when(address.str.contains(r"^[$!][A-Z][A-Z0-9][A-Z]{3}"))
        .then(address.str.slice(3))
        .otherwise(pl.lit("other text"))
    )
    return selected(addresses.to_frame("address"), kind).to_series()


def _checksums(bodies: pl.Series) -> pl.Series:
    """The XOR of each text's bytes after its `$`."""
    import numpy as np

    if not bodies.len():
        return pl.Series(dtype=pl.UInt8)
    lengths = bodies.str.len_bytes().cast(pl.Int64)
    joined = np.frombuffer(bodies.str.join("").cast(pl.Binary).item(), np.uint8)
    starts = (lengths.cum_sum() - lengths).to_numpy()
    return pl.Series(np.bitwise_xor.reduceat(joined, starts) ^ ord("$"))
