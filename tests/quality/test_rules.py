from datetime import UTC, datetime

import polars as pl
import pytest
from pydantic import ValidationError

from forebay_writer.quality_judging import Watched, breaches_in, flags_of
from tests.harness import minute_of
from tests.quality.stored import RULES, readings

HARD = {"rule": "hard_limits", "minimum": 0, "maximum": 100}
SOFT = {"rule": "soft_limits", "maximum": 50}
RATE = {"rule": "rate_of_change", "rise": 2, "fall": 1, "per_seconds": 60}
SAME = {"rule": "same_reading", "seconds": 180}
SHIFT = {"rule": "temporary_shift", "rate": 2, "per_seconds": 60, "seconds": 180}
SPIKE = {"rule": "spike", "size": 2}


def flags(rows, *rules, timezone=None):
    watched = Watched(RULES.validate_python(rules), unit="m", timezone=timezone)
    found = flags_of(breaches_in(readings(rows), {1: watched}))
    return {minute_of(row["time"]): (row["quality"], row["reason"]) for row in found.to_dicts()}


@pytest.mark.parametrize(
    ("rules", "values", "flagged"),
    [
        ([HARD], [0, 100, -0.1, 100.1], [2, 3]),
        ([HARD], [100.00000000000006], []),
        ([RATE], [50, 52, 55, 54, 52.5], [2, 4]),
        ([RATE], [1, 1, 9, 1, 1], [2]),
        ([RATE], [1, 1, 9, 9, 9], [2]),
        ([RATE], [1, 9, 17, 25], [1, 2, 3]),
        ([RATE | {"rise": 0.1}], [0.7, 0.8, 0.9], []),
        ([RATE | {"fall": None}], [90, 1, 1, 9], [3]),
        ([SAME], [1, 2, 2, 2, 2, 2, 2, 3], [5, 6]),
        ([SAME | {"band": 0.1}], [1, 1.1, 1, 1.1, 1, 1.2], [4]),
        ([SAME | {"band": 0.1}], [1, 1.05, 1.1, 1.15, 1.2, 1.25], []),
        ([SHIFT], [1, 1, 9, 9, 8, 1, 1], [2, 3, 4]),
        ([SHIFT], [1, 1, 9, 9, 9, 9, 1], []),
        ([SHIFT], [1, 1, 30, 30, 26, 26], []),
        ([SHIFT], [9, 1, 1, 9, 9, 1, 1, 9], [1, 2, 5, 6]),
        ([SPIKE], [1, 1, 9, 1, 1, -5, 1], [2, 5]),
        ([SPIKE], [1, 1, 9, 1, 9, 1, 1], [2, 4]),
        ([SPIKE], [1, 1, 9, 1, 9, 1, 9, 1, 1], [2, 4, 6]),
        ([RATE], [1, 1, 9, 1, 9, 1, 9, 1, 1], [2, 4, 6]),
        ([RATE], [1, 9, 17, 25, 17], [1, 2, 3, 4]),
        ([SHIFT], [9, 1, 1, 9, 9, 1, 1, 9, 9, 1, 1, 9], [1, 2, 5, 6, 9, 10]),
        ([SPIKE], [1, *[1, 9] * 6, 1, 1], [2, 4, 6, 8, 10, 11, 12]),
        ([SPIKE], [1, 1, 9, -9, 1, 1], [2, 3]),
        ([SPIKE], [9, 1, 1, 9, 9, 20], []),
        ([RATE, SPIKE, HARD], [5, 5, -9999, -9999, 5, -9999, 5], [2, 3, 5]),
    ],
)
def test_a_rule_flags_the_readings_at_fault_and_no_others(rules, values, flagged):
    assert list(flags(enumerate(values), *rules)) == flagged


@pytest.mark.parametrize(
    ("rule", "values", "reason"),
    [
        (HARD, [-1.5], "-1.5 m is below the hard minimum of 0 m"),
        (RATE, [4.4, 1.1], "a fall of 3.3 m in 1 min is faster than 1 m in 1 min"),
        (SAME, [1] * 5, "no change for over 3 min"),
        (SAME | {"band": 0.01}, [1] * 5, "no change above 0.01 m for over 3 min"),
        (SHIFT, [9, 1, 9], "a temporary shift of -8 m for 1 min"),
        (SPIKE, [1, 9, 2], "a spike 7 m above both neighbours"),
    ],
)
def test_a_reason_says_what_was_found(rule, values, reason):
    assert list(flags(enumerate(values), rule).values()) == [("bad", reason)]


def test_the_worst_rule_gives_the_quality_and_each_a_reason():
    assert flags([(0, 60), (1, 101)], SOFT, HARD) == {
        0: ("doubtful", "60 m is above the soft maximum of 50 m"),
        1: (
            "bad",
            "101 m is above the hard maximum of 100 m; 101 m is above the soft maximum of 50 m",
        ),
    }


def test_limits_hold_for_a_readings_minimum_and_maximum():
    assert flags([(0, 5, -1, 6), (1, 5, 4, 101), (2, 5, 0, 100)], HARD) == {
        0: ("bad", "the minimum -1 m is below the hard minimum of 0 m"),
        1: ("bad", "the maximum 101 m is above the hard maximum of 100 m"),
    }


@pytest.mark.parametrize(
    ("zone", "count"), [(None, 0), ("Europe/Oslo", 1), ("+05:30", 1), ("-03:00", 0)]
)
def test_a_monthly_limit_follows_the_stations_calendar(zone, count):
    only_in_may = {"rule": "hard_limits", "maximum": [*[None] * 4, 1, *[None] * 7]}
    rows = [(datetime(2024, 4, 30, 23, tzinfo=UTC), 2)]
    assert len(flags(rows, only_in_may, timezone=zone)) == count


def test_a_rate_allows_for_the_time_that_has_passed():
    assert not flags([(0, 1), (60, 90)], RATE)


def test_equal_readings_either_side_of_an_outage_are_not_a_stuck_sensor():
    assert not flags([(0, 1), (1, 1), (60, 1), (61, 1)], SAME)


def test_series_are_not_each_others_neighbours_and_keep_their_own_limits():
    rows = pl.concat(readings(enumerate([level] * 3), key) for key, level in enumerate([1, 1, 40]))
    series = {
        key: Watched(RULES.validate_python([RATE, SAME, SHIFT, SPIKE, SOFT | {"maximum": most}]))
        for key, most in enumerate([5, 0.5, 50])
    }
    assert flags_of(breaches_in(rows, series))["series_id"].to_list() == [1, 1, 1]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (HARD | {"minimum": 101}, "above the maximum"),
        ({"rule": "soft_limits"}, "give a minimum"),
        ({"rule": "rate_of_change"}, "give a rise"),
        (RATE | {"fall": -1}, "without a sign"),
        (SPIKE | {"size": float("nan")}, "finite"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(rule, message):
    with pytest.raises(ValidationError, match=message):
        RULES.validate_python([rule])
