import random
from datetime import timedelta

import polars as pl

from forebay.store.database import as_time
from forebay_writer import blocks
from tests.harness import START, embedded


async def test_blocks_are_true_of_what_is_stored_however_a_files_parts_mingle(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 7)
    monkeypatch.setattr(blocks, "FEWEST_ROWS", 10)
    chance = random.Random(1)
    parts = [range(100, 200, 2), range(99, 0, -1), range(151, 251, 2), range(300, 400)]
    names = pl.DataFrame({"key_id": [1, 2], "size": 299})
    async with embedded(tmp_path, working=False) as forebay, forebay.db.transaction() as writing:
        writer = blocks.BlockWriter(writing, names, taken=pl.DataFrame())
        for minutes in parts:
            rows = [
                {"series_id": key, "time": START + timedelta(minutes=at), "value": chance.random()}
                for key in (1, 2)
                for at in minutes
            ]
            await writer.insert("readings_rows", pl.DataFrame(rows).with_columns(job=1, line=1))
        noted = await writing.execute("SELECT * FROM reading_blocks")
        assert {as_time(block["since"]) > START + timedelta(hours=4) for block in noted} == {0, 1}
        for block in noted:
            within = await writing.execute(
                "SELECT value, time FROM readings_rows"
                " WHERE series_id = $1 AND time >= $2 AND time < $3 ORDER BY value",
                *(block["series_id"], block["since"], block["until"]),
            )
            for name, row in (("lowest", within[0]), ("highest", within[-1])):
                assert (block[name], block[f"{name}_time"]) == (row["value"], row["time"])
