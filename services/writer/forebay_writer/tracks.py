"""Track rows: which other versions of a file they replace, and putting them in and taking out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from forebay.findings import Findings
from forebay.jobs import Kind
from forebay.ledger.entry import Entry
from forebay.records import SERIES_KINDS, TIMELESS
from forebay.store.database import Transaction, as_time

Extent = dict[str, tuple[datetime, datetime]]


@dataclass
class Overlap:
    replaced: list[Entry] = field(default_factory=list)
    replaced_by: Entry | None = None
    #: The platforms' time spans in versions that stay. The file's rows within them are left out.
    kept: list[Extent] = field(default_factory=list)


def extent_of(resolved: Mapping[Kind, pl.DataFrame]) -> Extent:
    """Each platform's first and last time, by its label."""
    frames = (names for kind, names in resolved.items() if kind not in SERIES_KINDS)
    columns = ("platform_label", "first_time", "last_time")
    return _extent([span for names in frames for span in names[columns].rows()])


def _extent(spans: list[tuple[str, datetime, datetime]]) -> Extent:
    extent: Extent = {}
    # Rows without a time would make any two versions overlap. They count only where alone.
    for platform, first, last in [span for span in spans if span[1] != TIMELESS] or spans:
        known_first, known_last = extent.get(platform, (first, last))
        extent[platform] = (min(first, known_first), max(last, known_last))
    return extent


def whole_span(extent: Extent) -> tuple[datetime | None, datetime | None]:
    spans = extent.values()
    return min((s[0] for s in spans), default=None), max((s[1] for s in spans), default=None)


async def weigh_overlap(
    transaction: Transaction,
    entry: Entry,
    extent: Extent,
    grown_from: Entry | None,
    on_conflict: str | None,
    findings: Findings,
) -> Overlap:
    """Of two versions that overlap in time, the newer replaces the older if nothing is lost."""
    overlap = Overlap()
    if not extent or entry.origin is None:
        return overlap
    for row in await transaction.execute(
        "SELECT * FROM jobs WHERE origin = $1 AND status = 'committed'"
        " AND track_end >= $2 AND track_start <= $3 AND rank <> $4 ORDER BY rank",
        entry.origin,
        *whole_span(extent),
        grown_from.rank if grown_from else 0,
    ):
        other = Entry(**row)
        if entry.chain and other.rank > entry.rank and gave_way(other):
            continue  # This job had those rows first, and is only read again.
        stored = await _stored_extent(transaction, other)
        is_newer = entry.rank > other.rank
        lost = _uncovered(stored, extent) if is_newer else _uncovered(extent, stored)
        if on_conflict == "keep":
            overlap.kept.append(stored)
        elif on_conflict == "ask" or (lost and on_conflict is None):
            findings.ask("on_conflict", _question(other, lost), "keep")
        elif is_newer:
            overlap.replaced.append(other)
        else:
            overlap.replaced_by = other
    return overlap


def gave_way(job: Entry) -> bool:
    """Whether it left out rows that another version covers."""
    return any(warning.rule == "kept" for warning in job.remarks.warnings)


def outside(rows: pl.DataFrame, names: pl.DataFrame, kept: list[Extent]) -> pl.DataFrame:
    """The rows that no kept version covers. `names` says which platform each `key_id` is of."""
    for extent in kept:
        spans = pl.DataFrame(
            [
                (key, *extent[platform])
                for key, platform in names.select("key_id", "platform_label").iter_rows()
                if platform in extent
            ],
            schema={"key_id": pl.Int32, "start": rows["time"].dtype, "end": rows["time"].dtype},
            orient="row",
        )
        covered = pl.col("time").is_between("start", "end").fill_null(False)
        rows = rows.join(spans, on="key_id", how="left").filter(~covered).drop("start", "end")
    return rows


async def withdraw_rows(
    transaction: Transaction, kind: Kind, old: Entry, ranks: list[int], after_line: int
) -> None:
    """Delete the rows after a line that the jobs `ranks` wrote within the spans of `old`."""
    spans = await transaction.execute(
        "SELECT key_id, first_time, last_time FROM spans WHERE job = $1 AND kind = $2",
        old.rank,
        kind,
    )
    key = "series_id" if kind in SERIES_KINDS else "sensor_id"
    await transaction.execute_many(
        f"DELETE FROM {kind}_rows"
        f" WHERE {key} = $1 AND time BETWEEN $2 AND $3 AND job = ANY($4) AND line > $5",
        [(*span.values(), ranks, after_line) for span in spans],
    )


async def _stored_extent(transaction: Transaction, entry: Entry) -> Extent:
    rows = await transaction.execute(
        "SELECT n.platform_label, s.first_time, s.last_time"
        " FROM spans s JOIN sensor_names n ON n.sensor_id = s.key_id"
        " WHERE s.job = $1 AND NOT (s.kind = ANY($2))",
        entry.rank,
        SERIES_KINDS,
    )
    return _extent(
        [(r["platform_label"], as_time(r["first_time"]), as_time(r["last_time"])) for r in rows]
    )


def _uncovered(older: Extent, newer: Extent) -> str | None:
    """In words, something that the older version has and the newer lacks."""
    for platform, (first, last) in sorted(older.items()):
        if platform not in newer:
            return f"the platform {platform}"
        if first < newer[platform][0]:
            return f"{platform} from {first:%Y-%m-%d %H:%M:%S}"
        if last > newer[platform][1]:
            return f"{platform} until {last:%Y-%m-%d %H:%M:%S}"
    return None


def _question(other: Entry, lost: str | None) -> str:
    loss = f" Only the older version has {lost}." if lost else ""
    return (
        f"Another version of this file (job {other.id}) overlaps it in time.{loss} Answer 'replace'"
        " to store the newer version alone, or 'keep' to add only what the stored one lacks."
    )
