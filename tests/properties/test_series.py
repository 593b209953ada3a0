"""Files written from generated readings give those readings back, each at its line."""

import sqlite3
from datetime import UTC, datetime, timedelta
from itertools import count
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.in_process import command
from tests.properties.parsing import parsed

CODES = (7999, -7999, -777, -888.88, -888.9, -2147483648)
START = datetime(1970, 1, 1, tzinfo=UTC)
# Nothing that could be a code for a missing value, which would be asked about.
VALUES = st.one_of(st.none(), st.floats(-700, 1e15).filter(lambda value: value not in CODES))
SERIES = st.dictionaries(st.integers(0, 2**31 - 1), VALUES, min_size=1, max_size=6)
NAMES = st.from_regex(r"[A-Zé][a-z0-9&<'ß]{0,5}( [a-zø]{1,4})?", fullmatch=True)


def toa5(name, minutes):
    header = [f'"TOA5","{name}"', '"TIMESTAMP","RECORD","H"', '"TS","RN","m"', '"","","Smp"']
    return header, '"{time:%Y-%m-%d %H:%M:%S}",1,{value}', '"NAN"', []


def hobo(name, minutes):
    header = [f'"Plot Title: {name}"', f'"#","Date Time, GMT{offset(minutes)}","H, m (LGR S/N: 1)"']
    return header, "1,{time:%m/%d/%y %I:%M:%S %p},{value}", "", []


def zrxp(name, minutes):
    header = [f"#SANR{name}|*|CNAMEH|*|CUNITm|*|", f"#TZUTC{offset(minutes)}|*|RINVAL-777|*|"]
    return header, "{time:%Y%m%d%H%M%S} {value}", "-777", []


def pi_xml(name, minutes):
    header = [
        f'<TimeSeries xmlns="http://www.wldelft.nl/fews/PI"><timeZone>{minutes / 60}</timeZone>',
        f"<series><header><locationId>{escape(name)}</locationId><parameterId>H</parameterId>",
        "<units>m</units><missVal>-777.0</missVal></header>",
    ]
    event = '<event date="{time:%Y-%m-%d}" time="{time:%H:%M:%S}" value="{value}"/>'
    return header, event, "-777", ["</series></TimeSeries>"]


def offset(minutes):
    return f"{'-+'[minutes >= 0]}{abs(minutes) // 60:02d}:{abs(minutes) % 60:02d}"


def written(form, name, minutes, series, line_end="\n"):
    """The text, and each reading's time, value and line."""
    lines, row, missing, footer = form(name, minutes)
    readings = []
    for seconds, value in series.items():
        time = START + timedelta(seconds=seconds)
        clock = time + timedelta(minutes=minutes)
        lines.append(row.format(time=clock, value=missing if value is None else value))
        readings += [] if value is None else [(time, value, len(lines))]
        lines += [""] * (seconds % 3 == 0)
    return line_end.join([*lines, *footer, ""]), readings


@pytest.mark.parametrize("form", [toa5, hobo, zrxp, pi_xml])
@given(NAMES, st.integers(-48, 56), SERIES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_values_times_and_lines_come_back(form, name, quarters, series, line_end):
    content, readings = written(form, name, 15 * quarters, series, line_end)
    zone = offset(15 * quarters) if form is toa5 else "Asia/Tokyo"
    outcome = parsed(content, "download", timezone=zone, date_order="mdy")
    assert outcome.columns("readings", "time", "value", "line") == readings
    assert set(outcome.columns("readings", "location", "variable", "unit")) <= {(name, "H", "m")}


_STATIONS = count()


@settings(max_examples=5)
@given(
    st.lists(VALUES, min_size=8, max_size=8),
    st.lists(st.tuples(st.integers(0, 7), st.integers(1, 8)), min_size=2, max_size=4, unique=True),
)
def test_overlapping_downloads_in_any_order_give_their_union(tmp_path, values, spans):
    station, union, paths = f"S{next(_STATIONS)}", {}, []
    for number, (first, length) in enumerate(spans):
        series = {3600 * hour: values[hour] for hour in range(first, min(first + length, 8))}
        content, readings = written([toa5, zrxp, pi_xml, hobo][number], station, 0, series)
        union |= {f"{time:%Y-%m-%dT%H:%M:%S.%f}Z": value for time, value, _ in readings}
        paths.append(tmp_path / f"{station}-{number}.txt")
        paths[-1].write_text(content)
    given = ("--home", tmp_path / "home", "--set", "timezone=UTC", "--set", "date_order=mdy")
    for some in (paths[:1], paths[1:]):
        assert (done := command("import", *some, *given)).returncode == 0, done.stdout
    with sqlite3.connect(tmp_path / "home" / "forebay.db") as database:
        sql = "SELECT time, value FROM readings WHERE location = ? ORDER BY time"
        assert database.execute(sql, [station]).fetchall() == sorted(union.items())
