import csv
import io
import random

import pytest

from forebay.errors import FileError
from forebay.sdk import InputFile
from forebay.tables.model import MAX_COLUMNS
from forebay_parser.tables.readers import delimited
from forebay_parser.tables.text import blocks, records
from tests.tables.text_reading import saved, tables_of  # noqa: F401


@pytest.fixture
def read(saved):  # noqa: F811
    def read(content, name="data.csv", settings=None, **options):
        file = saved(content, name, **settings or {})
        assert delimited.claims(file)
        [table] = tables_of(delimited, file, **options)
        return table

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_the_separator_and_line_end_come_from_the_content(read, separator, end):
    table = read('id,name\n1,Ann\n2,"B,o"'.replace(",", separator).replace("\n", end))
    assert (table.titles, table.lines) == (["id", "name"], [2, 3])
    assert table.rows == [["1", "Ann"], ["2", f"B{separator}o"]]


@pytest.mark.parametrize(
    ("content", "titles", "row"),
    [
        ("a;b\n1,5;2,5\n", ["a", "b"], ["1,5", "2,5"]),
        ("a, b;c\n1,5;2\n", ["a, b", "c"], ["1,5", "2"]),
        ("a,b\n1,x;y;z\n", ["a", "b"], ["1", "x;y;z"]),
        ("sep=^\na^b\n1,2^3\n", ["a", "b"], ["1,2", "3"]),
        ("sep=;\r\na,b\r\n1,2\r\n", ["a,b"], ["1,2"]),
        ("\ufeffid,v\n1,a\n", ["id", "v"], ["1", "a"]),
        ("a,b,a,\n1,2,3,4\n", ["a", "b", "a", ""], ["1", "2", "3", "4"]),
        (",value\n0,x\n", ["", "value"], ["0", "x"]),
        ("id, name \n1, pad \n", ["id", "name"], ["1", " pad "]),
        ('id,"Net\nweight"\n1,40\n', ["id", "Net\nweight"], ["1", "40"]),
        ('a,b\r\n"x\r\n""y""\n\nz\r",\r\n', ["a", "b"], ['x\r\n"y"\n\nz\r', None]),
        ('a,b,c\n5" pipe,"",NA\n', ["a", "b", "c"], ['5" pipe', None, "NA"]),
        ('a,b\n"""",""\n', ["a", "b"], ['"', None]),
        ("a,b\nx\ufeff,\x0c\u2028\n", ["a", "b"], ["x\ufeff", "\x0c\u2028"]),
        ("a,b\nx^,#\n", ["a", "b"], ["x^", "#"]),
    ],
)
def test_titles_are_trimmed_and_cells_are_as_written(read, content, titles, row):
    table = read(content)
    assert (table.titles, table.rows, table.bad) == (titles, [row], [])


def test_names_of_groups_of_columns_are_a_title_only_above_a_plain_header(read):
    assert read("Who,,Size,\nid,name,w,h\n1,Ann,2,3\n").titles == ["id", "name", "w", "h"]
    assert read("a,,b,\nw,x,y,z\nk,l,m,n\n").titles == ["a", "", "b", ""]


@pytest.mark.parametrize("header", ["id, city", "id,city", '"id", "city"'])
def test_a_space_may_stand_before_a_quote(read, header):
    table = read(f'{header}\n1, "Rome, IT"\n2, Oslo\n3, " x "\n4, \n')
    assert (table.titles, table.bad) == (["id", "city"], [])
    assert table.rows == [["1", "Rome, IT"], ["2", "Oslo"], ["3", " x "], ["4", None]]


def test_a_space_before_a_quote_that_comes_late_is_named_as_the_cause(read):
    table = read("id,city\n" + "1, Oslo\n" * 300 + '2, "Rome, IT"\n')
    assert "no space stands before it" in table.messages


def test_a_quote_within_a_quoted_cell_is_not_blamed_for_extra_cells(read):
    table = read("id,note\n" + "1,ok\n" * 300 + '2,"sir, ""x""",extra\n')
    assert "has 3 cells" in table.messages
    assert "quote" not in table.messages


@pytest.mark.parametrize(
    "content",
    ['a;b\n1;"x;\ny";\n2;;\n3;z;\n', 'a;b\n1;"x;\ny";\n2;;\n3;z', 'a;b;\n1;"x;\ny"\n2;\n3;z\n'],
)
def test_the_rows_or_the_header_may_end_in_a_spare_separator(read, content):
    table = read(content)
    assert (table.titles, table.bad) == (["a", "b"], [])
    assert table.rows == [["1", "x;\ny"], ["2", None], ["3", "z"]]


def test_a_spare_separator_hides_no_missing_cell_or_title(read):
    assert read("a,b\n1,x,\n2,y,\n3,\n").bad == [(4, "3,", "columns")]
    assert read("a,b\nr1,1,\nr2,2,\nr3,3,x\n").rows == []


def test_a_header_is_no_title_above_rows_that_another_separator_would_split(read):
    assert read("id,tags\n1,a;b\n2,c;3\n").rows == [["1", "a;b"], ["2", "c;3"]]


def test_a_file_can_have_one_column(read):
    table = read('name\nAnn\n\n"Bo, jr"\na;b\nCy\n')
    assert (table.rows, table.lines) == ([["Ann"], ["Bo, jr"], ["a;b"], ["Cy"]], [2, 4, 5, 6])


def test_rows_without_text_are_left_out_and_the_others_keep_their_lines(read):
    table = read('\n,\na,b\n\n1,"x\ny"\n,\n"",""\n , \n,,,\n2,z\n\n')
    assert (table.lines, table.bad) == ([5, 11], [])


@pytest.mark.parametrize(("content", "titles"), [("", []), ("\n \n", []), ("a,b", ["a", "b"])])
def test_a_file_without_rows_is_an_empty_table(read, content, titles):
    table = read(content)
    assert (table.titles, table.rows, table.bad) == (titles, [], [])


def test_without_a_header_the_first_row_is_kept(read):
    table = read("x,\ny,2\n3\n", header=False)
    assert (table.titles, table.rows) == (["", ""], [["x", None], ["y", "2"]])
    assert table.bad == [(3, "3", "columns")]


@pytest.mark.parametrize(
    "above",
    ["Visits\n", "Visits,\n", ",\nVisits\nMarch\n\n", "# made by x\n", '"Visits, March"\n'],
)
@pytest.mark.parametrize("separator", ",;")
def test_a_title_above_the_header_is_passed_over_with_a_warning(read, above, separator):
    table = read(f"{above}id,who\n1,Ann\n2,Bo\n".replace(",", separator))
    assert (table.titles, table.rows) == (["id", "who"], [["1", "Ann"], ["2", "Bo"]])
    assert table.lines[0] == above.count("\n") + 2
    assert [warning.rule for warning in table.warnings] == ["title"]


@pytest.mark.parametrize("content", ["name\nLee, Ann\nDoe, Bo\n", "v\n1,5\n2,5\n", "T\na;b\nx;y\n"])
def test_what_may_be_a_title_or_a_header_is_not_guessed(read, content):
    table = read(content)
    assert (table.rows, len(table.bad)) == ([], 2)
    assert "If line 1 is a title above the header" in table.messages


def test_a_row_of_the_wrong_width_is_set_aside_with_its_text(read):
    table = read('k;v\n pad ;1\nx;2;3\ny\nz;4;\n"a\nb";5;6\nw;7\n')
    assert table.rows == [[" pad ", "1"], ["w", "7"]]
    assert [row[:2] for row in table.bad] == [
        (3, "x;2;3"),
        (4, "y"),
        (5, "z;4;"),
        (6, '"a\nb";5;6'),
    ]
    assert "The row has 3 cells, but the header on line 1 has 2." in table.messages


@pytest.mark.parametrize("wrong", ['2,"Bo"x', '2,"Bo', '"2,Bo'])
@pytest.mark.parametrize("following", ['3,"Cy"', "3,Cy", '3,"C\ny"'])
def test_a_wrong_quote_costs_no_other_row(read, wrong, following):
    table = read(f'id,who\n1,"Ann"\n{wrong}\n{following}\n4,Di\n')
    assert [row[0] for row in table.rows] == ["1", "3", "4"]
    assert table.bad == [(3, wrong, "quote")]


def test_a_wrong_quote_in_the_header_rejects_the_file(read):
    with pytest.raises(FileError, match="quote") as raised:
        read('\nid,"who\n1,Ann\n')
    assert raised.value.line == 2


def test_an_open_quote_is_given_up_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_LINE_CHARACTERS", 50)
    table = read('a,b\n1,"open\n' + "2,x\n" * 60)
    assert (table.bad, table.lines) == ([(2, '1,"open', "quote")], list(range(3, 63)))


def test_lines_that_all_leave_a_quote_open_are_not_each_followed_to_the_end():
    class Counted(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            return super().__getitem__(index)

    lines = Counted(['a","b\n'] * 1000)
    found = list(records.records(lines, range(1000), records.Dialect(",", "minimal")))
    assert [record.cells for record in found] == [None] * 1000
    assert lines.reads < 5000


def test_quotes_are_ordinary_characters_if_the_registry_says_so(read):
    table = read('a\tb\n"x\t"y" z\n""\t\n', quoting="none")
    assert table.rows == [['"x', '"y" z'], ['""', None]]


def test_only_nonnumeric_quoting_marks_a_quoted_number_as_text(read):
    content = '"a","b","c","d"\n"x""",1,"1","2024-01-01"\n'
    assert read(content, quoting="nonnumeric").types == {2: "text"}
    assert read(content, quoting="all").types == read(content).types == {}


@pytest.mark.parametrize(
    "cell", ["x" * 5_000_000, ("x" * 999 + "\r\n") * 9000], ids=["line", "lines"]
)
def test_a_cell_can_hold_megabytes(tmp_path, cell):
    (path := tmp_path / "a.csv").write_bytes(f'id,body\n1,"{cell}"\n2,ok\n'.encode())
    [table] = tables_of(delimited, InputFile(path, path.name, {}))
    assert table.rows == [["1", cell], ["2", "ok"]]


def test_a_table_can_be_as_wide_as_the_limit_and_no_wider(read):
    row = ",".join(f"é{column}" for column in range(MAX_COLUMNS))
    assert len(read(f"{row}\n{row.upper()}\n").rows[0]) == MAX_COLUMNS
    with pytest.raises(FileError, match="columns"):
        read(f"{row},more\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_comes_from_the_setting(read, encoding, line, end):
    content = "id,who\n1,Ann\n2,Zoë\n".replace("\n", end).encode(encoding)
    assert read(content, settings={"encoding": encoding}).rows[1] == ["2", "Zoë"]
    with pytest.raises(FileError, match="setting 'encoding'") as raised:
        read(content)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("name", "content", "is_table"),
    [
        ("readme_counts.csv", "n\n1\n", True),
        ("export.txt", "id|who\n1|Ann\n", True),
        ("export", "id, who\n1, Ann\n", True),
        ("README", "a,b\n1,2\n", False),
        ("notes.txt", "These are the files, as sent.\nAsk Ann, or Bo.\n", False),
        ("notes.txt", "Some words\nand more\n", False),
        ("page.html", "<p>a,b</p>\n<p>c,d</p>\n", False),
        ("photo.csv", bytes(range(256)) * 4, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_a_table_is_claimed(saved, name, content, is_table):  # noqa: F811
    assert delimited.claims(saved(content, name)) == is_table


@pytest.mark.parametrize("seed", range(25))
def test_what_the_csv_module_writes_is_read_as_it_reads_it(read, seed):
    rng = random.Random(seed)
    width, separator = rng.randint(2, 5), rng.choice(",;\t|")
    signs = [*"abc12 é,;|", '"', "\n", "\r\n", "\r"][: rng.choice([10, 11, 14])]
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(f"t{column}" for column in range(width))
    for _ in range(30):
        cells = width + rng.choice([0] * 10 + [-1, 1])
        writer.writerow("".join(rng.choices(signs, k=rng.randrange(4))) for _ in range(cells))
    text.seek(0)
    reader, line, rows, bad = csv.reader(text, delimiter=separator), 1, {}, []
    for cells in reader:
        if line > 1 and "".join(cells).strip(" "):
            if len(cells) == width:
                rows[line] = [cell or None for cell in cells]
            else:
                bad.append(line)
        line = reader.line_num + 1
    table = read(text.getvalue())
    assert list(zip(table.lines, table.rows, strict=True)) == list(rows.items())
    assert [row[0] for row in table.bad] == bad


@pytest.mark.parametrize("seed", range(15))
def test_any_text_gives_what_reading_it_record_by_record_gives(read, seed):
    rng = random.Random(seed)
    body = "".join(
        rng.choices(['"', '""', ",", "\n", "\r\n", "a", " "], [1, 1, 4, 3, 1, 5, 1], k=300)
    )
    lines, start, rows, bad = body.splitlines(keepends=True), 0, [], []
    while start < len(lines):
        reader = csv.reader(lines[start:], strict=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:
            cells, used = ["wrong"], 1
        if "".join(cells).strip(" "):
            if len(cells) == 2:
                rows.append((start + 3, [cell or None for cell in cells]))
            else:
                bad.append(start + 3)
        start += used
    table = read(f"sep=,\nx,y\n{body}")
    assert list(zip(table.lines, table.rows, strict=True)) == rows
    assert [row[0] for row in table.bad] == bad


def test_a_space_after_every_separator_is_no_part_of_a_cell(read):
    assert read("id, zip\n1, 007\n2, \n").rows == [["1", "007"], ["2", None]]
    assert read("id, zip\n1, 007\n2,x\n").rows == [["1", " 007"], ["2", "x"]]


@pytest.mark.parametrize("header", ["id,n\n", '\ufeff"id","n"\n', "\ufeffid,n,\n"])
def test_joined_files_lose_their_repeated_header(read, header):
    end = ",\n" if header.endswith(",\n") else "\n"
    table = read(f"{header}1,n{end}{header}2,x{end}")
    assert (table.lines, table.bad) == ([2, 4], [])
    assert [one.line for one in table.warnings] == [3]


def test_a_header_that_looks_like_data_is_named(read):
    assert "header: false" in read("2024-05-01,2.5\n2024-05-02,3\n").warnings[0].message
    assert read(",2023,2024\nx,1,2\n").warnings == []
