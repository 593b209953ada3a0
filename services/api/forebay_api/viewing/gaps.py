"""Where a series falls silent for longer than is usual for it around that time."""

from bisect import bisect_left
from datetime import datetime
from statistics import median_low

#: The times of two readings with none between them.
Step = tuple[datetime, datetime]

NEIGHBOURS = 10
JITTER = 0.15
#: How many usual steps make a gap, in a series that keeps a beat and in one that does not.
STEADY, UNSTEADY = 1.5, 10


def gaps_among(steps: list[Step], samples: list[Step]) -> list[Step]:
    """Those of `steps` that are long beside the nearest `samples`. Both are in order of time."""
    if not samples:
        return []
    lengths = [end - start for start, end in samples]
    gaps = []
    for start, end in steps:
        place = bisect_left(samples, (start, start))
        near = lengths[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1]
        usual = median_low(near)
        if end - start > STEADY * usual:
            is_steady = 2 * sum(abs(one / usual - 1) <= JITTER for one in near) > len(near)
            if is_steady or end - start > UNSTEADY * usual:
                gaps.append((start, end))
    return gaps
