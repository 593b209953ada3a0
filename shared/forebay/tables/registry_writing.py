"""Adds loaded tables to a domain's YAML, and changes nothing in it that a user wrote."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from forebay.tables.edits import FILE, RECORD, keys_of, places_of
from forebay.tables.names import Source, source_of
from forebay.tables.registry_reading import ColumnEntry, Domain, has_wildcard, usual_name

if TYPE_CHECKING:
    from forebay.tables.stored import LoadedColumn, LoadedTable

_ADVICE = """\
Edit freely: changes and comments are kept, and obeyed from the next load on.
A type that equals its `inferred` follows the data. To pin it as it is, delete `inferred`."""


def record(
    root: CommentedMap, key: Any, domain: Domain, tables: Iterable["LoadedTable"], table: str | None
) -> bool:
    """Whether anything changed. `table` is the setting that the tables were loaded with."""
    has_changed = False
    for loaded in sorted(tables, key=lambda loaded: loaded.name):
        listed = _tables_of(root, key, domain)
        routed_to = None if loaded.file else loaded.source.removeprefix("table ")
        source = source_of(loaded.file or "", loaded.part, table or routed_to)
        entries = (domain.tables[one] for one in keys_of(source) if one in domain.tables)
        if entry := next(entries, None):
            node = _within(listed, entry.key, CommentedMap)
            has_changed |= _update(_within(node, "columns", CommentedSeq), entry.columns, loaded)
        else:
            name = loaded.unedited_name
            listed[source.second_name if name in listed else name] = _new_table(source, loaded)
            has_changed = True
    return has_changed


def _tables_of(root: CommentedMap, key: Any, domain: Domain) -> Any:
    if not root:
        root.yaml_set_start_comment(_ADVICE)
    if root.get(key) is None:
        root[key] = CommentedMap(
            schema=domain.schema, header=True, quoting="QUOTE_MINIMAL", index="unless excluded"
        )
    return _within(root[key], "tables", CommentedMap)


def _within(parent: CommentedMap, key: Any, kind: type) -> Any:
    if parent.get(key) is None:
        parent[key] = kind()
    return parent[key]


def _new_table(source: Source, loaded: "LoadedTable") -> CommentedMap:
    told = {"source": source.file, "part": source.part}
    node = CommentedMap({key: value for key, value in told.items() if value is not None})
    if has_wildcard(source.file or ""):
        node["literal"] = True
    node["columns"], node["primary_key"] = CommentedSeq(), CommentedSeq([FILE, RECORD])
    node["primary_key"].fa.set_flow_style()
    _update(node["columns"], [], loaded)
    return node


def _update(listed: CommentedSeq, entries: list[ColumnEntry], loaded: "LoadedTable") -> bool:
    has_changed = False
    titles = [column.title for column in loaded.columns]
    places = places_of([entry.edits.source for entry in entries], titles)
    by_name = {entry.name.lower(): entry for entry in entries}
    by_place = dict(zip(places, entries, strict=True))
    repeats, current = Counter(titles), set()
    for place, column in enumerate(loaded.columns):
        entry = by_name.get(column.name) or by_place.get(place)
        if entry is None:
            is_clear = column.title.strip() and repeats[column.title] == 1
            listed.append(_new_column(column, column.title if is_clear else column.position))
            has_changed = True
            continue
        current.add(entry.position)
        if "inferred" in entry.node and not entry.edits.type:
            has_changed |= str(entry.node["inferred"]).upper() != column.sql_type.upper()
            entry.node.update(type=column.sql_type.upper(), inferred=column.sql_type.lower())
    for entry in reversed(entries):
        is_ours = "inferred" in entry.node and not entry.is_edited
        if is_ours and entry.position not in current and not _has_notes(listed, entry):
            del listed[entry.position]
            has_changed = True
    return has_changed


def _new_column(column: "LoadedColumn", source: str | int) -> CommentedMap:
    # `inferred` is in lower case, so that a search and replace of a type leaves it alone.
    node = CommentedMap(
        type=column.sql_type.upper(), source=source, inferred=column.sql_type.lower()
    )
    if column.name != usual_name(source):
        node["inferred_name"] = column.name
    if column.description:
        node["description"] = column.description
    node.fa.set_flow_style()
    return CommentedMap({column.name: node})


def _has_notes(listed: CommentedSeq, entry: ColumnEntry) -> bool:
    item = listed[entry.position]
    comments = [listed.ca.items.get(entry.position), item.ca.comment, item.ca.items]
    comments += [entry.node.ca.comment, entry.node.ca.items]
    return any(comments) or "description" in entry.node
