"""Ten times the lines, and a store that is full already."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Case, check_stored
from benchmarks.cases import tables
from benchmarks.inputs import KINDS
from benchmarks.rows import Row, Target
from benchmarks.stores import execute
from benchmarks.usage import Cost, cost_of

TIME, MEMORY = 1.3, 1.5
#: For ten times the work.
IN_PROPORTION = Target(10 * TIME)


def compared(work: str, ours: Cost, beside: str, theirs: Cost, times: int = 1) -> Iterator[Row]:
    yield Row(work, ours.seconds, beside, theirs.seconds, Target(times * TIME))
    memory = f"{work}, peak memory"
    yield Row(memory, ours.megabytes, beside, theirs.megabytes, Target(MEMORY), unit="MB")


def dropped(bench: Bench, url: str, home: Path, kind: str, copies: range) -> Cost:
    """Into a service of its own, so that no memory is left over from an earlier file."""
    path = bench.inputs.write_copies(kind, bench.path(KINDS[kind].suffix), copies)
    with bench.service(url, home=home) as service:
        execute(url, "CHECKPOINT")
        return cost_of(partial(service.drop, path, rows=len(copies) * bench.inputs.lines(kind)))


def _measurements(bench: Bench, kind: str) -> Iterator[Row]:
    label, lines, home = KINDS[kind].label, bench.inputs.lines(kind), bench.home()
    with bench.database() as url:
        usual = dropped(bench, url, bench.home(), kind, range(1))
    with bench.database() as url:
        tenfold = dropped(bench, url, home, kind, range(10))
        added = dropped(bench, url, home, kind, range(10, 11))
        check_stored(url, kind, 11 * lines)
    yield from compared(f"Ten times {label}", tenfold, label, usual, times=10)
    held = 10 * KINDS[kind].lines // 10**6
    yield from compared(f"{label}, into a store of {held}M rows", added, "an empty store", usual)


def _table(bench: Bench) -> Iterator[Row]:
    def cost(copies: int) -> Cost:
        path = bench.inputs.write_copies("table", bench.scratch / tables.FILE, range(copies))
        with bench.database() as url:
            rows = copies * bench.inputs.lines("table")
            return cost_of(partial(tables.load, path, bench.home(), url, rows))

    label = KINDS["table"].label
    yield from compared(f"`load` of ten times {label}", cost(10), label, cost(1), times=10)


TRACK = Case("tenfold-track", partial(_measurements, kind="track"), ("track",))
SERIES = Case("tenfold-series", partial(_measurements, kind="series"), ("series",))
TABLE = Case("tenfold-table", _table, ("table",))
