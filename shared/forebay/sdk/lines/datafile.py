"""The `datafile` of an importer, which makes its measurements."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, TypeVar

from forebay.records import Batch
from forebay.sdk.lines.cursor import Cursor
from forebay.sdk.lines.location import Location
from forebay.sdk.lines.measurements import (
    MEASUREMENTS,
    Activation,
    Comment,
    Contact,
    Geometry,
    Measurement,
    State,
)
from forebay.sdk.lines.names import Platform, Sensor
from forebay.sdk.lines.pending import Pending

Made = TypeVar("Made", bound=Measurement)


class Datafile:
    """Each `create_` method returns a row whose attributes can then be set."""

    def __init__(self, cursor: Cursor) -> None:
        #: The file's name.
        self.reference = cursor.file.name
        #: Whether `finished_batches` is worth calling.
        self.has_batches = False
        self._cursor = cursor
        self._pending = {kind: Pending(kind) for kind in MEASUREMENTS}

    def setting(self, key: str) -> str | None:
        """A setting of the file's folder or job. Declare your own in `Importer.settings`."""
        return self._cursor.file.setting(key)

    def create_state(
        self,
        data_store: Any,
        platform: Platform | None,
        sensor: Sensor | None,
        timestamp: datetime,
        parser_name: str,
    ) -> State:
        state = self._new(State, sensor or platform)
        state.time = timestamp
        return state

    def create_contact(
        self,
        data_store: Any,
        platform: Platform | None,
        sensor: Sensor | None,
        timestamp: datetime,
        parser_name: str,
    ) -> Contact:
        contact = self._new(Contact, sensor or platform)
        contact.time = timestamp
        return contact

    def create_comment(
        self,
        data_store: Any,
        platform: Platform | None,
        timestamp: datetime,
        comment: str,
        comment_type: str | None,
        parser_name: str,
    ) -> Comment:
        made = self._new(Comment, platform)
        made.time, made.content, made.comment_type = timestamp, comment, comment_type
        if made.content is None:
            self._cursor.fault("The comment is empty.", "text", "text")
        return made

    def create_activation(
        self,
        data_store: Any,
        sensor: Sensor,
        start: datetime | None,
        end: datetime | None,
        parser_name: str,
    ) -> Activation:
        activation = self._new(Activation, sensor)
        activation.start, activation.end = start, end
        return activation

    def create_geometry(
        self,
        data_store: Any,
        geom: Location | str,
        geom_type_id: str,
        geom_sub_type_id: str,
        parser_name: str,
    ) -> Geometry:
        geometry = self._new(Geometry, None)
        geometry.geometry = geom
        geometry.geo_type_id, geometry.geo_sub_type_id = geom_type_id, geom_sub_type_id
        return geometry

    def flush_extracted_tokens(self) -> None:
        """Nothing is left to do: a recorded span and its row are linked by their line."""

    def finished_batches(self) -> Iterator[Batch]:
        self.has_batches = False
        for pending in self._pending.values():
            yield from pending.finished()

    def last_batches(self) -> Iterator[Batch]:
        for pending in self._pending.values():
            yield from pending.rest()

    def _new(self, kind: type[Made], source: Platform | Sensor | None) -> Made:
        columns: dict[str, Any] = source.columns.copy() if source else {}
        columns["line"] = self._cursor.line or 1
        made = kind(columns, self._cursor)
        if self._pending[kind.KIND].add(made):
            self.has_batches = True
            if not self._cursor.driven:
                self._cursor.show_progress()
        return made
