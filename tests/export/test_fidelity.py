"""An export keeps to its format's schema, says what it leaves out, and leaks nothing."""

import re
from xml.etree import ElementTree

import pytest

from forebay.clearance import Clearance
from forebay.errors import NotFoundError, UsageError
from tests.export.test_round_trips import as_csv, export, put, stored
from tests.harness import START, embedded, in_background

PLACE = {"time": START, "platform": "HERON", "latitude": 50.0, "longitude": -1.0}
STATE = {"sensor": "GPS", "elevation_m": 1.0, "heading_deg": 2.0, "course_deg": 3.0}
STATE |= {"speed_m_s": 4.0, "remarks": "calm", "nationality": "Ruritania"}
READING = {"time": START, "variable": "level", "value": 1.0, "unit": "m"}
#: The order of the children, from pi_timeseries.xsd of version 1.14.
PI_HEADER = (
    "type locationId parameterId( qualifierId)*(( ensembleId)? ensembleMember(Index|Id))?"
    " timeStep startDate endDate( forecastDate)? missVal( units)?"
)


@pytest.fixture
async def forebay(tmp_path):
    async with in_background(embedded(tmp_path)) as running:
        yield running


def tags(parent):
    return " ".join(child.tag.rpartition("}")[2] for child in parent)


def left_out(content):
    return set(re.findall(r"(\w+) whose (\w+) is left out: 1\.", content.decode()))


async def test_tracks(forebay):
    await put(forebay, "a.csv", as_csv("states", [PLACE | STATE]), privacy="Public")
    await put(forebay, "b.csv", as_csv("contacts", [PLACE | {"track_number": "7"}]))
    gpx = await export(forebay, format="gpx")
    [track] = ElementTree.fromstring(gpx)
    assert (tags(track), tags(track[-1][0])) == ("name src trkseg", "ele time course speed cmt")
    assert left_out(gpx) == {("States", "heading_deg"), ("States", "nationality")}
    assert left_out(await export(forebay, format="rep")) == {
        *(("States", name) for name in ("sensor", "course_deg", "remarks", "nationality")),
        *(("Contacts", name) for name in ("track_number", "nationality")),
    }

    await forebay.db.execute("UPDATE platforms SET privacy = 'Private' WHERE name = 'HERON'")
    seen = await stored(forebay, Clearance(level=10), kind="states", platform=["HERON"])
    assert seen["platform", "nationality"].rows() == [("HERON", None)]


async def test_rep_has_the_course_for_an_unknown_heading_and_clean_depths(forebay):
    states = [
        {"course_deg": 3.0, "elevation_m": 0.0},
        {"heading_deg": 2.0, "course_deg": 3.0, "elevation_m": -60.959999999999994},
        {"speed_m_s": 0.0},
    ]
    await put(forebay, "a.csv", as_csv("states", [PLACE | one for one in states]))
    content = await export(forebay, format="rep")
    ends = [line.partition(" W ")[2] for line in content.decode().splitlines()[:3]]
    assert ends == ["3.0 NULL 0.0", "2.0 NULL 60.96", "NULL 0.0 NaN"]
    assert b"written with their course for it: 1." in content
    assert left_out(content) == {("States", "course_deg")}


async def test_series(forebay):
    series = [
        {"location": "a", "qualifiers": "ensemble=E,x", "member": "3", "forecast_time": START},
        {"location": "b", "qualifiers": "ensemble=E", "reason": "iced"},
        {"location": "c", "member": "high"},
    ]
    rows = [READING | one | {"privacy": "Very Private"} for one in series]
    assert (await put(forebay, "a.csv", as_csv("readings", rows))).privacy == "Very Private"
    content = await export(forebay, format="pi-xml")
    root = ElementTree.fromstring(content)
    assert (root.get("version"), tags(root)) == ("1.10", "timeZone series series series")
    assert [tags(one[0]) for one in root[1:] if not re.fullmatch(PI_HEADER, tags(one[0]))] == []
    assert left_out(content) == {("Readings", "reason")}

    ranged = [READING | {"location": "d", "maximum": 2.0, "privacy": "Private"}]
    job = await put(forebay, "b.csv", as_csv("readings", ranged), privacy="Public")
    assert job.privacy == "Public"
    assert b'version="1.23"' in await export(forebay, format="pi-xml")


async def test_pi_xml_refuses_what_its_schema_cannot_hold(tmp_path, db_target):
    rows = [
        READING | {"location": location, "time": START.replace(year=year, microsecond=fraction)}
        for location, fraction in (("whole", 0), ("fine", 1))
        for year in (1950, 2024)
    ]
    async with embedded(tmp_path, db_target) as forebay:
        await put(forebay, "a.csv", as_csv("readings", rows))
        with pytest.raises(UsageError, match="fraction of one: 2"):
            await export(forebay, format="pi-xml")
        with pytest.raises(NotFoundError, match="at least one series"):
            await export(forebay, format="pi-xml", location=["nowhere"])
        assert (await export(forebay, format="pi-xml", location=["whole"])).count(b"<event") == 2
