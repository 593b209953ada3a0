"""Checks a domain's YAML, and tells what a user wrote in it from what Forebay did."""

import csv
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from forebay.errors import UsageError
from forebay.file_settings import CHECKS, check_identifier
from forebay.jobs import printable
from forebay.tables.edits import FILE, RECORD, ColumnEdits, IndexPolicy, Quoting, TableEdits
from forebay.tables.names import Source, column_name, given_column_name, table_name
from forebay.tables.sql_types import sql_type

MAX_PROBLEMS = 20

_NOTES = ("description", "reference")
_OPTIONS = ("header", "quoting", "index")
_DOMAIN_KEYS = ("schema", *_OPTIONS, "tables", *_NOTES)
_TABLE_KEYS = ("source", "literal", "part", *_OPTIONS, "columns", "primary_key", *_NOTES)
_COLUMN_KEYS = ("type", "source", "index", "drop_zeros", "inferred", "inferred_name", *_NOTES)
_QUOTINGS = {
    csv.QUOTE_MINIMAL: "minimal",
    csv.QUOTE_ALL: "all",
    csv.QUOTE_NONNUMERIC: "nonnumeric",
    csv.QUOTE_NONE: "none",
}
_NO_WILDCARD = (
    "source names one file, and takes no wildcard. To gather files, remove it and give"
    " --table '{table}={pattern}', or a folder's table.{table} = \"{pattern}\"."
    " If a file has this very name, add `literal: true`"
)

Value = TypeVar("Value")


@dataclass
class ColumnEntry:
    #: Its place in the table's list.
    position: int
    name: str
    #: Empty for the short forms, `- name` and `- name: TYPE`.
    node: CommentedMap
    edits: ColumnEdits

    @property
    def is_edited(self) -> bool:
        return self.edits != ColumnEdits(source=self.edits.source)


@dataclass
class TableEntry:
    key: Any
    source: Source | None
    edits: TableEdits
    columns: list[ColumnEntry]


@dataclass
class Domain:
    schema: str
    options: dict[str, Any] = field(default_factory=dict)
    #: By the keys of `Edits.tables`.
    tables: dict[str, TableEntry] = field(default_factory=dict)


def read_domain(file: str, root: CommentedMap, key: Any, name: str) -> Domain:
    """Raises one `UsageError` for all that is wrong, each with its line."""
    reader = _Reader()
    domain = reader.domain(root, key, name)
    if problems := sorted(set(reader.problems)):
        lines = [printable(f"{file}, line {line}: {text}.") for line, text in problems]
        more = [f"and {len(lines) - MAX_PROBLEMS:,} more."] * (len(lines) > MAX_PROBLEMS)
        raise UsageError("\n".join(lines[:MAX_PROBLEMS] + more))
    return domain


class _Reader:
    def __init__(self) -> None:
        self.problems: list[tuple[int, str]] = []

    def domain(self, root: CommentedMap, key: Any, name: str) -> Domain:
        node = self._map(root, key, _DOMAIN_KEYS)
        schema = self._value(node, "schema", lambda value: CHECKS["domain"](_text(value)))
        domain = Domain(schema or name, self._options(node))
        tables = self._map(node, "tables")
        for table in tables:
            entry = self._table(tables, table)
            listed_as = entry.source.key if entry.source else table_name(str(table))
            if (other := domain.tables.setdefault(listed_as, entry)) is not entry:
                self._refuse(tables, table, f"{table} and {other.key} stand for the same table")
        return domain

    def _table(self, tables: CommentedMap, key: Any) -> TableEntry:
        node = self._map(tables, key, _TABLE_KEYS)
        edits = TableEdits(**self._options(node))
        file = self._value(node, "source", _text)
        if file and has_wildcard(file) and not self._value(node, "literal", _truth):
            self._refuse(node, "source", _NO_WILDCARD.format(table=key, pattern=file))
        source = Source(file, self._value(node, "part", _text)) if file else None
        if source and str(key) not in (source.name, source.second_name):
            edits.name = self._checked(tables, key, check_identifier, str(key))
        added = {FILE: FILE, RECORD: RECORD}
        columns = list(self._columns(node, added))
        edits.columns = [column.edits for column in columns if column.is_edited]
        named = self._value(node, "primary_key", _texts) or []
        primary_key = [added.get(name) or given_column_name(name) for name in named]
        edits.primary_key = [] if set(primary_key) == {FILE, RECORD} else primary_key
        return TableEntry(key, source, edits, columns)

    def _columns(self, table: CommentedMap, added: dict[str, str]) -> Iterator[ColumnEntry]:
        """Notes in `added` those that stand for a row's file or line, and are not in the data."""
        listed = self._value(table, "columns", _list) or CommentedSeq()
        names: set[str] = set()
        for position, item in enumerate(listed):
            if isinstance(item, CommentedMap) and len(item) == 1:
                (key,) = item
            elif isinstance(item, str):
                key = item
            else:
                self._refuse(listed, position, "write a column as `- name: {type: TEXT}`")
                continue
            name = str(key)
            is_short = isinstance(item, str) or not isinstance(item[key], CommentedMap)
            node = CommentedMap() if is_short else self._map(item, key, _COLUMN_KEYS)
            stated = "VARCHAR" if isinstance(item, str) else item[key] if is_short else None
            if stands_for := _added_column(name, node, stated or node.get("type")):
                added[name] = added[name.lower()] = stands_for
                continue
            edits = self._column(listed, position, name, node)
            if stated:
                edits.type = self._checked(listed, position, _type, stated)
            if name.lower() in names:
                self._refuse(listed, position, f"two columns are named {name}")
            names.add(name.lower())
            yield ColumnEntry(position, name, node, edits)

    def _column(
        self, listed: CommentedSeq, position: int, name: str, node: CommentedMap
    ) -> ColumnEdits:
        source = self._value(node, "source", _column_source)
        edits = ColumnEdits(source=name if source is None else source)
        edits.index = self._value(node, "index", _column_index)
        edits.drop_zeros = bool(self._value(node, "drop_zeros", _truth))
        stated, inferred = (self._value(node, key, _text) or "" for key in ("type", "inferred"))
        if stated.lower() != inferred.lower():
            edits.type = self._value(node, "type", _type)
        if source is not None and name != node.get("inferred_name", usual_name(source)):
            edits.name = self._checked(listed, position, check_identifier, name)
        return edits

    def _options(self, node: CommentedMap) -> dict[str, Any]:
        checks = zip(_OPTIONS, (_truth, _quoting, _policy), strict=True)
        values = {key: self._value(node, key, check) for key, check in checks}
        return {key: value for key, value in values.items() if value is not None}

    def _map(self, parent: CommentedMap, key: Any, known: Collection[str] = ()) -> CommentedMap:
        node = parent.get(key)
        if not isinstance(node, CommentedMap):
            if node is not None:
                self._refuse(parent, key, f"{key} must hold keys and their values")
            return CommentedMap()
        for inner in node:
            if known and inner not in known:
                choices = ", ".join(known)
                self._refuse(node, inner, f"{inner!r} is not supported. Here use: {choices}")
        return node

    def _value(self, node: CommentedMap, key: str, check: Callable[[Any], Value]) -> Value | None:
        return None if node.get(key) is None else self._checked(node, key, check, node[key])

    def _checked(self, node: Any, key: Any, check: Callable[[Any], Value], of: Any) -> Value | None:
        try:
            return check(of)
        except ValueError as problem:
            self._refuse(node, key, f"{'column' if isinstance(node, list) else key}: {problem}")
            return None

    def _refuse(self, node: Any, key: Any, text: str) -> None:
        # A key that `<<` merged in has no line of its own.
        line = (node.lc.data or {}).get(key, [node.lc.line])[0]
        self.problems.append((line + 1, text))


def has_wildcard(file: str) -> bool:
    return "*" in file or "?" in file


def usual_name(source: str | int) -> str:
    return column_name("", source) if isinstance(source, int) else column_name(source, 0)


def _added_column(name: str, node: CommentedMap, stated_type: object) -> str | None:
    source = node.get("source")
    if isinstance(source, CommentedMap):
        return FILE if source.get("type") == "file" else None
    if source is None and name in (FILE, RECORD):
        return name
    is_serial = isinstance(stated_type, str) and stated_type.upper() in ("SERIAL", "BIGSERIAL")
    return RECORD if is_serial and source is None else None


def _text(value: object) -> str:
    if not isinstance(value, str | int):
        raise ValueError("write one name here")
    return str(value)


def _list(value: object) -> CommentedSeq:
    if not isinstance(value, CommentedSeq):
        raise ValueError("write a list here, with `- ` before each item")
    return value


def _texts(value: object) -> list[str]:
    return [_text(one) for one in (value if isinstance(value, list) else [value])]


def _type(value: object) -> str:
    return str(sql_type(_text(value)))


def _truth(value: object) -> bool:
    word = _text(value).lower()
    if word not in ("true", "yes", "false", "no"):
        raise ValueError("use true or false")
    return word in ("true", "yes")


def _one_of(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise ValueError(f"use one of: {', '.join(choices)}")
    return word


def _quoting(value: object) -> str:
    word = _QUOTINGS.get(value, "") if isinstance(value, int) else _text(value)
    return _one_of(word.lower().removeprefix("quote_"), get_args(Quoting))


def _policy(value: object) -> str:
    word = _text(value).lower()
    synonyms = {"all": "unless excluded", "true": "unless excluded", "false": "explicit"}
    return _one_of(synonyms.get(word, word), get_args(IndexPolicy))


def _column_index(value: object) -> bool:
    if not isinstance(value, CommentedMap):
        return _truth(value)
    for key, how in value.items():
        is_plain = key == "using" and isinstance(how, str) and how.lower() == "btree"
        if key != "required_before_loading_data" and not is_plain:
            raise ValueError(f"{key!r} is not supported. Use true or false")
    return True


def _column_source(value: object) -> str | int:
    if isinstance(value, CommentedMap):
        if (kind := value.get("type", "column")) != "column":
            raise ValueError(f"the type {_text(kind)!r} is not supported. Use a title or position")
        if others := [key for key in value if key not in ("type", "column")]:
            raise ValueError(f"{others[0]!r} is not supported. Use a title or position")
        value = value.get("column")
    if isinstance(value, bool) or (isinstance(value, int) and value < 0):
        raise ValueError("use a title, in quotes, or a position from 0")
    return int(value) if isinstance(value, int) else _text(value)
