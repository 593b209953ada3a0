"""Delft-FEWS PI time series, in UTC."""

import polars as pl

from forebay.errors import NotFoundError, UsageError
from forebay_api.export.grouped_xml import XmlWriter, attribute, element, escaped
from forebay_api.export.sources import looked_up
from forebay_api.export.writer import decimal

_ENSEMBLE = "ensemble="
_TYPES = {"total": "accumulative", "mean": "mean"}
_QUALITIES = {str(flag): ("good", "doubtful", "bad")[flag // 3] for flag in range(9)}


class PiXmlWriter(XmlWriter):
    root = "TimeSeries"
    group_end = "</series>\n"
    texts = ("location", "variable", "qualifiers", "member", "unit", "remarks")

    def __init__(self, extents: pl.DataFrame) -> None:
        """Refuses what would make a file that PI's schema does not allow."""
        super().__init__()
        if extents.is_empty():
            raise NotFoundError("No stored reading matches, and PI-XML needs at least one series.")
        if fractions := extents["fractions"].sum():
            raise UsageError(
                f"PI-XML has only whole seconds. Readings at a fraction of one: {fractions:,}."
                " Choose other series, or csv or parquet."
            )
        self._extents = extents.sort("key")

    def opening(self) -> str:
        # A reader refuses a version that is newer than its schema. Only ranges need a recent one.
        version = "1.23" if self._extents["ranges"].sum() else "1.10"
        return (
            f'<TimeSeries xmlns="http://www.wldelft.nl/fews/PI" version="{version}">\n'
            "<timeZone>0.0</timeZone>"
        )

    def group_starts(self, firsts: pl.DataFrame) -> pl.Series:
        # PI stamps the end of an interval, so its types would move any other by a step.
        is_stamped_alike = pl.col("stamp").ne_missing("start")
        type_ = pl.when(is_stamped_alike).then(
            pl.col("nature").replace_strict(_TYPES, default=None)
        )
        is_lost = pl.col("nature").is_not_null() & type_.is_null()
        self.note(
            firsts, is_lost, "Series over intervals that PI has no type for, as instantaneous"
        )
        step = pl.format('unit="second" multiplier="{}"', "interval_seconds")
        step = pl.when(type_.is_not_null()).then(step).fill_null('unit="nonequidistant"')
        header = pl.concat_str(
            pl.lit("<series><header>"),
            element("type", type_.fill_null("instantaneous")),
            element("locationId", escaped(pl.col("location"))),
            element("parameterId", escaped(pl.col("variable"))),
            *_qualifiers_and_member(),
            pl.format("<timeStep {}/>", step),
            pl.format("<startDate{}/><endDate{}/>", _stamp("first"), _stamp("last")),
            pl.format("<forecastDate{}/>", _stamp("forecast_time")),
            pl.lit("<missVal>NaN</missVal>"),
            element("units", escaped(pl.col("unit"))),
            pl.lit("</header>\n"),
            ignore_nulls=True,
        )
        is_cut = pl.col("forecast_time").dt.microsecond() > 0
        self.note(firsts, is_cut, "Forecast times cut to the second")
        return looked_up(firsts, "key", self._extents).select(header).to_series()

    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        own, quality = pl.col("source_flag"), pl.col("quality")
        agrees = own.replace_strict(_QUALITIES, default=None).eq_missing(quality)
        self.note(rows, own.is_not_null() & ~agrees, "Source flags, replaced by the quality's")
        values = ("time", "value", "minimum", "maximum", "quality", "source_flag")
        meaning = ("forecast_time", "nature", "stamp", "interval_seconds")
        self.holds_only(rows, kind, *values, *meaning, *self.texts)
        standard = quality.replace_strict({"doubtful": "3", "bad": "6"}, default=None)
        return self.grouped(
            rows,
            "<event",
            _stamp("time"),
            attribute("value", decimal(pl.col("value"))),
            attribute("minValue", decimal(pl.col("minimum"))),
            attribute("maxValue", decimal(pl.col("maximum"))),
            attribute("flag", pl.when(agrees).then(own).otherwise(standard)),
            attribute("comment", escaped(pl.col("remarks"))),
            "/>\n",
        )


def _stamp(column: str) -> pl.Expr:
    return pl.col(column).dt.to_string(' date="%Y-%m-%d" time="%H:%M:%S"')


def _qualifiers_and_member() -> list[pl.Expr]:
    """The reader keeps an ensemble's name among the qualifiers. PI has none without a member."""
    qualifiers, member = escaped(pl.col("qualifiers")), escaped(pl.col("member"))
    named = f"(?:^|,){_ENSEMBLE}([^,]+)"
    others = qualifiers.str.replace(named, "").str.strip_prefix(",").replace("", None)
    others = pl.when(member.is_null()).then(qualifiers).otherwise(others)
    ensemble = pl.when(member.is_not_null()).then(qualifiers.str.extract(named).fill_null("main"))
    return [
        element("qualifierId", others.str.replace_all(",", "</qualifierId><qualifierId>")),
        element("ensembleId", ensemble),
        pl.when(member.str.contains("^(0|[1-9][0-9]{0,8})$"))
        .then(element("ensembleMemberIndex", member))
        .otherwise(element("ensembleMemberId", member)),
    ]
