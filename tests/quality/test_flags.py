import random

import polars as pl
import pytest

from forebay.catalogue.model import Catalogue
from forebay.findings import Findings
from forebay.store.database import as_time
from forebay_writer import quality, quality_ranges
from forebay_writer.quality_judging import Watched, breaches_in, flags_of
from forebay_writer.recheck import recheck
from tests.harness import embedded, gauge, minute_of
from tests.quality.stored import RULES, add_series, at, readings

EVERY_RULE = [
    {"rule": "hard_limits", "minimum": -50},
    {"rule": "soft_limits", "maximum": 15},
    {"rule": "rate_of_change", "rise": 6, "fall": 8, "per_seconds": 60},
    {"rule": "spike", "size": 3},
    {"rule": "same_reading", "band": 1, "seconds": 400},
    {"rule": "temporary_shift", "rate": 3, "per_seconds": 60, "seconds": 360},
]
RATE = '{rule = "rate_of_change", rise = 2, fall = 2, per_seconds = 60, action = "%s"}'


def catalogue_of(**rules):
    return Catalogue(variables={name: {"rules": some} for name, some in rules.items()})


def with_rules(tmp_path, db_target, *rules):
    (home := tmp_path / "home").mkdir(exist_ok=True)
    (home / "forebay.toml").write_text(f"[variables.level]\nrules = [{', '.join(rules)}]\n")
    return embedded(home, db_target)


async def flagged(forebay):
    rows = await forebay.db.read("SELECT time FROM readings WHERE quality <> 'good' ORDER BY time")
    return [minute_of(row["time"]) for row in rows]


def record(chance, count):
    minute, level = 0, 0
    for _ in range(count):
        minute += chance.choice([1] * 12 + [2, 2, 30])
        level = chance.choice([level] * 9 + [0, 0, 10, 10, 20])
        value = -9999 if chance.random() < 0.02 else level + chance.choice([0, 0.5])
        yield minute, value, None, None, chance.choice([None] * 12 + ["bad", "doubtful"])


async def test_any_order_and_split_of_files_gives_the_flags_of_one_whole_file(db, monkeypatch):
    monkeypatch.setattr(quality_ranges, "PORTION_ROWS", 50)
    chance = random.Random(4)
    # Each rule alone too, or the one that reaches farthest would hide a fault in another's reach.
    rules = {rule["rule"]: [rule] for rule in EVERY_RULE} | {"all": EVERY_RULE}
    catalogue = catalogue_of(**rules)
    series = {
        await add_series(db, [], variable=name): Watched(RULES.validate_python(some), unit="m")
        for name, some in rules.items()
    }
    whole = pl.concat(readings(record(chance, 300), key) for key in series).with_columns(
        job=pl.lit(1, pl.Int64), line=pl.lit(1, pl.Int32)
    )
    # Runs of readings, in an order of their own in each series. Some files are taken out again.
    edges = [sorted(chance.sample(range(300), 11)) for _ in series]
    names = [chance.sample(range(12), 12) for _ in series]
    files = [
        order[sum(row >= edge for edge in cuts)]
        for cuts, order in zip(edges, names, strict=True)
        for row in range(300)
    ]
    whole, stored = whole.with_columns(file=pl.Series(files)), set()
    for file in [*range(12), 3, 7, 9, 3]:
        rows = whole.filter(file=file).drop("file")
        ranges = rows.group_by(key_id="series_id").agg(
            first_time=pl.min("time"), last_time=pl.max("time")
        )
        async with db.transaction() as transaction:
            if file in stored:
                sql = "DELETE FROM readings_rows WHERE series_id = $1 AND time BETWEEN $2 AND $3"
                await transaction.execute_many(sql, ranges.rows())
            else:
                await transaction.insert("readings_rows", rows)
            await quality.reflag(transaction, ranges, catalogue, Findings(), [])
        stored ^= {file}
        usable = whole.filter(pl.col("file").is_in(stored), pl.col("quality").ne_missing("bad"))
        breaches = breaches_in(usable, series)
        found = await db.read("SELECT * FROM flags ORDER BY series_id, time")
        found = [row | {"time": as_time(row["time"])} for row in found]
        assert found == flags_of(breaches).to_dicts()
    assert breaches.select("series_id", "rule").n_unique() == 2 * len(EVERY_RULE)


async def test_files_that_overlap_and_come_in_any_order_give_the_flags_of_one(tmp_path, db_target):
    chance = random.Random(7)
    levels = [row[:2] for row in record(chance, 80)]
    parts = [levels[start : start + chance.randint(16, 20)] for start in range(0, 80, 16)]
    chance.shuffle(parts)
    spike = '{rule = "spike", size = 3}'
    async with with_rules(tmp_path, db_target, RATE % "flag", spike) as forebay:
        await forebay.ingest("whole.csv", gauge(*levels, location="whole"))
        for number, part in enumerate(parts):
            await forebay.ingest(f"{number}.csv", gauge(*part, location="parts"))
        sql = "SELECT time, value, quality, reason FROM readings WHERE location = $1 ORDER BY time"
        assert await forebay.db.read(sql, "parts") == await forebay.db.read(sql, "whole")
        assert await flagged(forebay)


async def test_a_correction_takes_the_flag_away(tmp_path, db_target):
    async with with_rules(tmp_path, db_target, RATE % "flag") as forebay:
        job = await forebay.ingest("a.csv", gauge((0, 1), (1, 9), (2, 9)))
        assert (job.values.flagged, await flagged(forebay)) == (1, [1])
        await forebay.ingest("b.csv", gauge((0, 8)))
        assert await flagged(forebay) == []


async def test_a_rejecting_rule_names_the_files_line_at_either_edge(tmp_path, db_target):
    async with with_rules(tmp_path, db_target, RATE % "reject") as forebay:
        await forebay.ingest("stored.csv", gauge((2, 1), (3, 1)))
        later = await forebay.ingest("later.csv", gauge((4, 9), (5, 9)))
        earlier = await forebay.ingest("earlier.csv", gauge((0, 9), (1, 9)))
        assert (later.status, earlier.status) == ("rejected", "rejected")
        assert [(error.line, error.rule) for error in later.errors + earlier.errors] == [
            (2, "rate_of_change"),
            (3, "rate_of_change"),
        ]
        assert earlier.errors[0].message == (
            "level at weir: a fall of 8 m in 1 min is faster than 2 m in 1 min,"
            " up to the stored reading of 2024-05-01 00:02:00 UTC"
        )
        assert (await forebay.levels(), await flagged(forebay)) == ([(2, 1), (3, 1)], [])


async def test_a_stored_spike_is_flagged_and_stops_only_a_file_that_has_it(tmp_path, db_target):
    spike = '{rule = "spike", size = 3, action = "reject"}'
    async with with_rules(tmp_path, db_target, spike) as forebay:
        await forebay.ingest("a.csv", gauge((0, 1), (1, 9)))
        assert (await forebay.ingest("b.csv", gauge((2, 1)))).status == "committed"
        assert await flagged(forebay) == [1]
        again = await forebay.ingest("c.csv", gauge((3, 1), (2, 1), (1, 9)))
        assert [(error.line, error.rule) for error in again.errors] == [(4, "spike")]


async def test_what_a_file_calls_bad_is_no_neighbour_and_doubtful_is_not_counted_twice(db):
    rows = [(0, 1), (1, 99, None, None, "bad"), (2, 1), (3, 30, None, None, "doubtful"), (4, 60)]
    await add_series(db, rows)
    done = await recheck(db, catalogue_of(level=EVERY_RULE[2:3]), None, None, "me")
    found = await db.read("SELECT time FROM flags ORDER BY time")
    assert (done.flagged, [as_time(row["time"]) for row in found]) == (1, [at(3), at(4)])


async def test_stored_extremes_and_monthly_limits_are_checked(db):
    await add_series(db, [(0, 5, -1, 6), (1, 5, 4, 11), (2, 5, 0, 10), (3, 11), (50_000, 11)])
    limits = {"minimum": 0, "maximum": [*[None] * 4, 10, *[20] * 7]}
    assert (
        await recheck(db, Catalogue(variables={"level": limits}), None, None, "me")
    ).flagged == 3


async def test_a_recheck_follows_the_rules_as_they_are_now_for_the_chosen_series(db):
    for location in ("weir", "well"):
        await add_series(db, [(0, 20)], location=location)
    await add_series(db, [(0, 20)], role="counts")
    rejecting = catalogue_of(level=[EVERY_RULE[1] | {"action": "reject"}])
    assert vars(await recheck(db, rejecting, None, None, "me")) == {"series": 2, "flagged": 2}
    await recheck(db, Catalogue(), "weir", "level", "me")
    assert await db.read("SELECT series_id FROM flags") == [{"series_id": 2}]


@pytest.mark.parametrize("series_count", [1, 30])
async def test_an_appended_reading_costs_the_same_however_much_is_stored(db, series_count):
    keys = [
        await add_series(db, [(n, n % 2) for n in range(9000 // series_count)], location=str(place))
        for place in range(series_count)
    ]
    last = at(9000 // series_count - 1)
    ranges = pl.DataFrame({"key_id": keys, "first_time": last, "last_time": last})
    async with db.transaction() as transaction:
        await quality.flag_afresh(transaction, keys, catalogue_of(level=EVERY_RULE))
        heights, frame = [], transaction.frame

        async def counted(sql, columns):
            heights.append((rows := await frame(sql, columns)).height)
            return rows

        transaction.frame = counted
        await quality.reflag(transaction, ranges, Catalogue(), Findings(), [])
        assert not heights
        await quality.reflag(transaction, ranges, catalogue_of(level=EVERY_RULE), Findings(), [])
    assert len(heights) == 4
    assert max(heights) < 150 * series_count


async def test_humidity_above_100_is_kept_and_flagged(tmp_path):
    (tmp_path / "forebay.toml").write_text('[variables."Cap. RH"]\nsoft_maximum = 100\n')
    export = (
        '"Plot Title: Shed"\n'
        '"#","Date Time, GMT-05:00","Ext. Temp., °F (LGR S/N: 111)","Cap. RH, % (LGR S/N: 111)"\n'
        "1,03/14/21 12:05:00 AM,41.0,101.5\n"
        "2,03/14/21 12:05:00 PM,48.2,88.0\n"
    )
    async with embedded(tmp_path) as forebay:
        await forebay.ingest("shed.csv", export)
        rows = await forebay.db.read(
            "SELECT value, quality, reason FROM readings WHERE unit = '%' ORDER BY time"
        )
    assert [(row["value"], row["quality"]) for row in rows] == [(101.5, "doubtful"), (88, "good")]
    assert rows[0]["reason"].endswith("101.5 % is above the soft maximum of 100 %")
