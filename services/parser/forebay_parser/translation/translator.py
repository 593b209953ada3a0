"""Takes a file's readings and grids from its own names, units and stamps to the declared ones."""

import hashlib
from collections.abc import Mapping

import polars as pl

from forebay.catalogue.conversions import FlagConversions
from forebay.catalogue.model import Catalogue
from forebay.jobs import Kind
from forebay.records import COLUMNS, NAME
from forebay.sdk import InputFile
from forebay.sdk.codes import Codes
from forebay_parser.translation import values
from forebay_parser.translation.plans import Labels, Plan, Planner

NAMED_IN_A_MESSAGE = 10

_OLD = {name: f"old_{name}" for name in Labels._fields}
_PLAN_COLUMNS = {
    **dict.fromkeys(Labels._fields, NAME),
    **dict.fromkeys(("scale", "offset"), pl.Float64()),
    **dict.fromkeys(("step", "tolerance", "step_offset"), pl.Int64()),
}
_NONE_MET = pl.DataFrame(schema=dict.fromkeys(_OLD.values(), NAME))
_NONE_PLANNED = pl.DataFrame(schema=dict.fromkeys(_OLD.values(), NAME) | _PLAN_COLUMNS)
_UNMAPPED = {
    "location": "locations that the id map lacks",
    "variable": "variables that the id map lacks",
    "series": "series that are not mapped or not wanted",
}


class Translator:
    """Serves one file. It looks at each distinct series once, and at rows only by column."""

    def __init__(self, catalogue: Catalogue, settings: Mapping[str, str], file: InputFile) -> None:
        #: The zones of the locations met so far. None stands for one that declares none.
        self.zones: set[str | None] = set()
        self._catalogue = catalogue
        self._settings = settings
        self._file = file
        self._planner = Planner(catalogue, settings, file)
        self._flags: FlagConversions | None = catalogue.chosen("flag_conversions", settings)
        self._met, self._planned = _NONE_MET.clone(), _NONE_PLANNED.clone()
        self._changes_any = False
        #: For each variable, its first line off the step and how many there are.
        self._off_step: dict[str, tuple[int, int]] = {}
        self._applied: dict[str, str] = {}

    def translated(self, kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
        """The very same frame if nothing applies. A value that turns out missing is left null."""
        if not rows.height:
            return rows
        given = rows
        if not self._planner.is_idle:
            rows = self._with_plans(rows)
        missing, trace = self._codes("missing"), self._codes("trace")
        if missing or trace:
            rows = values.without_codes(rows, Codes.of((), missing), Codes.of((), trace))
        if self._flags and kind == "readings":
            self._applied["flag_conversions"] = self._flags.model_dump_json()
            rows = values.with_quality(rows, self._flags, self._file.findings)
        if "scale" in rows and rows.height:
            rows = values.rescaled(rows)
        if "step" in rows:
            rows = values.snapped(rows, keep_original=kind == "readings")
            self._count_off_step(rows.filter("is_off_step"))
        return rows if rows is given else rows.select(n for n in COLUMNS[kind] if n in rows)

    def finish(self) -> None:
        """Reports on the whole file."""
        findings, unmapped = self._file.findings, self._planner.unmapped
        listed = {kind: _listed(list(ids)) for kind, ids in unmapped.items()}
        for kind, ids in unmapped.items():
            findings.unmapped.update(ids)
            message = f"Nothing is stored of {_UNMAPPED[kind]}: {listed[kind]}."
            findings.warn(message, rule="unmapped", line=min(ids.values()), field=kind)
        is_in_doubt = self._planner.spellings.ask(findings)
        if unmapped and self._planned.is_empty() and not (findings.error_count or is_in_doubt):
            found = "; ".join(f"{_UNMAPPED[kind]}: {ids}" for kind, ids in listed.items())
            line = min(min(ids.values()) for ids in unmapped.values())
            message = f"None of the file's values is mapped. It has only {found}."
            findings.error(message, rule="unmapped", line=line)
        for variable, (line, count) in self._off_step.items():
            message = f"Values of {variable} off its time step keep their own time: {count:,}."
            findings.warn(message, rule="step", line=line, field="time")
        if self._changes_any:
            self._applied["plans"] = self._planned.sort(pl.all()).write_csv()
        if self._applied:
            applied = repr(sorted(self._applied.items())).encode()
            self._file.inputs["catalogue"] = hashlib.sha256(applied).hexdigest()

    def _with_plans(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row for each plan of each row, with the plan's labels and amounts."""
        present = {name: old for name, old in _OLD.items() if name in rows}
        renamed, keys = rows.rename(present), list(present.values())
        absent = {old: pl.lit(None, NAME) for old in _OLD.values() if old not in keys}
        distinct = renamed.group_by(keys).agg(pl.min("line")).with_columns(**absent)
        new = distinct.join(self._met, list(_OLD.values()), "anti", nulls_equal=True)
        if new.height:
            self._plan(new.select(*_OLD.values(), "line").sort("line", *keys))
        if not self._changes_any:
            return rows
        planned = self._planned.filter(*(pl.col(old).is_null() for old in absent), pl.lit(True))
        used = [n for n in _PLAN_COLUMNS if n in present or planned[n].null_count() < len(planned)]
        planned = planned.select(*keys, *used)
        return renamed.join(planned, keys, nulls_equal=True, maintain_order="left").drop(keys)

    def _plan(self, new: pl.DataFrame) -> None:
        table = []
        for *texts, line in new.iter_rows():
            labels = Labels(*texts)
            plans = self._planner.plans(labels, line)
            self._changes_any = self._changes_any or plans != [Plan(labels)]
            for plan in plans:
                self.zones.add(self._catalogue.timezone_of(plan.labels.location))
                table.append((*labels, *plan.labels, *plan[1:]))
        self._met.vstack(new.drop("line"), in_place=True)
        self._planned.vstack(pl.DataFrame(table, self._planned.schema, orient="row"), in_place=True)

    def _codes(self, key: str) -> str | None:
        """None if the importer has read the setting, since its values may be scaled by now."""
        if key not in self._settings or key in self._file.inputs:
            return None
        self._applied[key] = self._settings[key]
        return self._settings[key]

    def _count_off_step(self, rows: pl.DataFrame) -> None:
        rows = rows.drop_nulls("value") if "value" in rows else rows
        for variable, line, count in rows.group_by("variable").agg(pl.min("line"), pl.len()).rows():
            first, before = self._off_step.get(variable, (line, 0))
            self._off_step[variable] = first, before + count


def _listed(ids: list[str]) -> str:
    more = len(ids) - NAMED_IN_A_MESSAGE
    return ", ".join(map(repr, ids[:NAMED_IN_A_MESSAGE])) + (f" and {more:,} more" * (more > 0))
