"""Turns JSON records into the columns of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from json.encoder import encode_basestring
from typing import Any

import polars as pl

from forebay.sdk.input_file import CHUNK_CHARACTERS
from forebay.tables.model import ColumnType
from forebay_parser.tables.reading import VALUE, BadRow, OnBadRows, check_width, report, text_cells
from forebay_parser.tables.text.json_stream import MAX_DEPTH, TOO_DEEP, Item, repeated_key_message

CHUNK_CELLS = 500_000
CHUNK_ROWS = 50_000

_CONTAINERS = frozenset((tuple, list))
_SHAPES: dict[type, str] = {tuple: "an object", list: "an array"}
_WORDS = {True: "true", False: "false", None: "null"}
#: Python writes these, though JSON has no such words.
_NOT_FINITE = frozenset((b"NaN", b"Infinity", b"-Infinity"))
_DOTTED_DATE = r"^(?:\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d)$"
_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class _Nested(str):
    """The JSON text of an object or array."""


class _RecordError(Exception):
    """Has the rule and the message."""


@dataclass
class JsonTable:
    """`titles` and `types` grow while `chunks` is read."""

    has_header: bool
    on_bad_rows: OnBadRows
    titles: list[str] = field(default_factory=list)
    types: dict[int, ColumnType] = field(default_factory=dict)
    _positions: dict[str, int] = field(default_factory=dict)
    _keys: tuple[str, ...] = ()
    _kinds: dict[int, set[type]] = field(default_factory=dict)
    #: That of the first record, which the others must share.
    _shape: str | None = None

    def chunks(self, items: Iterable[Item | BadRow]) -> Iterator[pl.DataFrame]:
        lines: list[int] = []
        rows: list[Sequence[Any]] = []
        bad: list[BadRow] = []
        size = 0
        for item in items:
            try:
                if isinstance(item, BadRow):
                    bad.append(item)
                elif row := self._row(item):
                    rows.append(row)
                    lines.append(item.line)
            except _RecordError as error:
                bad.append(BadRow(item.line, item.text, *error.args))
            size += len(item.text)
            is_full = len(rows) * len(self.titles) >= CHUNK_CELLS or size >= CHUNK_CHARACTERS
            if is_full or len(rows) + len(bad) >= CHUNK_ROWS:
                yield from self._chunk(lines, rows, bad)
                lines, rows, bad, size = [], [], [], 0
        yield from self._chunk(lines, rows, bad)

    def _row(self, item: Item) -> Sequence[Any]:
        """Empty for a header, and for a record that holds nothing."""
        record = item.value
        if record in ((), [], None):
            return ()
        shape = _SHAPES.get(type(record), "a single value")
        is_first, self._shape = self._shape is None, self._shape or shape
        if shape != self._shape:
            raise _RecordError("json", f"The record is {shape}, but the first is {self._shape}.")
        if _ESCAPE.search(item.text):
            _check_text(record)
        if isinstance(record, tuple):
            keys, values = zip(*record, strict=True)
            return self._by_key(keys, _flat(values), item.line)
        if not isinstance(record, list):
            self.titles[:] = ["value"]
            return [record]
        if is_first or not self.titles:
            check_width(len(record), item.line)
            is_header = is_first and self.has_header and set(map(type, record)) == {str}
            self.titles += [title.strip() if is_header else "" for title in record]
            if is_header:
                return ()
        if len(record) != len(self.titles):
            message = f"The array has {len(record)} values, but the first has {len(self.titles)}."
            raise _RecordError("columns", message)
        return _flat(record)

    def _by_key(self, keys: tuple[str, ...], values: Sequence[Any], line: int) -> Sequence[Any]:
        if keys == self._keys:
            return values
        _check_keys(keys)
        if new := [key for key in keys if key not in self._positions]:
            check_width(len(self.titles) + len(new), line)
            self._positions.update({key: at for at, key in enumerate(new, len(self.titles))})
            self.titles += new
            self._keys = tuple(self.titles)
        row = [None] * len(self.titles)
        for key, value in zip(keys, values, strict=True):
            row[self._positions[key]] = value
        return row

    def _chunk(
        self, lines: list[int], rows: list[Sequence[Any]], bad: list[BadRow]
    ) -> Iterator[pl.DataFrame]:
        report(bad, self.on_bad_rows)
        if rows:
            yield text_cells(lines, map(self._texts, range(len(self.titles)), zip_longest(*rows)))

    def _texts(self, position: int, cells: Sequence[Any]) -> Sequence[str | None]:
        """A column as text, and its type where inference would get that wrong."""
        kinds = set(map(type, cells)) - {type(None)}
        seen = self._kinds.setdefault(position, set())
        seen |= kinds
        if bytes in kinds and not _NOT_FINITE.isdisjoint(cells):
            seen.add(str)
        if _Nested in seen:
            self.types[position] = "text" if str in seen else "json"
        elif str in kinds and position not in self.types:
            strings = cells if len(kinds) == 1 else [one for one in cells if type(one) is str]
            texts = pl.Series(strings, dtype=pl.String)
            if not texts.filter(texts.str.contains(f"^{VALUE}$")).str.contains(_DOTTED_DATE).all():
                self.types[position] = "text"
        if kinds <= {str, _Nested}:
            return cells
        return [
            cell.decode() if type(cell) is bytes else _WORDS[cell] if type(cell) is bool else cell
            for cell in cells
        ]


def _flat(values: Sequence[Any]) -> Sequence[Any]:
    if _CONTAINERS.isdisjoint(map(type, values)):
        return values
    return [_Nested(_written(one, 1)) if type(one) in _CONTAINERS else one for one in values]


def _written(value: Any, depth: int) -> str:
    """`json.dumps` cannot write a number from its text."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, bytes):
        if value in _NOT_FINITE:
            raise _RecordError("json", f"A nested value holds {value.decode()}, which is not JSON.")
        return value.decode()
    if depth > MAX_DEPTH:
        raise _RecordError("limit", TOO_DEEP)
    if isinstance(value, list):
        return "[" + ",".join([_written(one, depth + 1) for one in value]) + "]"
    if isinstance(value, tuple):
        _check_keys([key for key, _ in value])
        pairs = [f"{encode_basestring(key)}:{_written(one, depth + 1)}" for key, one in value]
        return "{" + ",".join(pairs) + "}"
    return _WORDS[value]


def _check_keys(keys: Sequence[str]) -> None:
    if len(set(keys)) < len(keys):
        [(key, _)] = Counter(keys).most_common(1)
        raise _RecordError("json", repeated_key_message(key))


def _check_text(record: Any) -> None:
    waiting = [record]
    while waiting:
        if type(value := waiting.pop()) in _CONTAINERS:
            waiting += value
        elif isinstance(value, str) and (found := _UNSTORABLE.search(value)):
            message = f"A string holds \\u{ord(found[0]):04x}, which cannot be stored as text."
            raise _RecordError("encoding", message)
