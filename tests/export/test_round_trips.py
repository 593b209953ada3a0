"""What one home exports, a second imports with the same values."""

import io
import json
import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import UsageError
from forebay.export.columns import SOURCE
from forebay.export.columns import exported as columns_of
from forebay.export.formats import FORMATS
from forebay_api.export import measurements
from forebay_api.export.request import ExportRequest
from forebay_api.export.stream import exported
from tests.harness import embedded, gauge, track

NAMES = ["Grey Heron", "=SUM(A1)", "<b>&co", "O'Neil, Å", 'a"b']
TABLE = """id,text,price,exact,ok,day,at,zoned,code
1,=1+1,-2.5,12345678901234567.891,true,2024-05-01,2024-05-01T10:00:00.25,2024-05-01T10:00+02:00,007
2,"'@a, ""b"" c",,1.5,false,,2024-05-02T10:00:00,,-x
"""


async def export(forebay, caller=UNLIMITED, **wanted):
    async with exported(forebay.db, ExportRequest(**wanted), caller) as result:
        return b"".join([chunk async for chunk in result.chunks])


async def stored(forebay, caller=UNLIMITED, **wanted):
    return pl.read_parquet(io.BytesIO(await export(forebay, caller, format="parquet", **wanted)))


async def put(forebay, name, content, **settings):
    job = await forebay.ingest(name, content, **settings)
    assert job.status == "committed", (name, job.errors, job.questions)
    return job


def made_rows():
    chance = random.Random(7)
    times = [
        datetime(year, 5, 1, tzinfo=UTC) + timedelta(microseconds=chance.randrange(10**11))
        for year in (1950, 1969, 2024, 2075)
    ]

    def maybe(low, high):
        return chance.choice([None, chance.uniform(low, high), 1e-7])

    def rows(**makers):
        return [
            {"time": time, **{key: make(name) for key, make in makers.items()}}
            for name in NAMES
            for time in times
        ]

    place = {
        "platform": str,
        "latitude": lambda _: chance.uniform(-90, 90),
        "longitude": lambda _: (
            chance.choice([180, -180, 179.9999999, -1e-7, chance.random()]) * 1.0
        ),
    }
    return {
        "states": rows(
            **place,
            **dict.fromkeys(("heading_deg", "course_deg", "speed_m_s"), lambda _: maybe(0, 30)),
            elevation_m=lambda _: maybe(-50, 50),
        ),
        "contacts": rows(
            **place,
            sensor=lambda name: None if name == NAMES[0] else name,
            **dict.fromkeys(("bearing_deg", "frequency_hz", "range_m"), lambda _: maybe(1, 300)),
        ),
        "comments": rows(platform=str, text=str, comment_type=lambda _: chance.choice([None, "A"])),
        "readings": rows(
            location=str,
            variable=str,
            value=lambda _: chance.uniform(-1000, 1000),
            unit=lambda _: "m",
            quality=lambda _: chance.choice(["good", "doubtful", "bad"]),
            qualifiers=lambda name: "a,ensemble=E" if name == NAMES[0] else None,
            member=lambda name: {NAMES[0]: "3", NAMES[1]: "high"}.get(name),
            forecast_time=lambda name: times[2] if name == NAMES[2] else None,
            remarks=str,
        ),
    }


def as_csv(kind, rows):
    frame = pl.DataFrame(rows, schema=columns_of(kind))
    return frame.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S%.fZ")


@pytest.mark.parametrize(
    ("db_target", "trips"),
    [
        ("postgres", {"csv": []}),
        ("sqlite", {"gpx": ["heading_deg"], "pi-xml": ["source_flag", "reason"]}),
        ("sqlite", {"rep": ["course_deg"]}),
    ],
    indirect=["db_target"],
)
async def test_rows_import_again(forebay, tmp_path, trips):
    made = made_rows()
    for row in made["readings"] if "pi-xml" in trips else ():
        for key in filter(row.get, ("time", "forecast_time")):
            row[key] = row[key].replace(microsecond=0)
    for kind, rows in made.items():
        await put(forebay, f"{kind}.csv", as_csv(kind, rows))
    async with embedded(tmp_path / "second") as second:
        for name, dropped in trips.items():
            for kind in made.keys() & set(FORMATS[name].holds):
                content = await export(forebay, kind=kind, format=name)
                assert name != "csv" or b",=" not in content
                await put(second, kind + FORMATS[name].suffix, content, validation="basic")
                back = (await stored(second, kind=kind)).drop(*SOURCE, *dropped, strict=False)
                given = pl.DataFrame(made[kind], schema=back.schema).sort(back.columns[1], "time")
                exact = name != "rep"
                if (name, kind) == ("rep", "states"):
                    whole = pl.DataFrame(made[kind]).sort("platform", "time")
                    given = given.with_columns(pl.col("heading_deg").fill_null(whole["course_deg"]))
                assert back.to_dicts() == [
                    {
                        key: pytest.approx(one, abs=1e-10)
                        if type(one) is float and not exact
                        else one
                        for key, one in row.items()
                    }
                    for row in given.to_dicts()
                ]


async def test_series_that_came_in_any_order_leave_in_that_of_their_names(forebay, monkeypatch):
    rows = made_rows()["readings"]
    for number, some in enumerate((rows[:8], rows[8:])):
        await put(forebay, f"{number}.csv", as_csv("readings", some))
    wanted = {"kind": "readings", "since": "1960-01-01"}
    by_index = await stored(forebay, **wanted)
    assert by_index.height == 15
    assert by_index.equals(by_index.sort("location", "time"))
    monkeypatch.setattr(measurements, "KEYS_PER_PORTION", 3)
    monkeypatch.setattr(measurements, "MAX_QUERIES_PER_PORTION", 0)
    assert (await stored(forebay, **wanted)).equals(by_index)


async def test_tables_load_again_and_filters_and_privacy_bind(forebay):
    await put(forebay, "t.csv", TABLE, domain="d", privacy="Public")
    first = (await stored(forebay, table="d.t")).drop("_job_id", "_line")
    assert first["text"].to_list() == ["=1+1", '\'@a, "b" c']
    assert str(first["exact"][0]) == "12345678901234567.891"
    for name in ("csv", "parquet"):
        content = await export(forebay, table="d.t", format=name)
        assert name != "csv" or b"1,'=1+1,-2.5," in content
        await put(forebay, f"{name}.{name}", content, domain="e", privacy="Private")
        assert (await stored(forebay, table=f"e.{name}"))[first.columns].equals(first)

    public = Clearance(level=10)
    assert (await stored(forebay, public, table="d.t")).height == 2
    with pytest.raises(UsageError, match="no table"):
        await export(forebay, public, table="e.csv")
    await put(forebay, "a.csv", gauge((0, 1)), privacy="Public")
    grown = await put(forebay, "a.csv", gauge((0, 1), (1, 2)), privacy="Public")
    await put(forebay, "b.csv", gauge((2, 3)), privacy="Private")
    await put(forebay, "a.rep", track((0, 5)), privacy="Private")
    for caller, wanted, values in [
        (public, {}, [1, 2]),
        (UNLIMITED, {"job": grown.id}, [1, 2]),
        (UNLIMITED, {"since": "2024-05-01T00:01", "location": ["weir"]}, [2, 3]),
        (UNLIMITED, {"until": "2024-05-01T00:01"}, [1]),
    ]:
        rows = await stored(forebay, caller, kind="readings", **wanted)
        assert rows["value"].to_list() == values
    assert b"HERON" not in await export(forebay, public, format="rep")
    with pytest.raises(UsageError, match=r"no platform 'her'\. Did you mean 'HERON'"):
        await export(forebay, format="rep", platform=["heron", "her"])
    for name in ("heron", "her"):
        with pytest.raises(UsageError, match=f"no platform '{name}'. `forebay platforms list`"):
            await export(forebay, public, format="rep", platform=[name])
    shapes = await export(forebay, kind="states", format="geojson", platform=["heron"])
    (feature,) = json.loads(shapes)["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx([-4 / 3, 50 + 1 / 6])
    with pytest.raises(UsageError, match=r"GPX cannot hold readings. These can: csv, parquet, pi"):
        await export(forebay, kind="readings", format="gpx")
