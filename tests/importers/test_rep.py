import pytest
from pytest import approx

STATE = "240501 120000 HERON @C 50 30 36.00 N 004 15 00.00 W 90.5 10.0 25.0"


def state_with(**changes):
    words = STATE.split()
    for column, word in changes.items():
        words[int(column.removeprefix("c"))] = word
    return " ".join(words)


def test_a_state_is_stored_in_degrees_metres_and_seconds(run):
    result = run(STATE, "a.REP")
    assert result.importers == ["REP", "REP contacts", "REP comments"]
    assert result.times("states") == ["2024-05-01 12:00:00"]
    (state,) = result.rows["states"]
    assert state | {"time": None} == {
        "line": 1,
        "time": None,
        "platform": "HERON",
        "latitude": approx(50.51),
        "longitude": -4.25,
        "heading_deg": 90.5,
        "speed_m_s": approx(5.144444),
        "elevation_m": -25.0,
    }


@pytest.mark.parametrize(
    ("date", "clock", "expected"),
    [
        ("690101", "000000", "1969-01-01 00:00:00"),
        ("681231", "235959", "2068-12-31 23:59:59"),
        ("19500301", "120000.25", "1950-03-01 12:00:00.250000"),
    ],
)
def test_years_have_two_or_four_digits_and_seconds_may_have_a_fraction(run, date, clock, expected):
    assert run(state_with(c0=date, c1=clock), "a.rep").times("states") == [expected]


@pytest.mark.parametrize(
    ("change", "field", "rule"),
    [
        ({"c0": "240001"}, "time", "time"),
        ({"c0": "230229"}, "time", "time"),
        ({"c0": "2405011"}, "time", "time"),
        ({"c1": "120060"}, "time", "time"),
        ({"c1": "12000"}, "time", "time"),
        ({"c1": "250000"}, "time", "time"),
        ({"c2": '"HERON'}, "platform", "name"),
        ({"c2": '""'}, "platform", "name"),
        ({"c3": "@CC"}, "symbol", "pattern"),
        ({"c4": "91"}, "latitude", "position"),
        ({"c4": "-5"}, "latitude", "position"),
        ({"c5": "61"}, "latitude", "position"),
        ({"c6": "NaN"}, "latitude", "position"),
        ({"c11": "N"}, "longitude", "position"),
        ({"c12": "inf"}, "heading", "number"),
        ({"c13": "NaN"}, "speed", "number"),
        ({"c14": "1e999"}, "depth", "number"),
    ],
)
def test_a_bad_cell_is_an_error_with_its_line_and_field(run, change, field, rule):
    result = run(f"{STATE}\n\n{state_with(**change)}\n{STATE}\n", "a.rep")
    assert result.errors == [(3, field, rule)]
    assert result.column("line", "states") == [1, 4]


def test_an_error_quotes_the_cell(run):
    assert run(state_with(c13="fast"), "a.rep").messages == "'fast' is not a number"


def test_every_short_line_is_reported(run):
    lines = [STATE[:20], ";SENSOR2: 240501 120000 HERON @A", ";NARRATIVE: 240501 120000 HERON"]
    result = run("\n".join(lines), "a.rep")
    assert result.errors == [(1, None, "fields"), (2, None, "fields"), (3, None, "fields")]


def test_spacing_quotes_labels_and_letter_case_do_not_matter(run):
    loose = (
        '  240501\t120000  " GREY HERON " @C[LAYER=a] 50 30 36 n 4 15 0 w -10 0 nan a "label \r\n'
    )
    (state,) = run("\ufeff" + loose, "a.rep").rows["states"]
    assert (state["platform"], state["longitude"]) == ("GREY HERON", -4.25)
    assert (state["heading_deg"], state["elevation_m"]) == (350, None)


def test_a_name_is_the_same_however_its_accents_are_encoded(run):
    content = "\n".join(state_with(c2=name) for name in ("H\u00c9RON", "HE\u0301RON"))
    assert run(content, "a.rep").column("platform", "states") == ["H\u00c9RON"] * 2


def test_contacts_of_every_layout_come_in_file_order(run):
    content = (
        ';SENSOR2: 240501 120000 HERON @A 50 30 0 N 4 15 0 W -20 370 49.5 null "Bow array" loud\n'
        ";SENSOR: 240501 120100 HERON @A null 360 1000 Radar\n"
        ";SENSOR: 240501 120200 HERON @A 1 30 0 S 2 0 0 E NULL NULL Radar\n"
    )
    result = run(content, "a.dsf")
    expected = {
        "line": [1, 2, 3],
        "sensor": ["Bow array", "Radar", "Radar"],
        "latitude": [50.5, None, -1.5],
        "bearing_deg": [340, 360, None],
        "ambiguous_bearing_deg": [10, None, None],
        "frequency_hz": [49.5, None, None],
        "range_m": [None, approx(914.4), None],
    }
    assert {name: result.column(name, "contacts") for name in expected} == expected


def test_comments_keep_their_quotes_and_apostrophes(run):
    content = (
        ';NARRATIVE2: 240501 120000 "GREY HERON" ORDER said  "stand   by", then "go\n'
        ";NARRATIVE: 240501 120100 HERON can't see it, won't close\n"
    )
    result = run(content, "a.rep")
    assert result.column("text", "comments") == [
        'said "stand by", then "go',
        "can't see it, won't close",
    ]
    assert result.column("comment_type", "comments") == ["ORDER", None]
    assert result.column("platform", "comments") == ["GREY HERON", "HERON"]


def test_ignored_annotations_are_counted_in_one_warning(run):
    content = f";; a remark\n;CIRCLE: 1\n{STATE}\n;CIRCLE: 2\n;sensor: 3\n"
    assert run(content, "a.rep").warnings == (
        "Annotation lines were passed over, 3 in all: ;CIRCLE (2), ;sensor (1)."
    )


@pytest.mark.parametrize("name", ["a.dsf", "a.rep.txt"])
def test_nothing_is_lost_under_another_suffix(run, name):
    imported = run(f";; Day 1\n{STATE}\n;NARRATIVE: 240501 120000 HERON hello", name)
    assert (imported.column("line", "states"), imported.warnings) == ([2], "")
    assert imported.column("text", "comments") == ["hello"]


def test_a_second_state_on_a_line_is_no_label(run):
    assert run(f"{STATE} {'word ' * 20}\n{STATE}{STATE}", "a.rep").errors == [(2, None, "fields")]
