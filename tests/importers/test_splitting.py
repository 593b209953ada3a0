import csv
import io
import random

import pytest

from forebay.jobs import MAX_FINDINGS
from forebay.sdk import InputFile, input_file, split_delimited, splitting

HEADER = "time,level,note\n"
ROW = "2024-05-01T00:00Z,1.5,fine\n"


@pytest.mark.parametrize("seed", range(20))
def test_records_and_their_lines_are_those_that_a_csv_writer_wrote(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", chance.choice([1, 30, 1000]))
    text, written = io.StringIO(), []
    quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    for _ in range(12):
        cells = ["x^", *("".join(chance.choices('ab,"\né', k=chance.randrange(4))) for _ in "12")]
        written.append((text.getvalue().count("\n") + 1, cells))
        csv.writer(text, quoting=quoting).writerow(cells)
        text.write("\n" * chance.randrange(2))
    (tmp_path / "a").write_bytes(text.getvalue().encode())
    file = InputFile(tmp_path / "a", "a.csv", {})
    chunks = split_delimited(file.lines(), ",", file.findings)
    assert [record for rows in chunks for record in rows.frame.iter_rows()] == written
    assert file.findings.error_count == 0


def test_short_and_long_rows_are_errors(run):
    result = run(HEADER + ROW + ROW[:-6] + "\n\n" + ROW.replace("\n", ",more\n") + ROW)
    assert result.errors == [(3, None, "fields"), (5, None, "fields")]
    assert "The line has 2 fields, but the header has 3." in result.messages


def test_an_unclosed_quote_is_reported_on_the_line_where_it_opens(run):
    assert run(HEADER + ROW + ROW.replace("fine", '"fine') + ROW * 3).errors == [(3, None, "quote")]


def test_lines_after_a_wrong_quote_are_still_checked(run):
    rows = [ROW.replace("fine", '"fine'), ROW.replace("1.5", '"high"'), ROW]
    assert run(HEADER + ROW + "".join(rows)).errors == [(3, None, "quote"), (4, "level", "number")]


def test_an_inch_mark_is_an_ordinary_character(run):
    assert run(HEADER + ROW.replace("fine", '6" pipe') * 2).column("line") == [2, 3]


def test_an_unclosed_quote_does_not_gather_the_rest_of_the_file(run, monkeypatch):
    monkeypatch.setattr(splitting, "MAX_LINE_CHARACTERS", 100)
    assert run(HEADER + ROW.replace("fine", '"fine') + ROW * 9).errors == [(2, None, "quote")]


def test_a_line_without_end_is_an_error(run, monkeypatch):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", 50)
    monkeypatch.setattr(input_file, "MAX_LINE_CHARACTERS", 100)
    assert run(HEADER + ROW + "9" * 500).errors == [(3, None, "limit")]


def test_a_report_quotes_little_and_counts_every_error(run, monkeypatch):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", 100_000)
    remarks = run(HEADER + ROW + ROW.replace("1.5", "x" * 200) * 3000).remarks
    assert (remarks.error_count, len(remarks.errors)) == (3000, MAX_FINDINGS)
    assert remarks.errors[0].message.startswith(f"'{'x' * 80}…' is not a number")


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_is_an_error_until_the_setting_names_it(run, encoding, line):
    content = "time,station,level\n2024-05-01T00:00Z,Mühle,1\n".encode(encoding)
    assert run(content).errors == [(line, None, "encoding")]
    result = run(content, encoding=encoding)
    assert (result.column("location"), result.inputs) == (["Mühle"], {"encoding": encoding})


def test_a_file_that_is_not_in_the_encoding_that_is_set_is_an_error(run):
    assert set(run(b"240501", "a.rep", encoding="utf-16").errors) == {(None, None, "encoding")}
