"""Reads each variable of measurements, slab by slab. Its values or grids are numbered as lines."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from forebay.grids import grid_batch
from forebay.records import NAME, TIMELESS
from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay_parser.importers.series.floats import as_written
from forebay_parser.importers.series.netcdf.cells import Cells, slabs
from forebay_parser.importers.series.netcdf.classic_size import WIDTHS
from forebay_parser.importers.series.netcdf.flags import flagged
from forebay_parser.importers.series.netcdf.geometry import crs_of, geometry_of
from forebay_parser.importers.series.netcdf.layout import Layout, Measured
from forebay_parser.importers.series.netcdf.opening import cached, opened
from forebay_parser.importers.series.netcdf.times import meaning_of
from forebay_parser.importers.series.netcdf.variables import Variable
from forebay_parser.importers.series.record_texts import RecordTimes, as_rows
from forebay_parser.importers.tracks.tally import Tally

if TYPE_CHECKING:
    import netCDF4

MAX_RECORDS = 2**31 - 1
MAX_GRID_CELLS = 50_000_000_000
_HDF5 = b"\x89HDF\r\n\x1a\n"


class NetCdf(ColumnImporter):
    name = "NetCDF"

    def claims(self, file: InputFile) -> bool:
        with file.path.open("rb") as stream:
            start = stream.read(64 << 10)
        is_hdf5 = start.startswith(_HDF5)
        has_marks = b"_NCProperties" in start or b"_Netcdf4" in start
        return start[:4] in WIDTHS or (is_hdf5 and (has_marks or file.suffix[:3] == ".nc"))

    def read(self, file: InputFile) -> Iterator[Batch]:
        if file.findings.trace:
            return
        with opened(file) as dataset:
            feature = str(getattr(dataset, "featureType", "timeSeries"))
            if feature.lower() not in ("timeseries", "grid", "station", ""):
                message = (
                    f"The featureType is {feature[:40]!r}. Only timeSeries and grids are read."
                )
                raise FileError(message, rule="netcdf")
            reading = _Reading(file)
            yield from reading.group(dataset, {})
        reading.passed.warn(file.findings)
        if not reading.has_measurements:
            message = (
                "No variable holds numbers over time, or a regular grid. "
                "A time needs units such as 'hours since 2024-01-01'."
            )
            raise FileError(message, rule="netcdf")
        if not reading.has_values:
            file.findings.warn("The file holds no readings.", rule="empty")


class _Reading:
    def __init__(self, file: InputFile) -> None:
        self.passed = Tally("Variables")
        self.has_measurements = self.has_values = False
        self._file = file
        self._records = 0

    def group(self, group: netCDF4.Dataset, around: dict[str, Variable]) -> Iterator[Batch]:
        file = self._file
        own = {name: Variable(source, file.encoding) for name, source in group.variables.items()}
        if any(one.is_text for one in own.values()):
            file.setting("encoding")
        layout = Layout(around | own)
        ignored = (file.setting("ignore_columns") or "").split(",")
        found = [layout.measured(one) for one in own.values() if not layout.describes_others(one)]
        is_timeless = not any(one.time or one.period for one in found)
        for done, measured in enumerate(found):
            variable = measured.variable
            name = f"{group.path}/{variable.name}".lstrip("/")
            axes = layout.grid_axes(variable)
            is_timed = measured.time or measured.period or (axes and is_timeless)
            if not (variable.is_number and is_timed) or name.lower() in ignored:
                self.passed.add(name)
                continue
            if len(set(variable.dimensions)) < len(variable.dimensions):
                raise variable.fault("has the same dimension twice.")
            self.has_measurements = True
            shared = {"variable": name, "unit": variable.text("units") or None}
            if axes:
                batches = self._grids(layout, measured, axes, shared)
            else:
                if not layout.station(measured):
                    shared["location"] = _only_location(group)
                batches = self._readings(layout, measured, shared)
            with cached(variable.source):
                for batch in batches:
                    file.on_progress(done / len(found))
                    if batch.rows.height:
                        self.has_values = True
                        yield batch
        for inner in group.groups.values():
            yield from self.group(inner, layout.variables)

    def _readings(
        self, layout: Layout, measured: Measured, shared: dict[str, str | None]
    ) -> Iterator[Batch]:
        variable, time, station = measured.variable, measured.time, layout.station(measured)
        if time:
            shared["meaning"] = meaning_of(
                variable, time, layout.variables.get(time.text("bounds"))
            )
        first = self._numbered(variable, variable.size)
        for window in slabs(variable.shape):
            numbers = variable.numbers(window).ravel()
            places = np.flatnonzero(~np.isnan(numbers))
            readings = pl.DataFrame()
            if places.size:
                cells = Cells(layout, variable.dimensions, window, places)
                readings = pl.DataFrame(cells.series(measured, station)).with_columns(
                    line=pl.Series(places + first, dtype=pl.Int32),
                    value=as_written(pl.Series(numbers[places])),
                    **{column: pl.lit(text, NAME) for column, text in shared.items()},
                )
                if station and station.size > 1 and readings["location"].has_nulls():
                    raise station.fault("leaves a station that has values without a name.", "name")
                readings = flagged(readings, cells, measured.ancillaries)
            self._file.declared.missing += numbers.size - readings.height
            first += numbers.size
            yield Batch("readings", readings)

    def _grids(
        self,
        layout: Layout,
        measured: Measured,
        axes: tuple[Variable, Variable],
        shared: dict[str, str | None],
    ) -> Iterator[Batch]:
        variable, (y, x) = measured.variable, axes
        if variable.size > MAX_GRID_CELLS:
            raise variable.fault(f"has over {MAX_GRID_CELLS:,} cells.", "limit")
        crs = crs_of(variable, x, layout.variables) or self._file.setting("crs")
        geometry, turn = geometry_of(y, x, layout.variables, crs)
        sizes = dict(zip(variable.dimensions, variable.shape, strict=True))
        outer = tuple(name for name in sizes if name not in (y.name, x.name))
        shape = tuple(sizes[name] for name in outer)
        order = [variable.dimensions.index(name) for name in (*outer, y.name, x.name)]
        given: dict[str, Any] = dict(shared)
        if not (measured.time or measured.period):
            given["time"] = self._given_time()
        first = self._numbered(variable, math.prod(shape))
        for ancillary in measured.ancillaries:
            self.passed.add(ancillary.name)
        # However small the grids, each costs as much as a thousand cells.
        for window in slabs(shape, max(y.size * x.size, 1000)):
            cuts = dict(zip(outer, window, strict=True))
            numbers = variable.numbers(tuple(cuts.get(name, slice(None)) for name in sizes))
            grids = numbers.transpose(order).reshape(-1, y.size, x.size)[:, *turn]
            places = np.flatnonzero(~np.isnan(grids).all(axis=(1, 2)))
            rows = []
            if places.size:
                series = Cells(layout, outer, window, places).series(measured, None)
                described = pl.DataFrame({"line": places + first, **series}).to_dicts()
                rows = [
                    grid_batch(geometry, grids[place], **names, **given).rows
                    for place, names in zip(places, described, strict=True)
                ]
            self._file.declared.missing += len(grids) - len(rows)
            first += len(grids)
            yield Batch("grids", pl.concat(rows) if rows else pl.DataFrame())

    def _numbered(self, variable: Variable, count: int) -> int:
        """The number of the first of so many further records."""
        self._records += count
        if self._records > MAX_RECORDS:
            raise variable.fault(f"takes the file past {MAX_RECORDS:,} values.", "limit")
        return self._records - count + 1

    def _given_time(self) -> datetime:
        file = self._file
        if not (given := file.setting("time")):
            question = (
                "The file gives its grids no time. Which is it? Give one such as 2024-05-01T12:00Z."
            )
            file.findings.ask("time", question)
            return TIMELESS
        date, _, time = given.partition("T")
        record = pl.DataFrame({"line": 1, "record": 1, "series": "", "date": date, "time": time})
        field = RecordTimes(file, list).field(record)
        return (
            as_rows(record, file.findings, "date", "time").read(time=field)["time"][0] or TIMELESS
        )


def _only_location(group: netCDF4.Dataset) -> str | None:
    keys = ("station_id", "platform_id", "station_name", "site_id")
    names = (str(group.getncattr(key)).strip() for key in keys if key in group.ncattrs())
    return next(filter(None, names), None)
