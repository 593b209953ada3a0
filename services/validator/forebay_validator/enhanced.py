"""Enhanced validation: a state's direction and speed agree with the move that led to it."""

import polars as pl

from forebay.findings import Findings
from forebay.queries import collected
from forebay.records import COLUMNS, NAME
from forebay.units import KNOT_M_S

EARTH_RADIUS_M = 6_371_000

MAX_DEVIATION_DEG = 90
MAX_SPEED_FACTOR = 10
MAX_DRIFT_M_S = 1
# Over a longer gap a platform may have gone anywhere and come back.
MAX_GAP_S = 6 * 3600

# The bounds are inclusive, so rounding must not push a value on a bound over it.
ANGLE_ROUNDING_DEG = 1e-6
SPEED_ROUNDING = 1 + 1e-9
# One place has several spellings: longitudes of 180 and -180, or any longitude at a pole.
SAME_PLACE_M = 1e-6

_FIX = ("line", "time", "latitude", "longitude")
_READ = ("platform", *_FIX, "heading_deg", "course_deg", "speed_m_s")
# States without a platform are one track.
_TRACK = pl.col("platform").to_physical().fill_null(2**32 - 1)
_SCHEMA = {name: COLUMNS["states"][name] for name in _READ}


class TrackContinuity:
    """Compares each state with the previous one of its platform, in file order.

    One instance serves the states of one importer. Where batches end makes no difference.
    """

    def __init__(self) -> None:
        self._earlier: pl.DataFrame | None = None
        self._first_step_back: tuple[int, int] | None = None
        self._steps_back = 0

    def check(self, rows: pl.DataFrame, findings: Findings) -> None:
        if rows.is_empty():
            return
        states = _with_all_columns(rows)
        if self._earlier is not None:
            latest = self._earlier.filter(_TRACK.ne_missing(_TRACK.shift(-1))).drop("position")
            states = pl.concat([latest, states])
        # A sort, since a window over many platforms is slow.
        states = states.with_row_index("position").sort(_TRACK, maintain_order=True)
        self._earlier = states
        suspects = _suspects(states)
        if suspects.is_empty():
            return
        suspects = suspects.sort("position")
        for field in ("heading", "course"):
            faulty = suspects.filter(f"wrong_{field}")
            findings.errors(faulty, _direction_message(field), rule="direction", field=field)
        findings.errors(suspects.filter("wrong_speed"), _SPEED_MESSAGE, rule="speed", field="speed")
        self._count_steps_back(suspects.filter("steps_back"))

    def finish(self, findings: Findings) -> None:
        if self._first_step_back is None:
            return
        line, previous_line = self._first_step_back
        message = (
            f"The time is earlier than on line {previous_line}, the same platform's previous "
            "state, so direction and speed were not checked here."
        )
        if self._steps_back > 1:
            message += f" In all, {self._steps_back:,} states go back in time."
        findings.warn(message, rule="time_order", line=line, field="time")

    def _count_steps_back(self, steps: pl.DataFrame) -> None:
        self._steps_back += steps.height
        if steps.height and self._first_step_back is None:
            self._first_step_back = steps["line"][0], steps["previous_line"][0]


def _with_all_columns(rows: pl.DataFrame) -> pl.DataFrame:
    if details := [name for name in ("nationality", "identifier") if name in rows]:
        # Two ships of one name are two tracks.
        whole = pl.concat_str("platform", *details, separator=" ", ignore_nulls=True)
        rows = rows.with_columns(platform=whole.cast(NAME))
    given = {column.name: column for column in rows}
    for name in _SCHEMA.keys() - given.keys():
        given[name] = pl.Series(name, [None], _SCHEMA[name]).new_from_index(0, rows.height)
    return pl.DataFrame([given[name].cast(dtype) for name, dtype in _SCHEMA.items()])


def _move() -> list[pl.Expr]:
    """The haversine distance, the initial great-circle bearing and the time taken."""
    start, end = pl.col("previous_latitude").radians(), pl.col("latitude").radians()
    eastward = (pl.col("longitude") - pl.col("previous_longitude")).radians()
    northward = end - start
    spread = end.cos() * (eastward / 2).sin().pow(2)
    haversine = (northward / 2).sin().pow(2) + start.cos() * spread
    # Unlike the textbook form, this subtracts no near-equal terms, so short moves stay exact.
    bearing = pl.arctan2(end.cos() * eastward.sin(), northward.sin() + 2 * start.sin() * spread)
    return [
        (2 * EARTH_RADIUS_M * haversine.clip(0, 1).sqrt().arcsin()).alias("distance_m"),
        bearing.degrees().alias("bearing_deg"),
        ((pl.col("time") - pl.col("previous_time")).dt.total_microseconds() / 1e6).alias("seconds"),
    ]


def _deviation(field: str) -> pl.Expr:
    """Degrees from the bearing of the move, the short way round."""
    return ((pl.col(f"{field}_deg") - pl.col("bearing_deg") + 180) % 360 - 180).abs()


_SPEED = pl.col("speed_m_s")
_IMPLIED_SPEED = pl.col("distance_m") / pl.col("seconds")


def _verdicts() -> dict[str, pl.Expr]:
    """Each is null where a value that it needs is absent, and so passes."""
    seconds = pl.col("seconds")
    exempt = (_SPEED.eq_missing(0) & pl.col("course_deg").eq_missing(0)) | (seconds > MAX_GAP_S)
    moved = ~exempt & (seconds >= 0) & (pl.col("distance_m") > SAME_PLACE_M)
    factor = MAX_SPEED_FACTOR * SPEED_ROUNDING
    fastest = pl.when(_SPEED == 0).then(MAX_DRIFT_M_S * SPEED_ROUNDING).otherwise(_SPEED * factor)
    plausible = _IMPLIED_SPEED.is_between(_SPEED / factor, fastest)
    return {
        "steps_back": seconds < 0,
        "wrong_heading": moved & (_deviation("heading") > MAX_DEVIATION_DEG + ANGLE_ROUNDING_DEG),
        "wrong_course": moved & (_deviation("course") > MAX_DEVIATION_DEG + ANGLE_ROUNDING_DEG),
        "wrong_speed": ~exempt & (seconds > 0) & ~plausible,
    }


_PREVIOUS = [pl.col(name).shift().alias(f"previous_{name}") for name in _FIX]
_MOVE = _move()
_VERDICTS = _verdicts()
_IS_SUSPECT = _TRACK.eq(_TRACK.shift()) & pl.any_horizontal(*_VERDICTS)


def _suspects(states: pl.DataFrame) -> pl.DataFrame:
    """Of states in the order of their tracks."""
    query = states.lazy().with_columns(_PREVIOUS).with_columns(_MOVE).with_columns(**_VERDICTS)
    return collected(query.filter(_IS_SUSPECT), states.height)


def _figure(value: pl.Expr) -> pl.Expr:
    rounded = pl.when(value.abs() < 100).then(value.round_sig_figs(4)).otherwise(value.round(1))
    return rounded.cast(pl.String).str.strip_suffix(".0")


def _speed_figures(m_s: pl.Expr) -> pl.Expr:
    return pl.format("{} knots ({} m/s)", _figure(m_s / KNOT_M_S), _figure(m_s))


_PLATFORM = pl.col("platform").cast(pl.String).fill_null("the platform")
_REMEDY = "If the file is sound, use the setting validation=basic."


def _direction_message(field: str) -> pl.Expr:
    return pl.format(
        f"The {field} is {{}}°, but since line {{}} {{}} moved {{}} m on a bearing of {{}}°. "
        f"That is {{}}° away, and at most {MAX_DEVIATION_DEG}° is allowed. {_REMEDY}",
        _figure(pl.col(f"{field}_deg")),
        "previous_line",
        _PLATFORM,
        _figure(pl.col("distance_m")),
        _figure(pl.col("bearing_deg").round(2) % 360),
        _figure(_deviation(field)),
    )


_SPEED_MESSAGE = pl.format(
    "The speed is {}, but since line {} {} moved {} m in {} s, which is {}. {} " + _REMEDY,
    _speed_figures(_SPEED),
    "previous_line",
    _PLATFORM,
    _figure(pl.col("distance_m")),
    _figure(pl.col("seconds")),
    _speed_figures(_IMPLIED_SPEED),
    pl.when(_SPEED == 0)
    .then(pl.lit(f"A stopped platform may drift at up to {MAX_DRIFT_M_S} m/s."))
    .otherwise(pl.lit(f"The two may differ by a factor of up to {MAX_SPEED_FACTOR}.")),
)
