"""Walks a GPX file and collects the texts of its track points."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from forebay.sdk import InputFile
from forebay_parser.importers.tracks.tally import Tally
from forebay_parser.importers.xml_stream import MAX_DEPTH, Place, XmlStream

ATTRIBUTES = ("lat", "lon")
CHILDREN = ("time", "ele", "course", "speed")

_SCHEMA: dict[str, type[pl.DataType]] = {
    "track": pl.Int32,
    "line": pl.Int32,
    **dict.fromkeys(ATTRIBUTES + CHILDREN, pl.String),
    **{f"{child}_line": pl.Int32 for child in CHILDREN},
}
_WIDTH = len(_SCHEMA)
_TEXT_TO_LINE = len(CHILDREN)
_NO_CHILDREN = ("",) * len(CHILDREN) + (None,) * len(CHILDREN)

# The role of an element follows from its name and its parent's role. That of a point's child is
# negative: the place of its text, counted from the end of the values collected so far.
_IGNORED, _POINT, _SEGMENT, _TRACK, _NAME, _ROOT, _DOCUMENT, _OTHER_RECORD = range(8)
_CHILD_ROLES = {child: list(_SCHEMA).index(child) - _WIDTH for child in CHILDREN}
_ROLES = {
    _DOCUMENT: {"gpx": _ROOT},
    _ROOT: {
        "trk": _TRACK,
        "trkseg": _SEGMENT,
        "trkpt": _POINT,
        **dict.fromkeys(("wpt", "rte"), _OTHER_RECORD),
    },
    _TRACK: {"name": _NAME, "trkseg": _SEGMENT, "trkpt": _POINT},
    _SEGMENT: {"trkpt": _POINT},
    _POINT: _CHILD_ROLES,
}


@dataclass
class Track:
    name: str | None = None
    has_times: bool = False


class _RolesOfChildren(dict[str, int]):
    """Learns each name with its prefix, so that the usual element costs one look-up."""

    def __init__(self, parent: int) -> None:
        self._by_local_name = _ROLES.get(parent, {})

    def __missing__(self, name: str) -> int:
        role = self[name] = self._by_local_name.get(name.rpartition(":")[2], _IGNORED)
        return role


class Points:
    def __init__(self, file: InputFile, passed: Tally) -> None:
        self.stream = XmlStream(file)
        #: By the numbers in the column `track`. Points outside any `trk` make a track too.
        self.tracks = {0: Track()}
        self.open_track = 0
        #: While tracing, where each point of the last frame (as "") and its children start.
        self.places: list[dict[str, Place]] = []
        self._is_traced = file.findings.trace is not None
        self._passed = passed
        self._name_place: Place | None = None

    def frames(self) -> Iterator[pl.DataFrame]:
        """The points of each block: `track`, `line`, the texts and the lines of the children."""
        # The handlers run for every element, so what they use most is in local variables.
        stream, parser, texts = self.stream, self.stream.parser, self.stream.texts
        is_traced, places = self._is_traced, self.places
        values: list[object] = []
        open_roles = [_DOCUMENT]
        children = {role: _RolesOfChildren(role) for role in range(-_WIDTH, _OTHER_RECORD + 1)}

        def start(name: str, attributes: dict[str, str]) -> None:
            role = children[open_roles[-1]][name]
            if role < 0:
                values[role + _TEXT_TO_LINE] = parser.CurrentLineNumber
                texts.clear()
                if is_traced:
                    places[-1][name.rpartition(":")[2]] = stream.place()
            elif role == _POINT:
                get = attributes.get
                line = parser.CurrentLineNumber
                values.extend((self.open_track, line, get("lat"), get("lon"), *_NO_CHILDREN))
                if is_traced:
                    places.append({"": stream.place()})
            elif role or not 1 < len(open_roles) <= MAX_DEPTH:
                if stream.skipped and open_roles == [_DOCUMENT]:
                    open_roles[0] = _ROOT
                    return start(name, attributes)
                self._start_other(name, role, open_roles)
            return open_roles.append(role)

        def end(name: str) -> None:
            role = open_roles.pop()
            if role < 0:
                values[role] = "".join(texts)
            elif role > _SEGMENT:
                self._end_other(role)
                if not open_roles:
                    open_roles.append(role)

        for _ in stream.blocks(start, end):
            if open_roles[-1] >= 0 and open_roles[-1] != _NAME:
                texts.clear()
            unfinished = _WIDTH if _POINT in open_roles else 0
            if count := len(values) - unfinished:
                columns = [values[column:count:_WIDTH] for column in range(_WIDTH)]
                yield pl.DataFrame(columns, schema=_SCHEMA, orient="col")
                del values[:count], places[: count // _WIDTH]

    def _start_other(self, name: str, role: int, open_roles: list[int]) -> None:
        if len(open_roles) > MAX_DEPTH:
            raise self.stream.fault(f"Elements are nested over {MAX_DEPTH} deep.", "limit")
        if open_roles[-1] == _DOCUMENT and role != _ROOT:
            raise self.stream.fault(f"The root element is {name[:40]!r}, not 'gpx'.", "xml")
        if role == _TRACK:
            self._next_track()
        elif role == _NAME:
            self.stream.texts.clear()
            self._name_place = self.stream.place()
        elif role == _OTHER_RECORD:
            self._passed.add("waypoints" if name.endswith("wpt") else "routes")

    def _end_other(self, role: int) -> None:
        if role == _TRACK:
            self._next_track()
        elif role == _NAME and self._name_place:
            name = unicodedata.normalize("NFC", " ".join("".join(self.stream.texts).split()))
            track = self.tracks[self.open_track]
            if name and not track.name:
                track.name = name
                self.stream.mark_text(self._name_place, "platform", name)

    def _next_track(self) -> None:
        self.open_track += 1
        self.tracks[self.open_track] = Track()
