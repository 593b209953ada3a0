"""Runs the plug-ins' validators over a job's track rows. This is what a worker process does."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from forebay.batches import read_batch
from forebay.blobs import Blobs
from forebay.findings import Findings
from forebay.jobs import Remarks
from forebay.manifest import BatchFile
from forebay.plugins import Plugins
from forebay.processes import whereabouts
from forebay.processes.plugin_loading import load_plugins, source_of
from forebay.records import PLATFORM_NAMES, TIME
from forebay.sdk.lines.measurements import MEASUREMENTS, Measurement
from forebay.sdk.lines.problems import Errors, report

SLICE_ROWS = 20_000


class LocalRequest(BaseModel):
    blobs: Path
    plugins: list[Path]
    #: Each with its validation level.
    batches: list[tuple[BatchFile, str]]
    remarks: Remarks


def check_locally(request: LocalRequest, on_progress: Callable[[float], None]) -> Remarks:
    plugins, findings = load_plugins(request.plugins), Findings(request.remarks)
    blobs, pulse = Blobs(request.blobs), whereabouts.Pulse(on_progress)
    checks: dict[str, list[_Check]] = {}
    for done, (batch, level) in enumerate(request.batches):
        if batch.importer not in checks:
            checks[batch.importer] = _checks_for(batch.importer, level, plugins)
        for check in checks[batch.importer]:
            rows = read_batch(blobs, batch)
            whereabouts.enter(check.source)
            for measurement in _measurements(batch, rows):
                check.run(measurement, findings)
                pulse.beat(done / len(request.batches))
            whereabouts.enter()
    return findings.remarks()


class _Check:
    """One validator, for the rows of one importer in one file."""

    def __init__(self, plugin: type[Any], importer: str, *, enhanced: bool) -> None:
        self.source = source_of(plugin)
        self._name = plugin.__name__
        self._importer = importer
        self._previous: dict[tuple[object, ...], Measurement] | None = {} if enhanced else None
        whereabouts.enter(self.source)
        is_plain = enhanced or plugin.__init__ is object.__init__
        self._validator = plugin() if is_plain else plugin(importer)

    def run(self, measurement: Measurement, findings: Findings) -> None:
        errors: Errors = []
        line = whereabouts.line[0] = measurement.line
        if self._previous is None:
            self._validator.validate(measurement, errors)
        else:
            track = (measurement.KIND, *map(measurement._columns.get, PLATFORM_NAMES))
            self._validator.validate(measurement, errors, self._importer, self._previous.get(track))
            self._previous[track] = measurement
        if errors:
            report(errors, 0, findings, line, self._name, exact=True)


def _checks_for(importer: str, level: str, plugins: Plugins) -> list[_Check]:
    basic = [_Check(plugin, importer, enhanced=False) for plugin in plugins.basic_validators]
    enhanced = plugins.enhanced_validators if level == "enhanced" else []
    return basic + [_Check(plugin, importer, enhanced=True) for plugin in enhanced]


def _measurements(batch: BatchFile, rows: pl.DataFrame) -> Iterator[Measurement]:
    rows = rows.with_columns(pl.col(TIME).dt.replace_time_zone(None))
    return map(MEASUREMENTS[batch.kind], rows.iter_rows(named=True, buffer_size=SLICE_ROWS))
