"""A file's lines as an importer is given them. They are read only as far as they are used."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from forebay.errors import FileError
from forebay.sdk.input_file import InputFile
from forebay.sdk.lines.cursor import Cursor
from forebay.sdk.lines.tokens import Line, PlacedLine

FIRST_LINES = 100

Item = TypeVar("Item")


class LazyList(Sequence[Item]):
    """Looping over it, or taking from its start, keeps nothing in memory."""

    def __init__(self, items: Callable[[], Iterator[Item]]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[Item]:
        return self._items()

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, index: Any) -> Any:
        end = index.stop if isinstance(index, slice) else index + 1
        start = (index.start or 0) if isinstance(index, slice) else index
        if "_all" not in vars(self) and 0 <= start < (end or 0) <= FIRST_LINES:
            return list(itertools.islice(self, end))[index]
        return self._all[index]

    @cached_property
    def _all(self) -> list[Item]:
        return list(self._items())


def contents_of(file: InputFile) -> Sequence[str]:
    """For recognising a format, so bytes that are not text are no error yet."""

    def texts() -> Iterator[str]:
        yield from file.head
        with contextlib.suppress(FileError):
            for chunk in file.lines():
                yield from chunk.filter(chunk["line"] > len(file.head))["text"]

    return LazyList(texts)


class FileObject:
    """What `_load_this_file` is given."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor

    def lines(self) -> Sequence[Line]:
        return LazyList(self._lines)

    def _lines(self) -> Iterator[Line]:
        for chunk in self.cursor.file.lines():
            for number, text in chunk.iter_rows():
                self.cursor.move_to(number)
                yield PlacedLine(self.cursor, number, text)

    def text_from(self, line: int, column: int, ending: str) -> str:
        """The text from a position up to the next `ending`, which may be lines away."""
        parts = []
        for index in range(line - 1, len(self._texts)):
            part, found, _ = self._texts[index][column:].partition(ending)
            parts.append(part)
            if found:
                break
            column = 0
        return "\n".join(parts)

    @cached_property
    def _texts(self) -> list[str]:
        return list(contents_of(self.cursor.file))
