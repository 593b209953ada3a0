import sys
from datetime import UTC, date, datetime

import pytest

from forebay.errors import FileError, SetupError
from forebay_parser.tables.readers import fst
from tests.tables.made_with_r import FST, unpacked
from tests.tables.typed_files import load


@pytest.mark.parametrize("settings", [{}, {"buffer": "1"}])
def test_each_type_of_r_keeps_its_values(tmp_path, settings):
    table = load(fst, unpacked(FST, tmp_path), **settings)[None]
    assert table.lines == [1, 2, 3]
    assert table.cells == {
        "code": ["007", "NA", None],
        "kind": ["b", None, "a"],
        "ok": [True, None, False],
        "big": [9007199254740993, None, 1],
        "x": [0.1, None, 2],
        "day": [date(1500, 3, 1), None, date(2024, 5, 1)],
        "at": [
            datetime(2024, 5, 1, 12, 0, 0, 123_000, UTC),
            None,
            datetime(2024, 1, 1, tzinfo=UTC),
        ],
        "span": ["01:30:00", None, "25:00:00"],
    }


@pytest.mark.parametrize("kept", [100, 500, 700, 820])
def test_a_file_that_is_cut_short_is_a_fault(tmp_path, kept):
    path = unpacked(FST, tmp_path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FileError, match="as FST"):
        load(fst, path)


def test_a_missing_library_is_named_with_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fstio", None)
    with pytest.raises(SetupError, match=r"pip install .fstio"):
        load(fst, unpacked(FST, tmp_path))
