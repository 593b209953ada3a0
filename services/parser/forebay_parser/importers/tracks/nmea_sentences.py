"""Finds the RMC and GGA sentences of an NMEA 0183 log, and leaves out the damaged ones."""

import polars as pl

from forebay.findings import Findings
from forebay.sdk import Rows
from forebay.sdk.input_file import ENCODING_REMEDY
from forebay.sdk.rows import selected
from forebay_parser.importers.tracks.tally import Tally

#: A talker never starts with P: `$PGRMC` is one maker's own sentence.
FIX_SENTENCE = r"\$[A-OQ-Z][A-Z0-9](?:RMC|GGA),"
CHECKSUM = r"\*[0-9A-Fa-f]{2}"

_ANY_SENTENCE = "[$!][A-Z0-9]{4,},"
_TEXT = pl.col("text")
_KIND, _BODY = pl.col("kind"), pl.col("body")
# With fewer fields a sentence without a checksum was cut short.
_FULL_WIDTH = pl.when(_KIND == "RMC").then(12).otherwise(15)
_MAX_LINES_NAMED = 10


class Sentences:
    """The whole RMC and GGA sentences of a chunk, and what else it has."""

    def __init__(self, lines: pl.DataFrame, findings: Findings, *, has_checksums: bool) -> None:
        found = _one_a_row(lines)
        is_fix = found["text"].str.contains(f"^{FIX_SENTENCE}")
        self.has_text = bool(found.height)
        self.has_any = is_fix.any() or found["text"].str.contains(_ANY_SENTENCE).any()
        #: How many of each kind are not used.
        self.passed = dict(_kinds(found["text"].filter(~is_fix).str.head(6)).iter_rows())
        parts = _TEXT.str.splitn("*", 3).struct
        fixes = selected(
            found.filter(is_fix),
            "line",
            _TEXT.str.slice(3, 3).alias("kind"),
            parts.field("field_0").alias("body"),
            parts.field("field_1").str.head(2).alias("stated"),
        )
        stated = pl.col("stated")
        is_whole = (stated.str.len_bytes() == 2) & (
            stated.str.to_integer(base=16, strict=False) == pl.lit(_checksums(fixes["body"]))
        )
        if not has_checksums:
            width = _BODY.str.count_matches(",", literal=True) + 1
            is_whole |= stated.is_null() & (width >= _FULL_WIDTH)
        whole = fixes.with_columns(whole=is_whole.fill_null(False))["whole"]
        #: The line of each sentence that is cut short or fails its checksum.
        self.damaged = fixes["line"].filter(~whole)
        self._whole = fixes.drop("stated").filter(whole).with_row_index("order")
        self._is_padded = fixes["body"].str.contains(r"\s").any()
        self._findings = findings

    def of_kind(self, kind: str) -> Rows:
        """With their `order` in the chunk."""
        cells = _BODY.str.split(",").alias("cells")
        frame = self._whole.filter(kind=kind).select("order", "line", cells)
        return Rows(frame, self._findings, self._is_padded)


class Unused:
    """Counts what all the chunks leave out."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._passed = Tally("Sentences")
        self._damaged_count = 0
        self._damaged_lines: list[int] = []
        self._has_text = self._has_sentence = False

    def add(self, sentences: Sentences) -> None:
        self._has_text |= sentences.has_text
        self._has_sentence |= sentences.has_any
        for kind, count in sentences.passed.items():
            self._passed.add(kind, count)
        self._damaged_count += sentences.damaged.len()
        self._damaged_lines.extend(
            sentences.damaged.head(_MAX_LINES_NAMED - len(self._damaged_lines))
        )

    def report(self) -> None:
        if self._has_text and not self._has_sentence:
            message = f"No line is an NMEA sentence, such as $GPRMC,120000,A,... {ENCODING_REMEDY}"
            self._findings.error(message, rule="fields", line=1)
        if self._damaged_count:
            lines = ", ".join(map(str, self._damaged_lines))
            more = " and others" if self._damaged_count > len(self._damaged_lines) else ""
            self._findings.warn(
                "Sentences that are cut short or fail their checksum were skipped, "
                f"{self._damaged_count:,} in all: line {lines}{more}.",
                rule="checksum",
                line=self._damaged_lines[0],
            )
        self._passed.warn(self._findings)


def _one_a_row(lines: pl.DataFrame) -> pl.DataFrame:
    """Loggers put stamps before a sentence, and a lost line ending joins two."""
    text = lines["text"]
    if text.str.starts_with("$").all() and text.str.count_matches("$", literal=True).max() == 1:
        return lines
    lines = lines.filter(_TEXT.str.contains(r"\S"))
    has_sentence = _TEXT.str.contains("$", literal=True)
    sentences = pl.when(has_sentence).then(_TEXT.str.extract_all(r"\$[^$]*"))
    return lines.with_columns(text=sentences.otherwise(pl.concat_list(_TEXT))).explode("text")


def _kinds(addresses: pl.Series) -> pl.DataFrame:
    """Each kind and its count. `$GPGSV` and `$GLGSV` are one kind."""
    address = pl.col("address")
    kind = (
        pl.when(address.str.contains(r"^\$P[A-Z]{3}"))
        .then(address.str.slice(1).str.strip_suffix(","))
        .when(address.str.contains(r"^[$!][A-Z][A-Z0-9][A-Z]{3}"))
        .then(address.str.slice(3))
        .otherwise(pl.lit("other text"))
    )
    counts = addresses.to_frame("address").group_by(address, maintain_order=True).len()
    return counts.group_by(kind, maintain_order=True).agg(pl.col("len").sum())


def _checksums(bodies: pl.Series) -> pl.Series:
    """The XOR of each text's bytes after its `$`."""
    import numpy as np

    if not bodies.len():
        return pl.Series(dtype=pl.UInt8)
    lengths = bodies.str.len_bytes().cast(pl.Int64)
    joined = np.frombuffer(bodies.str.join("").cast(pl.Binary).item(), np.uint8)
    starts = (lengths.cum_sum() - lengths).to_numpy()
    return pl.Series(np.bitwise_xor.reduceat(joined, starts) ^ ord("$"))
