import re
from pathlib import Path

import pytest

from forebay.formats.loading import FormatError, parse_format
from forebay.formats.model import Classification, Format

SOUND = "date_column: 0\nclassifications:\n  - {variable: rain, value: 1}\n"
DOCS = Path(__file__).parents[2] / "docs" / "format-files.md"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            SOUND + "frist_row: 2",
            "line 4, frist_row: there is no such key. Did you mean 'first_row'",
        ),
        (SOUND + "  - {value: -1}", "line 4, classifications[1].value: give a column's number"),
        (SOUND + "  - {variable: x}", "line 4, classifications[1].value: this key is needed"),
        (SOUND + "  - {value: 2, rollover: 9}", "line 4, classifications[1].rollover: this needs"),
        (SOUND + "  - {value: 2, value_validator_column: 0}", "validator_text go together"),
        (SOUND + "date: %d/%m/%Y", "line 4: this is not YAML"),
        (SOUND + "date: DD/MM/YYYY", "line 4, date: use codes"),
        (SOUND + 'date: "%d/%M/%Y"\ntime: "%H:%M"', "%m is the month"),
        (SOUND + 'date: "%d/%m/%Y"\ntime: "%I:%M"', "needs both %I and %p"),
        (SOUND + "timezone: Mars", "line 4, timezone[0].zone: use a name"),
        (SOUND + "timezone: [UTC, CET]", "line 4, timezone: give each zone but the last"),
        (SOUND + "location: {file_name: (}", "line 4, location.file_name: this is no regular"),
        (SOUND + "date_column: 1", "line 4: this is not YAML: found duplicate key"),
        (SOUND + "layouts:\n  - {}\n  - {first_row: x}", "line 6, layouts[1].first_row: input"),
        (SOUND + "name: !!python/name:os.getcwd", "line 4: this is not YAML"),
        ("classifications: [{value: 1}]", "date_column: say which column"),
        ("", "must be lines of 'key: value'"),
        (SOUND + "missing: &a [*a]", "more than 100,000 values"),
        ("#" * 300_000, "is over 262,144 characters"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_mistake_names_its_file_key_and_line(text, message):
    with pytest.raises(FormatError) as caught:
        parse_format(text, "rain.yaml")
    assert str(caught.value).startswith("rain.yaml") and message in str(caught.value)


def test_values_stay_as_they_were_typed():
    text = SOUND + "location: 0123\ntimezone: +01:00\nmissing: [1.50, no]\ntime_of_day: 09:00"
    definition = parse_format(text)
    assert (definition.location.text, definition.missing) == ("0123", ("1.50", "no"))
    assert (definition.timezone[0].zone, definition.time_of_day.hour) == ("+01:00", 9)


def test_the_kept_text_gives_the_same_format_and_ignores_comments():
    text = SOUND + "anchor: 9:00\naccumulate: 60\ntimezone: [{zone: CET, until: 2000-01-01}, UTC]"
    definition = parse_format(text)
    assert parse_format(definition.text()) == definition
    assert parse_format(f"# A remark\n{text}").text() == definition.text()


def test_the_manual_names_every_key_and_its_examples_load():
    manual = DOCS.read_text()
    keys = {*Format.model_fields, *Classification.model_fields}
    assert {key for key in keys if f"`{key}`" not in manual} == set()
    assert all(map(parse_format, re.findall(r"```yaml\n(.*?)```", manual, re.S)))


def test_a_count_of_lines_that_no_file_has_is_a_mistake():
    with pytest.raises(FormatError, match="first_row: input should be less"):
        parse_format("first_row: 2147483648\ndate_column: 0\nclassifications: {value: 1}")
