"""An example for the warning that a file's readings differ from stored ones."""

import math
from datetime import datetime
from typing import NamedTuple

import polars as pl

from forebay.clearance import TOKEN, Clearance
from forebay.privacies import Privacies
from forebay.store.database import Read
from forebay_writer.precedence import KEY


class Clash(NamedTuple):
    line: int
    series_id: int
    time: datetime
    value: float | None
    other_value: float | None
    other_job: int


def first_clash(claims: pl.DataFrame, are_ours: pl.Series, are_others: pl.Series) -> Clash:
    """Of the judged `claims`, ours with the lowest line that meets one of the others."""
    if "value" not in claims:
        claims = claims.with_columns(value=None)
    pairs = claims.filter(are_ours).join(claims.filter(are_others), on=KEY)
    first = pairs["line", *KEY, "value", "value_right", "job_right"].bottom_k(1, by=["line", *KEY])
    return Clash(*first.row(0))


async def example_of(read: Read, clash: Clash, sender: Clearance, rank: int, privacy: str) -> str:
    """Empty unless the sender, and all who may read this job's warnings, see the other job."""
    (job,) = await read("SELECT received_by FROM jobs WHERE rank = $1", rank)
    level = (await Privacies.of(read)).level(privacy)
    # A token reads the warnings of its own uploads, whoever retried them.
    is_anothers = job["received_by"].startswith(TOKEN) and job["received_by"] != sender.who
    if is_anothers or math.isinf(level):
        return ""
    readers = Clearance(level=int(level))
    rows = await read(
        "SELECT j.id, j.file, s.location, s.variable, s.unit FROM jobs j, series s"
        " WHERE j.rank = $1 AND s.id = $2"
        f" AND {sender.admits_job('j')} AND {readers.admits_job('j')}",
        *(clash.other_job, clash.series_id),
    )
    if not rows:
        return ""
    other_id, file, location, variable, unit = rows[0].values()
    ours, theirs = (
        "no value" if value is None else f"{value} {unit or ''}".rstrip()
        for value in (clash.value, clash.other_value)
    )
    if ours == theirs:
        theirs += " with other flags, remarks or extremes"
    where = f" at {location}" if location else ""
    time = clash.time.isoformat().replace("+00:00", "Z")
    return (
        f" The first is on line {clash.line}: {variable}{where}, {time}, is {ours} here"
        f" and {theirs} in {file} (job {other_id})."
    )
