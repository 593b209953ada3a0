"""Turns the names on a file's track rows into the ids of sensors, creating what is new."""

import polars as pl

from forebay.errors import OutageError
from forebay.names import folded
from forebay.records import PLATFORM_NAMES
from forebay.store.database import Transaction
from forebay_writer.platforms import Mention, PlatformResolver

_COLUMNS = {"platform_id": "INTEGER", "folded": "TEXT", "name": "TEXT", "type": "TEXT"}


async def resolve_sensors(
    transaction: Transaction, platforms: PlatformResolver, frames: list[pl.DataFrame]
) -> list[pl.DataFrame]:
    """Each frame with `key_id` and `platform_label`. Nothing if a question had to be asked."""
    mentions = [list(map(Mention.of, frame[PLATFORM_NAMES].rows())) for frame in frames]
    ids = await platforms.resolve({mention for some in mentions for mention in some})
    return [
        frame.hstack(await _sensors(transaction, [ids[mention] for mention in some], frame))
        for frame, some in zip(frames, mentions, strict=True)
        if ids
    ]


async def _sensors(
    transaction: Transaction, platform_ids: list[int], names: pl.DataFrame
) -> pl.DataFrame:
    keys = list(zip(platform_ids, map(folded, names["sensor"]), strict=True))
    rows = dict(zip(keys, names["sensor", "sensor_type"].rows(), strict=True))

    async def find() -> dict[tuple[int, str], tuple[int, str]]:
        found = await transaction.execute(
            "SELECT s.id, s.platform_id, s.folded, n.platform_label FROM sensors s"
            " JOIN sensor_names n ON n.sensor_id = s.id WHERE s.platform_id = ANY($1)"
            # So that no undo takes them for unused meanwhile.
            " /* SQLite: -- */ FOR KEY SHARE OF s",
            list(set(platform_ids)),
        )
        return {(r["platform_id"], r["folded"]): (r["id"], r["platform_label"]) for r in found}

    known = await find()
    if new := sorted(rows.keys() - known.keys()):
        await _keep_platforms(transaction, {platform_id for platform_id, _ in new})
        await transaction.insert_new("sensors", _COLUMNS, [(*k, *rows[k]) for k in new], "id")
        known = await find()
    schema = {"key_id": pl.Int32, "platform_label": pl.String}
    return pl.DataFrame([known[key] for key in keys], schema, orient="row")


async def _keep_platforms(transaction: Transaction, ids: set[int]) -> None:
    """An undo may have taken one for unused since it was looked up. That is no fault of the job."""
    sql = "SELECT id FROM platforms WHERE id = ANY($1) /* SQLite: -- */ FOR KEY SHARE"
    if len(await transaction.execute(sql, list(ids))) < len(ids):
        raise OutageError("An undo has just removed one of its platforms.")
