import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from forebay.catalogue.model import Catalogue
from forebay_api.aggregates import figures as aggregates
from forebay_api.aggregates.model import AggregateFilter
from forebay_api.app import create_app
from forebay_writer.recheck import recheck
from tests.end_to_end.processes import Installation
from tests.harness import embedded, gauge
from tests.quality.stored import add_series, at

RAIN = {"variable": "rain", "nature": "total", "stamp": "end", "interval_seconds": 1800}


async def page_of(db, zone=None, **wanted):
    catalogue = Catalogue(locations={"weir": {"timezone": zone}})
    return await aggregates.list_aggregates(db, catalogue, AggregateFilter(**wanted))


async def figures(db, *names, **wanted):
    items = (await page_of(db, **wanted)).items
    return [tuple(item.model_dump(mode="json")[name] for name in names) for item in items]


async def test_a_day_is_the_mean_of_its_readings_and_the_extreme_of_their_extremes(db):
    await add_series(db, [(0, 10, 0, 11), (20, 10, 9, 40), (40, 10), (60, 20), (120, 30, 29, 31)])
    names = ("statistic", "value", "minimum", "maximum", "count", "expected")
    assert await figures(db, *names) == [("mean", 16, 0, 40, 5, 72)]
    assert await figures(db, "value", period="month") == [(16,)]


async def test_a_total_belongs_where_its_stamp_says_and_an_outage_is_not_zero(db):
    rows = [(30, 0.2), (60, 0.4), (150, 0), (180, 0), (210, 1)]
    await add_series(db, rows, **RAIN)
    await add_series(db, rows[:2], **RAIN | {"variable": "early", "stamp": "start"})
    names = ("value", "completeness")
    assert await figures(db, *names, variable="rain", period="hour") == [
        (0.6, 1),
        (None, 0),
        (0, 1),
        (1, 0.5),
    ]
    assert await figures(db, *names, variable="early", period="hour") == [(0.2, 0.5), (0.4, 0.5)]


async def test_a_day_is_the_stations_with_its_daylight_saving_and_day_start(db):
    first = datetime(2024, 10, 25, 23, tzinfo=UTC)
    hours = [(first + timedelta(hours=hour), 1) for hour in range(1, 74)]
    await add_series(db, hours, **RAIN | {"interval_seconds": 3600})
    names = ("start", "value", "completeness")
    assert await figures(db, *names, zone="Europe/London") == [
        ("2024-10-26T00:00:00+01:00", 24, 1),
        ("2024-10-27T00:00:00+01:00", 25, 1),
        ("2024-10-28T00:00:00Z", 24, 1),
    ]
    one_day = {"zone": "Europe/London", "since": "2024-10-26", "until": "2024-10-27"}
    assert await figures(db, *names, day_start="9:00", **one_day) == [
        ("2024-10-26T09:00:00+01:00", 25, 1)
    ]
    one_day |= {"since": "2024-10-27", "until": "2024-10-28"}
    assert await figures(db, "value", period="hour", **one_day) == [(1,)] * 25
    assert await figures(db, "start", "expected", period="month", timezone="+05:30") == [
        ("2024-10-01T00:00:00+05:30", 744)
    ]
    assert await figures(db, "start", period="hour", timezone="+05:30", limit=1) == [
        ("2024-10-26T05:00:00+05:30",)
    ]


async def test_bad_readings_are_left_out_and_doubtful_ones_counted(db):
    given = [(0, 1), (15, 7, None, None, "bad"), (30, 999), (45, 5), (50, 3, 3, 3, "doubtful")]
    await add_series(db, given)
    limits = Catalogue(variables={"level": {"maximum": 100, "soft_maximum": 4}})
    await recheck(db, limits, None, None, "me")
    names = ("value", "maximum", "count", "doubtful", "bad", "completeness")
    assert await figures(db, *names, period="hour") == [(3, 5, 3, 2, 2, 0.75)]


async def test_a_daily_total_is_not_passed_off_as_an_hours(db):
    await add_series(db, [(0, 25), (1440, 3)], **RAIN | {"interval_seconds": 86_400})
    page = await page_of(db, period="hour")
    assert (page.items, page.notes) == (
        [],
        ["rain at weir is left out: each of its readings stands for more than one hour."],
    )


async def test_pages_keep_series_apart_and_give_each_period_once(db, monkeypatch):
    monkeypatch.setattr(aggregates, "SERIES_PER_PAGE", 2)
    kinds = [{}, {"member": "1"}, {"qualifiers": "q"}, {"forecast_time": at(0)}, {"role": "counts"}]
    for number, kind in enumerate(kinds):
        await add_series(db, [(0, number), (60, number + 10), (120, number + 20)], **kind)
    for limit in (2, 3, 100):
        values, cursor = [], None
        while cursor or not values:
            page = await page_of(db, period="hour", limit=limit, cursor=cursor)
            values, cursor = values + [item.value for item in page.items], page.next
        assert values == [number + step for number in range(4) for step in (0, 10, 20)]


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ("location=weir&period=month&since=0001-01-01&until=9999-12-31", 200, '"expected":null'),
        ("since=9999-12-31&timezone=-12:00", 200, '"items":[]'),
        ("location=wier", 404, "Did you mean 'weir'?"),
        ("location=weir&variable=flow", 404, "'flow' has no readings at 'weir'"),
        ("since=2024", 422, "such as 2024-05-01"),
        ("day_start=25:00", 422, "such as 09:00"),
        ("timezone=Mars", 422, "such as Europe/London"),
    ],
)
async def test_the_api_answers_or_says_what_is_wrong(tmp_path, query, code, words):
    async with embedded(tmp_path, working=False) as forebay:
        await add_series(forebay.db, [(0, 1)])
        transport = httpx.ASGITransport(create_app(forebay.runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            reply = await client.get(f"/aggregates?{query}")
    assert reply.status_code == code
    assert words in reply.text


def test_the_documented_rules_apply_to_stored_readings_from_the_next_start(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/quality.md").read_text()
    settings, table = (manual.split(f"```{kind}\n")[1].split("```")[0] for kind in ("toml", "text"))
    with Installation(tmp_path, str(tmp_path / "forebay.db")) as site:
        levels = gauge((0, 1.2), (15, 1.3), (30, 2.9), (45, 1.4), (120, 1.5), (135, 1.6))
        site.command("import", site.drop("a.csv", levels))
        (tmp_path / "forebay.toml").write_text(settings)
        site.command("run", "--once")
        assert site.command("aggregates", "--location", "weir", "--period", "hour").stdout == table
        assert json.loads(site.command("recheck", "--json").stdout) == {"series": 1, "flagged": 1}
