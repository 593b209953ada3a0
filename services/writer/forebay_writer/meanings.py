"""Gives each series the meaning that its newest file states, and raw values their hidden series."""

import polars as pl

from forebay import units
from forebay.meaning import Meaning
from forebay.records import SERIES_NAMES
from forebay.store.database import Row, Transaction


async def apply_meanings(
    transaction: Transaction, names: pl.DataFrame, rank: int
) -> tuple[pl.DataFrame, list[int]]:
    """`names` with `key_id` as the series to store in, `shown_id`, and the meaning as `stated`.

    Also the hidden series whose meaning changed, of which all must be derived anew.
    """
    names = names.hstack([names["key_id"].alias("shown_id")])
    if not names["meaning"].count():
        return names, []
    resolved: list[tuple[int, str, int | None, str]] = []
    changed: list[int] = []
    stated = names.drop_nulls("meaning").group_by(
        "meaning", "from_unit", "to_unit", maintain_order=True
    )
    for (text, from_unit, to_unit), rows in stated:
        meaning, shown = Meaning.model_validate_json(text), rows["key_id"].unique().to_list()
        if from_unit:
            meaning = meaning.scaled(_factor(from_unit, to_unit))
        hidden = await _state(transaction, shown, meaning, rank, changed)
        resolved += [(one, text, hidden.get(one), meaning.text()) for one in shown]
    schema = {
        "shown_id": pl.Int32,
        "meaning": pl.Categorical,
        "hidden_id": pl.Int32,
        "stated": pl.String,
    }
    on = ["shown_id", "meaning"]
    ids = pl.DataFrame(resolved, schema=schema, orient="row").unique(on, keep="last")
    names = names.join(ids, on=on, how="left")
    return names.with_columns(key_id=pl.coalesce("hidden_id", "key_id")).drop("hidden_id"), changed


async def restore_meanings(
    transaction: Transaction, shown: list[int], gone: list[int]
) -> list[int]:
    """Once the jobs `gone` have no spans. Returns the hidden series whose meaning changed."""
    rows = await transaction.execute(
        "UPDATE series SET meaning_job = 0, nature = NULL, stamp = NULL, interval_seconds = NULL"
        " WHERE (id = ANY($1) OR shown_id = ANY($1)) AND meaning_job = ANY($2)"
        " RETURNING COALESCE(shown_id, id) AS id",
        *(shown, gone),
    )
    changed: list[int] = []
    for row in await transaction.execute(
        "SELECT COALESCE(s.shown_id, s.id) AS shown, p.meaning, max(p.job) AS job"
        " FROM series s JOIN spans p ON p.key_id = s.id AND p.kind = 'readings'"
        " WHERE (s.id = ANY($1) OR s.shown_id = ANY($1)) AND p.meaning IS NOT NULL"
        " GROUP BY 1, 2 ORDER BY 3 DESC",
        [row["id"] for row in rows],
    ):
        meaning = Meaning.model_validate_json(row["meaning"])
        await _state(transaction, [row["shown"]], meaning, row["job"], changed)
    return changed


async def _state(
    transaction: Transaction, shown: list[int], meaning: Meaning, rank: int, changed: list[int]
) -> dict[int, int]:
    """Returns the hidden series that takes the raw values of each, and adds to `changed`."""
    await _describe(transaction, shown, meaning, rank)
    hidden: dict[int, int] = {}
    for role in ["counts"] * meaning.incremental + ["amounts"] * bool(meaning.accumulate_minutes):
        for row in await _hidden_series(transaction, shown, role, meaning):
            if row["meaning"] != meaning.text() and row["meaning_job"] <= rank:
                changed.append(row["id"])
            hidden.setdefault(row["shown_id"], row["id"])
        await transaction.execute(
            "UPDATE series SET meaning = $3, meaning_job = $4"
            " WHERE shown_id = ANY($1) AND role = $2 AND meaning_job <= $4",
            *(shown, role, meaning.text(), rank),
        )
    return hidden


async def _describe(transaction: Transaction, shown: list[int], of: Meaning, rank: int) -> None:
    interval = 60 * of.accumulate_minutes if of.accumulate_minutes else of.interval_seconds
    await transaction.execute(
        "UPDATE series SET nature = $2, stamp = $3, interval_seconds = $4, meaning_job = $5"
        " WHERE id = ANY($1) AND meaning_job <= $5",
        shown,
        *(("total", "end") if of.is_derived else (of.nature, of.stamp)),
        *(interval, rank),
    )


async def _hidden_series(
    transaction: Transaction, shown: list[int], role: str, meaning: Meaning
) -> list[Row]:
    names = ", ".join(SERIES_NAMES)
    await transaction.execute(
        f"INSERT INTO series (key, {names}, shown_id, role, meaning)"
        f" SELECT key || $2, {names}, id, $2, $3 FROM series s WHERE id = ANY($1)"
        " AND NOT EXISTS (SELECT 1 FROM series WHERE shown_id = s.id AND role = $2)",
        *(shown, role, meaning.text()),
    )
    return await transaction.execute(
        "SELECT id, shown_id, meaning, meaning_job FROM series"
        " WHERE shown_id = ANY($1) AND role = $2",
        *(shown, role),
    )


def _factor(from_unit: str, to_unit: str) -> float:
    converted = units.convert(pl.lit(pl.Series([0.0, 1.0])), from_unit, to_unit)
    factor: float = pl.select(converted.diff().last()).item()
    return factor
