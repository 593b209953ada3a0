"""Every file ends somewhere visible, and stores all of its rows or none."""

import pytest

from forebay.errors import UsageError, WrongStateError
from forebay.events import Topic
from forebay_writer.reporter import report_path
from tests.harness import embedded, gauge, track

BARE_TABLE = "time,level\n2024-05-01 00:00,1\n"
CONTACT = ";SENSOR: 240501 000000 HERON @A NULL 45.0 1000 RADAR a label\n"
COMMENT = ";NARRATIVE: 240501 000000 HERON can't see it, won't close\n"


async def test_three_importers_store_one_file_and_each_row_leads_to_its_line(forebay):
    job = await forebay.ingest("north/day1.rep", f"\n{track((0, 1))}{CONTACT}{COMMENT}")
    assert (job.status, len(job.importers)) == ("committed", 3)
    for view, line in [("states", 2), ("contacts", 3), ("comments", 4)]:
        assert job.counts[view] == 1
        rows = await forebay.db.read(f"SELECT job_id, file, line, platform FROM {view}")
        assert rows == [{"job_id": job.id, "file": job.file, "line": line, "platform": "HERON"}]
    assert await forebay.db.read("SELECT sensor, course_deg FROM states") == [
        {"sensor": None, "course_deg": None}
    ]
    assert forebay.runtime.blobs.jobs_with_batches() == []


async def test_one_bad_line_stores_nothing_and_is_reported_everywhere(forebay):
    async with forebay.runtime.bus.subscribe(Topic.REPORTS) as reports:
        job = await forebay.ingest("a.rep", track((0, 1)) + CONTACT + ";NARRATIVE: 240501\n")
        assert (await reports.receive()).job == job
    assert (job.status, [error.line for error in job.errors]) == ("rejected", [3])
    assert "line 3" in report_path(forebay.settings.reports, job).read_text()
    assert await forebay.depths() == await forebay.db.read("SELECT * FROM contacts") == []


async def test_the_first_thousand_errors_are_listed_and_all_are_counted(forebay):
    job = await forebay.ingest("a.rep", track(*((n, "deep") for n in range(2500))))
    assert [error.line for error in job.errors] == list(range(1, 1001))
    assert job.error_count == 2500


async def test_any_bytes_can_be_quoted_in_a_report(forebay):
    job = await forebay.ingest("bad\udcff\x1b[2J.rep", track((0, "\x1b[2J" + "x" * 100_000)))
    assert job.status == "rejected"
    assert job.file.isprintable() and job.errors[0].message.isprintable()
    assert len(job.errors[0].message) < 1000


async def test_the_folder_chooses_the_level_of_validation(forebay):
    jump = track((0, 1)) + track((1, 1)).replace("50 10", "55 10")
    job = await forebay.ingest("a.rep", jump)
    assert (job.status, {error.line for error in job.errors}) == ("rejected", {2})
    assert (await forebay.retry(job, validation="basic")).status == "committed"
    assert not list(forebay.settings.reports.iterdir())


async def test_files_that_nothing_claims_are_unmatched(forebay):
    for content, words in [("Dear diary,\nrain again.\n", "setting 'format'"), ("", "empty")]:
        job = await forebay.ingest("notes.txt", content)
        assert job.status == "unmatched"
        assert words in job.errors[0].message


async def test_a_format_can_be_named_for_a_file_of_another_suffix(forebay):
    job = await forebay.ingest("a.txt", track((0, 1)) + COMMENT, format="rep")
    assert (job.counts["states"], job.counts["comments"]) == (1, 1)


async def test_what_the_file_does_not_say_is_asked(forebay):
    job = await forebay.ingest("a.csv", BARE_TABLE)
    assert {question.key for question in job.questions} == {"timezone", "location"}
    assert all(question.suggestion for question in job.questions)
    job = await forebay.answer(job, location="weir")
    assert (job.status, await forebay.levels()) == ("held", [])
    with pytest.raises(UsageError, match="not a valid timezone"):
        await forebay.answer(job, timezone="Mars")
    job = await forebay.answer(job, timezone="-00:30")
    assert (job.status, await forebay.levels()) == ("committed", [(30, 1)])
    with pytest.raises(WrongStateError):
        await forebay.answer(job, timezone="UTC")


async def test_errors_outrank_questions(forebay):
    job = await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:01,high\n")
    assert (job.status, job.questions) == ("rejected", [])


async def test_answers_outlast_a_rejection(forebay):
    job = await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:00,2\n")
    assert (await forebay.answer(job, location="weir", timezone="UTC")).status == "rejected"
    assert (await forebay.ingest("a.csv", BARE_TABLE)).status == "committed"


async def test_answers_follow_a_growing_file_but_not_a_reused_name(forebay):
    await forebay.answer(await forebay.ingest("a.csv", BARE_TABLE), location="weir", timezone="UTC")
    assert (
        await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:01,2\n")
    ).status == "committed"
    assert (await forebay.ingest("a.csv", BARE_TABLE.replace(",1", ",5"))).status == "held"


async def test_a_held_version_is_read_from_the_snapshot_of_a_later_one(forebay):
    short = await forebay.ingest("a.csv", BARE_TABLE)
    await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:01,2\n")
    await forebay.answer(short, location="weir", timezone="UTC")
    assert await forebay.levels() == [(0, 1)]


async def test_answering_the_latest_version_settles_the_earlier_ones(forebay):
    short = await forebay.ingest("a.csv", BARE_TABLE)
    long = await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:01,2\n")
    await forebay.answer(long, location="weir", timezone="UTC")
    assert (await forebay.job(short.id)).status == "superseded"


async def test_an_answer_for_the_folder_serves_its_waiting_and_later_files(forebay):
    def table(day):
        return f"time,location,level\n2024-05-0{day} 00:00,weir,1\n"

    first, second = [await forebay.ingest(f"{n}.csv", table(n), folder="inbox") for n in (1, 2)]
    elsewhere = await forebay.ingest("3.csv", table(3))
    await forebay.answer(first, for_folder=True, timezone="UTC")
    assert (await forebay.ended(second.id)).status == "committed"
    assert (await forebay.ingest("4.csv", table(4), folder="inbox")).status == "committed"
    assert (await forebay.job(elsewhere.id)).status == "held"


async def test_a_series_keeps_its_first_unit(forebay):
    await forebay.ingest("a.csv", gauge((0, 100), unit="Deg C"))
    job = await forebay.ingest("b.csv", gauge((0, 212), (1, 32), unit="°F"))
    rows = await forebay.db.read("SELECT value, unit FROM readings ORDER BY time")
    assert rows == [{"value": 100, "unit": "Deg C"}, {"value": 0, "unit": "Deg C"}]
    assert job.warnings == []


@pytest.mark.parametrize("unit", ["kPa", "furlongs", ""])
async def test_a_unit_that_cannot_be_converted_is_asked(forebay, unit):
    await forebay.ingest("a.csv", gauge((0, 1)))
    job = await forebay.ingest("b.csv", gauge((1, 250), unit=unit))
    key = f"unit.level:{unit}".rstrip(":")
    assert [question.key for question in job.questions] == [key]
    await forebay.answer(job, **{key: "cm"})
    assert await forebay.levels() == [(0, 1), (1, 2.5)]


async def test_a_setting_never_overrides_the_unit_that_a_file_states(forebay):
    await forebay.ingest("a.csv", gauge((0, 1)))
    job = await forebay.ingest("b.csv", gauge((1, 14.7), unit="psi"), **{"unit.level": "m"})
    assert job.status == "held"


async def test_a_wrong_unit_is_corrected_by_importing_the_file_again(forebay):
    for unit in ("mb", "m"):
        await forebay.ingest("a.csv", gauge((0, 1), unit=""), **{"unit.level": unit})
    assert await forebay.db.read("SELECT value, unit FROM readings") == [{"value": 1, "unit": "m"}]


async def test_only_what_was_asked_is_remembered_for_a_folder(forebay):
    job = await forebay.ingest("a.csv", BARE_TABLE, folder="inbox")
    with pytest.raises(UsageError, match="did not ask"):
        await forebay.answer(job, for_folder=True, format="csv")


async def test_a_series_without_a_unit_takes_one_only_when_told(forebay):
    await forebay.ingest("a.csv", gauge((0, 100), unit=""))
    job = await forebay.ingest("b.csv", gauge((1, 2)))
    await forebay.answer(job, **{"unit.level": "cm"})
    assert await forebay.levels() == [(0, 100), (1, 200)]


async def test_a_dry_run_changes_nothing(forebay):
    first = await forebay.ingest("a.rep", track((0, 1)))
    assert (await forebay.ingest("a.rep", track((0, 2)), dry_run=True)).status == "checked"
    assert (await forebay.job(first.id)).status == "committed"
    assert await forebay.depths() == [(0, 1)]
    assert (await forebay.ingest("a.rep", track((0, 2)))).status == "committed"


async def test_a_name_past_the_limit_is_an_error_with_its_line(tmp_path):
    async with embedded(tmp_path) as forebay:
        job = await forebay.ingest("a.rep", track((0, 1)) + track((1, 1), platform="X" * 151))
    assert [(error.line, error.field) for error in job.errors] == [(2, "platform")]


async def test_an_answer_to_a_rejected_job_points_to_retry(forebay):
    job = await forebay.ingest("a.csv", gauge((0, 1), location="Mühle").encode("cp1252"))
    with pytest.raises(WrongStateError, match=f"retry {job.id} --set.*forebay.toml"):
        await forebay.answer(job, for_folder=True, encoding="cp1252")
    assert (await forebay.retry(job, encoding="cp1252")).status == "committed"
