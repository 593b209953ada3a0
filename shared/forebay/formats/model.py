"""The keys of a format file. `docs/format-files.md` explains them."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from forebay.formats.values import (
    NAMED_PATTERNS,
    Clock,
    Column,
    Delimiter,
    Encoding,
    Keys,
    Name,
    Pattern,
    Several,
    Source,
    ZoneRule,
)

#: As a classification's `value`: every column that nothing else uses.
OTHER_COLUMNS = "*"
MEASURES = ("value", "maximum", "minimum")
#: The keys whose column says something of all the readings of its row.
SHARED_COLUMNS = ("location", "variable", "unit", "member", "remark", "forecast_time")

Lines = Annotated[int, Field(ge=0, le=10**9)]
Minutes = Annotated[int, Field(gt=0, le=366 * 1440)]


class Values(Keys):
    """What a format may say for all its classifications. Their lists add to the format's."""

    location: Source | None = None
    variable: Source | None = None
    unit: Source | None = None
    qualifier: Source | None = None
    member: Source | None = None
    flag_column: Column | None = None

    missing: Several[str] = ()
    trace: Several[str] = ()
    codes: Several[float] = ()
    decimal_comma: bool = False
    thousands: bool = False
    scale: float = 1
    resolution: PositiveFloat = 1
    optional: bool = False

    nature: Literal["total", "mean", "minimum", "maximum"] | None = None
    stamp: Literal["start", "end"] | None = None
    interval: Annotated[float, Field(ge=1 / 60, le=366 * 1440)] | None = None
    incremental: bool = False
    rollover: PositiveFloat | None = None
    jitter: NonNegativeFloat | None = None
    max_increment: PositiveFloat | None = None
    resets_to_zero: bool = False
    accumulate: Minutes | None = None
    anchor: Clock | None = None
    logging: Literal["regular", "events"] | None = None
    max_gap: Minutes | None = None


class Classification(Values):
    value: Column
    maximum: Column | None = None
    minimum: Column | None = None
    value_validator_column: Column | None = None
    value_validator_text: Several[str] = ()
    maximum_validator_column: Column | None = None
    maximum_validator_text: Several[str] = ()
    minimum_validator_column: Column | None = None
    minimum_validator_text: Several[str] = ()

    def validator(self, measure: str) -> tuple[int | str | None, tuple[str, ...]]:
        key = f"{measure}_validator"
        return getattr(self, f"{key}_column"), getattr(self, f"{key}_text")

    def columns(self) -> Iterator[int | str]:
        for measure in MEASURES:
            used = (getattr(self, measure), self.validator(measure)[0])
            yield from (column for column in used if column not in (None, OTHER_COLUMNS))
        if self.flag_column is not None:
            yield self.flag_column

    @model_validator(mode="after")
    def _validators_are_whole(self) -> Self:
        for measure in MEASURES:
            column, texts = self.validator(measure)
            if (column is None) == bool(texts):
                key = f"{measure}_validator"
                raise ValueError(f"{key}_column and {key}_text go together")
            if texts and getattr(self, measure) is None:
                raise ValueError(f"{measure}_validator_column needs {measure}")
        return self


class Format(Values):
    name: Name
    description: str = ""
    extension: Several[str] = ()
    file_name: Several[str] = ()
    signature: Several[str] = ()

    encoding: Encoding | None = None
    delimiter: Delimiter | None = None
    sheet: str | None = None
    header_row: Lines | None = None
    unit_row: bool = False
    first_row: Lines | None = None
    footer_rows: Lines = 0
    short_rows: NonNegativeInt = 0
    comment: Name | None = None
    ignore_columns: Several[Column] = ()

    date: Pattern | None = None
    date_column: Several[Column] = ()
    date_from: Source | None = None
    time: Pattern | None = None
    time_column: Several[Column] = ()
    time_of_day: Clock | None = None
    timezone: Several[ZoneRule] = ()

    location_column: Column | None = None
    variable_column: Column | None = None
    unit_column: Column | None = None
    qualifier_column: Several[Column] = ()
    member_column: Column | None = None
    remark_column: Column | None = None
    forecast_time_column: Column | None = None
    forecast_time: Source | None = None
    forecast_date: Pattern | None = None

    classifications: Several[Classification] = ()
    #: Each replaces some of the keys above. The first that fits a file is used.
    layouts: Several[dict[str, Any]] = ()

    def text(self) -> str:
        """One line of JSON, and so of YAML. Comments and the order of keys leave no mark on it."""
        return self.model_dump_json(exclude_unset=True)

    def layout(self, index: int) -> "Format":
        keys = self.model_dump(exclude_unset=True, mode="json") | self.layouts[index]
        return Format.model_validate(keys | {"layouts": ()})

    def all_layouts(self) -> list["Format"]:
        return [self.layout(index) for index in range(len(self.layouts))] or [self]

    def completed(self) -> list[Classification]:
        """The classifications, with what the format says for all of them."""
        given = self.model_fields_set & Values.model_fields.keys()
        return [
            each.model_copy(
                update={key: getattr(self, key) for key in given - each.model_fields_set}
                | {
                    key: getattr(self, key) + getattr(each, key)
                    for key in given & {"missing", "trace", "codes"}
                }
            )
            for each in self.classifications
        ]

    def stamp_columns(self) -> tuple[int | str, ...]:
        extra = (column for column in self.time_column if column not in self.date_column)
        return (*self.date_column, *extra)

    def stamp_pattern(self) -> str | None:
        """None for any usual spelling."""
        return " ".join(pattern for pattern in (self.date, self.time) if pattern) or None

    def columns(self) -> Iterator[int | str]:
        """All that the format uses besides those of its classifications."""
        yield from (*self.stamp_columns(), *self.qualifier_column)
        shared = (getattr(self, f"{key}_column") for key in SHARED_COLUMNS)
        yield from (column for column in shared if column is not None)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.layouts:
            return self
        if not self.classifications:
            raise ValueError("classifications: list at least one, as in - {variable: x, value: 1}")
        if not self.stamp_columns() and not self.date_from:
            raise ValueError("date_column: say which column holds the date, or give date_from")
        if self.date_column and self.date_from:
            raise ValueError("date_from: give this or date_column, not both")
        if self.time and (self.time in NAMED_PATTERNS or self.date in (None, *NAMED_PATTERNS)):
            raise ValueError('time: this takes codes, and needs a date of codes such as "%d/%m/%Y"')
        if self.time_of_day and (self.time or self.time_column):
            raise ValueError("time_of_day: this is for dates without a time")
        if None not in (self.header_row, self.first_row) and (self.header_row or 0) >= (
            self.first_row or 0
        ):
            raise ValueError("first_row: the data must start below header_row")
        check_pattern("date", self.stamp_pattern())
        check_pattern("forecast_date", self.forecast_date)
        ends = [rule.until for rule in self.timezone if rule.until]
        if self.timezone and [rule.until for rule in self.timezone] != [*sorted(set(ends)), None]:
            raise ValueError("timezone: give each zone but the last an 'until', oldest first")
        for index, each in enumerate(self.completed()):
            if problem := _contradiction(each):
                raise ValueError(f"classifications[{index}].{problem}")
        return self


def check_pattern(key: str, pattern: str | None) -> None:
    if pattern is None or pattern in NAMED_PATTERNS:
        return
    codes = [code for code in re.findall("%(.)", pattern) if code != "%"]
    has = set(codes)
    if len(has) < len(codes):
        twice = next(code for code in codes if codes.count(code) > 1)
        raise ValueError(f"{key}: %{twice} stands twice. %m is the month, and %M the minute")
    if not has & set("Yy") or not ("j" in has or has & set("mbB")):
        raise ValueError(f"{key}: it needs a year (%Y, %y) and a month (%m, %b) or %j")
    if "d" not in has and "j" not in has and has & set("HIMS"):
        raise ValueError(f"{key}: it needs a day (%d)")
    if ("I" in has) != ("p" in has):
        raise ValueError(f"{key}: a 12-hour clock needs both %I and %p")


def _contradiction(each: Classification) -> str | None:
    for key in ("rollover", "jitter", "max_increment", "resets_to_zero"):
        if getattr(each, key) and not each.incremental and key in each.model_fields_set:
            return f"{key}: this needs 'incremental: true'"
    if each.anchor and not each.accumulate:
        return "anchor: this needs accumulate"
    if each.scale == 0 or (each.scale < 0 and (each.incremental or each.maximum or each.minimum)):
        return "scale: this must be above 0"
    return None
