import math
from datetime import UTC, datetime, timedelta

import pytest

from forebay.grids import GridGeometry, grid_batch
from forebay.meaning import Meaning

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
SERIES = ("location", "variable", "value")


def readings(*rows, **shared):
    shared = {"location": "weir", "variable": "level", "value": 1.0} | shared
    return [
        {"line": line, "time": NOON + timedelta(hours=line), **shared, **row}
        for line, row in enumerate(rows, 1)
    ]


def grid(cells, **names):
    return grid_batch(GridGeometry(1, len(cells), 0, 1, 1, 1), cells, line=1, time=NOON, **names)


@pytest.mark.usefixtures("any_chunks")
class TestTables:
    def test_a_misspelt_title_is_named_and_rejects_a_file_with_nothing_else(self, home):
        home.declare('[id_maps.default.variables]\nlevel_m = "level"')
        text = "time,levl_m\n2024-05-01T00:00:00Z,1.20\n2024-05-01T00:15:00Z,1.22\n"
        outcome = home.parse(text, location="weir")
        assert (outcome.errors, outcome.remarks.unmapped) == ([(2, "unmapped")], ["levl_m"])
        assert "'levl_m'" in outcome.remarks.errors[0].message
        mended = home.parse(text.replace("levl", "level"), location="weir")
        assert mended.columns(*SERIES) == [("weir", "level", 1.2), ("weir", "level", 1.22)]

    def test_stamps_a_minute_before_the_hour_move_onto_it(self, home):
        home.declare('[variables.radiation]\nstep = "1h"\ntolerance = "2 min"')
        text = "time,radiation\n2024-12-01 09:59,31\n2024-12-01 10:59,44\n2024-12-01 12:00,47\n"
        outcome = home.parse(text, location="roof", timezone="UTC")
        expected = [("10:00", "09:59"), ("11:00", "10:59"), ("12:00", None)]
        assert (outcome.columns("time", "original_time"), outcome.messages) == (expected, "")

    def test_a_value_off_the_step_keeps_its_time_and_is_counted(self, home):
        home.declare('[variables.x]\nstep = "1d"\ntolerance = "1h"\nstep_offset = "9h"')
        text = "time,x\n1960-01-01T08:30Z,1\n1960-01-02T10:01Z,2\n1960-01-03T00:00Z,3\n"
        outcome = home.parse(text, location="roof")
        assert outcome.columns("time") == ["09:00", "10:01", "00:00"]
        [warning] = outcome.remarks.warnings
        assert (warning.line, warning.rule, warning.message[-3:]) == (3, "step", " 2.")

    def test_a_hobo_title_that_the_map_lacks_is_listed_and_the_rest_stored(self, home):
        home.declare(
            '[variables.air]\nunit = "degC"\n'
            '[id_maps.default.variables]\n"Temp" = "air"\n"Ext. Temp." = "air"'
        )
        outcome = home.parse(
            '"Plot Title: Shed"\n'
            '"#","Date Time, GMT-05:00","Ext. Temp., °F (LGR S/N: 111)",'
            '"Cap. RH, % (LGR S/N: 111)"\n'
            "1,03/14/21 12:05:00 AM,41.0,101.5\n2,03/14/21 12:05:00 PM,48.2,88.0\n"
        )
        assert outcome.columns(*SERIES, "unit") == [
            ("Shed", "air", 5.0, "degC"),
            ("Shed", "air", 9.0, "degC"),
        ]
        assert outcome.remarks.unmapped == ["Cap. RH"]
        assert "'Cap. RH'" in outcome.messages

    ZONES = '[locations]\na.timezone = "+02:00"\nb.timezone = "+02:00"\nc.timezone = "UTC"'

    def test_a_file_without_a_zone_is_in_that_of_its_locations(self, home):
        text = "time,location,x\n2024-05-01 12:00,a,1\n2024-05-01 12:00,b,2\n"
        outcome = home.declare(self.ZONES).parse(text)
        assert (outcome.columns("time"), outcome.questions) == (["10:00", "10:00"], [])
        assert outcome.manifest.inputs["timezone"] == "+02:00"
        assert home.parse(text, timezone="UTC").columns("time") == ["12:00", "12:00"]
        assert home.parse(text.replace(":00,", ":00Z,")).columns("time") == ["12:00", "12:00"]

    @pytest.mark.parametrize("other", ["c", "undeclared"])
    def test_locations_that_share_no_zone_leave_it_to_be_asked(self, home, other):
        text = f"time,location,x\n2024-05-01 12:00,a,1\n2024-05-01 12:00,{other},2\n"
        assert home.declare(self.ZONES).parse(text).questions == ["timezone"]

    def test_a_location_that_is_asked_for_or_given_needs_no_entry_in_the_map(self, home):
        home.declare('[id_maps.default]\nlocations.007 = "weir"\nvariables.H = "level"')
        text = "time,H\n2024-05-01T12:00Z,1\n"
        assert home.parse(text).questions == ["location"]
        for given in ("weir", "007"):
            assert home.parse(text, location=given).columns(*SERIES) == [("weir", "level", 1)]


def test_one_pair_feeds_two_series_and_outranks_the_single_names(home):
    home.declare("""
        [id_maps.m]
        locations = {A = "weir", B = "mill"}
        variables = {H = "level"}
        series = [
          {external_location = "A", external_variable = "H", location = "up", variable = "stage"},
          {external_location = "A", external_variable = "H", location = "down", variable = "stage"},
        ]""")
    rows = readings({"location": "A"}, {"location": "B"}, {"location": "C"}, variable="H")
    outcome = home.take(rows, id_map="m")
    assert sorted(outcome.columns("line", "location", "variable")) == [
        (1, "down", "stage"),
        (1, "up", "stage"),
        (2, "mill", "level"),
    ]
    assert outcome.remarks.unmapped == ["C"]
    assert home.take(rows).columns("location") == ["A", "B", "C"]


def test_qualifiers_members_and_forecast_times_keep_series_apart(home):
    home.declare("""
        [id_maps.default]
        keep_unlisted = true
        ignore_case = true
        variables.h = "level"
        series = [{external_variable = "H", external_qualifiers = "MAX", variable = "peak"}]""")
    names = [("max,raw", "1"), ("raw", "1"), ("raw", "2"), (None, None)]
    rows = readings(*({"qualifiers": q, "member": m} for q, m in names), variable="H")
    rows = [row | {"forecast_time": NOON} for row in rows + readings({"variable": "other"})]
    assert home.take(rows).columns("variable", "qualifiers", "member", "forecast_time") == [
        ("peak", "raw", "1", "12:00"),
        ("level", "raw", "1", "12:00"),
        ("level", "raw", "2", "12:00"),
        ("level", None, None, "12:00"),
        ("other", None, None, "12:00"),
    ]


def test_values_and_extremes_come_in_the_declared_unit(home):
    home.declare('[variables]\nlevel.unit = "m"\nair.unit = "degC"')
    rows = readings(
        {"unit": "ft", "value": 10.0, "minimum": 1.0},
        {"unit": "metres", "value": 0.1234567890123456},
        {"variable": "air", "unit": "°F", "value": 212.0},
        {"variable": "other", "unit": "ft"},
    )
    assert home.take(rows).columns("value", "minimum", "unit") == [
        (3.048, 0.3048, "m"),
        (0.1234567890123456, None, "m"),
        (100, None, "degC"),
        (1, None, "ft"),
    ]


def test_the_users_conversions_come_first_and_may_end_in_any_known_unit(home):
    home.declare("""
        [variables.level]
        unit = "m"
        [unit_conversions]
        own = [
          {input = "ft", output = "m", multiplier = 0.3},
          {input = "ticks", output = "cm", multiplier = 2, increment = 10},
          {input = "depth", output = "m", multiplier = -1},
        ]""")
    units = ({"unit": unit} for unit in ("feet", "ticks", "depth"))
    outcome = home.take(readings(*units, value=5.0, minimum=0.0), unit_conversions="own")
    assert outcome.columns("value", "minimum", "maximum") == [
        (1.5, 0, None),
        (0.2, 0.1, None),
        (-5, None, 0),
    ]


@pytest.mark.parametrize(("unit", "key"), [("cubits", "unit.level:cubits"), (None, "unit.level")])
def test_a_unit_that_is_absent_or_does_not_convert_is_asked_for(home, unit, key):
    home.declare('[variables.level]\nunit = "m"\n[id_maps.default.variables]\nH = "level"')
    rows = readings({"variable": "H", "unit": unit})
    assert home.take(rows).questions == [key]
    assert home.take(rows, **{key: "degC"}).questions != []
    answered = home.take(rows, **{key: "cm"})
    assert (answered.questions, answered.columns("value", "unit")) == ([], [(0.01, "m")])


DATUM = """
    [locations]
    weir.gauge_zero = 12.5
    [variables]
    level = {unit = "cm", uses_datum = true}
    depth = {unit = "cm"}
"""


def test_levels_above_the_datum_are_stored_above_the_gauge_zero(home):
    rows = readings({}, {"variable": "depth"}, value=13.7, unit="m")
    assert home.declare(DATUM).take(rows, convert_datum=True).columns("value") == [120, 1370]
    assert home.take(rows).columns("value") == [1370, 1370]


def test_a_level_cannot_be_stored_without_its_gauge_zero(home):
    rows = readings({}, {"location": "mill"}, unit="m")
    outcome = home.declare(DATUM).take(rows, convert_datum=True)
    assert outcome.errors == [(2, "datum")]
    assert "'mill' has no gauge_zero" in outcome.messages


def test_codes_are_found_before_values_are_converted(home):
    home.declare('[variables.level]\nunit = "m"')
    as_float32 = -999.9000244140625
    rows = readings(
        *({"value": each} for each in (as_float32, -1.0, 5.0)), maximum=-999.9, unit="cm"
    )
    outcome = home.take(rows, missing="-999.9,n/a", trace="-1")
    assert outcome.columns("value", "maximum", "reason") == [(0, None, "trace"), (0.05, None, None)]
    assert outcome.manifest.declared.missing == 1


FLAGS = '[flag_conversions.default]\ngood = "A"\ndoubtful = ["P", 3]\nbad = "X"\nmissing = "M"\n'


def test_flags_become_qualities(home):
    flags = ({"source_flag": flag} for flag in ("A", "3", "X", "M", None, "?"))
    outcome = home.declare(FLAGS + 'otherwise = "doubtful"').take(readings(*flags))
    assert outcome.columns("source_flag", "quality", "reason") == [
        ("A", "good", None),
        ("3", "doubtful", "source flag 3"),
        ("X", "bad", "source flag X"),
        (None, None, None),
        ("?", "doubtful", "source flag ?"),
    ]
    assert outcome.manifest.declared.missing == 1


def test_a_flag_that_nothing_explains_is_an_error(home):
    rows = readings({"source_flag": "6", "quality": "bad"}, {"source_flag": "?"})
    assert home.declare(FLAGS).take(rows[:1]).columns("quality") == ["bad"]
    assert home.take(rows).errors == [(2, "flag")]


def test_a_counter_keeps_its_meaning_in_the_new_unit_and_tips_are_not_moved(home):
    home.declare('[variables.rain]\nunit = "mm"\nstep = "1d"\ntolerance = "12h"')
    meaning = Meaning(incremental=True, rollover=100, accumulate_minutes=5)
    outcome = home.take(readings({}, variable="rain", unit="cm", meaning=meaning.text()))
    assert outcome.columns("time", "value", "meaning") == [("13:00", 10, meaning.scaled(10).text())]


def test_a_grid_is_mapped_and_converted_cell_by_cell(home):
    home.declare("""
        [variables.air]
        unit = "degC"
        [[id_maps.default.series]]
        external_location = "model"
        external_variable = "t2m"
        location = "basin"
        variable = "air"
    """)
    outcome = home.take(grid([273.15, math.nan, -99, 300], variable="t2m", unit="K"), missing=-99)
    [(location, variable, unit, cells)] = outcome.columns("location", "variable", "unit", "cells")
    assert (location, variable, unit) == ("basin", "air", "degC")
    assert cells == pytest.approx([0, math.nan, math.nan, 26.85], nan_ok=True, abs=0)


def test_only_the_wanted_series_are_stored(home):
    home.declare("""
        [location_sets]
        north = ["weir"]
        [[series.levels]]
        variables = "level"
        location_sets = "north"
    """)
    outcome = home.take(readings({}, {"location": "mill"}, {"variable": "x"}), series="levels")
    assert outcome.columns("line") == [1]
    assert outcome.remarks.unmapped == ["mill/level", "weir/x"]


def test_what_the_catalogue_did_is_an_input_and_what_it_did_not_is_none(home):
    def inputs(toml):
        return home.declare(toml).take(readings({}, unit="m")).manifest.inputs

    assert inputs('[variables]\nlevel.unit = "m"\nother.unit = "ft"') == inputs("") == {}
    changed = [
        inputs('[variables.level]\nunit = "cm"'),
        inputs('[id_maps.default.variables]\nlevel = "a"'),
        inputs('[id_maps.default.variables]\nlevel = "b"'),
    ]
    assert len({each["catalogue"] for each in changed}) == 3


def test_batches_of_one_file_may_differ_in_kind_and_columns(home):
    home.declare(FLAGS + '[variables.level]\nunit = "m"\n[id_maps.default.variables]\nH = "level"')
    outcome = home.take(
        readings({}, variable="other"),
        readings({}, variable="H", unit="cm", member="1"),
        grid([100], variable="H", unit="cm"),
        readings({"unit": "cm"}, {"unit": "m"}, variable="H"),
        trace=-1,
    )
    assert outcome.columns("member", "value", "cells") == [
        ("1", 0.01, None),
        (None, None, [1]),
        (None, 0.01, None),
        (None, 1, None),
    ]


def test_names_that_look_the_same_are_one(home):
    home.declare('[id_maps.default.locations]\n"Mu\\u0308hle  2" = "mill"')
    spelt = (
        {"location": "Mühle\N{NO-BREAK SPACE}2", "variable": "Ho\u0308he "},
        {"location": "Mühle 2"},
    )
    outcome = home.take(readings(*spelt, variable="Höhe"))
    assert outcome.columns("location", "variable") == [("mill", "Höhe")] * 2


@pytest.mark.parametrize(
    "declared",
    [
        '[variables.level]\nunit = "m"',
        '[id_maps.default.variables]\nlevel = "level"',
        '[[rule_sets]]\nvariables = "level"\nrules = [{rule = "spike", size = 1}]',
    ],
)
def test_a_declared_name_in_another_letter_case_is_asked_about(home, declared):
    home.declare(declared)
    shouted = readings({"variable": "LEVEL"}, unit="m")
    outcome = home.take(shouted)
    assert (outcome.errors, outcome.questions) == ([], ["spelling.LEVEL"])
    same = home.take(shouted, **{"spelling.LEVEL": "level"})
    assert (same.columns("variable"), same.questions) == (["level"], [])
    assert home.take(shouted, **{"spelling.LEVEL": "LEVEL"}).questions == []
    assert home.take(shouted + readings({}, unit="m")).questions == ["spelling.LEVEL"]
