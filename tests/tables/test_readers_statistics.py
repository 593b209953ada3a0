import sys
from datetime import date, datetime, time

import polars as pl
import pyreadstat
import pytest

from forebay.errors import FileError, SetupError
from forebay_parser.tables.readers import statistics, typed_cells
from tests.tables.made_with_r import SAS7BDAT, unpacked
from tests.tables.typed_files import load

WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path, **more: pyreadstat.write_sav(frame, path, compress=True, **more),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old dta": lambda frame, path, **more: pyreadstat.write_dta(frame, path, version=10, **more),
    "xpt": pyreadstat.write_xport,
    "xpt 5": lambda frame, path, **more: pyreadstat.write_xport(
        frame, path, file_format_version=5, **more
    ),
}
CELLS = {
    "CODE": ["007", "NA", "12"],
    "N": [0, None, 3],
    "X": [0.5, 2.0, None],
    "DAY": [date(1583, 1, 1), None, date(2024, 5, 1)],
    "TAKEN": [datetime(2024, 5, 1, 10, 10, 10), None, datetime(1900, 1, 1)],
    "CLOCK": [time(10, 10, 10), None, time(0)],
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_cells, "CHUNK_CELLS", 1)

    def saved(kind, cells, **options):
        WRITERS[kind](pl.DataFrame(cells), tmp_path / "f", **options)
        return tmp_path / "f"

    return saved


@pytest.mark.parametrize("kind", WRITERS)
def test_values_keep_their_types_and_labels_describe_them(saved, kind):
    table = load(statistics, saved(kind, CELLS, column_labels={"N": "Visits"}))[None]
    assert (table.cells, table.lines) == (CELLS, [1, 2, 3])
    assert list(table.types.values()) == ["text", "integer", "float", "date", "timestamp", "time"]
    assert table.descriptions == {1: "Visits"}


def test_sas7bdat_is_read_and_special_missing_values_are_reported(tmp_path):
    table = load(statistics, unpacked(SAS7BDAT, tmp_path))[None]
    assert table.cells == {"code": ["007", "NA"], "x": [0.1, None], "day": [date(1583, 1, 1), None]}
    assert "special missing values of 'x'" in table.warnings


@pytest.mark.parametrize(
    ("kind", "display", "stored", "cells"),
    [
        ("xpt", "TIME8.", [60, 90_000, -1], ["00:01:00", "25:00:00", "-00:00:01"]),
        ("xpt", "DATE9.", [0, 1, 2_936_550], ["1960-01-01", "1960-01-02", "+10000-01-01"]),
        ("xpt", "DATE9.", [0, 0.5], [datetime(1960, 1, 1), datetime(1960, 1, 1, 12)]),
        ("xpt", "DTDATE9.", [61], [datetime(1960, 1, 1, 0, 1, 1)]),
        ("xpt", "MONYY7.", [31], [date(1960, 2, 1)]),
        ("sav", "DATETIME23.3", [13_933_900_800.123], [datetime(2024, 5, 1, 0, 0, 0, 123_000)]),
        ("dta", "%tdDD/NN/CCYY", [1], [date(1960, 1, 2)]),
        ("dta", "%tm", [772], [772]),
    ],
)
def test_the_display_format_says_what_a_number_is(saved, kind, display, stored, cells):
    path = saved(kind, {"v": [float(one) for one in stored]}, variable_format={"v": display})
    assert load(statistics, path)[None].cells["v"] == cells


def test_spss_codes_for_missing_answers_are_kept(saved):
    labels = {"v": {1: "yes", -9: "refused"}}
    path = saved("sav", {"v": [1, -9]}, missing_ranges={"v": [-9]}, variable_value_labels=labels)
    table = load(statistics, path)[None]
    assert (table.cells, table.descriptions) == ({"v": [1, -9]}, {0: "1 = yes, -9 = refused"})


def test_each_data_set_of_a_transport_file_is_a_table(saved):
    first = saved("xpt 5", {"a": ["x", "", "y"]}, table_name="ONE").read_bytes()
    path = saved("xpt 5", {"b": [1, 2]}, table_name="TWO")
    path.write_bytes(first + path.read_bytes()[240:])
    tables = {part: table.cells for part, table in load(statistics, path).items()}
    assert tables == {"ONE": {"a": ["x", "", "y"]}, "TWO": {"b": [1, 2]}}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_is_cut_short_is_a_fault(saved, kind, monkeypatch):
    monkeypatch.setattr(typed_cells, "CHUNK_CELLS", 500)
    path = saved(kind, {"A": range(1000), "B": ["text"] * 1000})
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(FileError, match="cannot be read as"):
        load(statistics, path)


def test_a_portable_file_that_ends_after_a_row_is_a_fault(saved):
    path = saved("por", {"A": [1, 2, 3]})
    path.write_bytes(path.read_bytes().rpartition(b"3/")[0])
    with pytest.raises(FileError, match="cut short"):
        load(statistics, path)


def test_text_in_another_encoding_needs_the_setting(saved):
    path = saved("xpt", {"v": ["Muhle"]})
    path.write_bytes(path.read_bytes().replace(b"Muhle", "Mühle".encode("cp1252")))
    with pytest.raises(FileError, match="setting 'encoding'"):
        load(statistics, path)
    assert load(statistics, path, encoding="cp1252")[None].cells == {"v": ["Mühle"]}


def test_a_missing_library_is_named_with_its_install_command(saved, monkeypatch):
    path = saved("sav", CELLS)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(SetupError, match=r"pip install .pyreadstat"):
        load(statistics, path)
