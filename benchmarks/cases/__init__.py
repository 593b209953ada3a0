"""The cases, in groups. Each yields the rows of one run."""

from typing import NamedTuple

from benchmarks.bench import Case
from benchmarks.cases import (
    formats,
    graphs,
    job_list,
    measurements,
    old_files,
    parsers,
    plots,
    shapes,
    sizes,
    small_files,
    stored,
    tables,
)


class Group(NamedTuple):
    name: str
    runs: int
    cases: list[Case]


GROUPS = [
    Group(
        "targets",
        3,
        [
            *(measurements.TRACK, measurements.SERIES, measurements.LOGGER),
            *(measurements.SERIES_AGAIN, tables.BESIDE_PEERS, formats.BESIDE_PARSERS),
            *(small_files.MANY, small_files.ONE, measurements.KAFKA, small_files.START_UP),
        ],
    ),
    Group("formats", 1, [formats.BESIDE_REP]),
    Group("growth", 1, [sizes.SERIES, old_files.OLD_FILES, sizes.TRACK, sizes.TABLE]),
    Group("shapes", 1, [shapes.WIDE, shapes.MANY_SERIES, shapes.ALL_WRONG]),
    Group("stored", 1, [*stored.CASES, job_list.JOB_LIST]),
    Group(
        "others",
        1,
        [
            *(measurements.LOGGER_AGAIN, measurements.WAYS_IN, tables.OTHERWISE),
            *(plots.PLOTS, graphs.TRIPLES_TO_TURTLE, parsers.TWO_PARSERS),
        ],
    ),
]
