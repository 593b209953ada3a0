import math

import polars as pl
import pytest

from forebay.findings import Findings
from forebay_validator.basic import check_basic


def errors(kind, **columns):
    rows = pl.DataFrame(columns).cast(pl.Float64).with_row_index("line", offset=1)
    findings = Findings()
    check_basic(kind, rows, findings)
    return findings.remarks().errors


@pytest.mark.parametrize(
    ("column", "field", "lowest", "highest"),
    [
        ("latitude", "latitude", -90, 90),
        ("longitude", "longitude", -180, 180),
        ("heading_deg", "heading", 0, 360),
        ("course_deg", "course", 0, 360),
    ],
)
def test_bounds_are_inclusive_and_absent_values_pass(column, field, lowest, highest):
    values = [lowest - 1e-6, lowest, None, highest, highest + 1e-6, math.nan, math.inf]
    found = errors("states", **{column: values})
    assert [error.line for error in found] == [1, 5, 6, 7]
    assert {(error.field, error.rule) for error in found} == {(field, "range")}


def test_a_contact_is_checked_too_and_the_message_gives_value_and_bounds():
    [error] = errors("contacts", latitude=[91.5], longitude=[None])
    assert error.message == "The latitude is 91.5°, but must be from -90° to 90°."


def test_a_column_of_the_same_name_in_a_users_table_is_not_checked():
    assert errors("rows", latitude=[91.5]) == []
