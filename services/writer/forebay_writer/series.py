"""Turns a file's distinct names into the ids and units of series, creating what is new."""

from json.encoder import encode_basestring

import polars as pl

from forebay import units
from forebay.catalogue.model import Catalogue
from forebay.clearance import Clearance
from forebay.file_settings import UNIT_PREFIX
from forebay.findings import Findings
from forebay.names import folded
from forebay.records import SERIES_KINDS, SERIES_NAMES
from forebay.store.database import Transaction
from forebay_writer.quality import note_unchecked
from forebay_writer.sender import hidden_series
from forebay_writer.spellings import are_stored, check_spellings, stored_like

_COLUMNS = dict.fromkeys(("key", *SERIES_NAMES, "unit", "folded_location", "rules"), "TEXT")
_COLUMNS["forecast_time"] = "TIMESTAMPTZ"
_LOCK_SERIES = """
SELECT id, key, unit, location, variable, rules FROM series WHERE key = ANY($1)
ORDER BY id FOR UPDATE"""
_UNSAID = "If it is asked again, a token with a higher privacy has to answer."


async def resolve_series(
    transaction: Transaction,
    names: pl.DataFrame,
    settings: dict[str, str],
    findings: Findings,
    replacing: int,
    sender: Clearance,
    catalogue: Catalogue,
) -> pl.DataFrame:
    """`names` with `key_id`, and `from_unit` and `to_unit` where values have to be converted.

    The series stay locked, so no other writer can touch their readings meanwhile. `replacing`
    is the rank of the version that the file takes the place of, or 0.
    """
    names = names.sort("first_line")
    rows = names[[*SERIES_NAMES, "unit"]].rows()
    keys = [_key_of(row[:-1]) for row in rows]
    stored = {row["key"]: row for row in await transaction.execute(_LOCK_SERIES, keys)}
    await note_unchecked(transaction, list(stored.values()), catalogue)
    # Reversed, so that a new series takes the unit of its first line.
    new = {key: row for key, row in zip(keys[::-1], rows[::-1], strict=True) if key not in stored}
    pairs = [row[:2] for row in rows]
    # Each forecast has series of its own, which soon are too many to look through.
    is_forecast = names["forecast_time"].count()
    if new and not (is_forecast and await are_stored(transaction, pairs)):
        # A question would tell a limited token what others have stored.
        known = await stored_like(transaction, pairs) if sender.level is None else []
        check_spellings(pairs, known, settings, catalogue, findings)
    made = [
        (key, *row, folded(row[0]), catalogue.rules_digest(*row[:2]))
        for key, row in sorted(new.items())
    ]
    for row in await transaction.insert_new("series", _COLUMNS, made, "id, key, unit"):
        stored[row["key"]] = row
    if made_by_others := [key for key in new if key not in stored]:
        stored |= {r["key"]: r for r in await transaction.execute(_LOCK_SERIES, made_by_others)}
    hidden = set(
        await hidden_series(transaction.execute, sender, [row["id"] for row in stored.values()])
    )
    resolved, met = [], set()
    kept_units: dict[str, tuple[str, str]] = {}
    for key, (location, variable, *_, unit) in zip(keys, rows, strict=True):
        series = stored[key]
        # An answer about a label holds for that label only. Other files may be in other units.
        setting = f"{UNIT_PREFIX}{variable}" + (f":{unit}" if unit and series["unit"] else "")
        source = _source_unit(unit, series["unit"], settings.get(setting))
        if source is None and unit and series["id"] not in hidden:
            is_free = key not in met and await _has_no_readings(
                transaction, series["id"], replacing
            )
            if is_free or (series["unit"] is None and setting in settings):
                series["unit"] = unit if is_free else settings[setting]
                sql = "UPDATE series SET unit = $2 WHERE id = $1"
                await transaction.execute(sql, series["id"], series["unit"])
                setting = f"{UNIT_PREFIX}{variable}:{unit}"
                source = _source_unit(unit, series["unit"], settings.get(setting))
        met.add(key)
        if source is None and (unit or series["unit"]):
            where = f" at {location}" if location else ""
            question = _unit_question(f"{variable}{where}", unit, series["unit"])
            if series["id"] in hidden:
                findings.ask(setting, f"What unit is {variable}{where} in? {_UNSAID}")
            else:
                findings.ask(setting, question, series["unit"] or unit)
        same = source is None or units.same_unit(source, series["unit"])
        resolved.append((series["id"], None if same else source, None if same else series["unit"]))
        declared = catalogue.variables.get(variable)
        if not same and declared and declared.unit == unit and series["id"] not in hidden:
            kept_units.setdefault(variable, (location, series["unit"]))
    for variable, (location, kept) in kept_units.items():
        findings.warn(
            f"{variable}{f' at {location}' if location else ''} stays in {kept!r}, the unit of its"
            f" stored values, although {catalogue.variables[variable].unit!r} is declared."
            " To change it, undo all jobs of the series, then retry them.",
            rule="unit",
        )
    schema = {"key_id": pl.Int32, "from_unit": pl.Categorical, "to_unit": pl.Categorical}
    return names.hstack(pl.DataFrame(resolved, schema=schema, orient="row"))


def _key_of(names: tuple[object, ...]) -> str:
    """A JSON array. The general encoder takes several times as long over so few values."""
    texts = ["null" if name is None else encode_basestring(str(name)) for name in names]
    return f"[{', '.join(texts)}]"


async def _has_no_readings(transaction: Transaction, series_id: int, but_of: int) -> bool:
    return not await transaction.execute(
        "SELECT 1 FROM spans WHERE key_id IN (SELECT id FROM series WHERE id = $1 OR shown_id = $1)"
        " AND kind = ANY($3) AND job <> $2 LIMIT 1",
        series_id,
        but_of,
        SERIES_KINDS,
    )


def _source_unit(in_file: str | None, of_series: str | None, answered: str | None) -> str | None:
    """The unit to convert from, or None if nothing says how the values relate to stored ones."""
    for label in (in_file, answered):
        if label and of_series and units.convertible(label, of_series):
            return label
    return None


def _unit_question(series: str, in_file: str | None, of_series: str | None) -> str:
    if of_series is None:
        return f"{series} is in {in_file!r} here, but earlier values have no unit. What is theirs?"
    here = f"is in {in_file!r}, which cannot be converted" if in_file else "gives no unit"
    return f"{series} is stored in {of_series!r}, but this file {here}. What unit is it in?"


def in_series_units(rows: pl.DataFrame, conversions: list[tuple[str, str]]) -> pl.DataFrame:
    """Converts rows that have the `from_unit` and `to_unit` of `resolve_series`."""
    measured = [name for name in ("value", "minimum", "maximum") if name in rows.columns]
    for source, target in conversions:
        applies = (pl.col("from_unit") == source) & (pl.col("to_unit") == target)
        rows = rows.with_columns(
            pl.when(applies).then(_converted(pl.col(name), source, target)).otherwise(name)
            for name in measured
        )
    return rows.drop("from_unit", "to_unit")


def _converted(values: pl.Expr, source: str, target: str) -> pl.Expr:
    """The values may have come from the target unit, by way of a declared one.

    51.5 °F is 10.8333333333 °C, which is 51.4999999999 °F. So a shorter number is taken
    wherever it converts to the very same value.
    """
    plain = units.convert(values, source, target)
    shorter = plain.round(8) if units.linear(source, target)[1] else plain.round_sig_figs(12)
    return pl.when(units.convert(shorter, target, source) == values).then(shorter).otherwise(plain)
