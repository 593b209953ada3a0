"""Columns that tell a table's series apart, though their titles are not known to.

Passing over one would merge its series, so those that look the part are asked about.
"""

from dataclasses import replace

import polars as pl

from forebay.sdk import Field, Rows, cell, fields
from forebay_parser.importers.series.table_header import Header
from forebay_parser.importers.series.table_layout import Layout
from forebay_parser.importers.series.table_times import is_number, words

_SETTING = "series_columns"
#: Text under such a title names a series wherever it changes.
_NAMING_WORDS = {
    *("name", "id", "serial", "tag", "series", "channel", "depth", "height", "layer", "type"),
    *("station", "site", "location", "place", "point", "river", "borehole", "plot", "room", "city"),
    *("sensor", "device", "logger", "probe", "gauge", "well", "meter", "instrument", "node"),
    *("metric", "measure", "measurement", "quantity", "analyte", "determinand", "element"),
}
#: Numbers under such a title may as well be measured, so they count only where times repeat.
_PLACING_WORDS = {"depth", "height", "layer", "channel", "member", "sensor", "device", "logger"}
_REMARK_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "flag", "quality"}
_TIME, _SERIES = pl.col("time"), "series"


def with_series_columns(header: Header, layout: Layout) -> Layout:
    """Those of the setting. A name is the location, if nothing else gives that."""
    file = header.sheet.file
    listed = set((file.setting(_SETTING) or "").split(",")) - {""}
    keys = {n: title for n, title in _titles(layout).items() if _as_listed(title) in listed}
    layout = replace(
        layout,
        values=[each for each in layout.values if each.column not in keys],
        unused={n: title for n, title in layout.unused.items() if n not in keys},
    )
    names = [n for n, title in keys.items() if not _PLACING_WORDS.intersection(words(title))]
    is_located = "location" in {*layout.shared, *layout.stated}
    if names and not is_located and not file.setting("location"):
        layout = replace(layout, shared=layout.shared | {"location": names[0]})
        del keys[names[0]]
    return replace(layout, keys=keys)


def qualifiers(layout: Layout) -> Field:
    """Such as `depth=2,sensor=B`, after the table's own qualifier."""
    labels = {n: "" for key, n in layout.shared.items() if key == "qualifiers"}
    labels |= {n: f"{title}=" for n, title in sorted(layout.keys.items(), key=lambda key: key[1])}
    parts = [pl.when(cell(n) != "").then(label + cell(n)) for n, label in labels.items()]
    joined = pl.concat_str(parts, separator=",", ignore_nulls=True)
    value = pl.when(joined != "").then(joined).cast(pl.Categorical)
    return replace(fields.constant("qualifier", None), columns=tuple(labels), value=value)


class LikelyKeys:
    """Compares each row with the first and the last of the series that it would be stored in."""

    def __init__(self, header: Header, layout: Layout) -> None:
        self._file, self._series = header.sheet.file, layout.series
        self._titles = _titles(layout)
        ignored = (self._file.setting("ignore_columns") or "").split(",")
        self._signs = {
            n: sign
            for n, title in self._titles.items()
            if title and title.lower() not in ignored and not self._file.setting(_SETTING)
            if (sign := _sign(header, layout, n, title)) is not None
        }
        #: The first and last rows so far of each series.
        self._ends: list[pl.DataFrame] = []
        #: Where each column first seems to start another series.
        self._lines: dict[int, int] = {}
        #: Those that do not just number the rows.
        self._recurring: set[int] = set()

    def note(self, rows: Rows, time: Field) -> None:
        if not self._signs:
            return
        series = pl.concat_str(pl.lit(""), *map(rows.text, self._series), separator="\0")
        texts = map(rows.text, self._signs)
        own = rows.frame.select("line", *texts, series=series, time=time.value)
        frame = pl.concat([*self._ends, own]).drop_nulls("time")
        is_end = pl.col(_SERIES).is_first_distinct() | pl.col(_SERIES).is_last_distinct()
        self._ends = [frame.filter(is_end)]
        for column, sign in self._signs.items():
            texts_of = frame[str(column)].filter(frame[str(column)] != "")
            if column not in self._recurring and texts_of.head(1000).is_duplicated().any():
                self._recurring.add(column)
            if column not in self._lines and texts_of.len() and (texts_of != texts_of[0]).any():
                is_new = pl.col("line") >= own["line"][0]
                if (lines := frame.filter(sign.over(_SERIES), is_new)["line"]).len():
                    self._lines[column] = lines[0]

    def ask(self) -> None:
        if found := sorted(self._recurring & self._lines.keys()):
            titles = [self._titles[column] for column in found]
            question = (
                f"Does the column {' or '.join(map(repr, titles))} tell series apart, as on line"
                f" {self._lines[found[0]]}? Give the titles that do, with commas between them, or"
                " 'none'."
            )
            self._file.findings.ask(_SETTING, question, ",".join(map(_as_listed, titles)))


def _sign(header: Header, layout: Layout, column: int, title: str) -> pl.Expr | None:
    """True in the rows of one series where the column seems to start another."""
    text, said = cell(column), set(words(title))
    changes = (text != text.shift()) & (text != "") & (text.shift() != "")
    is_twin = changes & ((_TIME.shift() == _TIME) | (_TIME.first() == _TIME))
    if column not in layout.unused and _holds_numbers(header, column):
        return is_twin if said & _PLACING_WORDS else None
    if said & _REMARK_WORDS:
        return None
    if said & _NAMING_WORDS:
        return changes
    before = _TIME.shift()
    turns_back = (before != _TIME.first()) & ((before > _TIME) == (before > _TIME.first()))
    return is_twin | (changes & turns_back & (text.shift() == text.first()))


def _titles(layout: Layout) -> dict[int, str]:
    titles = layout.unused | {each.column: each.title for each in layout.values}
    return dict(sorted(titles.items()))


def _holds_numbers(header: Header, column: int) -> bool:
    texts = [row.text(column) for row in header.sample]
    return any(map(is_number, texts)) or not any(texts)


def _as_listed(title: str) -> str:
    return title.lower().replace(",", "")
