"""Splits numbered lines into cells, at whitespace or at a separator."""

import csv
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from forebay.errors import FileError
from forebay.findings import Findings
from forebay.sdk.input_file import MAX_LINE_CHARACTERS, InputFile, is_plain_text
from forebay.sdk.rows import Rows, selected

#: No text holds a NUL, so cells that Python made can be joined by it and split again by column.
CELL_END = "\0"
MAX_FIELDS = 20_000
#: More, since a narrative or a shape is one line of many words.
MAX_WORDS = 500_000
MAX_RECORD_LINES = 100_000

_TEXT = pl.col("text")
_WORD = r'"[^"]*"\S*|\S+'
_SPACES = " \t\n\v\f\r"
_UNCLOSED = "A quote that opens on this line is not closed, or text follows its closing quote."

csv.field_size_limit(2 * MAX_LINE_CHARACTERS)


def split_words(lines: pl.DataFrame, findings: Findings) -> Rows:
    """Split at runs of spaces and tabs, but not inside double quotes. Blank lines are left out."""
    _check_count(lines, _TEXT.str.count_matches(_WORD), MAX_WORDS, "words")
    # Most files need no regular expression, which takes four times as long.
    if lines["text"].str.contains('[\t"\u00a0]').any():
        frame = _with_cells(lines, _TEXT.str.extract_all(_WORD))
    else:
        frame = _with_cells(lines, _TEXT.str.split(" "))
        if not (frame["cells"].explode(empty_as_null=False) == "").any():
            return Rows(frame, findings, padded=False)
        frame = _with_cells(frame, pl.col("cells").list.filter(pl.element() != ""))
    frame = frame.filter(pl.col("cells").list.len() > 0)
    return Rows(frame, findings, padded=False)


def split_delimited(
    chunks: Iterable[pl.DataFrame], separator: str, findings: Findings
) -> Iterator[Rows]:
    """Split at a separator, with quotes as in CSV. Records that hold no text are left out."""
    between = f"\\x{ord(separator):02x}"
    simple_cell = f'(?: *"[^"{between}]*" *|[^"{between}]*)'
    is_simple = _TEXT.str.contains(f"^{simple_cell}(?:{between}{simple_cell})*$")
    unfinished = None
    for lines in chunks:
        if unfinished is not None:
            lines, unfinished = pl.concat([unfinished, lines]), None
        joint, whole = separator, lines["text"].str.join(separator).item()
        is_padded = not whole.isascii() or any(s in whole for s in _SPACES if s != separator)
        if '"' in whole:
            hard = lines.select(is_simple.not_().arg_true()).to_series().to_list()
            if hard:
                lines, unfinished = _unquote(lines, hard, separator, findings)
                joint, is_padded = CELL_END, True
            else:
                lines = lines.with_columns(_TEXT.str.replace_all('"', "", literal=True))
        has_text = lines["text"].str.contains(f"[^\\s\\x00{between}]")
        if has_text.any():
            lines = lines if has_text.all() else lines.filter(has_text)
            _check_count(lines, _TEXT.str.count_matches(joint, literal=True) + 1, MAX_FIELDS)
            yield Rows(_with_cells(lines, _TEXT.str.split(joint)), findings, is_padded)
    if unfinished is not None:
        findings.error(_UNCLOSED, rule="quote", line=unfinished["line"][0])


def read_record(
    texts: Sequence[str],
    start: int,
    separator: str,
    *,
    has_ends: bool = False,
    skips_spaces: bool = True,
) -> tuple[list[str] | None, int]:
    """The cells of the record at an index, or None if its quotes are wrong, and the next index.

    The next index is past `len(texts)` if the record goes on after the last text.
    `has_ends` is for texts that have their line ends. `skips_spaces` is about those before a cell.
    """
    end, line_end = start, "" if has_ends else "\n"
    last = min(len(texts), start + MAX_RECORD_LINES)

    def following() -> Iterator[str]:
        nonlocal end
        while (end := end + 1) <= last:
            yield texts[end - 1] + line_end

    reader = csv.reader(
        following(), delimiter=separator, skipinitialspace=skips_spaces, strict=True
    )
    try:
        return next(reader), end
    except csv.Error:
        # The line that showed the fault may itself be sound. Going back further would be quadratic.
        return None, end if end > len(texts) else max(end - 1, start + 1)


def too_wide(line: int, limit: int = MAX_FIELDS, what: str = "columns") -> FileError:
    message = f"The line has over {limit:,} {what}, which is the limit."
    return FileError(message, rule="limit", line=line)


def check_first_lines(file: InputFile) -> None:
    """For text of no known format, so that a limit is named and no table is searched for."""
    with file.path.open(encoding="latin-1") as stream:
        if not is_plain_text(stream.read(1024)):
            return
    if (lines := next(file.lines(noisy=True), None)) is None:
        return
    for separator in ",;\t|":
        _check_count(lines, _TEXT.str.count_matches(separator, literal=True) + 1, MAX_FIELDS)


def _check_count(lines: pl.DataFrame, count: pl.Expr, limit: int, what: str = "columns") -> None:
    """Before splitting, since a cell takes many times the memory of its separator."""
    is_long = lines["text"].str.len_bytes() >= limit
    if is_long.any() and (wide := lines.filter(is_long).filter(count > limit)).height:
        raise too_wide(wide["line"][0], limit, what)


def _with_cells(lines: pl.DataFrame, cells: pl.Expr) -> pl.DataFrame:
    return selected(lines, "line", cells.alias("cells"))


def _unquote(
    lines: pl.DataFrame, hard: list[int], separator: str, findings: Findings
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Records with `CELL_END` between their cells, and the lines of one that is not yet closed."""
    texts, first_line = lines["text"].to_list(), lines["line"][0]
    records = [text.replace('"', "").replace(separator, CELL_END) for text in texts]
    unfinished, end = None, 0
    for start in hard:
        if start < end:
            continue
        cells, end = read_record(texts, start, separator)
        records[start:end] = [""] * (min(end, len(texts)) - start)
        if cells is not None:
            records[start] = CELL_END.join(cells)
        elif end - start >= MAX_RECORD_LINES:
            message = f"{_UNCLOSED} A record may have {MAX_RECORD_LINES:,} lines."
            raise FileError(message, rule="quote", line=first_line + start)
        elif end <= len(texts):
            findings.error(_UNCLOSED, rule="quote", line=first_line + start)
        elif sum(map(len, texts[start:])) + len(texts) - start > MAX_LINE_CHARACTERS:
            message = f"{_UNCLOSED} A record may have {MAX_LINE_CHARACTERS:,} characters."
            raise FileError(message, rule="quote", line=first_line + start)
        else:
            unfinished = lines[start:]
    return lines.with_columns(text=pl.Series(records, dtype=pl.String)), unfinished
