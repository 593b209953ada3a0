import pytest

from forebay.errors import UsageError, WrongStateError
from forebay.ledger.changes import ChangeFilter, list_changes
from forebay.platforms import edits
from forebay.platforms.from_csv import load_platforms
from forebay.platforms.lookup import PlatformFilter, list_platforms
from forebay.platforms.model import PlatformEdit
from tests.harness import gauge, track

DETAILED_IMPORTER = """
from datetime import UTC, datetime
import polars as pl
from forebay.sdk import Batch, ColumnImporter

class Detailed(ColumnImporter):
    name = "Detailed"
    privacy = "Public"

    def claims(self, file):
        return file.suffix == ".detailed"

    def read(self, file):
        rows = pl.read_csv(file.path).with_row_index("line", 2)
        yield Batch("states", rows.with_columns(time=datetime(2024, 5, 1, tzinfo=UTC)))
"""


@pytest.fixture
def detailed(forebay):
    """Reads a CSV whose columns are those of a batch of states."""
    (forebay.settings.home / "plugins").mkdir(exist_ok=True)
    (forebay.settings.home / "plugins/detailed.py").write_text(DETAILED_IMPORTER)


async def change(forebay, function, *arguments):
    async with forebay.db.transaction() as transaction:
        return await function(transaction, *arguments, "tester")


async def add(forebay, name, **details):
    return await change(forebay, edits.add_platform, PlatformEdit(name=name, **details))


async def platforms(forebay, **wanted):
    return (await list_platforms(forebay.db.read, PlatformFilter(**wanted))).items


async def owners(forebay):
    rows = await forebay.db.read("SELECT platform_id FROM states ORDER BY time, line")
    return [row["platform_id"] for row in rows]


async def test_an_unknown_name_makes_an_unconfirmed_platform_with_nothing_invented(forebay):
    await forebay.ingest("a.rep", track((0, 1)) + track((1, 1), platform="heron"))
    [made] = await platforms(forebay, confirmed=False)
    assert made.model_dump(exclude_none=True, exclude={"id"}) == {
        **{"name": "HERON", "confirmed": False, "synonyms": [], "sensors": []}
    }
    assert await platforms(forebay, confirmed=True) == []


async def test_a_rejected_or_dry_file_makes_no_platform(forebay):
    await forebay.ingest("a.rep", track((0, 1), (1, "deep")))
    job = await forebay.ingest("b.rep", track((0, 1), (1, 2)), dry_run=True)
    assert (job.preview.kinds["states"].rows, job.preview.new_platforms) == (2, ["HERON"])
    assert [row["elevation_m"] for row in job.preview.kinds["states"].sample] == [-1, -2]
    assert await platforms(forebay) == []


async def test_a_synonym_leads_to_its_platform(forebay):
    await add(forebay, "Grey Heron", synonyms=["Heron"])
    await forebay.ingest("a.rep", track((0, 1)))
    assert await forebay.db.read("SELECT platform FROM states") == [{"platform": "Grey Heron"}]


async def test_a_name_that_fits_two_is_asked_once_and_can_be_remembered(forebay):
    await add(forebay, "HERON", nationality="UK")
    french = await add(forebay, "Héron", nationality="FR", synonyms=["HERON"])
    job = await forebay.ingest("a.rep", track((0, 1), (1, 1)))
    [question] = job.questions
    assert (question.key, french.label in question.message) == ("platform.HERON", True)
    assert (await forebay.answer(job, **{question.key: "#999"})).status == "held"
    await forebay.answer(job, for_folder=True, **{question.key: f"#{french.id}"})
    await forebay.ingest("b.rep", track((2, 1)))
    assert await owners(forebay) == [french.id] * 3
    assert (await forebay.ingest("elsewhere/c.rep", track((3, 1)))).status == "held"


async def test_a_folder_can_ask_about_unknown_names(forebay):
    known = await add(forebay, "HERRON")
    job = await forebay.ingest(
        "a.rep", track((0, 1)) + track((1, 1), platform="TERN"), unknown_platforms="ask"
    )
    assert known.label in job.questions[0].message
    await forebay.answer(job, **{"platform.HERON": "herron", "platform.TERN": "new"})
    assert await owners(forebay) == [known.id, (await platforms(forebay, name="tern"))[0].id]


async def test_a_file_that_names_no_platform_is_asked(forebay, detailed):
    job = await forebay.ingest("a.detailed", "speed_m_s\n1.5\n")
    await forebay.answer(job, platform="TERN")
    assert await forebay.db.read("SELECT platform FROM states") == [{"platform": "TERN"}]


async def test_what_a_file_says_of_a_platform_tells_ships_of_one_name_apart(forebay, detailed):
    await forebay.ingest("bare.detailed", "platform\nHERON\n")
    await forebay.ingest("a.detailed", "platform,nationality,platform_type\nHERON,UK,Sloop\n")
    await forebay.ingest("b.detailed", "platform,nationality\nHERON,FR\nHERON,uk\n")
    found = [(one.nationality, one.type) for one in await platforms(forebay)]
    assert found == [("UK", "Sloop"), ("FR", None)]


async def test_a_quadgraph_finds_its_platform(forebay, detailed):
    known = await add(forebay, "Splendid", quadgraph="SPLD")
    await forebay.ingest("a.detailed", "platform,quadgraph\nspld,spld\n")
    assert await owners(forebay) == [known.id]


async def test_a_renamed_platform_is_still_found_by_its_files(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    [made] = await platforms(forebay)
    edited = await change(forebay, edits.edit_platform, made.id, PlatformEdit(name="HMS Heron"))
    assert (edited.confirmed, edited.synonyms) == (True, ["HERON"])
    await forebay.ingest("a.rep", track((0, 2)))
    assert (await owners(forebay), await forebay.depths()) == ([made.id], [(0, 2)])


async def test_a_merge_moves_rows_and_names_and_their_file_can_still_grow_and_change(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    [gone], kept = await platforms(forebay), await add(forebay, "Grey Heron", type="Sloop")
    with pytest.raises(WrongStateError, match="Merge"):
        await change(forebay, edits.edit_platform, gone.id, PlatformEdit(name="grey heron"))
    await change(forebay, edits.merge_platforms, gone.id, kept.id)
    assert [one.synonyms for one in await platforms(forebay)] == [["HERON"]]
    await forebay.ingest("a.rep", track((0, 1), (1, 1)))
    assert await owners(forebay) == [kept.id] * 2
    await forebay.ingest("a.rep", track((0, 5), (1, 1)))
    assert await forebay.depths() == [(0, 5), (1, 1)]


async def test_platforms_load_from_csv_whole_and_again_without_doubling(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    table = '\ufeffFleet\r\nName;Nationality;Synonyms\r\n\r\nHeron;UK;"H1;H2"\r\nTern;FR;T\xa01\r\n'
    for _ in range(2):
        await change(forebay, load_platforms, table.encode())
    found = [(one.name, one.confirmed, one.synonyms) for one in await platforms(forebay)]
    assert found == [("Heron", True, ["H1", "H2"]), ("Tern", True, ["T 1"])]
    for wrong, words in [
        ("name,privacy\nGull,Public\nSkua,Secret\n", "Line 3: There is no privacy"),
        ("name,trigraph\nGull,GULL\n", "Line 2: trigraph"),
        ("name,flag\nGull,UK\n", "Line 1"),
        ("name\nGull,UK\n", "Line 2"),
        ("name,identifier\nGull,\nTotal,1\n", "Line 3: 'Total' looks like a sum"),
    ]:
        with pytest.raises(UsageError, match=words):
            await change(forebay, load_platforms, wrong.encode())
    await change(forebay, load_platforms, b"```csv\nname,nationality\nTern,FR\n```\n")
    assert len(await platforms(forebay)) == 2


async def test_privacy_is_the_folders_or_the_importers_or_private(forebay, detailed):
    for number, (name, settings, expected) in enumerate(
        [
            ("a.rep", {}, "Private"),
            ("a.detailed", {}, "Public"),
            ("b.detailed", {"privacy": "very private"}, "Very Private"),
        ]
    ):
        content = track((0, 1)) if name == "a.rep" else f"platform\nP{number}\n"
        job = await forebay.ingest(name, content, **settings)
        rows = await forebay.db.read("SELECT privacy FROM states WHERE job_id = $1", job.id)
        assert job.privacy == rows[0]["privacy"] == expected


@pytest.mark.parametrize("privacy", ["ask", "Privat"])
async def test_privacy_is_asked_if_wanted_or_unknown(forebay, privacy):
    job = await forebay.ingest("a.csv", gauge((0, 1)), privacy=privacy)
    assert [question.key for question in job.questions] == ["privacy"]
    assert (await forebay.answer(job, privacy="Public")).privacy == "Public"


async def test_imports_answers_and_edits_are_recorded(forebay):
    job = await forebay.ingest("a.rep", track((0, 1)), privacy="ask", validation="none")
    job = await forebay.answer(job, privacy="Public")
    [made] = await platforms(forebay)
    await change(forebay, edits.edit_platform, made.id, PlatformEdit(type="Sloop"))
    edited, imported, answered = (await list_changes(forebay.db, ChangeFilter())).items
    assert (answered.action, answered.details) == ("answer", {"privacy": "Public"})
    assert (imported.who, imported.job_id) == (job.received_by, job.id)
    assert job.validation_skipped and imported.details["settings"]["validation"] == "none"
    assert (edited.who, edited.details["type"]) == ("tester", [None, "Sloop"])
    assert answered.time <= imported.time <= edited.time


async def test_an_answer_about_one_ship_leaves_another_of_its_name_alone(forebay, detailed):
    ships = [("UK", "1"), ("UK", "2"), ("FR", "3")]
    _, second, french = [await add(forebay, "H", nationality=n, identifier=i) for n, i in ships]
    job = await forebay.ingest("a.detailed", "platform,nationality\nH,UK\nH,FR\n")
    await forebay.answer(job, **{job.questions[0].key: f"#{second.id}"})
    assert await owners(forebay) == [second.id, french.id]


async def test_a_wrong_answer_or_privacy_is_mended_by_importing_again(forebay):
    ships = [await add(forebay, "HERON", nationality=flag) for flag in ("UK", "FR")]
    for ship in ships:
        await forebay.ingest("a.rep", track((0, 1)), **{"platform.HERON": f"#{ship.id}"})
    answer = {"platform.HERON": f"#{ships[1].id}"}
    await forebay.ingest("a.rep", track((0, 1)), privacy="Very Private", **answer)
    await forebay.ingest("a.rep", track((0, 1), (1, 1)), **answer)
    rows = await forebay.db.read("SELECT platform_id, privacy FROM states")
    assert rows == [{"platform_id": ships[1].id, "privacy": "Very Private"}] * 2


async def test_new_never_means_a_confirmed_platform(forebay):
    await add(forebay, "HERON")
    job = await forebay.ingest("a.rep", track((0, 1)), **{"platform.HERON": "new"})
    assert "Nothing would tell" in job.questions[0].message


async def test_a_merge_lasts_although_files_spell_the_nationality_otherwise(forebay, detailed):
    kept = await add(forebay, "NELSON", nationality="United Kingdom")
    await forebay.ingest("a.detailed", "platform,nationality\nNELSON,UK\n")
    await change(forebay, edits.merge_platforms, (await owners(forebay))[0], kept.id)
    await forebay.ingest("b.detailed", "platform,nationality\nNelson,UK\n")
    assert await owners(forebay) == [kept.id] * 2


async def test_a_bare_name_is_the_ship_that_its_file_describes(forebay, detailed):
    await forebay.ingest("a.detailed", "platform,nationality\nP,\nP,UK\n")
    assert [one.nationality for one in await platforms(forebay)] == ["UK"]


async def test_rows_may_be_more_private_than_their_folder_but_not_less(forebay, detailed):
    table = "platform,privacy\nP,Public\nP,very private\n"
    await forebay.ingest("a.detailed", table, privacy="Private")
    rows = await forebay.db.read("SELECT privacy FROM states ORDER BY line")
    assert [row["privacy"] for row in rows] == ["Private", "Very Private"]
    assert (await forebay.ingest("b.detailed", "platform,privacy\nP,Publik\n")).status == "failed"
