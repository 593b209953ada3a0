"""Runs a case several times, and makes its rows of the table whatever becomes of it."""

import contextlib
import shutil
import signal
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.bench import Bench, Case
from benchmarks.rows import Row, markdown, reason_for


class TimeLimitError(Exception):
    pass


@contextlib.contextmanager
def _limited_to(seconds: int) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise TimeLimitError(f"not done after {seconds} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def rows_of(case: Case, benches: Sequence[Bench], limit: int) -> Iterator[str]:
    """A run that fails keeps the rows that it had made, and is the case's last."""
    runs: dict[tuple[str, str], list[Row]] = defaultdict(list)
    failure = None
    for bench in benches:
        bench.scratch.mkdir()
        try:
            with _limited_to(limit):
                for row in case.run(bench):
                    runs[row.work, row.beside].append(row)
        except Exception as problem:
            traceback.print_exc()
            failure = Row(f"The rest of the case `{case.name}`", reason_for(problem), "", "")
            break
        finally:
            shutil.rmtree(bench.scratch)
    yield from map(markdown, runs.values())
    if failure:
        yield markdown([failure])
