"""The base class of importers that read a line at a time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from enum import Enum
from typing import Any, ClassVar, get_args

from forebay.manifest import Level
from forebay.sdk.lines.data_store import DataStore
from forebay.sdk.lines.datafile import Datafile
from forebay.sdk.lines.names import Platform, Sensor
from forebay.sdk.lines.problems import Errors, NotANumberError
from forebay.sdk.lines.source import FileObject
from forebay.sdk.lines.tokens import Line

#: Returned by `_load_this_line` to read no further.
CANCEL_IMPORT = "CANCEL"

_PRIVACIES = ("Public", "Private", "Very Private")


class HighlightLevel(Enum):
    NONE = "none"
    HTML = "html"
    DATABASE = "database"


class Importer(ABC):
    """Each file gets a new instance. Define `_load_this_line` or `_load_this_file`."""

    #: The keys of its own that it reads with `datafile.setting`.
    settings: ClassVar[Collection[str]] = ()
    highlighting_level = HighlightLevel.HTML

    def __init__(
        self,
        name: str,
        validation_level: Level,
        short_name: str,
        datafile_type: str | None = None,
        default_privacy: str | None = None,
    ) -> None:
        if validation_level not in get_args(Level):
            raise ValueError(f"{validation_level!r} is not a validation level of `constants`.")
        # Pepys's guide has the privacy as the fourth argument, and its code as the fifth.
        if default_privacy is None and datafile_type and datafile_type.startswith(_PRIVACIES):
            datafile_type, default_privacy = None, datafile_type
        self.name = name
        self.validation_level = validation_level
        self.short_name = short_name
        self.datafile_type = datafile_type
        self.default_privacy = default_privacy
        #: Append `{self.error_type: message}` to reject the file. The line is added for you.
        self.errors: Errors = []
        self.error_type = f"{short_name} - Parsing error"
        self.basename = ""

    @abstractmethod
    def can_load_this_type(self, suffix: str) -> bool:
        """`suffix` has its dot, and the file's own letter case."""

    @abstractmethod
    def can_load_this_filename(self, filename: str) -> bool:
        """`filename` has lost its last suffix."""

    @abstractmethod
    def can_load_this_header(self, header: str) -> bool:
        """`header` is line 1 with its line ending."""

    @abstractmethod
    def can_load_this_file(self, file_contents: Sequence[str]) -> bool:
        """`file_contents` has the lines, which are read only if they are used."""

    def _load_this_line(
        self,
        data_store: DataStore,
        line_number: int,
        line: Line,
        datafile: Datafile,
        change_id: Any,
    ) -> Any:
        raise NotImplementedError("Define _load_this_line or _load_this_file.")

    def _load_this_file(
        self,
        data_store: DataStore,
        path: str,
        file_object: FileObject,
        datafile: Datafile,
        change_id: Any,
    ) -> Any:
        cursor = file_object.cursor
        was_driven, cursor.driven = cursor.driven, True
        for number, line in enumerate(file_object.lines(), 1):
            try:
                outcome = self._load_this_line(data_store, number, line, datafile, change_id)
            except NotANumberError as problem:
                cursor.fault(str(problem), "number")
                continue
            if outcome is CANCEL_IMPORT:
                cursor.note_cancelled()
                break
        cursor.report_errors()
        cursor.driven = was_driven

    def set_highlighting_level(self, level: HighlightLevel) -> None:
        self.highlighting_level = level

    def get_cached_platform(
        self,
        data_store: DataStore,
        platform_name: str | None,
        change_id: Any = None,
        quadgraph: str | None = None,
        unknown: bool = False,
    ) -> Platform:
        return data_store.get_platform(platform_name, quadgraph=quadgraph)

    def get_cached_sensor(
        self,
        data_store: DataStore,
        sensor_name: str | None,
        sensor_type: str | None,
        platform_id: Platform,
        change_id: Any = None,
    ) -> Sensor:
        return platform_id.get_sensor(data_store, sensor_name, sensor_type)
