"""Turns a table's time columns into UTC, asking for what the file does not prove."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import combinations

import polars as pl

from forebay.errors import FileError
from forebay.sdk.repeated_hour import EITHER, settle_repeated_hours
from forebay.sdk.rows import Field, Rows, cell
from forebay.sdk.sheets import Body
from forebay.sdk.stray_rows import TOTALS
from forebay.sdk.time_patterns import parse_by_pattern
from forebay.sdk.times import DATE_ORDERS, UNORDERED_DATE, parse_stamps

_CLOCK, _OFFSET = pl.col("clock"), pl.col("offset")
_TIME_BY_OFFSET = (_CLOCK - pl.duration(seconds=_OFFSET)).dt.replace_time_zone("UTC")
_IS_LOCAL = _CLOCK.is_not_null() & _OFFSET.is_null()
_ORIGINAL = "give the file as it was before the spreadsheet saved it"
_BARE_NUMBER = (
    "is a bare number, not a date; save the column as dates, or give a format whose date is "
    "serial, epoch or a pattern"
)
#: What a cell that is no time may show about the cause.
_CAUSES = {
    TOTALS: "starts a row of totals among the readings; delete that row",
    r"^[0-9][.,][0-9]+E\+[0-9]+$": f"is a time that a spreadsheet has rounded; {_ORIGINAL}",
    "^[0-9]{2}:[0-9]{2}[.,][0-9]$": f"is a time that a spreadsheet has cut short; {_ORIGINAL}",
    "^[0-9]+([.,][0-9]+)?$": _BARE_NUMBER,
}
_LATE_DAY = "^([0-9]{1,2}[-/. ]+)?(1[3-9]|[23][0-9])[-/., ]+[0-9]"
_SWAPPED = (
    "Some of the column's dates are text, and none of the others has a day above 12. A spreadsheet "
    f"has probably swapped day and month in those; {_ORIGINAL}."
)
_ZONE_QUESTION = (
    "Which time zone are the file's times in? Give a name such as Europe/London if its clock "
    "follows daylight saving, or an offset such as +01:00 if not."
)


class Timestamps:
    """Reads one column of stamps, or a column of dates and one of times of day.

    `zone` is the one that the file names, if any. `series` lists the columns that tell its
    series apart, since each has its own way through the hour that repeats in autumn.

    `earlier_zones` hold before the given clock times, oldest first. With True such a time is only
    the latest that it can be. `pattern` is as for `parse_by_pattern`, and applies to `date`, if
    given, and the columns, joined by spaces. `delay` is added to the clock.
    """

    def __init__(
        self,
        body: Body,
        columns: tuple[int, ...],
        *,
        zone: str | None = None,
        series: tuple[int, ...] = (),
        earlier_zones: Sequence[tuple[str, datetime, bool]] = (),
        pattern: str | None = None,
        date: str | None = None,
        delay: timedelta | None = None,
        name: str = "time",
    ) -> None:
        self._body = body
        self._file = body.sheet.file
        self._columns = columns
        self._zone = zone
        self._series = series
        self._earlier_zones = earlier_zones
        self._pattern = pattern
        self._date = date
        self._delay = delay
        self._name = name
        self._order: str | None = None
        self._may_be_swapped = not body.sheet.separator and bool(body.sheet.head)
        self._passes: dict[str, pl.DataFrame] = {}

    def field(self, rows: Rows) -> Field:
        """The `time` field of these rows."""
        stamps = self._stamps(rows)
        problem = self._unreadable()
        time = _TIME_BY_OFFSET
        if stamps["offset"].has_nulls() and stamps.select(_IS_LOCAL.any()).item():
            for zone, within in self._by_zone(stamps):
                within = self._localised(within, zone)
                time = pl.coalesce(time, pl.lit(within["local"]))
                if "exists" in within.columns:
                    problem = _zone_problem(within, zone, problem)
        value = pl.lit(stamps.select(time).to_series())
        return Field(self._name, self._columns, value, "time", problem)

    def _by_zone(self, stamps: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each zone, and the stamps with only its own clocks left in them."""
        for zone, latest, varies in self._earlier_zones:
            until = self._end_of_zone(zone, latest, stamps) if varies else latest
            yield zone, stamps.with_columns(pl.when(until > _CLOCK).then(_CLOCK))
            stamps = stamps.with_columns(pl.when(until <= _CLOCK).then(_CLOCK))
        yield self._zone or self._file.require("timezone", _ZONE_QUESTION, "UTC"), stamps

    def _end_of_zone(self, zone: str, latest: datetime, stamps: pl.DataFrame) -> datetime:
        answer = self._file.setting("zone_until")
        if answer is None and (early := stamps.filter(latest > _CLOCK)).height:
            question = (
                f"Line {early['line'][0]} is from before {latest:%Y-%m-%d}, when some stations'"
                f" times were still in {zone}, which only their metadata says. Until which date"
                " were this file's? Give one such as 1996-10-01, or 'none'."
            )
            self._file.findings.ask("zone_until", question, "none")
        if answer in (None, "none"):
            return datetime.min
        return datetime.fromisoformat(str(answer)).replace(tzinfo=None)

    def _texts(self, rows: Rows) -> pl.Series:
        parts = [pl.lit(self._date)] if self._date else []
        parts += map(rows.text, self._columns)
        if len(parts) > 1:
            if not self._pattern or not self._body.sheet.separator:
                # Exports often give a date the time 00:00 although another column has the real one.
                date = parts[0].str.replace("[T ]00:00(:00)?$", "")
                parts[0] = (
                    pl.when(parts[1].str.contains("^[-+A-Za-z]")).then(parts[0]).otherwise(date)
                )
            if (last := (self._pattern or "").rpartition(" ")[2]) in ("%H%M", "%H%M%S"):
                # Loggers and spreadsheets write 00:10 as the number 10.
                parts[-1] = pl.when(parts[-1] != "").then(parts[-1].str.zfill(len(last)))
        text = pl.concat_str(parts, separator=" ") if len(parts) > 1 else parts[0]
        return rows.frame.with_columns(text=text.fill_null(""))["text"]

    def _stamps(self, rows: Rows) -> pl.DataFrame:
        texts = self._texts(rows)
        # In a table of many series, rows in a run share their stamp.
        changes = texts[1:] != texts[:-1]
        starts_run = pl.Series([True]).extend(changes).head(texts.len())
        stamps = self._parsed(texts.filter(starts_run))
        if self._delay:
            stamps = stamps.with_columns(_CLOCK + self._delay)
        if stamps.height < len(rows):
            stamps = stamps[starts_run.cum_sum() - 1]
        return stamps.hstack([rows.frame["line"]])

    def _parsed(self, texts: pl.Series) -> pl.DataFrame:
        if self._may_be_swapped and texts.str.contains(_LATE_DAY).any():
            self._may_be_swapped = False
            self._refuse_swapped_dates()
        if not self._pattern:
            if self._order is None and texts.str.contains(UNORDERED_DATE).any():
                self._order = self._file.setting("date_order") or self._proven_order()
            return parse_stamps(texts, self._order)
        stamps = parse_by_pattern(texts, self._pattern)
        if not self._body.sheet.separator and stamps["clock"].has_nulls():
            # A workbook's own dates come as ISO text, however they are shown.
            own = parse_stamps(texts, None)
            stamps = pl.DataFrame([column.fill_null(own[column.name]) for column in stamps])
        return stamps

    def _refuse_swapped_dates(self) -> None:
        """A spreadsheet of another country converts the dates that it can, and leaves the rest."""
        first_line = None
        for rows in self._body.look_ahead():
            own = self._texts(rows).str.extract("^[0-9]{4}-([0-9]{2}-[0-9]{2})")
            if (own.str.tail(2) > "12").any():
                return
            lines = rows.frame["line"].filter(own.str.head(2) != own.str.tail(2))
            first_line = first_line or next(iter(lines), None)
        if first_line:
            raise FileError(_SWAPPED, rule="time", line=first_line, field=self._name)

    def _proven_order(self) -> str:
        """The only order that fits every date in the file, or else the question."""
        misfits = Counter(dict.fromkeys(DATE_ORDERS, 0))
        disputed: dict[frozenset[str], str] = {}
        for rows in self._body.look_ahead():
            dates = self._texts(rows).str.extract(UNORDERED_DATE).drop_nulls().unique().sort()
            days = {order: parse_stamps(dates, order)["clock"] for order in DATE_ORDERS}
            misfits.update({order: days[order].null_count() for order in DATE_ORDERS})
            for one, other in combinations(DATE_ORDERS, 2):
                if (differing := dates.filter(days[one] != days[other])).len():
                    disputed.setdefault(frozenset((one, other)), differing[0])
            if sum(count == 0 for count in misfits.values()) == 1:
                break
        best = [order for order in DATE_ORDERS if misfits[order] == min(misfits.values())]
        for pair, date in disputed.items():
            if pair <= set(best):
                question = f"In which order does {date!r} give day, month and year: "
                self._file.findings.ask("date_order", f"{question}{' or '.join(best)}?", best[0])
        return best[0]

    def _localised(self, stamps: pl.DataFrame, zone: str) -> pl.DataFrame:
        """Adds `local`, the time in UTC, and `exists` if the zone leaves any of them in doubt."""
        if zone[0] in "+-":
            offset = pl.duration(hours=int(zone[:3]), minutes=int(zone[0] + zone[4:]))
            return stamps.with_columns(local=(_CLOCK - offset).dt.replace_time_zone("UTC"))

        def in_zone(which: pl.Expr) -> pl.Expr:
            local = _CLOCK.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
            return local.dt.convert_time_zone("UTC")

        stamps = stamps.with_columns(local=in_zone(pl.lit("null")))
        if stamps["local"].null_count() == stamps["clock"].null_count():
            return stamps
        if zone not in self._passes:
            self._passes[zone] = self._answered(settle_repeated_hours(self._local_clocks(), zone))
        return stamps.join(self._passes[zone], "line", "left", maintain_order="left").with_columns(
            local=in_zone(pl.col("pass").fill_null("null")),
            exists=in_zone(pl.lit("earliest")).is_not_null(),
        )

    def _answered(self, passes: pl.DataFrame) -> pl.DataFrame:
        if not (lines := passes["line"].filter(passes["pass"] == EITHER)).len():
            return passes
        question = (
            f"The time of line {lines.min()!s} came twice, since clocks went back, but the file has"
            " it once. Is it the 'first' or the 'second'? If the clock keeps one offset all year,"
            " give that as 'timezone' instead."
        )
        is_first = self._file.require("repeated_hour", question, "first") == "first"
        which = "earliest" if is_first else "latest"
        return passes.with_columns(pl.col("pass").replace(EITHER, which))

    def _local_clocks(self) -> Iterator[pl.DataFrame]:
        for rows in self._body.look_ahead():
            names = [rows.text(column) for column in self._series]
            series = pl.concat_str(pl.lit(""), *names, separator="\0").alias("series")
            clocks = self._stamps(rows).hstack([rows.frame.with_columns(series)["series"]])
            yield clocks.filter(_IS_LOCAL)

    def _unreadable(self) -> pl.Expr:
        if self._pattern:
            # A bare number may be just what the pattern asks for.
            causes = _causes(self._columns[0])[:-1] if self._columns else []
            return pl.coalesce(
                *causes, pl.lit(f"is not a date and time of the form {self._pattern}")
            )
        if not self._columns:
            return pl.lit(f"has no time, since {self._date!r} is not a date")
        hint = f" in the date order {self._order}" if self._order else ", such as 2024-05-01 13:00"
        return pl.coalesce(*_causes(self._columns[0]), pl.lit(f"is not a date and time{hint}"))


@cache
def _causes(column: int) -> list[pl.Expr]:
    text = cell(column)
    return [pl.when(text.str.contains(sign)).then(pl.lit(cause)) for sign, cause in _CAUSES.items()]


def _zone_problem(stamps: pl.DataFrame, zone: str, unreadable: pl.Expr) -> pl.Expr:
    remedy = "If the clock keeps one offset all year, give that as the setting 'timezone'."
    skipped = f"does not exist in {zone}, where clocks went forward. {remedy}"
    repeated = (
        f"came twice in {zone}, where clocks went back, "
        f"and the order of the rows does not show which is meant. {remedy}"
    )
    return (
        pl.when(pl.lit(stamps["clock"].is_null()))
        .then(unreadable)
        .when(pl.lit(stamps["exists"]))
        .then(pl.lit(repeated))
        .otherwise(pl.lit(skipped))
    )
