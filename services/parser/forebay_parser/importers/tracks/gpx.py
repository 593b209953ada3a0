"""GPX 1.0 and 1.1: each track is a platform, and each of its points a state."""

import pickle
import re
from collections.abc import Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

import polars as pl

from forebay.findings import Findings
from forebay.records import NAME
from forebay.sdk import Batch, ColumnImporter, Field, InputFile, Rows, cell, fields
from forebay_parser.importers.tracks.gpx_points import ATTRIBUTES, Points
from forebay_parser.importers.tracks.tally import Tally
from forebay_parser.importers.tracks.utc_stamps import utc_stamps

_GPX_ROOT = re.compile(r"(?:[\s\ufffd]|<[?!][^>]*>)*<(?:[\w.-]+:)?gpx[\s>]")
_MAX_WAITING_BYTES = 16 << 20


def _time() -> Field:
    has_clock = cell(0).str.contains("^[0-9]{4}-?[0-9]{2}-?[0-9]{2}[Tt ][0-9]")
    value = pl.when(has_clock).then(utc_stamps(cell(0)))
    return Field("time", (0,), value, "time", "is not a time such as 2024-05-01T12:00:00Z")


#: For each attribute or child: its column of a state, how it is read, and the unit shown with it.
_FIELDS = {
    "time": ("time", _time().optional(""), ""),
    "lat": ("latitude", fields.number("latitude", 0), "°"),
    "lon": ("longitude", fields.number("longitude", 0), "°"),
    "ele": ("elevation_m", fields.number("elevation", 0).optional(""), " m"),
    "course": ("course_deg", fields.angle("course", 0).optional(""), "°"),
    "speed": ("speed_m_s", fields.number("speed", 0).optional(""), " m/s"),
}


class Gpx(ColumnImporter):
    name = "GPX"

    def claims(self, file: InputFile) -> bool:
        return file.suffix == ".gpx" or bool(_GPX_ROOT.match("\n".join(file.head[:100])))

    def read(self, file: InputFile) -> Iterator[Batch]:
        passed = Tally("Records")
        points = Points(file, passed)
        # A track's name, or its first time, may follow any number of its points.
        with SpooledTemporaryFile(_MAX_WAITING_BYTES) as waiting:
            for texts in points.frames():
                states = _states(texts, points, file.findings)
                for number in states.filter("is_timed")["track"].unique():
                    points.tracks[number].has_times = True
                track = points.tracks[points.open_track]
                must_wait = (states["track"] == points.open_track) & (
                    not (track.name and track.has_times)
                )
                if not must_wait.all():
                    for ready in chain(_drained(waiting), [states.filter(~must_wait)]):
                        yield from _of_timed_tracks(ready, points, passed, file.findings)
                    points.tracks = {points.open_track: track}
                if must_wait.any():
                    pickle.dump(states.filter(must_wait), waiting)
            for ready in _drained(waiting):
                yield from _of_timed_tracks(ready, points, passed, file.findings)
        passed.warn(file.findings)


def _states(texts: pl.DataFrame, points: Points, findings: Findings) -> pl.DataFrame:
    """The points' values. Each error is reported at the line of its own element."""
    states = texts.select("track", "line", is_timed=pl.col("time").str.contains(r"\S"))
    for source, (column, field, _) in _FIELDS.items():
        line = "line" if source in ATTRIBUTES else f"{source}_line"
        if texts[line].null_count() == texts.height:
            continue
        if texts[source].has_nulls():
            message = pl.lit(f"The point has no {source} attribute.")
            lacking = texts.filter(pl.col(source).is_null())
            findings.errors(lacking, message, rule="missing", field=field.name)
        cells = texts.select(line=line, cells=pl.concat_list(pl.col(source).fill_null("0")))
        values = Rows(cells, findings).read(value=field)["value"]
        states = states.with_columns(values.alias(column))
        if findings.trace:
            _mark(source, values, points)
    return states


def _mark(source: str, values: pl.Series, points: Points) -> None:
    _, field, unit = _FIELDS[source]
    for places, value in zip(points.places, values, strict=False):
        if value is None:
            continue
        shown = f"{value:.12g}{unit}" if isinstance(value, float) else value
        if source in ATTRIBUTES:
            points.stream.mark_attribute(places[""], source, field.name, shown)
        else:
            points.stream.mark_text(places[source], field.name, shown)


def _drained(waiting: IO[bytes]) -> Iterator[pl.DataFrame]:
    end = waiting.tell()
    waiting.seek(0)
    while waiting.tell() < end:
        yield pickle.load(waiting)
    waiting.seek(0)


def _of_timed_tracks(
    states: pl.DataFrame, points: Points, passed: Tally, findings: Findings
) -> Iterator[Batch]:
    tracks = {number: points.tracks[number] for number in states["track"].unique()}
    names = {number: track.name for number, track in tracks.items() if track.has_times}
    kept = states.filter(pl.col("track").is_in(list(names)))
    passed.add("points of tracks without any time", states.height - kept.height)
    message = pl.lit("The point has no time, although others of its track have one.")
    findings.errors(kept.filter(~pl.col("is_timed")), message, rule="missing", field="time")
    if "time" in kept and (kept := kept.drop_nulls("time")).height:
        platform = pl.col("track").replace_strict(names, return_dtype=pl.String).cast(NAME)
        yield Batch("states", kept.with_columns(platform=platform).drop("track", "is_timed"))
