"""Standard NMEA 0183 logs: the RMC and GGA sentences of one moment make one state."""

import re
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from forebay.findings import Findings
from forebay.records import TIME
from forebay.sdk import Batch, ColumnImporter, Field, InputFile, cell, fields
from forebay.units import KNOT_M_S
from forebay_parser.importers.tracks.nmea_sentences import CHECKSUM, FIX_SENTENCE, Sentences, Unused
from forebay_parser.importers.tracks.packed_positions import packed_position
from forebay_parser.importers.tracks.posl_messages import is_posl

_Chunk = tuple[Sentences, list[pl.DataFrame]]

_CHECKED = re.compile(f"{FIX_SENTENCE}[^*$]*{CHECKSUM}")
_DAY = 86_400_000_000
_EARLY_LINES = 1000
_CLOCK, _TIME = pl.col("clock"), pl.col("time")
_MEASURED = ("latitude", "longitude", "elevation_m", "course_deg", "speed_m_s")
_ANY_SENTENCE = pl.DataFrame(schema={**dict.fromkeys(_MEASURED, pl.Float64), "date": pl.Date})
_NO_DATE = (
    "The log has times of day but no date, since it has no RMC sentence with a fix. "
    "On which date (UTC) was its first fix taken? Write it as YYYY-MM-DD."
)


def _time_of_day() -> Field:
    text = cell(1)
    is_sound = text.str.contains(r"^(?:(?:[01][0-9]|2[0-3])(?:[0-5][0-9]){2}|235960)(?:\.[0-9]+)?$")
    # A duration, because receivers count leap seconds and a time of day cannot hold one.
    digits = text.cast(pl.Float64, strict=False)
    seconds = digits - digits // 100 * 40 - digits // 10_000 * 2400
    value = pl.when(is_sound).then((seconds * 1e6).round().cast(pl.Duration("us"), strict=False))
    return Field("time", (1,), value, "time", "is not a time of the form HHMMSS")


def _date() -> Field:
    text = cell(9)
    century = pl.when(text.str.tail(2) >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
    day = (text.str.head(4) + century + text.str.tail(2)).str.to_date("%d%m%Y", strict=False)
    value = pl.when(text.str.contains("^[0-9]{6}$")).then(day)
    return Field("date", (9,), value, "time", "is not a date of the form DDMMYY").optional("")


_RMC = {
    "clock": _time_of_day(),
    "status": fields.text("status", 2),
    **packed_position(3),
    "speed_m_s": fields.number("speed", 7).times(KNOT_M_S).optional(""),
    "course_deg": fields.angle("course", 8).optional(""),
    "date": _date(),
}
_GGA = {
    "clock": _time_of_day(),
    **packed_position(2),
    "quality": fields.number("fix quality", 6),
    "elevation_m": fields.number("altitude", 9).optional(""),
}


class Nmea(ColumnImporter):
    name = "NMEA"
    # A sentence is marked with its own values, not with the date that it may be given.
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        if is_posl(file):
            return False
        # A table may quote a sentence in a cell, so only a log may have a stamp before it.
        pattern = f"^[ \t\ufffd]*{FIX_SENTENCE}"
        if file.suffix in (".log", ".txt"):
            pattern += f"|{_CHECKED.pattern}[ \t]*$"
        early = "\n".join(file.head[:_EARLY_LINES])
        return file.suffix in (".nmea", ".nma") or bool(re.search(pattern, early, re.MULTILINE))

    def read(self, file: InputFile) -> Iterator[Batch]:
        # Early talkers sent none. Elsewhere a missing checksum means a missing end.
        has_checksums = any(map(_CHECKED.search, file.head))

        def read_chunk(lines: pl.DataFrame, findings: Findings) -> _Chunk:
            sentences = Sentences(lines, findings, has_checksums=has_checksums)
            return sentences, list(_usable(sentences))

        unused, calendar = Unused(file.findings), _Calendar()
        unfinished: list[pl.DataFrame] = []
        for sentences, usable in file.each_chunk(read_chunk, noisy=True):
            unused.add(sentences)
            if usable:
                ordered = pl.concat(usable, how="diagonal").sort("order")
                ordered = pl.concat([*unfinished, ordered], how="diagonal")
                runs = ordered.with_columns(run=_CLOCK.rle_id())
                # The next chunk may have more sentences of the last moment.
                is_last = runs["run"] == runs["run"][-1]
                unfinished = [ordered.filter(is_last)]
                yield from calendar.dated(_fixes(runs.filter(~is_last)))
        if unfinished:
            yield from calendar.dated(_fixes(unfinished[0].with_columns(run=0)))
        yield from calendar.dated_by_setting(file)
        unused.report()


def _usable(sentences: Sentences) -> Iterator[pl.DataFrame]:
    """The values of the sentences that have a fix."""
    for kind, wanted, column, lacks_fix in (
        ("RMC", _RMC, 2, cell(2) != "A"),
        ("GGA", _GGA, 6, (cell(6) == "") | (fields.finite(cell(6)) <= 0)),
    ):
        of_kind = sentences.of_kind(kind)
        # A short sentence, or a quality that is no number, is kept so that it is reported.
        lacking = of_kind.frame.select(of_kind.text(column)).select(lacks_fix.fill_null(False))
        with_fix = of_kind.where(~lacking.to_series())
        sentences.passed[f"{kind} without a fix"] = len(of_kind) - len(with_fix)
        if rows := with_fix.at_least(10, f"a sentence of type {kind}"):
            values = rows.read(**wanted).with_columns(rows.frame["order"], is_rmc=kind == "RMC")
            if (values := values.filter("sound")).height:
                yield pl.concat([_ANY_SENTENCE, values], how="diagonal")


def _fixes(runs: pl.DataFrame) -> pl.DataFrame:
    """One row for each `run` of sentences with one time of day, at the line of its RMC.

    A receiver that is quicker than its clock gives several positions for one time. All are kept.
    """
    rmc = _distinct(runs.filter("is_rmc")).drop("elevation_m")
    gga = _distinct(runs.filter(~pl.col("is_rmc")))
    shared = ("line", "clock", "latitude", "longitude")
    return (
        rmc.join(gga.select("fix", "elevation_m", *shared), on="fix", how="full", coalesce=True)
        .with_columns(pl.coalesce(name, f"{name}_right") for name in shared)
        .sort("fix")
        .select("line", _CLOCK.cast(pl.Int64), "date", *_MEASURED)
    )


def _distinct(sentences: pl.DataFrame) -> pl.DataFrame:
    """Sentences of one kind less their repeats, with a number that pairs them with the other."""

    def changes(name: str) -> pl.Expr:
        return pl.col(name).ne_missing(pl.col(name).shift())

    index = pl.int_range(pl.len())
    place_in_run = index - pl.when(changes("run")).then(index).forward_fill()
    return sentences.filter(
        pl.any_horizontal(map(changes, ("run", "date", "latitude", "longitude")))
    ).with_columns(fix=pl.col("run").cast(pl.Int64) * 2**32 + place_in_run)


class _Calendar:
    """Gives a fix without a date the one that puts it nearest to its neighbour."""

    def __init__(self) -> None:
        self._previous: pl.DataFrame | None = None
        self._before_any_date: list[pl.DataFrame] = []

    def dated(self, fixes: pl.DataFrame) -> Iterator[Batch]:
        if not fixes.height:
            return
        if self._previous is None and fixes["date"].null_count() == fixes.height:
            self._before_any_date.append(fixes)
            return
        known = [] if self._previous is None else [self._previous]
        fixes = pl.concat([*known, *self._before_any_date, fixes])
        step = (_CLOCK.diff().fill_null(0) + _DAY // 2) % _DAY - _DAY // 2
        elapsed = step.cum_sum()
        start = pl.col("date").cast(pl.Int64) * _DAY + _CLOCK - elapsed
        time = start.forward_fill().backward_fill() + elapsed
        fixes = fixes.with_columns(time=time.cast(TIME))
        midnight = _TIME - pl.duration(microseconds=_CLOCK)
        self._previous = fixes.tail(1).with_columns(date=midnight.dt.date()).drop("time")
        self._before_any_date = []
        yield Batch("states", fixes.slice(len(known)).drop("clock", "date"))

    def dated_by_setting(self, file: InputFile) -> Iterator[Batch]:
        """The fixes of a log that gives no date at all."""
        if not self._before_any_date:
            return
        if given := file.setting("time"):
            day = datetime.fromisoformat(given).date()
            (first, *others), self._before_any_date = self._before_any_date, []
            for fixes in (first.head(1).with_columns(date=day), first.slice(1), *others):
                yield from self.dated(fixes)
        else:
            file.findings.ask("time", _NO_DATE)
