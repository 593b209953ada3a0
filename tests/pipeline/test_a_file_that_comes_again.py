from tests.harness import gauge, gauge_lines, track


async def owners(forebay, view):
    return [
        row["job_id"] for row in await forebay.db.read(f"SELECT job_id FROM {view} ORDER BY time")
    ]


async def test_the_same_bytes_are_a_duplicate_under_any_name(forebay):
    first = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    for name in ("a.rep", "copy.rep"):
        again = await forebay.ingest(name, track((0, 1), (1, 2)))
        assert (again.status, again.duplicate_of) == ("duplicate", first.id)
    assert await forebay.depths() == [(0, 1), (1, 2)]


async def test_settings_that_change_no_row_do_not_hide_a_duplicate(forebay):
    table = "time,level\n2024-05-01 00:00,1\n"
    await forebay.ingest("a.csv", table, location="weir", timezone="UTC")
    again = await forebay.ingest("b.csv", table, location="weir", timezone="Etc/UTC", platform="X")
    assert again.status == "duplicate"


async def test_two_stations_with_equal_bytes_are_not_duplicates(forebay):
    table = "time,level\n2024-05-01T00:00Z,1\n"
    for name, location in [("a.csv", "north"), ("b.csv", "south"), ("a.csv", "east")]:
        assert (await forebay.ingest(name, table, location=location)).status == "committed"
    rows = await forebay.db.read("SELECT location FROM readings ORDER BY location")
    assert [row["location"] for row in rows] == ["east", "north", "south"]


async def test_the_same_file_with_a_corrected_zone_replaces_its_rows(forebay):
    table = "time,level\n2024-05-01 01:00,1\n"
    wrong = await forebay.ingest("a.csv", table, location="weir", timezone="UTC")
    await forebay.ingest("a.csv", table, location="weir", timezone="+01:00")
    assert await forebay.levels() == [(0, 1)]
    assert (await forebay.job(wrong.id)).status == "superseded"


async def test_a_grown_file_writes_only_the_rest(forebay):
    first = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    second = await forebay.ingest("a.rep", track((0, 1), (1, 2), (2, 3)))
    assert second.counts["states"] == 3
    assert await owners(forebay, "states") == [first.id, first.id, second.id]
    first = await forebay.job(first.id)
    assert (first.status, first.superseded_by) == ("superseded", second.id)


async def test_a_grown_file_is_kept_once(forebay):
    for length in range(1, 4):
        last = await forebay.ingest("a.rep", track(*((n, n) for n in range(length))))
    assert [path.name for path in forebay.settings.blobs.glob("files/*/*")] == [last.id]


async def test_a_grown_file_does_not_undo_a_correction_of_its_old_rows(forebay):
    await forebay.ingest("log.csv", gauge((0, 1), (1, 2)))
    await forebay.ingest("fix.csv", gauge((1, 9)))
    await forebay.ingest("log.csv", gauge((0, 1), (1, 2), (2, 3)))
    assert await forebay.levels() == [(0, 1), (1, 9), (2, 3)]


async def test_a_last_line_that_was_cut_short_is_mended_when_the_file_grows(forebay):
    table = "time,level\n2024-05-01T00:00Z,1\n2024-05-01T00:01Z,2.75\n"
    first = await forebay.ingest("a.csv", table[:-3], location="weir")
    second = await forebay.ingest("a.csv", table, location="weir")
    assert await forebay.levels() == [(0, 1), (1, 2.75)]
    assert await owners(forebay, "readings") == [first.id, second.id]


async def test_taking_rows_out_brings_back_the_values_that_they_replaced(forebay):
    table = "time,level\n2024-05-01 00:00,7\n2024-05-01 00:01,8\n"
    await forebay.ingest("old.csv", gauge((0, 1), (1, 8), unit=""))
    await forebay.ingest("new.csv", table, location="weir", timezone="UTC")
    await forebay.ingest("new.csv", table, location="weir", timezone="-01:00")
    assert await forebay.levels() == [(0, 1), (1, 8), (60, 7), (61, 8)]


async def test_a_corrected_track_replaces_the_whole_chain(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    await forebay.ingest("other.rep", track((0, 5)))
    await forebay.ingest("a.rep", track((0, 3), (1, 2)))
    assert sorted(await forebay.depths()) == [(0, 3), (0, 5), (1, 2)]


async def test_a_track_that_is_disjoint_in_time_is_added(forebay):
    first = await forebay.ingest("today.rep", track((0, 1), (1, 2)))
    await forebay.ingest("today.rep", track((5, 3)))
    assert await forebay.depths() == [(0, 1), (1, 2), (5, 3)]
    assert (await forebay.job(first.id)).status == "committed"


async def test_a_track_that_would_lose_rows_asks_first(forebay):
    await forebay.ingest("a.rep", track((0, 1), (2, 1)) + track((1, 1), platform="TERN"))
    held = await forebay.ingest("a.rep", track((0, 2), (2, 2)))
    assert [question.key for question in held.questions] == ["on_conflict"]
    assert "TERN" in held.questions[0].message
    assert await forebay.depths() == [(0, 1), (1, 1), (2, 1)]
    assert (await forebay.answer(held, on_conflict="replace")).status == "committed"
    assert await forebay.depths() == [(0, 2), (2, 2)]


async def test_keeping_a_track_adds_only_what_it_lacks(forebay):
    await forebay.ingest("a.rep", track((0, 1), (2, 1)))
    job = await forebay.ingest("a.rep", track((1, 2), (3, 2)), on_conflict="keep")
    assert await forebay.depths() == [(0, 1), (2, 1), (3, 2)]
    assert (job.counts["states"], job.warnings[0].rule) == (1, "kept")


async def test_going_back_to_earlier_bytes_is_a_new_version(forebay):
    for depth in (1, 2, 1):
        assert (await forebay.ingest("a.rep", track((0, depth)))).status == "committed"
        assert (await forebay.ingest("a.csv", gauge((0, depth)))).status == "committed"
    assert await forebay.depths() == await forebay.levels() == [(0, 1)]


async def test_a_rejected_version_removes_nothing(forebay):
    first = await forebay.ingest("a.rep", track((0, 1)))
    assert (await forebay.ingest("a.rep", track((0, 1), (1, "deep")))).status == "rejected"
    assert await forebay.depths() == [(0, 1)]
    last = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    assert await owners(forebay, "states") == [first.id, last.id]


async def test_a_later_value_wins_and_the_job_says_so(forebay):
    first = await forebay.ingest("first.csv", gauge((0, 12), (1, 11.5), (2, 4)))
    second = await forebay.ingest("second.csv", gauge((0, 9.8), (1, 11.5), (2, ""), (3, 11.1)))
    assert await forebay.levels() == [(0, 9.8), (1, 11.5), (2, 4), (3, 11.1)]
    assert await owners(forebay, "readings") == [second.id, first.id, first.id, second.id]
    assert [w.message for w in second.warnings] == [
        "Stored values that this file changed: 1. The first is on line 2: level at weir,"
        f" 2024-05-01T00:00:00Z, is 9.8 m here and 12.0 m in first.csv (job {first.id})."
    ]
    (kept,) = (await forebay.retry(first)).warnings
    assert "received later" in kept.message and "12.0 m here and 9.8 m in second" in kept.message
    await forebay.retry(second, on_conflict="keep")
    assert await forebay.levels() == [(0, 12), (1, 11.5), (2, 4), (3, 11.1)]


async def test_a_warning_does_not_quote_a_more_private_file(forebay):
    await forebay.ingest("secret.csv", gauge((0, 12)), privacy="Private")
    public = await forebay.ingest("open.csv", gauge((0, 9.8)), privacy="Public")
    assert [w.message for w in public.warnings] == ["Stored values that this file changed: 1."]


async def test_a_job_keeps_its_rank_while_it_is_held(forebay):
    await forebay.ingest("first.csv", gauge((0, 5), unit=""))
    held = await forebay.ingest(
        "second.csv", "time,level\n2024-05-01T00:00Z,7\n2024-05-01T00:01Z,8\n"
    )
    await forebay.ingest("third.csv", gauge((0, 5), (2, 1), unit=""))
    await forebay.answer(held, location="weir")
    assert await forebay.levels() == [(0, 5), (1, 8), (2, 1)]


async def test_an_old_track_that_is_retried_gives_way_to_its_correction(forebay):
    jump = track((0, 1)) + track((1, 1)).replace("50 10", "55 10")
    rejected = await forebay.ingest("a.rep", jump)
    corrected = await forebay.ingest("a.rep", track((0, 2), (1, 2)))
    retried = await forebay.retry(rejected, validation="none")
    assert (retried.status, retried.superseded_by) == ("superseded", corrected.id)
    assert await forebay.depths() == [(0, 2), (1, 2)]


async def test_readings_can_keep_or_ask_instead_of_replacing(forebay):
    await forebay.ingest("a.csv", gauge((0, 1)))
    await forebay.ingest("b.csv", gauge((0, 2), (1, 2)), on_conflict="keep")
    held = await forebay.ingest("c.csv", gauge((0, 3), (2, 3)), on_conflict="ask")
    assert (held.status, await forebay.levels()) == ("held", [(0, 1), (1, 2)])
    await forebay.answer(held, on_conflict="replace")
    assert await forebay.levels() == [(0, 3), (1, 2), (2, 3)]


async def test_a_time_given_twice_is_stored_once_or_names_both_lines(forebay):
    await forebay.ingest("equal.csv", gauge((0, 1), (1, 2), (0, 1), (1, "")))
    assert await forebay.levels() == [(0, 1), (1, 2)]
    job = await forebay.ingest("other.csv", gauge((5, 1), (6, 2)) + gauge_lines((5, 3)))
    assert [(error.line, error.rule) for error in job.errors] == [(4, "repeat")]
    assert "line 2" in job.errors[0].message
    await forebay.retry(job, on_repeat="last")
    assert (await forebay.levels())[2:] == [(5, 3), (6, 2)]


async def test_track_rows_that_share_a_time_are_all_kept(forebay):
    await forebay.ingest("a.rep", track((0, 1), (0, 2), (0, 2)))
    assert await forebay.depths() == [(0, 1), (0, 2), (0, 2)]


async def test_a_track_that_is_renamed_and_then_grows_is_stored_once(forebay):
    await forebay.ingest("today.rep", track((0, 1)))
    await forebay.ingest("patrol.rep", track((0, 1)))
    await forebay.ingest("patrol.rep", track((0, 1), (1, 2)))
    assert await forebay.depths() == [(0, 1), (1, 2)]
    await forebay.ingest("patrol.rep", track((0, 3), (1, 2)))
    assert await forebay.depths() == [(0, 3), (1, 2)]


async def test_a_correction_that_is_stored_under_another_name_still_replaces(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    await forebay.ingest("fixed.rep", track((0, 2)))
    assert (await forebay.ingest("a.rep", track((0, 2)))).status == "duplicate"
    assert await forebay.depths() == [(0, 2)]


async def test_a_copy_of_a_version_that_was_corrected_comes_back_only_by_retry(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    copy = await forebay.ingest("copy.rep", track((0, 1)))
    await forebay.ingest("a.rep", track((0, 2)))
    assert await forebay.depths() == [(0, 2)]
    assert (await forebay.retry(copy)).status == "committed"


async def test_a_file_that_kept_stored_values_can_be_told_to_replace_them(forebay):
    await forebay.ingest("a.csv", gauge((0, 1)))
    for choice in ("keep", "replace"):
        await forebay.ingest("b.csv", gauge((0, 2)), on_conflict=choice)
    assert await forebay.levels() == [(0, 2)]
