"""What an importer written for Pepys can call, and what is then stored."""

import os
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta

import polars as pl
import pytest

from forebay.sdk import (
    CANCEL_IMPORT,
    InputFile,
    Line,
    Location,
    combine_tokens,
    constants,
    convert_absolute_angle,
    convert_frequency,
    convert_speed,
    parse,
)
from forebay.sdk import unit_registry as units
from forebay.sdk.lines import pending
from forebay.sdk.lines.adapter import LineAdapter
from tests.plugins.authoring import NOON, Anything, by_line, faults


def test_importing_the_sdk_leaves_the_slow_libraries_alone():
    check = "import forebay.sdk, sys; print({'pint', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (" a\tb  c ", (), ["a", "b", "c"]),
        ('a " HMS Heron" b "c d"', (), ["a", "HMS Heron", "b", "c d"]),
        ("it's 'The Wren' 50' 10\"", (), ["it's", "The Wren", "50'", '10"']),
        (",a, b ,,", (Line.CSV_TOKENISER, ","), ["", "a", "b", "", ""]),
        (',"a, b", "c ""d""",,e', (Line.CSV_TOKENISER, ","), ["", "a, b", 'c "d"', "", "e"]),
        ("'a,b'", (Line.CSV_TOKENISER, ","), ["'a", "b'"]),
        ("a/b//c", (r"(?:^|/)[^/]*", "/"), ["a", "b", "", "c"]),
    ],
)
def test_lines_split_into_tokens(text, arguments, expected):
    assert [token.text for token in Line(text).tokens(*arguments)] == expected


def test_combined_tokens_join_their_texts():
    both = combine_tokens(*Line("12 30").tokens())
    assert (both.text, both.text_space_separated) == ("1230", "12 30")


def test_quantities_are_pints_own():
    assert (5 * units.knot).to("km/h").magnitude == pytest.approx(9.26)
    assert "12.5" * units.metre + units.foot * 10 == units.Quantity(15.548, "m")
    assert (3 * units.metre / units.second).check("[speed]")
    errors = []
    assert convert_absolute_angle("-90", 1, errors, "E") == (True, 270 * units.degree)
    assert convert_frequency("2", units.kilohertz, 1, errors, "E") == (True, 2000 * units.hertz)
    assert convert_speed("inf", units.knot, 1, errors, "E") == (False, None)
    assert errors == [{"E": "'inf' is not a number"}]


def test_a_location_takes_only_sound_parts():
    location = Location()
    assert location.set_latitude_dms("50", "30", "36", "s")
    assert location.latitude == pytest.approx(-50.51)
    for wrong in [(90, 0, 1, "N"), (5, 61, 0, "N"), (5, 0, 0, "E"), ("nan", 0, 0, "N")]:
        assert not location.set_latitude_dms(*wrong)
    assert not location.set_longitude_decimal_degrees("180.1")
    assert len(location.errors) == 5


def test_every_kind_is_stored_in_its_units(tried):
    @by_line
    def importer(self, store, line, datafile):
        platform = store.get_platform("Heron", "F12", "NZ", "Frigate")
        sonar = platform.get_sensor(store, "Sonar", store.add_to_sensor_types("Towed", None).name)
        here = Location.at(50.5, -1.25)
        local_time = datetime.fromisoformat("2024-05-01T14:00+02:00")
        state = datafile.create_state(store, platform, sonar, local_time, self.short_name)
        state.location, state.speed, state.elevation = here, 36 * units.kph, "nan" * units.foot
        state.heading = 0.5 * units.turn
        state.privacy = store.add_to_privacies("Crew only", 35, None).privacy_id
        assert (state.heading, state.time) == (180 * units.degree, NOON)
        contact = datafile.create_contact(store, platform, sonar, NOON, self.short_name)
        contact.range, contact.freq = 1000 * units.yard, 2 * units.kilohertz
        contact.subject_id, contact.track_number = store.get_platform("Wren").platform_id, 7
        note = store.add_to_comment_types("Note", None)
        datafile.create_comment(store, None, NOON, "All well", note, self.short_name)
        datafile.create_activation(store, sonar, None, NOON, "").left_arc = 10 * units.degree
        kind = store.add_to_geometry_sub_types("Datum", "Tactical", None).geo_sub_type_id
        datafile.create_geometry(store, "SRID=4326;POINT (-1.25 50.5)", "Tactical", kind, "")

    trial = tried(importer, "x\n")
    assert trial.job.status == "committed"
    expected = {
        "states": {
            **{"platform": "Heron", "sensor": "Sonar", "latitude": 50.5, "heading_deg": 180},
            **{"speed_m_s": pytest.approx(10), "elevation_m": None, "privacy": "Crew only"},
        },
        "contacts": {
            **{"range_m": pytest.approx(914.4), "frequency_hz": 2000},
            **{"subject": "Wren", "track_number": "7"},
        },
        "comments": {"platform": None, "comment_type": "Note", "text": "All well"},
        "activations": {"start_time": None, "left_arc_deg": 10, "sensor": "Sonar"},
        "geometries": {"kind": "Datum", "category": "Tactical", "longitude": -1.25},
    }
    for view, values in expected.items():
        (row,) = getattr(trial, view)
        assert {column: row[column] for column in values} == values
    assert trial.states[0]["time"].startswith("2024-05-01T12:00:00")


def test_each_mistake_is_an_error_on_its_line(tried):
    @by_line
    def importer(self, store, line, datafile):
        state = self.new_state(store, datafile, time="noon" if line.text == "time" else NOON)
        match line.text:
            case "bare":
                state.speed = 5
            case "dimension":
                state.speed = 5 * units.metre
            case "percent":
                state.heading = 5 * units.percent
            case "text":
                state.elevation = line.text * units.metre
            case "own":
                self.errors.append({self.error_type: "Not today."})
            case "place":
                location = Location(self.errors, self.error_type)
                location.set_latitude_decimal_degrees("91")
                state.location = location
            case "half":
                state.location = Location()

    trial = tried(importer, "fine\nbare\ndimension\npercent\ntext\nown\nplace\nhalf\ntime")
    rules = ["unit", "unit", "unit", "number", "importer", "position", "position", "time"]
    assert faults(trial.job) == list(enumerate(rules, 2))
    assert (trial.job.status, trial.states) == ("rejected", [])


def test_the_built_in_validation_names_the_line(tried):
    @by_line
    def importer(self, store, line, datafile):
        self.new_state(store, datafile).heading = line.text * units.degree

    assert faults(tried(importer, "10\n400\n").job) == [(2, "range")]


def test_a_misspelt_attribute_reaches_the_author(tried):
    @by_line
    def importer(self, store, line, datafile):
        self.new_state(store, datafile).sped = 5 * units.knot

    with pytest.raises(AttributeError, match="sped"):
        tried(importer, "x")


def test_a_row_can_be_changed_long_after_its_batch_was_full(tmp_path, monkeypatch):
    @by_line
    def importer(self, store, line, datafile):
        state = self.new_state(store, datafile)
        if line.text == "2":
            self.held = state
        if line.text == "11":
            self.held.remarks = "late"
            del self.held
        read.append(int(line.text))

    monkeypatch.setattr(pending, "BATCH_ROWS", 3)
    (tmp_path / "a").write_text("\n".join(map(str, range(1, 21))))
    read, batches = [], LineAdapter(importer()).read(InputFile(tmp_path / "a", "a", {}))
    first = next(batches).rows
    assert (first["remarks"].to_list(), read[-1]) == ([None, "late", None], 13)
    assert pl.concat(batch.rows["line"] for batch in batches).to_list() == list(range(4, 21))


def test_a_whole_file_importer_gets_the_name_and_its_rows_get_their_lines(tried):
    class Whole(Anything):
        def _load_this_file(self, data_store, path, file_object, datafile, change_id):
            name = os.path.basename(path).removesuffix(".log")  # noqa: PTH119
            for line in file_object.lines()[1:]:
                (token,) = line.tokens()
                ok, speed = convert_speed(token.text, units.knot, 0, self.errors, self.error_type)
                if ok:
                    self.new_state(data_store, datafile, name).speed = speed

    stored = tried(Whole, "knots\n1\n2\n", "Wren.log").states
    assert [(row["line"], row["platform"]) for row in stored] == [(2, "Wren"), (3, "Wren")]
    assert faults(tried(Whole, "knots\nfast\n2\nslow\n").job) == [(2, "number"), (4, "number")]


def test_xml_elements_give_rows_their_lines_and_entities_are_refused(tried):
    class Xml(Anything):
        def _load_this_file(self, data_store, path, file_object, datafile, change_id):
            for fix in parse(path, file_object).iter("{urn:log}fix"):
                self.new_state(data_store, datafile, fix.text)
                fix.record(self.name, "platform", fix.text)

    log = '<log xmlns="urn:log">\n<fix>Heron</fix>\n\n<fix>Wren</fix></log>'
    stored = tried(Xml, log).states
    assert [(row["line"], row["platform"]) for row in stored] == [(2, "Heron"), (4, "Wren")]
    assert faults(tried(Xml, '<!DOCTYPE log [<!ENTITY a "b">]>' + log).job) == [(1, "xml")]
    assert faults(tried(Xml, log[:-3]).job) == [(4, "xml")]
    odd = '<?xml version="1.0" encoding="utf-0"?>'
    assert faults(tried(Xml, odd + log).job) == [(1, "encoding")]


def test_a_time_before_the_calendar_is_the_files_fault(tried):
    @by_line
    def importer(self, store, line, datafile):
        self.new_state(store, datafile, time=NOON.fromisoformat(line.text))

    assert set(faults(tried(importer, "0001-01-01T00:00+01:00").job)) == {(1, "time")}


def test_what_the_file_leaves_unsaid_is_asked(tried):
    @by_line
    def importer(self, store, line, datafile):
        year = store.ask_for_missing_info("Which year is it?", 2024, min_value=1990)
        self.new_state(store, datafile, None, NOON.replace(year=year))

    key, held = "answer.which_year_is_it", tried(importer, "x").job
    assert (held.status, {one.key for one in held.questions}) == ("held", {key, "platform"})
    (again,) = tried(importer, "x", platform="Wren", **{key: 12}).job.questions
    assert "at least 1990" in again.message
    (state,) = tried(importer, "x", platform="Wren", **{key: 2001}).states
    assert (state["time"][:4], state["platform"]) == ("2001", "Wren")


def test_quadgraphs_and_synonyms_are_handed_on_as_names(tmp_path):
    @by_line
    def importer(self, store, line, datafile):
        self.new_state(store, datafile, store.get_platform_name_from_quad("HERO"))
        store.add_to_synonyms("Platforms", "Little Bird", store.get_platform("Wren").platform_id)

    (tmp_path / "a").write_text("x")
    file = InputFile(tmp_path / "a", "north/a.log", {})
    (batch,) = LineAdapter(importer()).read(file)
    assert batch.rows.drop("time").to_dicts() == [
        {"line": 1, "platform": "HERO", "quadgraph": "HERO"}
    ]
    assert (file.declared.synonyms, file.inputs) == ({"Little Bird": "Wren"}, {"name": "a.log"})


def test_an_importer_that_stops_early_says_so_and_its_privacy_is_used(tried, tmp_path):
    class Stopping(Anything):
        def __init__(self):
            super(Anything, self).__init__("Stopping", constants.NONE_LEVEL, "Stop", "Public")

        def _load_this_line(self, data_store, line_number, line, datafile, change_id):
            self.new_state(data_store, datafile, time=NOON + timedelta(minutes=line_number))
            return CANCEL_IMPORT if line.text == "end" else None

    trial = tried(Stopping, "a\nend\nb\n", keep=tmp_path / "test.db")
    assert [one.line for one in trial.job.warnings if one.rule == "ignored"] == [2]
    kept = sqlite3.connect(tmp_path / "test.db")
    assert kept.execute("SELECT privacy FROM states").fetchall() == [("Public",)] * 2
    kept.close()


def test_the_four_checks_get_what_pepys_gives_them(tried):
    class Choosy(Anything):
        def can_load_this_type(self, given):
            seen.append(given if isinstance(given, str) else (given[1], given[:2]))
            return len(seen) < 4

        can_load_this_filename = can_load_this_header = can_load_this_file = can_load_this_type
        _load_this_line = print

    seen = []
    assert tried(Choosy, "one\r\ntwo\r\n", "a.b.TXT").job.status == "unmatched"
    assert seen == [".TXT", "a.b", "one\n", ("two", ["one", "two"])]
