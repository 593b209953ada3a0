"""What a parser reports to, and can ask. The calls are those of Delft-FEWS, in Python spelling."""

import contextlib
import math
from collections.abc import Callable, Hashable, Mapping
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy.typing as npt

from forebay.catalogue.id_map import SeriesName
from forebay.errors import FileError
from forebay.fetching.period import ALL_TIME, Period
from forebay.file_settings import PROPERTY_PREFIX
from forebay.grids import GridGeometry
from forebay.meaning import Meaning
from forebay.sdk.handler.buffer import Buffer, Name, Qualifiers, Time, Value
from forebay.sdk.handler.columns import qualifier_text
from forebay.sdk.handler.spelling import Spelling, checked
from forebay.sdk.handler.spool import Spool
from forebay.sdk.input_file import InputFile
from forebay.zones import zone_named

_ZONE_QUESTION = "Which time zone are the times in? Give a name or an offset such as +01:00."


class Header(NamedTuple):
    """A series, in the names of the file or source. What is None comes from the settings."""

    location: Name = None
    parameter: Name = None
    unit: Name = None
    qualifiers: Qualifiers = None
    member: Name = None
    forecast_time: Time = None
    meaning: Meaning | None = None


class ContentHandler(Buffer):
    """`add` reports a whole reading. The `set_` calls and `apply_current_fields` do it by parts."""

    def __init__(
        self,
        file: InputFile,
        spool: Spool,
        on_beat: Callable[[int], None],
        period: Period = ALL_TIME,
    ) -> None:
        super().__init__(spool, on_beat)
        self.file = file
        self._period = period
        self._general = Spelling()
        self._variants: dict[tuple[str | None, str | None, str | None], int] = {}
        self._aliases: dict[Hashable, Header] = {}
        self._header = Header()
        self._is_rejected: dict[SeriesName, bool] = {}
        self._wants_nothing = False
        self._geometry: GridGeometry | None = None
        self.set_time(None)
        self._clear_value()

    # How the reports that follow are spelt.

    def set_time_pattern(self, pattern: str | None) -> None:
        self._respell(pattern=pattern)

    def set_time_zone(self, zone: str | None) -> None:
        """The zone that the file names. It wins over the setting `timezone`."""
        self._respell(zone=zone)

    def set_decimal_mark(self, mark: str | None) -> None:
        self._respell(decimal=mark)

    def add_missing_value(self, *codes: str | float) -> None:
        self._respell(missing=tuple(sorted({*self._general.missing, *map(str, codes)})))

    def add_missing_value_range(self, lowest: float, highest: float) -> None:
        ranges = {
            *self._general.missing_ranges,
            tuple(sorted(map(self._number, (lowest, highest)))),
        }
        self._respell(missing_ranges=tuple(sorted(ranges)))

    def clear_missing_values(self) -> None:
        self._respell(missing=(), missing_ranges=())

    def add_trace_value(self, *codes: str | float) -> None:
        self._respell(trace=tuple(sorted({*self._general.trace, *map(str, codes)})))

    def set_value_resolution(self, resolution: float | None) -> None:
        """Values are rounded to its multiples."""
        step = self._number(resolution or 0)
        if math.isinf(step):
            raise self._fault(f"{step} is not a resolution.")
        self._respell(resolution=step or None)

    # A report, by parts.

    def set_time_series_header(self, header: Header | Hashable) -> None:
        if not isinstance(header, Header) and header not in self._aliases:
            raise self._fault(f"No header has the alias {header!r:.80}.", "header")
        self._header = header if isinstance(header, Header) else self._aliases[header]

    set_new_time_series_header = set_time_series_header

    def create_time_series_header_alias(self, alias: Hashable, header: Header) -> None:
        self._aliases[alias] = header

    def set_time(self, time: Time, pattern: str | None = None, zone: str | None = None) -> None:
        self._time, self._pattern, self._zone = time, pattern, zone

    def set_value(self, value: Value, decimal_mark: str | None = None) -> None:
        self._value, self._mark = value, decimal_mark

    def set_flag(self, flag: Name) -> None:
        self._flag = flag

    def set_comment(self, comment: str | None) -> None:
        self._comment = comment

    def set_out_of_detection_range_flag(self, side: str | None) -> None:
        self._beyond = side

    def set_sample_id(self, sample: str | int) -> None:
        self.set_properties({"sample": sample})

    def set_properties(self, properties: Mapping[str, object]) -> None:
        """They are kept in the reading's remarks."""
        self._notes += tuple(f"{key}={value}" for key, value in properties.items())

    def set_geometry(self, geometry: GridGeometry) -> None:
        self._geometry = geometry

    def set_coverage_values(self, cells: npt.ArrayLike) -> None:
        self._cells: npt.ArrayLike | None = cells

    def apply_current_fields(self) -> None:
        """The header, time and geometry stay. The value and all that is said of it do not."""
        location, parameter, unit, qualifiers, member, forecast, meaning = self._header
        general = self._spelling
        if self._pattern or self._zone or self._mark:
            self._spelling = self._variant(self._pattern, self._zone, self._mark)
        if self._cells is None:
            comment = self._comment
            if self._notes:
                comment = "; ".join(filter(None, (comment, *self._notes)))
            details = (qualifiers, member, forecast, self._flag, comment, meaning, self._beyond)
            self.add(location, parameter, unit, self._time, self._value, *details)
        elif self._geometry is None:
            raise ValueError("Call set_geometry before applying a grid's cells.")
        else:
            grid = (location, parameter, unit, self._time, self._geometry, self._cells)
            self.add_grid(*grid, qualifiers=qualifiers, member=member, forecast_time=forecast)
        self._spelling = general
        self._clear_value()

    def error(self, message: str, field: str | None = None) -> None:
        """Reject the file for a fault on the present line. Go on, so that all are listed."""
        line = self.line or self.count + 1
        self.file.findings.error(str(message), rule="parser", line=line, field=field)

    def warn(self, message: str) -> None:
        self.file.findings.warn(str(message), rule="parser", line=self.line or None)

    # What a parser can ask.

    def get_property(self, key: str, default: str | None = None) -> str | None:
        value = self.file.setting(PROPERTY_PREFIX + key)
        return default if value is None else value

    def require_property(self, key: str, question: str, suggestion: str) -> str:
        """Without it the job is held, and the suggestion stands in to find any errors."""
        return self.file.require(PROPERTY_PREFIX + key, question, suggestion)

    def get_default_time_zone(self) -> tzinfo:
        """For a parser that works out times itself. Without the setting, the job is held."""
        return zone_named(self.file.require("timezone", _ZONE_QUESTION, "UTC"))

    def get_wanted_period(self) -> Period:
        """In the zone of the setting `timezone`, if any. All of a dropped file is wanted."""
        if self._period == ALL_TIME:
            return ALL_TIME
        zone = zone_named(self.file.setting("timezone") or "UTC")
        return Period(*(end.astimezone(zone) for end in self._period))

    def get_wanted_series(self) -> list[Header]:
        """In the names of the file or source: through the id map, in reverse."""
        wanted = self.file.catalogue.wanted_series(self._settings("id_map", "series", "location"))
        self._wants_nothing = not wanted
        return [Header(place, kind, None, rest, member) for place, kind, rest, member in wanted]

    def is_current_time_series_header_for_all_times_rejected(self) -> bool:
        """Whether the id map has no place for it. It is then listed on the job as unmapped."""
        location, parameter, _, qualifiers, member, *_ = self._header
        if location is None or parameter is None:
            return False
        some = qualifier_text(qualifiers).split(",") if qualifiers else ()
        member = None if member is None else str(member)
        name = SeriesName(str(location).strip(), str(parameter).strip(), tuple(some), member)
        if name not in self._is_rejected:
            id_map = self.file.catalogue.chosen("id_map", self._settings("id_map"))
            self._is_rejected[name] = bool(id_map) and not id_map.mapped(name)
            if self._is_rejected[name]:
                self.file.findings.unmapped.add(unmapped := f"{name.location}/{name.variable}")
                self.warn(f"Nothing is stored of {unmapped}, which is not in the id map.")
        return self._is_rejected[name]

    def is_current_time_series_header_for_current_time_rejected(self) -> bool:
        """The same, since a time outside the wanted period is stored too."""
        return self.is_current_time_series_header_for_all_times_rejected()

    # For Forebay's own use.

    def finish(self) -> None:
        self.flush()
        if not self.count and any(self._is_rejected.values()):
            self.file.findings.error("None of the series is in the id map.", rule="unmapped")
        elif not self.count and self._wants_nothing:
            message = "The parser asks which series are wanted. Name them by 'series' or 'id_map'."
            self.file.findings.error(message, rule="unmapped")

    def respell(self, spelling: Spelling) -> None:
        if spelling != self._general:
            self._general, self._variants = spelling, {}
            self._spelling = self._number_of(spelling)

    def _settings(self, *keys: str) -> dict[str, str]:
        return {key: value for key in keys if (value := self.file.setting(key))}

    def _respell(self, **changes: Any) -> None:
        self.respell(self._general._replace(**changes))

    def _variant(self, pattern: str | None, zone: str | None, mark: str | None) -> int:
        if (key := (pattern, zone, mark)) not in self._variants:
            general = self._general
            spelling = general._replace(
                pattern=pattern or general.pattern,
                zone=zone or general.zone,
                decimal=mark or general.decimal,
            )
            self._variants[key] = self._number_of(spelling)
        return self._variants[key]

    def _clear_value(self) -> None:
        self._value = self._mark = self._flag = self._comment = self._beyond = self._cells = None
        self._notes: tuple[str, ...] = ()

    def _number_of(self, spelling: Spelling) -> int:
        try:
            return self._spool.number_of(checked(spelling))
        except ValueError as problem:
            raise self._fault(str(problem)) from None

    def _number(self, given: float) -> float:
        """A parser may pass on what its file says."""
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            if not math.isnan(number := float(given)):
                return number
        raise self._fault(f"{given!r:.80} is not a number.")

    def _fault(self, message: str, rule: str = "spelling") -> FileError:
        return FileError(message, rule=rule, line=self.line or None)
