"""Exports that come back from a spreadsheet or a script."""

import pytest

from forebay.export.columns import exported
from forebay.export.formats import KINDS
from tests.importers.test_track_exports import SAVED_AGAIN, each_line

NOON = "2024-05-01T12:00:00Z"
VALUES = {
    **dict.fromkeys(("time", "start_time"), NOON),
    **dict.fromkeys(("platform", "location"), "HERON"),
    **dict.fromkeys(("latitude", "longitude", "elevation_m", "value"), "4.125"),
    **{"variable": "level", "text": "Ready", "kind": "Buoy", "wkt": "POINT (1 2)"},
}
CHANGES = {
    **{name: SAVED_AGAIN[name] for name in ("tabs", "decimal commas", "quotes", "a title")},
    "spaces": lambda text: text.replace(",", ", "),
    "reversed": lambda text: each_line(text, lambda line: ",".join(line.split(",")[::-1])),
    "no source": lambda text: each_line(text, lambda line: line.rsplit(",", 4)[0]),
    "an offset": lambda text: text.replace(NOON, "2024-05-01 14:00:00+02:00"),
}


def export(kind):
    return ",".join(names := exported(kind)) + "\n" + ",".join(VALUES.get(one, "") for one in names)


def rows(imported, kind):
    assert (imported.importers, imported.errors, imported.questions) == (["Forebay CSV"], [], [])
    return [row | {"line": None} for row in imported.rows[kind]]


@pytest.mark.parametrize("kind", KINDS)
def test_an_export_that_was_saved_again_gives_the_same_row(run, kind):
    original = rows(run(export(kind)), kind)
    assert len(original) == 1
    for name, change in CHANGES.items():
        assert rows(run(change(export(kind))), kind) == original, name


def test_a_time_that_lost_its_zone_is_asked_about(run):
    assert run(export("states").replace(NOON, "2024-05-01 12:00")).questions == ["timezone"]


def test_a_renamed_column_is_an_error_and_an_added_one_is_named(run):
    assert run(export("states").replace("_m,", "_ft,")).errors == [(1, None, "header")]
    added = run(each_line(export("states"), lambda line: line + ",checked"))
    assert len(rows(added, "states")) == 1
    assert "'checked'" in added.warnings


def test_a_year_below_zero_is_no_time(run):
    assert run(export("states").replace("2024", "-024")).errors == [(2, "time", "time")]
