"""A row of the table: Forebay's figure beside another, and the target for their ratio."""

import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

HEADER = (
    "| Work | Forebay | Beside | Its figure | Ratio | Target | Met | Runs |\n"
    "|---|--:|---|--:|--:|--:|---|--:|"
)
REASON_LENGTH = 120

#: A number, or why there is none.
Figure = float | str


class BenchError(Exception):
    """Something did not do the work that it was timed for."""


class Target(NamedTuple):
    ratio: float
    inclusive: bool = True

    def __str__(self) -> str:
        return f"{'≤' if self.inclusive else '<'} {self.ratio:.3g}"

    def is_met_by(self, ratio: float) -> bool:
        return ratio <= self.ratio if self.inclusive else ratio < self.ratio


@dataclass
class Row:
    """Of one run. `theirs` is None in a run that leaves out a slow peer."""

    work: str
    ours: Figure
    beside: str
    theirs: Figure | None
    target: Target | None = None
    unit: str = field(default="s", kw_only=True)


def attempt(measure: Callable[[], float]) -> Figure:
    """A failure costs only the rows that need this figure."""
    try:
        return measure()
    except (BenchError, subprocess.SubprocessError) as problem:
        return reason_for(problem)


def reason_for(problem: Exception) -> str:
    last_line = (str(problem).strip() or repr(problem)).splitlines()[-1]
    return f"failed: {last_line[:REASON_LENGTH]}".replace("|", "/")


def markdown(runs: Sequence[Row]) -> str:
    """One row from its runs. A failure in any of them is shown in place of the median."""
    row = runs[0]
    their_runs = [one.theirs for one in runs if one.theirs is not None]
    ours, theirs = _median([one.ours for one in runs]), _median(their_runs)
    ratio, met = "", "not known"
    if not isinstance(ours, str) and not isinstance(theirs, str):
        ratio = f"{ours / theirs:.2f}"
        met = "yes" if row.target and row.target.is_met_by(ours / theirs) else "**no**"
    counts = ", ".join(map(str, dict.fromkeys((len(runs), len(their_runs)))))
    figures = _shown(ours, row.unit), row.beside, _shown(theirs, row.unit), ratio
    verdict = (str(row.target), met) if row.target else ("", "")
    return f"| {' | '.join((row.work, *figures, *verdict, counts))} |"


def _median(figures: Sequence[Figure]) -> Figure:
    reasons = [one for one in figures if isinstance(one, str)]
    return reasons[0] if reasons else statistics.median(map(float, figures))


def _shown(figure: Figure, unit: str) -> str:
    if isinstance(figure, str):
        return figure
    decimals = 0 if figure >= 100 else 1 if figure >= 10 else 2 if figure >= 0.1 else 3
    return f"{figure:.{decimals}f} {unit}"
