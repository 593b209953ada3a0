"""Puts a suggested format together: which files it is for, their layout, times and values."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from forebay.formats.loading import FormatError, parse_format
from forebay.sdk import FileError, InputFile
from forebay_parser.importers import BUILT_IN
from forebay_parser.importers.series.table_layout import statements
from forebay_parser.suggesting.sample import Sample, find_sample
from forebay_parser.suggesting.time_keys import time_keys
from forebay_parser.suggesting.value_keys import value_keys
from forebay_parser.suggesting.yaml_lines import comment, entry, open_entry

_MAX_NAME_LENGTH = 60
_MAX_SIGNATURE_LENGTH = 200
#: A format passes over this many rows below its titles unless it is told.
_FOUND_SUBTITLES = 3
_LOCATION_NOTE = (
    "The sample does not clearly name its location, so Forebay will ask. Give a name, or take it "
    "from each file's name or from a line above the titles, as with {preamble: 'Site: (.+)'}."
)


@dataclass(frozen=True)
class Suggestion:
    name: str
    #: A valid format file, with comments.
    yaml: str
    #: The built-in importer that reads the sample as it is, if any.
    known_as: str | None


def suggest_format(file: InputFile, name: str | None = None) -> Suggestion:
    """The file's settings are written into the format. Without a table, it raises a `FileError`."""
    known = next((one.name for one in BUILT_IN if not one.fallback and one().claims(file)), None)
    already = f"Forebay already reads this file as {known}, without a format file."
    try:
        sample = find_sample(file)
        sections = [_layout_keys(sample), time_keys(sample), _location_keys(sample)]
        for role in sample.roles_in_preamble:
            sections[-1] += _from_preamble(sample, role)
        sections.append(value_keys(sample))
    except FileError as fault:
        if known and fault.rule != "encoding":
            raise FileError(already, rule="known") from None
        raise
    name = name or f"Like {PurePosixPath(file.name).stem}"[:_MAX_NAME_LENGTH].strip()
    opening = comment(f"Suggested from {file.name}. Check it before use.")
    if known:
        opening += comment(f"{already} To use this one instead, give it as the setting 'format'.")
    sections.insert(0, [*opening, *entry("name", name), *_claiming_keys(sample)])
    yaml = "\n\n".join("\n".join(lines).strip("\n") for lines in sections if lines) + "\n"
    try:
        parse_format(yaml, "The sample does not fit a format file")
    except FormatError as problem:
        raise FileError(str(problem), rule="limit") from None
    return Suggestion(name, yaml, known)


def _claiming_keys(sample: Sample) -> list[str]:
    header, file = sample.header, sample.header.sheet.file
    lines = entry("extension", file.suffix[1:]) if file.suffix else []
    # A zone above the titles is written into the format, so files of another must not be claimed.
    texts = [text for role, _, text in statements(header.preamble) if role == "timezone"]
    if not sample.has_titles:
        pattern = re.sub(r"[0-9*?\[\]]+", "*", file.name)
        lines += entry("file_name", pattern, "In formats/, it reads the files of such a name.")
    elif not sample.goes_by_titles:
        titles = "\t".join(header.titles.cells)
        titles = file.head[header.titles.line - 1] if header.sheet.separator else titles
        texts.append(titles.strip()[:_MAX_SIGNATURE_LENGTH])
    note = "In formats/, it reads only the files that have this text."
    return lines + (entry("signature", texts, note) if texts else [])


def _layout_keys(sample: Sample) -> list[str]:
    header, sheet = sample.header, sample.header.sheet
    lines = entry("encoding", encoding) if (encoding := sheet.file.setting("encoding")) else []
    if sheet.separator:
        lines += entry(
            "delimiter", {"\t": "tab", " ": "space"}.get(sheet.separator, sheet.separator)
        )
    elif question := sheet.file.findings.questions.get("sheet"):
        lines += entry("sheet", sheet.name, f"{question.message} This is written for the first.")
    elif sheet.file.setting("sheet"):
        lines += entry("sheet", sheet.name)
    if not sample.goes_by_titles or len(header.subtitles) > _FOUND_SUBTITLES:
        if sample.has_titles:
            lines += entry("header_row", header.titles.line - 1, "The lines above the titles.")
        note = "The lines above the data. Columns count from 0."
        lines += entry("first_row", sample.layout.body.first_line - 1, note)
    elif header.preamble:
        lines += comment(
            f"The titles, here on line {header.titles.line}, are found wherever they are."
        )
    if header.subtitles:
        lines += entry("unit_row", True, "The row below the titles gives the units.")
    return lines + _footer_keys(sample)


def _footer_keys(sample: Sample) -> list[str]:
    if not sample.footer:
        return []
    record, count = sample.footer
    start = re.match(r"[^0-9]{1,30}", record.text(0).strip())
    # A count would cost a file without the footer its last row.
    if count == 1 and start and sample.layout.time[0] == 0:
        return entry("comment", start[0].strip(), "The line below the data starts like this.")
    return entry("footer_rows", count, "The lines of text below the data.")


def _location_keys(sample: Sample) -> list[str]:
    if "location" in sample.layout.shared:
        return []
    if "location" in sample.layout.stated:
        return _from_preamble(sample, "location")
    if given := sample.header.sheet.file.setting("location"):
        return entry("location", given)
    return open_entry("location", {"file_name": "^([^_.]+)"}, _LOCATION_NOTE)


def _from_preamble(sample: Sample, role: str) -> list[str]:
    """An expression and not the text, since the next file may say something else."""
    label, text = next(each[1:] for each in statements(sample.header.preamble) if each[0] == role)
    words = r"\W+".join(re.findall(r"\w+", label))
    expression = rf'(?i)^\W*{words}\W*?[=:,;|\t][ \t",;|]*([^"]*[^\s,;|"])'
    return entry(role, {"preamble": expression}, f"In the sample: {text}")
