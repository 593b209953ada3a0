"""How many of a file's values were new, unchanged, changed, missing and flagged."""

from tests.harness import embedded, gauge


def counted(job):
    assert job.status == "committed"
    return {what: count for what, count in job.values if count}


async def test_a_correction_arrives_and_the_earlier_value_is_kept(forebay):
    await forebay.ingest("first.csv", gauge((0, 12.0), (1, 11.5)))
    job = await forebay.ingest("second.csv", gauge((0, 9.8), (1, 11.5), (2, 11.1)))
    assert counted(job) == {"new": 1, "unchanged": 1, "changed": 1}
    assert await forebay.levels() == [(0, 9.8), (1, 11.5), (2, 11.1)]
    assert 12.0 in [row["value"] for row in await forebay.db.read("SELECT * FROM readings_spare")]


async def test_rows_that_are_already_stored_do_not_break_the_load(forebay):
    await forebay.ingest("first.csv", gauge((0, 1.0), (60, 1.1)))
    job = await forebay.ingest("second.csv", gauge((60, 1.1), (120, 1.2)))
    assert (counted(job), job.warnings) == ({"new": 1, "unchanged": 1}, [])
    assert await forebay.levels() == [(0, 1.0), (60, 1.1), (120, 1.2)]


async def test_an_overlap_of_several_slices_is_counted_and_undone_whole(forebay, monkeypatch):
    monkeypatch.setattr("forebay_writer.readings.SETTLE_ROWS", 3)
    first = [(minute, 1.0) for minute in range(0, 20, 2)]
    second = [(minute, 2.0 if minute % 4 else 1.0) for minute in range(4, 22)]
    await forebay.ingest("first.csv", gauge(*first))
    job = await forebay.ingest("second.csv", gauge(*second))
    assert counted(job) == {"new": 10, "unchanged": 4, "changed": 4}
    assert await forebay.levels() == first[:2] + second
    await forebay.undo(job)
    assert await forebay.levels() == first


async def test_the_versions_of_a_file_count_against_what_was_stored(tmp_path, db_target):
    (home := tmp_path / "home").mkdir()
    (home / "forebay.toml").write_text("[variables.level]\nmaximum = 6\n")
    rows = [(0, 1), (1, ""), (2, 9)]
    async with embedded(home, db_target) as forebay:
        first = await forebay.ingest("a.csv", gauge(*rows))
        assert counted(first) == {"new": 2, "missing": 1, "flagged": 1}
        grown = await forebay.ingest("a.csv", gauge(*rows, (3, 2)))
        assert counted(grown).items() >= {"new": 1, "unchanged": 2, "missing": 1}.items()
        edited = await forebay.ingest("a.csv", gauge((0, 1), (1, ""), (2, 3), (3, 2)))
        assert counted(edited) == {"unchanged": 2, "changed": 1, "missing": 1}
