import math
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import polars as pl
import pytest

from forebay.findings import Findings
from forebay.jobs import MAX_FINDINGS
from forebay.records import COLUMNS
from forebay_validator.enhanced import TrackContinuity

START = datetime(2024, 5, 1, tzinfo=UTC)
METRES_PER_DEGREE = math.radians(6_371_000)


def state(seconds=0, north_m=0, east_m=0, **columns):
    """A state near where the equator meets the prime meridian."""
    return {
        "time": START + timedelta(seconds=seconds),
        "platform": "TERN",
        "latitude": north_m / METRES_PER_DEGREE,
        "longitude": east_m / METRES_PER_DEGREE,
    } | columns


def validate(states, cuts=()):
    """Check `states` in batches, each with only the columns for which it has a value."""
    states = [{"line": line} | row for line, row in enumerate(states, 1)]
    findings, continuity = Findings(), TrackContinuity()
    for start, end in pairwise([0, *cuts, len(states)]):
        rows = pl.DataFrame(states[start:end], schema=COLUMNS["states"])
        unknown = [column.name for column in rows[:, 2:] if column.is_null().all()]
        continuity.check(rows.drop(unknown), findings)
    continuity.finish(findings)
    return findings.remarks()


def faults(*states):
    return [error.field for error in validate(states).errors]


@pytest.mark.parametrize("field", ["heading", "course"])
@pytest.mark.parametrize(
    ("move", "degrees", "passes"),
    [
        ({"north_m": 100}, 90, True),
        ({"north_m": 100}, 90.01, False),
        ({"north_m": 100}, 270, True),
        ({"north_m": 100}, 269.99, False),
        ({"north_m": 100}, 360, True),
        ({"east_m": 0.3}, 0, True),
        ({"east_m": -100}, 180, True),
        ({"north_m": -100}, 0, False),
        ({}, 180, True),
    ],
)
def test_direction_is_within_a_right_angle_of_the_move(field, move, degrees, passes):
    moved = state(10, **move, **{f"{field}_deg": degrees})
    assert faults(state(), moved) == ([] if passes else [field])


@pytest.mark.parametrize(
    ("metres", "seconds", "speed", "passes"),
    [
        (100, 10, 1, True),
        (100, 10, 0.999, False),
        (100, 10, 100, True),
        (100, 10, 100.1, False),
        (100, 10, -10, False),
        (10, 10, 0, True),
        (10.01, 10, 0, False),
        (0, 10, 0, True),
        (0, 10, 5, False),
        (100, 0, 5, True),
        (100, 0.25, 5, False),
        (432_000, 86_401, 5, True),
        (100, 21_600, 5, False),
        (100, 21_601, 5, True),
    ],
)
def test_speed_is_within_a_factor_of_ten_of_the_move(metres, seconds, speed, passes):
    moved = state(seconds, north_m=metres, speed_m_s=speed)
    assert faults(state(), moved) == ([] if passes else ["speed"])


def test_only_a_speed_and_course_of_zero_exempt_a_state():
    jump = state(1, north_m=-5000, speed_m_s=0, heading_deg=0)
    assert faults(state(), jump | {"course_deg": 0}) == []
    assert faults(state(), jump) == ["heading", "speed"]


def test_the_checks_start_afresh_after_a_long_gap():
    northward = {"heading_deg": 0, "speed_m_s": 5}
    back = state(23 * 3600, north_m=-100, **northward)
    astray = state(23 * 3600 + 20, north_m=-200, **northward)
    assert [error.line for error in validate([state(), back, astray]).errors] == [3]


def test_a_move_across_the_antimeridian_goes_the_short_way():
    eastward = {"heading_deg": 90, "speed_m_s": 5}
    assert faults(state(longitude=179.999), state(40, longitude=-179.999, **eastward)) == []


@pytest.mark.parametrize("latitude, before, after", [(10, 180, -180), (90, 0, 70)])
@pytest.mark.parametrize("heading", [0, 120, 240])
def test_two_spellings_of_one_place_are_no_move(latitude, before, after, heading):
    first = state(latitude=latitude, longitude=before)
    assert faults(first, state(10, latitude=latitude, longitude=after, heading_deg=heading)) == []


def test_messages_give_the_numbers_and_the_previous_line():
    other = state(platform="PETREL")
    wrong = state(60, east_m=-300, heading_deg=45, speed_m_s=0.25)
    errors = validate([state(), other, wrong], cuts=[1]).errors
    assert [(error.line, error.rule) for error in errors] == [(3, "direction"), (3, "speed")]
    assert [error.message for error in errors] == [
        "The heading is 45°, but since line 1 TERN moved 300 m on a bearing of 270°. "
        "That is 135° away, and at most 90° is allowed. "
        "If the file is sound, use the setting validation=basic.",
        "The speed is 0.486 knots (0.25 m/s), but since line 1 TERN moved 300 m in 60 s, "
        "which is 9.719 knots (5 m/s). The two may differ by a factor of up to 10. "
        "If the file is sound, use the setting validation=basic.",
    ]


def test_steps_back_in_time_are_skipped_with_one_warning():
    states = [state(seconds, north_m=seconds, heading_deg=0) for seconds in (0, 50, 40, 60, 30, 20)]
    remarks = validate(states, cuts=[2, 4])
    [warning] = remarks.warnings
    assert remarks.errors == []
    assert (warning.line, warning.rule) == (3, "time_order")
    assert "line 2" in warning.message
    assert "3 states" in warning.message


def test_every_error_is_counted_though_only_the_first_are_listed():
    remarks = validate([state(second, speed_m_s=5) for second in range(3000)], cuts=[1700])
    assert remarks.error_count == 2999
    assert [error.line for error in remarks.errors] == list(range(2, MAX_FINDINGS + 2))


def model(states):
    """The rules a row at a time, with the textbook formulas."""
    errors, steps_back, latest = [], [], {}
    for line, row in enumerate(states, 1):
        before = latest.get(row["platform"])
        latest[row["platform"]] = row
        if before is None:
            continue
        seconds = (row["time"] - before["time"]).total_seconds()
        if seconds < 0:
            steps_back.append(line)
            continue
        places = [each[name] for each in (before, row) for name in ("latitude", "longitude")]
        speed = row["speed_m_s"]
        if None in places or seconds > 21_600 or (speed == 0 and row["course_deg"] == 0):
            continue
        metres, bearing = great_circle(*map(math.radians, places))
        for field in ("heading", "course"):
            if row[f"{field}_deg"] is not None and places[:2] != places[2:]:
                apart = abs(row[f"{field}_deg"] - bearing)
                if min(apart, 360 - apart) > 90:
                    errors.append((line, field))
        if seconds and speed is not None:
            lowest, highest = (speed / 10, speed * 10) if speed else (0, 1)
            if not lowest <= metres / seconds <= highest:
                errors.append((line, "speed"))
    return errors, steps_back


def great_circle(lat1, lon1, lat2, lon2):
    sin, cos = math.sin, math.cos
    a = sin((lat2 - lat1) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2) ** 2
    north = cos(lat1) * sin(lat2) - sin(lat1) * cos(lat2) * cos(lon2 - lon1)
    bearing = math.degrees(math.atan2(sin(lon2 - lon1) * cos(lat2), north)) % 360
    return 2 * 6_371_000 * math.asin(math.sqrt(a)), bearing


def random_states(rng):
    names = [None, *(f"SHIP {rng.random()}" for _ in range(rng.choice([1, 3, 40])))]
    fleet = {name: (0, rng.uniform(-70, 70), rng.uniform(-180, 180)) for name in names}
    for _ in range(250):
        name = rng.choice(names)
        seconds, latitude, longitude = fleet[name]
        seconds += rng.choice([-30, 0, 0.5, 60, 60, 600, 100_000])
        reach = rng.choice([0, 1e-4, 1e-2, 1])
        latitude += rng.uniform(-reach, reach)
        longitude += rng.uniform(-reach, reach)
        fleet[name] = seconds, latitude, longitude
        yield state(
            seconds,
            platform=name,
            latitude=None if rng.random() < 0.1 else latitude,
            longitude=(longitude + 180) % 360 - 180,
            heading_deg=rng.choice([None, 0, rng.uniform(0, 360)]),
            course_deg=rng.choice([None, 0, rng.uniform(0, 360)]),
            speed_m_s=rng.choice([None, 0, rng.uniform(0, 30)]),
        )


@pytest.mark.parametrize("seed", range(12))
def test_any_split_into_batches_agrees_with_a_row_by_row_model(seed):
    rng = random.Random(seed)
    states = list(random_states(rng))
    cuts = sorted(rng.choices(range(len(states) + 1), k=rng.choice([1, 5, 60])))
    errors, steps_back = model(states)

    remarks = validate(states, cuts)

    assert [(error.line, error.field) for error in remarks.errors] == errors
    [warning] = remarks.warnings
    assert warning.line == steps_back[0]
    assert f" {len(steps_back)} states" in warning.message
    assert remarks == validate(states)


def test_an_empty_batch_finds_nothing():
    assert validate([], cuts=[0]) == Findings().remarks()
