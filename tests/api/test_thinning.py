import numpy as np
import polars as pl
import pytest

from forebay_api.tracks.coastline import coastline_in
from forebay_api.tracks.model import View
from forebay_api.tracks.thinning import Thinning


def thinned(longitude, latitude, seconds=None, *, budget=400, is_line=True, **view):
    seconds = np.arange(len(longitude)) if seconds is None else np.array(seconds)
    rows = pl.DataFrame(
        {"time": seconds * 10**6, "longitude": longitude, "latitude": latitude}, strict=False
    ).cast({"longitude": pl.Float64, "latitude": pl.Float64})
    thinning = Thinning(View(**view), budget, is_line)
    for part in rows.iter_slices(7000):
        thinning.add(part)
    kept = thinning.result()
    assert kept.select(rows.columns).equals(rows[kept["number"]])
    return kept


@pytest.mark.parametrize("is_line", [True, False])
def test_extremes_outlast_thinning(is_line):
    x, y = np.random.default_rng(1).normal(0, 0.01, (2, 50_000)).cumsum(axis=1)
    kept = thinned(x, y, is_line=is_line)
    assert 50 < kept.height <= 400
    assert {x.argmin(), x.argmax(), y.argmin(), y.argmax()} <= set(kept["number"])
    assert kept["joined"].sum() == (kept.height - 1 if is_line else 0)


def test_a_slight_turn_and_a_silence_outlast_thinning():
    steps = np.arange(50_000)
    y = np.interp(steps, [0, 12_345, 50_000], [0, 1, 5])
    kept = thinned(steps / 1000, y, steps + 3600 * (steps >= 33_333))
    assert {0, 12_345, 33_332, 49_999} <= set(kept["number"])
    assert kept.filter(~pl.col("joined"))["number"].to_list() == [0, 33_333]


def test_a_slower_rate_is_no_silence():
    seconds = [*range(20), *range(3600, 72_000, 3600), 10**6]
    kept = thinned([0] * 40, [0] * 40, seconds)
    assert kept["joined"].to_list() == [False, *[True] * 38, False]


def test_a_view_has_the_legs_that_cross_it_and_no_line_for_what_is_left_out():
    x = [170, 175, -175, -170, -160, -170, -179.5]
    kept = thinned(x, [0] * 7, west=179, east=-179, south=-1, north=1)
    assert kept.select("longitude", "joined").rows() == [
        (175, False),
        (-175, True),
        (-170, False),
        (-179.5, True),
    ]


@pytest.mark.parametrize("reach", [0.5, 15, 80])
@pytest.mark.parametrize(
    ("x", "y", "is_land"),
    [(2.3, 48.9, True), (-3, 50, False), (-179.7, 67.5, True), (33, -1, False)],
)
def test_the_coastline_has_land_where_there_is_land(x, y, is_land, reach):
    west, east = ((x + side * reach + 180) % 360 - 180 for side in (-1, 1))
    view = View(west=west, east=east, south=y - 0.5, north=y + 0.5)
    crossings = 0
    for ring in filter(None, coastline_in(view).rings):
        for (x1, y1), (x2, y2) in zip(ring, [*ring[1:], ring[0]], strict=True):
            if (y1 > y) != (y2 > y):
                crossings += x1 + (y - y1) / (y2 - y1) * (x2 - x1) > west + reach
    assert crossings % 2 == is_land
