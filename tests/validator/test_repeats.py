import random

import polars as pl
import pytest

from forebay.findings import Findings
from forebay.records import COLUMNS
from forebay_validator import repeats

NAMES = ("line", "location", "variable", "time", "value")


@pytest.mark.parametrize("seed", range(20))
def test_repeats_are_found_across_any_batches(seed, monkeypatch):
    monkeypatch.setattr(repeats, "GROUP_ROWS", 8)
    rng = random.Random(seed)
    times = rng.choice([5, 40, 4000])
    rows = [
        (line, rng.choice("AB"), "level", rng.randrange(times), float(rng.randint(1, 2)))
        for line in range(1, 31)
    ]
    first = {}
    for row in rows:
        first.setdefault(row[1:4], row)
    schema = {name: COLUMNS["readings"][name] for name in NAMES}
    batches = list(pl.DataFrame(rows, schema=schema, orient="row").iter_slices(rng.randint(1, 30)))

    scan, findings = repeats.RepeatScan(), Findings()
    for batch in batches:
        scan.add(batch)
    kept = pl.concat(
        repeats.without_repeats([b.clone for b in batches], len(rows), "error", findings)
    )

    assert scan.may_repeat or len(first) == len(rows)
    assert sorted(kept["line"]) == sorted(row[0] for row in first.values())
    conflicting = [row[0] for row in rows if first[row[1:4]][4] != row[4]]
    assert [error.line for error in findings.remarks().errors] == conflicting


@pytest.mark.parametrize("times", [range(9), range(9, 0, -1)])
def test_a_file_in_time_order_needs_no_regrouping(times):
    scan = repeats.RepeatScan()
    rows = pl.DataFrame({"location": "A", "variable": "level", "time": list(times)})
    for batch in rows.iter_slices(2):
        scan.add(batch)
    assert not scan.may_repeat
