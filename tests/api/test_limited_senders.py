"""What a token with a privacy limit sends must neither show nor change what is hidden from it."""

from tests.api.test_access import FOLDERS, MARKER, MIXED_IMPORTER, OWNER, TOKENS, client_with
from tests.api.test_api import upload
from tests.harness import embedded, gauge, track

GATHERING = """
[[folders]]
name = "claims"
path = "claims"
domain = "t"
table = "claims"
registry = "keys.yaml"
"""
RULES = """
[[rule_sets]]
locations = ["watched"]
variables = ["level"]
rules = [{rule = "rate_of_change", rise = 1, fall = 1, per_seconds = 60, action = "reject"}]
"""
COUNTER = """
name: Counter
date: "%Y-%m-%dT%H:%MZ"
timezone: UTC
date_column: time
classifications: [{variable: level, unit: m, value: value, incremental: true}]
"""


def started(home, db=None, **options):
    home.mkdir(exist_ok=True)
    (home / "forebay.toml").write_text(FOLDERS + GATHERING + RULES)
    return embedded(home, db, token=OWNER, tokens=TOKENS, **options)


async def sent(forebay, name, text, **fields):
    async with client_with(forebay, "sender") as sender:
        reply = await upload(sender, name, text, **fields)
        assert reply.status_code == 202, reply.text
        job = await forebay.ended(reply.json()["id"])
        return (await sender.get(f"/jobs/{job.id}")).json()


def outcome(job):
    told = ("status", "counts", "values", "warnings", "errors", "duplicate_of", "can_undo")
    return {key: job[key] for key in told}


async def test_a_report_is_the_same_whatever_is_hidden(tmp_path, db_target):
    async with started(tmp_path / "home", db_target) as forebay:
        await forebay.ingest("a.csv", gauge((0, 1)))
        await forebay.ingest("b.csv", gauge((0, 1), location="watched"))
        guesses = [gauge((0, 1)), gauge((0, "1.0")), gauge((0, 2)), gauge((0, 1), location="new")]
        guesses += [gauge((1, 500), location="watched")]
        first, *others = [outcome(await sent(forebay, "guess.csv", one)) for one in guesses]
        assert (first["status"], first["values"]) == ("committed", None)
        assert others == [first] * len(others)
        leaping = gauge((5, 1), (6, 500), location="watched")
        assert (await sent(forebay, "leap.csv", leaping))["status"] == "rejected"

        hidden = await forebay.ingest("a.rep", track((0, 1)))
        copy, fresh = [await sent(forebay, "b.rep", track((minute, 1))) for minute in (0, 1)]
        assert outcome(copy) == outcome(fresh)
        assert (await sent(forebay, "c.rep", track((0, 1))))["duplicate_of"] == copy["id"]
        assert await forebay.depths() == [(0, 1), (1, 1)]
        assert (await forebay.job(copy["id"])).duplicate_of == hidden.id
        # The copy has no rows, so a correction of the hidden file must not take it for its twin.
        hidden = await forebay.ingest("a.rep", track((0, 1)), privacy="Very Private")
        assert (hidden.status, await forebay.depths()) == ("committed", [(0, 1), (1, 1)])
        copy = await sent(forebay, "d.rep", track((0, 1)))
        assert (await forebay.undo(await forebay.job(copy["id"]))).status == "undone"
        assert await forebay.depths() == [(0, 1), (1, 1)]


async def test_an_upload_leaves_hidden_units_and_meanings_alone(tmp_path):
    async with started(tmp_path) as forebay:
        await forebay.ingest("a.csv", gauge((0, 1), unit=MARKER))
        await forebay.ingest("b.csv", gauge((0, 1), location="bare", unit=""))
        asking = await sent(forebay, "c.csv", gauge((1, 1)))
        assert (asking["status"], MARKER in str(asking)) == ("held", False)
        naming = await sent(forebay, "d.csv", gauge((1, 1), location="bare"), **{"unit.level": "m"})
        units = await forebay.db.read("SELECT unit FROM readings WHERE location = 'bare'")
        assert (naming["status"], units) == ("held", [{"unit": None}])

        await forebay.ingest("e.csv", gauge((0, 7), (1, 9)), format=COUNTER, location="rain")
        for given, status in [
            ({"format": COUNTER.replace("true", "true, rollover: 10")}, "rejected"),
            ({"format": COUNTER, "privacy": "Public"}, "rejected"),  # Its step would tell the 9.
            ({"format": COUNTER}, "committed"),
        ]:
            job = await sent(forebay, "f.csv", gauge((2, 9.5)), location="rain", **given)
            rules = [error["rule"] for error in job["errors"]]
            assert (job["status"], rules) == (status, ["privacy"] * (status == "rejected"))


async def test_what_is_hidden_while_an_upload_waits_is_spared(tmp_path, db_target):
    gathered = {"domain": "t", "table": "rows"}
    async with (
        started(tmp_path / "home", db_target, working=False, workers=1) as forebay,
        client_with(forebay, "sender") as sender,
    ):
        await forebay.receive("a.csv", gauge((0, 1)))
        hidden = await forebay.receive("b.csv", "n\n1\n", **gathered)
        replies = [
            await upload(sender, "c.csv", gauge((0, 2))),
            await upload(sender, "d.csv", "n\n2\n", **gathered),
        ]
    async with started(tmp_path / "home", db_target, workers=1) as forebay:
        assert (await forebay.ended(hidden)).status == "committed"
        readings, rows = [await forebay.ended(reply.json()["id"]) for reply in replies]
        assert (readings.status, await forebay.levels()) == ("committed", [(0, 1)])
        assert (rows.status, rows.errors[0].rule) == ("rejected", "privacy")
        assert (await forebay.retry(rows)).status == "committed"


async def test_a_gathered_table_tells_of_no_hidden_file(tmp_path, db_target):
    async with started(tmp_path / "home", db_target) as forebay:
        (tmp_path / "home/keys.yaml").write_text("t: {tables: {claims: {primary_key: [k]}}}")
        async with client_with(forebay, "staff") as staff:
            reply = await upload(staff, f"{MARKER}.csv", "k,v\n1,a\n", folder="claims")
        hidden = await forebay.ended(reply.json()["id"])
        copy, fresh, again, clash = [
            await sent(forebay, "guess.csv", f"k,v\n{row}\n", folder="claims")
            for row in ("1,a", "2,a", "1,a", "1,b")
        ]
        assert (outcome(copy), copy["tables"]) == (outcome(fresh), fresh["tables"])
        assert (copy["status"], again["duplicate_of"]) == ("committed", copy["id"])
        assert clash["errors"][0]["message"] == "The key k = 1 is already in the table."
        assert (await forebay.undo(await forebay.job(copy["id"]))).status == "undone"
        rows = await forebay.db.read(f"SELECT k FROM {next(iter(hidden.tables))} ORDER BY k")
        assert rows == [{"k": 1}, {"k": 2}]


async def test_a_pattern_leads_into_no_hidden_table(tmp_path):
    async with started(tmp_path) as forebay, client_with(forebay, "sender") as sender:
        await forebay.ingest("a.csv", "n\n1\n", domain="t", table="rows")
        route = {"table.rows": "*"}
        assert (await upload(sender, "b.csv", "n\n2\n", domain="t", **route)).status_code == 403
        own = await sent(forebay, "c.csv", "n\n3\n", folder="claims", **route)
        assert own["tables"] == {"t_claims": 1}
        assert await forebay.db.read("SELECT n FROM t_rows") == [{"n": 1}]


async def test_a_file_is_as_private_as_its_platforms_and_sensors(tmp_path):
    (tmp_path / "plugins").mkdir()
    marking = MIXED_IMPORTER.replace("comment.privacy = privacy", 'comment.privacy = "Public"')
    marking = marking.replace(
        'platform = data_store.get_platform("HERON")',
        'platform = data_store.get_platform("HERON", privacy=privacy * (text == "ship"))\n'
        '        platform.get_sensor(data_store, "GPS", privacy=privacy * (text == "sensor"))\n'
        '        assert text != "fault"',
    )
    (tmp_path / "plugins" / "marking.py").write_text(marking)
    async with started(tmp_path) as forebay, client_with(forebay, "guest") as guest:
        for name, text, given, expected in [
            ("a", "Private ship", {}, "Private"),
            ("b", "Private sensor", {"folder": "open"}, "Private"),
            ("c", "Public sensor", {"privacy": "Very Private"}, "Very Private"),
        ]:
            job = await forebay.ingest(f"{name}.mixed", f"{text}\n", **given)
            rows = await forebay.db.read("SELECT privacy FROM comments WHERE job_id = $1", job.id)
            assert job.privacy == rows[0]["privacy"] == expected
        unknown = await forebay.ingest("d.mixed", "Secret ship\n")
        assert [question.key for question in unknown.questions] == ["privacy"]
        assert (await forebay.answer(unknown, privacy="Private")).status == "committed"
        assert (await guest.get("/jobs")).json()["items"] == []
        failed = await forebay.ingest("e.mixed", "Private ship\nPublic fault\n", folder="open")
        for part in ("original", "source"):
            assert (await guest.get(f"/jobs/{failed.id}/{part}")).status_code == 409
