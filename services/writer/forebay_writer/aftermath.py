"""What follows from stored readings, worked out again wherever a commit touched them."""

from collections.abc import Iterator, Sequence

import polars as pl

from forebay.catalogue.model import Catalogue
from forebay.findings import Findings
from forebay.meaning import Meaning
from forebay.store.database import Transaction
from forebay_writer.deriving import ALWAYS, Deriver, Range
from forebay_writer.quality import reflag
from forebay_writer.readings import RANGE, hull

_IS_RAW = pl.col("key_id") != pl.col("shown_id")


class Aftermath:
    def __init__(self, transaction: Transaction, catalogue: Catalogue, findings: Findings) -> None:
        self._transaction = transaction
        self._catalogue = catalogue
        self._findings = findings
        self._deriver = Deriver(transaction)
        self._touched: list[pl.DataFrame] = []
        self._may_derive = False

    def touch(self, ranges: pl.DataFrame) -> None:
        """Of rows that are stored within spans that `make_room` has seen."""
        self._touched.append(ranges)

    def derive_within(self, ranges: pl.DataFrame) -> None:
        """Steps and bins are due there too, not only flags."""
        self._touched.append(ranges)
        self._may_derive |= not ranges.is_empty()

    def derive_anew(self, series: list[int]) -> None:
        if series:
            rows = [(key, *ALWAYS) for key in series]
            self.derive_within(pl.DataFrame(rows, schema=RANGE, orient="row"))

    async def make_room(self, spans: pl.DataFrame) -> None:
        self.derive_within(await self._deriver.make_room(spans))

    async def settle(self, jobs: list[int], blind: Sequence[int] = ()) -> int:
        """Once rows and spans are as they will stay. Returns how many readings rules flag."""
        if not self._touched or not (self._may_derive or self._catalogue.has_rules):
            return 0
        ranges, self._touched = hull(*self._touched), []
        if self._may_derive:
            ranges = await self._deriver.refresh(ranges)
        if left_out := self._deriver.left_out:
            message = (
                "Steps or sums that are left out, because another file gives the readings"
                f" for their time itself: {left_out:,}."
            )
            self._findings.warn(message, rule="kept")
        return await reflag(self._transaction, ranges, self._catalogue, self._findings, jobs, blind)

    async def count_shown(self, names: pl.DataFrame) -> int:
        """A file's readings as users see them: for raw values, those derived from them."""
        count = int(names["size"].sum())
        for shown, meaning, times, size in _raw(names):
            count += await self._deriver.count(shown, meaning, *times) - size
        return count

    async def count_flagged_steps(self, names: pl.DataFrame) -> int:
        count = 0
        for shown, meaning, times, _ in _raw(names):
            if meaning.incremental:
                count += await self._deriver.count_flagged_steps(shown, *times)
        return count


def _raw(names: pl.DataFrame) -> Iterator[tuple[int, Meaning, Range, int]]:
    if names["meaning"].count():
        raw = names.filter(_IS_RAW)["shown_id", "meaning", "first_time", "last_time", "size"]
        for shown, meaning, first, last, size in raw.iter_rows():
            yield shown, Meaning.model_validate_json(meaning), (first, last), size
