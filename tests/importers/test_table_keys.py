"""Columns that tell a table's series apart under a title that the general reader does not know."""

import pytest


def table(titles, *rows):
    """Each row starts with its minute."""
    return f"time,{titles}\n" + "".join(f"2024-05-01T00:{row[:2]}Z{row[2:]}\n" for row in rows)


NAMED = table("name,level", "00,A,1", "05,B,20", "10,A,2")
SENSORS = table("station,sensor,level", "00,W,up,1", "05,W,down,2", "10,W,up,3")
DEPTHS = table("depth (m),temp", "00,1,9", "00,5,8", "10,1,9", "10,5,7")
BLOCKS = table("Fluss,level", "00,Aa,1", "10,Aa,2", "05,Ems,20", "15,Ems,21")


@pytest.mark.parametrize(
    ("content", "title", "field", "names"),
    [
        (NAMED, "name", "location", ["A", "B", "A"]),
        (SENSORS, "sensor", "qualifiers", ["sensor=up", "sensor=down", "sensor=up"]),
        (DEPTHS, "depth (m)", "qualifiers", ["depth (m)=1", "depth (m)=5"] * 2),
        (BLOCKS, "fluss", "location", ["Aa", "Aa", "Ems", "Ems"]),
    ],
)
def test_a_likely_key_is_asked_about_and_then_keeps_series_apart(run, content, title, field, names):
    (question,) = run(content).remarks.questions
    assert (question.key, question.suggestion) == ("series_columns", title)
    result = run(content, series_columns=title)
    assert (result.column(field), result.questions, result.warnings) == (names, [], "")
    assert run(content, series_columns="none").questions == []


@pytest.mark.parametrize(
    "content",
    [
        table("sky,level", "00,clear,1", "05,rain,2", "10,clear,3"),
        table("sky,level", "10,clear,1", "05,clear,2", "00,rain,3"),
        table("name,level", "00,A,1", "05,A,2"),
        table("id,level", "00,r1,1", "05,r2,2"),
        table("depth,temp", "00,1.5,9", "05,1.6,9", "10,1.5,9"),
        table("site id,site name,level", "00,1,Weir,1", "00,2,Mill,2", "05,1,Weir,3"),
        table("lat,lon,wind speed", "00,50,4,3", "05,50,4,6"),
    ],
)
def test_an_ordinary_table_raises_no_question(run, content):
    result = run(content)
    assert (result.errors, result.questions) == ([], [])
