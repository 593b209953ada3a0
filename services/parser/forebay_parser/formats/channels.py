"""Turns a format's classifications into the columns of one file, with what their numbers mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from forebay.formats.model import MEASURES, OTHER_COLUMNS, Classification
from forebay.meaning import Meaning
from forebay.sdk import FileError, Record, ValueColumn
from forebay.zones import zone_named
from forebay_parser.formats.placing import Placement
from forebay_parser.formats.stated import stated

#: Enough for any instrument, and few enough that 3 times 0.2 is 0.6.
FIGURES = 14
_SAME_KEYS = {"nature", "stamp", "incremental", "rollover", "jitter", "max_increment"}
_SAME_KEYS |= {"resets_to_zero", "logging"}


@dataclass(frozen=True, kw_only=True)
class Channel(ValueColumn):
    """A column of values, maxima or minima."""

    rules: Classification
    factor: float
    validator: int | None
    valid_texts: tuple[str, ...]
    maximum: "Channel | None" = None
    minimum: "Channel | None" = None

    def columns(self) -> Iterator[int]:
        yield from (each for each in (self.column, self.validator, self.flag) if each is not None)
        for extreme in (self.maximum, self.minimum):
            yield from extreme.columns() if extreme else ()


def channels_of(placement: Placement, taken: set[int]) -> list[Channel]:
    """In the file's order. `taken` are the columns that are no values: times, names, ignored."""
    titles, classifications = placement.titles, placement.classifications
    named = (name for each in classifications for name in each.columns())
    taken = taken.union(*map(titles.all, named))
    channels: list[Channel] = []
    for each in classifications:
        if each.value == OTHER_COLUMNS:
            columns = [n for n, title in enumerate(titles.texts) if title and n not in taken]
        elif "*" in str(each.value) and not each.variable:
            columns = titles.all(each.value)
        else:
            columns = [titles.one(each.value)]
        channels += (_channel(placement, each, column) for column in columns)
    _refuse_twins(channels, placement)
    return sorted(channels, key=lambda channel: channel.column)


def _channel(placement: Placement, rules: Classification, column: int) -> Channel:
    titles, layout = placement.titles, placement.layout
    variable = stated(placement, rules.variable, "variable")
    is_titled = placement.has_header and layout.variable_column is None
    if is_titled and not rules.variable:
        variable = titles.title(column) or None
    placement.sheet.mark(titles.record, column, "variable", variable if is_titled else None)
    title = (titles.title(column) if placement.has_header else variable) or f"column {column}"

    def part(measure: str, column: int, **others: object) -> Channel:
        validator, texts = rules.validator(measure)
        return Channel(
            column=column,
            title=title if measure == "value" else f"{measure} of {title}",
            is_numeric=rules.value != OTHER_COLUMNS,
            missing=rules.missing,
            trace=rules.trace,
            states_codes=bool({"missing", "codes"} & rules.model_fields_set),
            rules=rules,
            factor=rules.scale * (rules.resolution if measure == "value" else 1),
            validator=titles.beside(validator, column),
            valid_texts=texts,
            **others,  # type: ignore[arg-type]
        )

    extremes = {
        measure: part(measure, titles.one(name))
        for measure in MEASURES[1:]
        if (name := getattr(rules, measure)) is not None
    }
    return part(
        "value",
        column,
        variable=variable,
        unit=stated(placement, rules.unit, "unit") or _unit_below(placement, column),
        location=stated(placement, rules.location, "location"),
        qualifiers=stated(placement, rules.qualifier, "qualifier"),
        member=stated(placement, rules.member, "member"),
        meaning=_meaning(placement, rules),
        flag=titles.beside(rules.flag_column, column),
        **extremes,
    )


def _unit_below(placement: Placement, column: int) -> str | None:
    if not placement.layout.unit_row:
        return None
    lines = range(placement.titles.record.line + 1, placement.first_line)
    units = next((each for each in placement.sheet.head if each.line in lines), Record(0, []))
    unit = units.text(column)
    unit = unit[1:-1].strip() if unit[:1] + unit[-1:] in ("()", "[]") else unit
    placement.sheet.mark(units, column, "unit", unit)
    return unit if unit.strip("-") else None


def _meaning(placement: Placement, rules: Classification) -> str | None:
    anchor = 0
    if rules.accumulate:
        zones = placement.layout.timezone
        zone = zones[-1].zone if zones else placement.sheet.file.setting("timezone")
        clock = rules.anchor.hour * 60 + rules.anchor.minute if rules.anchor else 0
        anchor = (clock - _standard_offset(zone or "UTC")) % rules.accumulate
    meaning = Meaning(
        **rules.model_dump(include=_SAME_KEYS),
        interval_seconds=round(rules.interval * 60) if rules.interval else None,
        accumulate_minutes=rules.accumulate,
        anchor_minutes=anchor,
        max_gap_minutes=rules.max_gap,
    )
    if meaning == Meaning():
        return None
    keys = meaning.scaled(rules.scale * rules.resolution).model_dump()
    amounts = {key: float(f"{keys[key]:.{FIGURES}g}") for key in keys if type(keys[key]) is float}
    return Meaning(**keys | amounts).text()


def _standard_offset(zone: str) -> int:
    """In minutes. Bins keep one length, so they cannot follow daylight saving."""
    # One year for all files, or their bins would not line up.
    offsets = (zone_named(zone).utcoffset(datetime(2025, month, 1)) for month in (1, 7))
    return min(offset or timedelta() for offset in offsets) // timedelta(minutes=1)


def _refuse_twins(channels: list[Channel], placement: Placement) -> None:
    seen: dict[object, Channel] = {}
    for each in channels:
        first = seen.setdefault((each.location, each.variable, each.qualifiers, each.member), each)
        if first is not each:
            message = (
                f"The format {placement.layout.name!r} reads columns {first.column} and"
                f" {each.column} as one series. Give each its own variable, location or qualifier."
            )
            raise FileError(message, rule="header", line=placement.titles.record.line or None)
