"""Loads platforms from a CSV file, whole or not at all."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from forebay.errors import UsageError
from forebay.file_settings import did_you_mean
from forebay.names import folded
from forebay.platforms.edits import add_platform, edit_platform, with_identity
from forebay.platforms.lookup import platforms_where
from forebay.platforms.model import Platform, PlatformEdit
from forebay.settings_file import validated
from forebay.store.database import Transaction
from forebay.stray_labels import is_fence, is_total

_COLUMNS = list(PlatformEdit.model_fields)
_HEADER = re.compile(r'(?i)(^|[,;\t])[ "]*name[ "]*([,;\t]|\s*$)')


async def load_platforms(transaction: Transaction, content: bytes, who: str) -> list[Platform]:
    """A row updates the platform of its name, nationality and identifier, or else adds one."""
    try:
        rows = list(_rows(content.decode("utf-8-sig")))
    except UnicodeDecodeError as problem:
        line = content.count(b"\n", 0, problem.start) + 1
        raise UsageError(f"Line {line} is not UTF-8. Save the file as 'CSV UTF-8'.") from None
    rows_by_name = Counter(folded(edit.name) for _, edit in rows)
    loaded = []
    for line, edit in rows:
        known = await with_identity(transaction, edit)
        if not known and rows_by_name[folded(edit.name)] == 1:
            known = await _only_unconfirmed(transaction, edit)
        try:
            if known:
                edit.synonyms = [*known.synonyms, *(edit.synonyms or [])]
                loaded.append(await edit_platform(transaction, known.id, edit, who))
            else:
                loaded.append(await add_platform(transaction, edit, who))
        except UsageError as problem:
            raise UsageError(f"Line {line}: {problem}") from None
    return loaded


async def _only_unconfirmed(transaction: Transaction, edit: PlatformEdit) -> Platform | None:
    """The platform that a file made of this name, if the row can be of no other."""
    match await platforms_where(transaction.execute, "folded = $1", folded(edit.name)):
        case [one] if not one.confirmed and one.fits(edit.nationality, edit.identifier):
            return one
    return None


def _rows(text: str) -> Iterator[tuple[int, PlatformEdit]]:
    lines = io.StringIO(text, newline="").readlines()
    start = next((number for number, line in enumerate(lines) if _HEADER.search(line)), None)
    if start is None:
        raise UsageError(f"The file needs a header with some of: {', '.join(_COLUMNS)}.")
    reader = csv.reader(lines[start:], delimiter=max(",;\t", key=lines[start].count), strict=True)
    try:
        titles = [title.strip().lower() for title in next(reader)]
        for title in filter(None, titles):
            if title not in _COLUMNS or titles.count(title) > 1:
                hint = did_you_mean(title, _COLUMNS)
                raise UsageError(f"Line {start + 1}: unknown or repeated column {title!r}. {hint}")
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]) and not is_fence(cells[0]):
                yield start + reader.line_num, _edit(titles, cells, start + reader.line_num)
    except csv.Error as problem:
        raise UsageError(f"Line {start + reader.line_num}: {problem}.") from None


def _edit(titles: list[str], cells: list[str], line: int) -> PlatformEdit:
    given: dict[str, str | list[str]] = {
        title: cell for title, cell in zip_longest(titles, cells, fillvalue="") if cell
    }
    if "" in given:
        raise UsageError(f"Line {line}: {given['']!r} stands under no title.")
    if is_total(name := str(given.get("name", ""))):
        raise UsageError(
            f"Line {line}: {name!r} looks like a sum. Take the line out and, if it is a platform,"
            " add it by itself."
        )
    if isinstance(synonyms := given.get("synonyms"), str):
        given["synonyms"] = [name for name in re.split("[;,|]", synonyms) if name.strip()]
    return validated(PlatformEdit, given, f"Line {line}")
