import sqlite3

import pytest

from forebay.file_settings import check_file_settings
from forebay.formats.loading import parse_format
from forebay.sdk import FileError, InputFile
from forebay_parser.formats.importer import FormatImporter
from forebay_parser.suggesting import suggest_format
from tests.in_process import command

WEIR = (
    "Export\nStation: Weir 4\n\nDatum;Uhrzeit;Level (cm);Flow [l/s];Note\n"
    "13.05.2024;10:00;41,5;-999;ok\n13.05.2024;10:15;---;1.234,5;\nEnd of file\n"
)


@pytest.fixture
def suggested(tmp_path):
    def file(content, name, settings):
        path = tmp_path / "sample"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return InputFile(path, name, check_file_settings(settings))

    class Suggested:
        def __init__(self, content, name="sample.csv", **settings):
            self.content, self.name = content, name
            self.yaml = suggest_format(file(content, name, settings)).yaml
            self.format = parse_format(self.yaml)

        def claims(self, content, name=None):
            return FormatImporter(self.format).claims(file(content, name or self.name, {}))

        def read(self, *columns, content=None, **settings):
            """The rows that the format gives. Its questions are then in `questions`."""
            assert self.claims(content or self.content)
            source = file(content or self.content, self.name, settings)
            batches = list(FormatImporter(self.format).read(source))
            assert source.findings.remarks().errors == []
            self.questions = list(source.findings.questions)
            rows = [row for batch in batches for row in batch.rows.to_dicts()]
            rows = [row | {"time": f"{row['time']:%Y-%m-%d %H:%M}"} for row in rows]
            return [tuple(row.get(column) for column in columns) for row in rows]

    return Suggested


def test_preamble_footer_separator_numbers_units_and_codes_are_all_found(suggested):
    result = suggested(WEIR, timezone="+01:00")
    assert result.read("time", "location", "variable", "value", "unit") == [
        ("2024-05-13 09:00", "Weir 4", "Level", 41.5, "cm"),
        ("2024-05-13 09:15", "Weir 4", "Flow", 1234.5, "l/s"),
    ]
    assert (result.format.date, result.questions) == ("%d.%m.%Y %H:%M", [])


def test_the_format_fits_another_stations_file_with_a_longer_preamble_and_no_footer(suggested):
    other = "Checked\n" + WEIR.replace("Weir 4", "Mill").replace("13.05", "01.05")
    rows = suggested(WEIR, timezone="UTC").read("time", "location", content=other[:-12])
    assert rows == [("2024-05-01 10:00", "Mill"), ("2024-05-01 10:15", "Mill")]


def test_what_the_sample_does_not_prove_is_left_to_be_asked(suggested):
    result = suggested("01/02/2021 10:15, 0.2\n01/02/2021 10:20, 0.4\n", "gauge_17.csv")
    assert (result.format.date, result.format.timezone, result.format.location) == (None, (), None)
    assert '# date: "%m/%d/%Y %H:%M"' in result.yaml
    assert result.read("value", "variable") == [(0.2, None), (0.4, None)]
    assert result.questions == ["date_order", "timezone"]
    assert result.claims(result.content, "gauge_18.csv")
    assert not result.claims(result.content, "other.csv")


def test_settings_are_written_into_the_format(suggested):
    content = "time,T (°C)\n01/02/2021 10:15,3\n".encode("cp1252")
    given = {"date_order": "mdy", "timezone": "-05:00", "location": "007", "encoding": "cp1252"}
    result = suggested(content, **given)
    assert result.read("time", "location", "unit") == [("2021-01-02 15:15", "007", "°C")]


def test_a_long_table_names_its_series_in_columns(suggested):
    result = suggested("site\tparameter\ttime\tvalue\tunit\nA\tH\t2024-05-01T10:00+02:00\t1.5\tm\n")
    rows = result.read("time", "location", "variable", "value", "unit")
    assert (rows, result.questions) == ([("2024-05-01 08:00", "A", "H", 1.5, "m")], [])


@pytest.mark.parametrize(
    ("titles", "stamp"),
    [
        ("#YY MM DD hh mm x", "2024 05 13 10 30"),
        ("year doy hhmm x", "2024 134 1030"),
        ("time,x", "1715596200"),
        ("time,x", "1715596200000"),
        ("time,x", "45425.4375"),
        ("time,x", "202405131030"),
        ("time,x", "5/13/2024 10:30:00 AM"),
        ("time,x", "13 May 2024 10:30"),
        ("id,when,x", "7,2024-05-13 10:30"),
    ],
)
def test_times_are_found_however_they_are_spelt(suggested, titles, stamp):
    result = suggested(f"{titles}\n{stamp}{titles[-2]}1.5\n", timezone="UTC")
    assert result.read("time", "variable", "value") == [("2024-05-13 10:30", "x", 1.5)]


def test_nines_are_a_code_only_where_they_stand_far_above_their_column(suggested):
    content = "time,wind,rh\n,m/s,%\n2024-05-01T00:00Z,99.0,99\n2024-05-01T01:00Z,4,97\n"
    assert suggested(content).read("value", "unit") == [(99, "%"), (4, "m/s"), (97, "%")]


@pytest.mark.parametrize("word", ["<0.5", "T"])
def test_a_bound_or_a_trace_is_not_taken_for_a_missing_value(suggested, word):
    content = f"time,rain\n2024-05-01T00:00Z,1\n2024-05-01T01:00Z,{word}\n"
    assert suggested(content).format.missing == ()


def test_a_column_of_numbers_with_units_is_not_ignored_as_text(suggested):
    definition = suggested("time,a,b,door\n2024-05-01T00:00Z,1,1.2 m,shut\n").format
    assert [each.value for each in definition.classifications] == ["a", "b"]
    assert definition.ignore_columns == ("door",)


def test_a_last_row_that_was_cut_short_is_no_footer(suggested):
    definition = suggested("time,x\n2024-05-01T00:00Z,1\n2024-05-01T01:00Z,2\n2024-0").format
    assert (definition.footer_rows, definition.comment) == (0, None)


def test_equal_titles_take_the_names_above_them_and_each_keeps_its_status(suggested):
    content = ",,Air,,Soil\ntime,status,Avg,status,Avg\n2024-05-01T00:00Z,OK,1,BAD,2\n"
    rows = suggested(content).read("variable", "source_flag")
    assert rows == [("Air Avg", "OK"), ("Soil Avg", "BAD")]


def test_a_file_that_states_another_zone_is_not_claimed(suggested):
    content = "Time zone: UTC+1\ntime,x\n2024-05-01 10:00,1\n"
    result = suggested(content)
    assert result.read("time") == [("2024-05-01 09:00",)]
    assert not result.claims(content.replace("+1", "+2"))


@pytest.mark.parametrize("title", ["null", "007", "a: {b} #c", "it's \\", '"a\nname: b"', "x\x85y"])
def test_any_title_stays_text(suggested, title):
    result = suggested(f"time,{title}\n2024-05-01T00:00Z,1\n", "a\nname: b.csv")
    assert result.read("variable") == [(" ".join(title.strip('"').split()),)]


@pytest.mark.parametrize("content", ["", "Hi,\nall\n", "time,x\n", "time,x\n2024-05-01,a\n"])
def test_a_file_without_dated_numbers_is_refused(suggested, content):
    with pytest.raises(FileError):
        suggested(content)


def test_the_command_previews_saves_and_never_overwrites(tmp_path):
    (sample := tmp_path / "weir.csv").write_text(WEIR)
    home = tmp_path / "home"

    def forebay(*arguments):
        return command(*arguments, sample, "--home", home)

    result = forebay("suggest", "--save", "weirs")
    assert result.returncode == 0, result.stderr
    assert "# Forebay will ask for timezone." in result.stdout
    assert "# 2 readings of Weir 4 / Flow, Weir 4 / Level" in result.stdout
    saved = (home / "formats/weirs.yaml").read_text()
    assert parse_format(result.stdout) == parse_format(saved)
    assert [path.name for path in home.iterdir()] == ["formats"]
    assert forebay("suggest", "--save", "weirs").returncode == 2
    assert forebay("suggest", "--save", "../weirs").returncode == 2
    assert forebay("import", "--set", "timezone=UTC").returncode == 0
    with sqlite3.connect(home / "forebay.db") as db:
        assert sorted(db.execute("SELECT value FROM readings")) == [(41.5,), (1234.5,)]


def test_an_offset_is_not_taken_for_a_second_clock(suggested):
    result = suggested("time,site,level\n2024-05-01T01:00+01:00,Mill,2\n")
    assert result.read("time", "value") == [("2024-05-01 00:00", 2)]


def test_the_separator_after_a_label_is_no_part_of_the_name(suggested):
    result = suggested("Station:;Weir 4;\ntime;level;flow\n2024-05-01T00:00Z;2;\n")
    assert result.read("location") == [("Weir 4",)]
