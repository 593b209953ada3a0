import codecs

import pytest

from forebay_parser.importers import xml_stream


def point(clock="12:00:00Z", inner="", lat="50.5"):
    time = f"<time>2024-05-01T{clock}</time>" if clock else ""
    return f'<trkpt lat="{lat}" lon="-4.25">{time}{inner}</trkpt>\n'


def track(*points, name="HERON"):
    named = f"<name>{name}</name>" if name else ""
    return f"<trk>{named}<trkseg>\n{''.join(points)}</trkseg></trk>"


def gpx(*parts):
    return f'<gpx version="1.1">{"".join(parts)}</gpx>'


def test_a_point_is_a_state_with_course_and_speed_whatever_the_version(run):
    inner = "<ele> 12.5 </ele><course>-10</course><speed>4.5</speed>"
    result = run(gpx(track(point(inner=inner))), "a.gpx")
    (state,) = result.rows["states"]
    assert result.times("states") == ["2024-05-01 12:00:00"]
    del state["time"]
    assert state == {
        "line": 2,
        "platform": "HERON",
        "latitude": 50.5,
        "longitude": -4.25,
        "elevation_m": 12.5,
        "course_deg": 350,
        "speed_m_s": 4.5,
    }
    assert result.inputs == {}


def test_offsets_apply_no_zone_is_utc_and_fractions_are_cut(run):
    clocks = ("12:00:00-07:00", "12:00:00", "12:00:00.123456789Z")
    result = run(gpx(track(*map(point, clocks))), "a.gpx", timezone="Asia/Tokyo")
    assert result.times("states") == [
        "2024-05-01 19:00:00",
        "2024-05-01 12:00:00",
        "2024-05-01 12:00:00.123456",
    ]


def test_points_of_one_time_are_all_kept_in_order(run):
    result = run(gpx(track(point(lat="2"), point(lat="1"), point(lat="1"))), "a.gpx")
    assert result.column("latitude", "states") == [2, 1, 1]


def test_a_name_may_be_absent_or_follow_the_points(run):
    late = f"<trk><trkseg>{point()}{point()}</trkseg><name>TERN</name></trk>"
    result = run(gpx(track(point(), name=None), late, track(point())), "a.gpx")
    assert result.column("platform", "states") == [None, "TERN", "TERN", "HERON"]


def test_prefixes_are_ignored_and_content_is_enough_to_claim(run):
    text = gpx(track(point())).replace("<", "<p:").replace("<p:/", "</p:")
    result = run('<?xml version="1.0"?>\n' + text, "export.xml")
    assert (result.importers, result.column("platform", "states")) == (["GPX"], ["HERON"])


def test_extensions_and_names_of_points_are_not_read(run):
    inner = "<name>P1</name><extensions><speed>fast</speed><time>x</time></extensions>"
    result = run(gpx(track(point(inner=inner), name=None)), "a.gpx")
    assert result.errors == []
    assert result.column("platform", "states") == result.column("speed_m_s", "states") == [None]


def test_saved_paths_waypoints_and_routes_are_counted_in_one_warning(run):
    parts = ('<wpt lat="1" lon="2"/><rte/>', track(point(None), point(None)), track(point()))
    result = run(gpx(*parts, track()), "a.gpx")
    assert (result.errors, len(result.rows["states"])) == ([], 1)
    assert "points of tracks without any time (2), routes (1), waypoints (1)" in result.warnings


def test_an_untimed_point_among_timed_ones_is_an_error(run):
    result = run(gpx(track(point(None), point(), point(None))), "a.gpx")
    assert result.errors == [(2, "time", "missing"), (4, "time", "missing")]


def test_each_bad_value_is_reported_at_its_own_line(run):
    bad = '<trkpt lat="x">\n<time>2024-05-01</time>\n<ele>NaN</ele></trkpt>'
    assert sorted(run(gpx(track(bad)), "a.gpx").errors) == [
        (2, "latitude", "number"),
        (2, "longitude", "missing"),
        (3, "time", "time"),
        (4, "elevation", "number"),
    ]


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b'<?xml version="1.0" encoding="Shift_JIS"?>', "shift_jis"),
    ],
)
def test_the_mark_or_declaration_outranks_the_setting(run, start, encoding):
    content = start + gpx(track(point(), name="鷺")).encode(encoding)
    assert run(content, "a.gpx", encoding="cp1252").column("platform", "states") == ["鷺"]


def test_the_setting_serves_a_file_that_names_no_encoding(run):
    content = gpx("\n", track(point(), name="É")).encode("cp1252")
    assert run(content, "a.gpx").errors == [(2, None, "xml")]
    assert run(content, "a.gpx", encoding="cp1252").column("platform", "states") == ["É"]


@pytest.mark.parametrize(
    ("text", "line", "rule"),
    [
        ("", 1, "xml"),
        ("<gpx>\n<trk>", 2, "xml"),
        ("<gpx>\n<trk></gpx>", 2, "xml"),
        ("\n<kml/>", 2, "xml"),
        ('<?xml version="1.0" encoding="nonesuch"?><gpx/>', 1, "encoding"),
        ('<!DOCTYPE gpx [<!ENTITY a "aa">]><gpx>&a;</gpx>', 1, "xml"),
        ('<!DOCTYPE gpx SYSTEM "absent.dtd">\n<gpx>&a;</gpx>', 2, "xml"),
        ("<gpx>" + "<a>" * 300, 1, "limit"),
    ],
)
def test_xml_that_is_malformed_or_defines_entities_is_an_error(run, text, line, rule):
    assert run(text, "a.gpx").errors == [(line, None, rule)]


@pytest.mark.parametrize("opening", ["<!--", '<a b="', "<trk><name>"])
def test_an_endless_comment_tag_or_text_is_refused(run, monkeypatch, opening):
    monkeypatch.setattr(xml_stream, "MAX_TOKEN_BYTES", 50)
    assert run(f"<gpx>{opening}{'x' * 99}", "a.gpx").errors == [(1, None, "limit")]
