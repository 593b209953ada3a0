import asyncio

from forebay.export.columns import exported
from forebay_writer import series
from forebay_writer.recheck import follow_rules
from tests.harness import embedded, gauge, gauge_lines

TOML = """
[variables.level]
unit = "m"
maximum = 5
step = "1h"
tolerance = "2min"
[id_maps]
one.variables.H = "level"
two.variables.H = "stage"
"""
TABLE = "time,location,H (cm),T\n2024-05-01T09:59Z,weir,120,8\n2024-05-01T11:00Z,weir,600,9\n"


async def test_mapped_readings_are_stored_once_for_each_map(tmp_path, db_target):
    (home := tmp_path / "home").mkdir()
    (home / "forebay.toml").write_text(TOML)
    async with embedded(home, db_target) as forebay:
        job = await forebay.ingest("a.csv", TABLE, id_map="one")
        assert (job.status, job.unmapped) == ("committed", ["T"])
        assert (await forebay.ingest("b.csv", TABLE, id_map="one")).status == "duplicate"
        assert (await forebay.ingest("c.csv", TABLE, id_map="two")).status == "committed"
        rows = await forebay.db.read(
            "SELECT variable, value, unit, quality FROM readings ORDER BY variable, time"
        )
        assert [tuple(row.values()) for row in rows] == [
            ("level", 1.2, "m", "good"),
            ("level", 6, "m", "bad"),
            ("stage", 120, "cm", "good"),
            ("stage", 600, "cm", "good"),
        ]

        colliding = await forebay.ingest("d.csv", TABLE.replace("11:00", "10:01"), id_map="one")
        assert colliding.status == "rejected"
        assert "on line 2 and 6.0 m on line 3" in colliding.errors[0].message

        odd = TABLE.replace("(cm)", "(hands)").replace("05-01", "06-01")
        held = await forebay.ingest("e.csv", odd, id_map="one")
        assert [question.key for question in held.questions] == ["unit.level:hands"]
        assert (await forebay.answer(held, **{"unit.level:hands": "mm"})).status == "committed"


async def test_flags_follow_the_rules_in_the_unit_that_they_are_declared_in(tmp_path, db_target):
    def declare(home, toml):
        (tmp_path / home).mkdir(exist_ok=True)
        (tmp_path / home / "forebay.toml").write_text(toml)
        return tmp_path / home

    async def flagged(forebay):
        rows = await forebay.db.read("SELECT value FROM readings WHERE quality = 'bad' ORDER BY 1")
        return [row["value"] for row in rows]

    async def flagged_after_a_start(home, toml):
        async with embedded(declare(home, toml), db_target, working=False) as forebay:
            await follow_rules(forebay.runtime)
            return await flagged(forebay)

    limit = '[variables.level]\nunit = "m"\nmaximum = {}'.format
    async with embedded(declare("home", ""), db_target) as forebay:
        await forebay.ingest("a.csv", gauge((0, 100), (1, 300), (2, 600), unit="cm"))
    assert await flagged_after_a_start("home", limit(5)) == [600]
    async with embedded(declare("home", limit(2)), db_target) as forebay:
        assert (await forebay.ingest("b.csv", gauge((9, 4)))).values.flagged == 1
        assert await flagged(forebay) == [300, 400, 600]
    assert await flagged_after_a_start("another", "") == [300, 400, 600]
    # As a service does that was started before there were rules.
    async with embedded(declare("home", ""), db_target) as forebay:
        await forebay.ingest("c.csv", gauge((10, 7)))
    assert await flagged_after_a_start("home", limit(2)) == [300, 400, 600, 700]
    assert await flagged_after_a_start("home", "") == []


async def test_a_stored_name_in_another_letter_case_is_asked_about(forebay):
    async def asked(name, text):
        job = await forebay.ingest(name, text)
        return job, [(question.key, question.suggestion) for question in job.questions]

    await forebay.ingest("a.csv", gauge((0, 1), location="Weir 4"))
    job, questions = await asked("b.csv", gauge((1, 2), location="WEIR  4"))
    assert questions == [("spelling.WEIR 4", "Weir 4")]
    await forebay.answer(job, for_folder=True, **dict(questions))
    job, questions = await asked(
        "c.csv", gauge((2, 3), location="WEIR 4").replace("level", "Level")
    )
    assert questions == [("spelling.Level", "level")]
    await forebay.answer(job, **{"spelling.Level": "Level"})
    rows = await forebay.db.read("SELECT location, variable FROM readings ORDER BY time")
    assert [(*row.values(),) for row in rows] == [
        ("Weir 4", v) for v in ("level", "level", "Level")
    ]
    mixed = gauge((0, 1), location="mill") + gauge_lines((1, 1), location="Mill")
    assert (await asked("d.csv", mixed))[1] == [("spelling.Mill", "mill")]
    assert (await asked("e.csv", "time,location,Q,q\n2024-05-01T00:00Z,ford,1,2\n"))[1] == []
    words = (
        "time,site,variable,value\n2024-05-01T00:00Z,ford,flow,1\n2024-05-02T00:00Z,ford,FLOW,2\n"
    )
    assert (await asked("f.csv", words))[1] == [("spelling.FLOW", "flow")]


async def test_one_of_two_spellings_that_come_at_once_is_asked_about(
    tmp_path, postgres_url, monkeypatch
):
    async def lingering(*arguments):
        """Each commit stays open until the other has made its series too, or waits for a lock."""
        made.append(arguments)
        while len(made) < 2 and not await forebay.db.read(waiting):
            await asyncio.sleep(0.01)
        return []

    made, waiting = [], "SELECT 1 FROM pg_locks WHERE NOT granted"
    monkeypatch.setattr(series, "hidden_series", lingering)
    async with embedded(tmp_path, postgres_url, workers=2) as forebay:
        first = await forebay.receive("a.csv", gauge((0, 1), location="mill"))
        while not made:
            await asyncio.sleep(0.01)
        second = await forebay.ingest("b.csv", gauge((0, 1), location="Mill"))
        assert ((await forebay.ended(first)).status, second.status) == ("committed", "held")


async def test_a_forecast_is_asked_about_only_for_a_new_spelling(forebay):
    for day, (location, status) in enumerate(
        [("mill", "committed"), ("mill", "committed"), ("Mill", "held")], start=1
    ):
        given = {"time": "2024-05-09T00:00:00Z", "forecast_time": f"2024-05-0{day}T00:00:00Z"}
        given |= {"location": location, "variable": "level", "value": "1", "quality": "good"}
        row = {title: given.get(title, "") for title in exported("readings")}
        text = f"{','.join(row)}\n{','.join(row.values())}\n"
        job = await forebay.ingest(f"{day}.csv", text)
        assert job.status == status, job.errors
    assert len(await forebay.db.read("SELECT DISTINCT forecast_time FROM readings")) == 2


async def test_a_unit_declared_late_changes_no_value_until_all_is_undone(tmp_path):
    readings = [(minute, round(51.5 + minute * 0.137, 3)) for minute in range(200)]
    async with embedded(tmp_path) as forebay:
        jobs = [
            await forebay.ingest(name, gauge(*some, unit="°F"))
            for name, some in (("a.csv", readings[:150]), ("b.csv", readings[50:]))
        ]
    (tmp_path / "forebay.toml").write_text('[variables.level]\nunit = "degC"')
    async with embedded(tmp_path) as forebay:
        for job in jobs:
            (warning,) = (await forebay.retry(job)).warnings
            assert "level at weir stays in '°F'" in warning.message
            assert await forebay.levels() == readings
        for job in jobs:
            await forebay.undo(job)
        for job in jobs:
            assert not (await forebay.retry(job)).warnings
        assert (await forebay.levels())[0] == (0, 10.8333333333)
