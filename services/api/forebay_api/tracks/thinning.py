"""Chooses the positions that are worth drawing. None is ever moved or made up."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from forebay_api.tracks.model import View

#: A silence is longer than this, and than so many times the usual interval around it.
SILENCE_MICROSECONDS, SILENCE_INTERVALS, NEIGHBOURS = 600_000_000, 10, 9
#: A stretch keeps its ends, its four extremes, and its widest swing to each side.
POINTS_PER_STRETCH = 8

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass
class Thinning:
    """Takes a track a part at a time, in order of time, and holds only what it may show."""

    view: View
    budget: int
    is_line: bool
    count: int = 0
    thinned: bool = False
    _kept: list[pl.DataFrame] = field(default_factory=list)
    #: The last row so far, from which the next part goes on.
    _last: pl.DataFrame | None = None

    @property
    def has_rows(self) -> bool:
        return bool(self._kept)

    def add(self, rows: pl.DataFrame) -> None:
        """`rows` have time, latitude and longitude, and whatever else should be kept."""
        last, repeated = self._last, int(self._last is not None)
        if last is not None:
            rows = pl.concat([last.select(rows.columns), rows])
        longitude, y = rows["longitude"].to_numpy(), rows["latitude"].to_numpy()
        x = longitude - self.view.west
        x += 360 * (x < 0)
        steps = np.diff(longitude)
        crossings = np.rint(steps / -360)
        steps += 360 * crossings
        wanted = (x <= self.view.width) & (y >= self.view.south) & (y <= self.view.north)
        self.count += int(wanted[repeated:].sum())
        legs = np.zeros(len(steps), bool)
        if self.is_line:
            legs = self._pass_view(x, steps, y) & ~_silences(rows["time"])
            wanted[1:] |= legs
            wanted[:-1] |= legs
        changes = {"number": np.ones(len(steps)), "piece": ~legs, "lap": crossings}
        rows = rows.with_columns(
            pl.Series(name, np.cumsum(np.r_[0 if last is None else last[name][0], change], 0, int))
            for name, change in changes.items()
        ).with_columns(x=pl.col("longitude") + 360 * pl.col("lap"))
        self._last = rows[[-1]]
        self._kept.append(self._thin(rows.filter(wanted)))

    def result(self) -> pl.DataFrame:
        rows = self._thin(pl.concat(self._kept).unique("number", maintain_order=True))
        # Between points more than half the world apart, the short way would be the wrong one.
        joined = (pl.col("piece").diff() == 0) & (pl.col("x").diff().abs() <= 180)
        return rows.with_columns(joined=joined.fill_null(False))

    def _pass_view(self, x: Floats, steps: Floats, y: Floats) -> Flags:
        """Legs that may cross the view count, even if both their ends are outside it."""
        left, right = x[:-1] + np.minimum(steps, 0), x[:-1] + np.maximum(steps, 0)
        across = (left <= self.view.width) | (right >= 360)
        below, above = y < self.view.south, y > self.view.north
        passing: Flags = across & ~(below[:-1] & below[1:]) & ~(above[:-1] & above[1:])
        return passing

    def _thin(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.height <= self.budget:
            return rows
        self.thinned = True
        x, y = rows["x"].to_numpy(), rows["latitude"].to_numpy()
        if not self.is_line:
            return rows[_scattered((x - self.view.west) % 360, y, self.budget)]
        breaks = np.flatnonzero(np.diff(rows["piece"].to_numpy()))
        ends = np.r_[breaks, breaks + 1]
        # With very many pieces, those that stay are shown as lone points.
        ends = ends if len(ends) <= self.budget // 2 else ends[:0]
        return rows[np.union1d(ends, _corners(x, y, self.budget - len(ends)))]


def _silences(times: pl.Series) -> Flags:
    gaps = times.diff().slice(1)
    silent: Flags = (gaps > SILENCE_MICROSECONDS).to_numpy(writable=True)
    if silent.any():
        usual = gaps.replace(0, None).rolling_quantile(
            0.5, "lower", NEIGHBOURS, min_samples=1, center=True
        )
        silent &= (gaps // SILENCE_INTERVALS > usual).fill_null(False).to_numpy()
    return silent


def _corners(x: Floats, y: Floats, budget: int) -> NDArray[np.intp]:
    size = -(-len(x) // max(budget // POINTS_PER_STRETCH, 1))
    starts = np.arange(0, len(x), size)
    xs, ys = (np.pad(one, (0, -len(x) % size), "edge").reshape(-1, size) for one in (x, y))
    swings = xs * (ys[:, -1:] - ys[:, :1]) - ys * (xs[:, -1:] - xs[:, :1])
    places = [pick(one, axis=1) for one in (xs, ys, swings) for pick in (np.argmin, np.argmax)]
    chosen: NDArray[np.intp] = np.concatenate([starts + place for place in (0, size - 1, *places)])
    return chosen.clip(max=len(x) - 1)


def _scattered(x: Floats, y: Floats, budget: int) -> NDArray[np.intp]:
    """The extremes, and one point in each cell of the finest grid that the budget allows."""
    extremes = [pick(one) for one in (x, y) for pick in (np.argmin, np.argmax)]
    chosen, cell = np.arange(len(x)), max(np.ptp(x), np.ptp(y), 1e-9) / 4096
    while len(chosen) > max(budget - len(extremes), 1):
        cells = (x[chosen] - x.min()) // cell * 8192 + (y[chosen] - y.min()) // cell
        chosen = chosen[pl.Series(cells).arg_unique().to_numpy()]
        cell *= 2
    return np.union1d(chosen, extremes)
