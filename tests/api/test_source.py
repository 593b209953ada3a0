"""The highlighted source."""

import pytest

from forebay.source.page import PAGE_LINES
from tests.api.test_api import client_of
from tests.harness import embedded, in_background, track


@pytest.fixture
async def forebay(tmp_path):
    async with in_background(embedded(tmp_path)) as running:
        yield running


async def page_of(forebay, job, **query):
    async with client_of(forebay) as client:
        reply = await client.get(f"/jobs/{job.id}/source", params=query)
    assert reply.status_code == 200, reply.text
    return reply.json() if query.get("format") else reply.text


async def meanings(forebay, job, line):
    page = await page_of(forebay, job, line=line, format="json")
    [found] = [one for one in page["lines"] if one["number"] == line]
    spans = found["spans"]
    return {(found["text"][s["start"] : s["end"]], s["field"], s["value"]) for s in spans}


async def test_each_used_span_is_explained(forebay):
    job = await forebay.ingest("a.rep", track((0, 25)) + ";NARRATIVE: 240501 000000 HERON a  b\n")
    assert await meanings(forebay, job, 1) >= {
        ("240501", "time", "2024-05-01 00:00:00+00:00"),
        ("HERON", "platform", "HERON"),
        ("W", "longitude", "-1.33333333333°"),
        ("25", "depth", "-25 m"),
    }
    assert await meanings(forebay, job, 2) >= {("a", "text", "a b"), ("b", "text", "a b")}
    assert 'title="REP: depth = -25 m">25</mark>' in await page_of(forebay, job)


async def test_a_table_is_explained_as_its_answers_had_it_read(forebay):
    job = await forebay.ingest("a.csv", 'time;level (m)\n"01/05/2024 01:00";1,5\n', location="w")
    job = await forebay.answer(job, date_order="dmy", timezone="+01:00")
    assert await meanings(forebay, job, 1) >= {("level (m)", "unit", "m")}
    assert await meanings(forebay, job, 2) == {
        ("01/05/2024 01:00", "time", "2024-05-01 00:00:00+00:00"),
        ("1,5", "level (m)", "1.5 m"),
    }


async def test_any_page_of_a_long_file_opens_with_errors_beyond_those_listed(forebay):
    job = await forebay.ingest("a.rep", track(*((n, "deep") for n in range(70_000))))
    page = await page_of(forebay, job, line=69_001, format="json")
    assert (page["first_line"], page["next_line"]) == (69_001, 69_001 + PAGE_LINES)
    assert [len(line["errors"]) for line in page["lines"]] == [1] * PAGE_LINES
    assert ("deep", "depth", "") in await meanings(forebay, job, 69_001)
    assert "ends before" in await page_of(forebay, job, line=80_000)


async def test_errors_of_validation_are_marked_in_place_and_markup_stays_text(forebay):
    jump = track((0, 1)) + track((1, 1), platform="HERON").replace("50 10", "55 10")
    job = await forebay.ingest("<i>.rep", f"{jump};; <script>$lines</script>\n")
    html = await page_of(forebay, job, line=2)
    assert '<div class="line wrong wanted" id="L2"' in html and '<mark class="wrong"' in html
    assert "<script>" not in html and "<i>" not in html and "&lt;script&gt;$lines" in html


async def test_an_earlier_version_shows_only_its_own_lines(forebay):
    first = await forebay.ingest("a.rep", track((0, 1)))
    await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    assert len((await page_of(forebay, first, format="json"))["lines"]) == 1


async def test_files_that_no_importer_could_read_are_still_shown(forebay):
    for content, words in [(b"caf\xe9\n" + b"x" * 50_000, "caf\ufffd"), (b"\0\1", "not a text")]:
        html = await page_of(forebay, await forebay.ingest("a.rep", content))
        assert words in html and len(html) < 30_000
    workbook = await forebay.ingest("a.xlsx", b"PK\3\4\0\0")
    assert "number of a row" in (await page_of(forebay, workbook, format="json"))["note"]


async def test_a_format_may_store_its_spans_and_they_go_with_its_rows(forebay):
    def log(text):
        return f"UNIT/HERON/MAY24/SRF/\n011200Z/NAR/{text}/\n"

    for text in ("first", "second"):
        job = await forebay.ingest("a.txt", log(text))
    rows = await forebay.db.read("SELECT * FROM extractions WHERE line = 2")
    assert {row["job_id"] for row in rows} == {job.id}
    line = log("second").splitlines()[1]
    assert "second" in [line[row["start_column"] : row["end_column"]] for row in rows]


async def test_a_late_page_remembers_the_lines_that_it_depends_on(forebay):
    days = "".join(
        f"UNIT/HERON/{month}24/SRF/\n" + "011200Z/NAR/calm/\n" * 400 for month in ("MAY", "JUN")
    )
    job = await forebay.ingest("a.txt", days)
    assert ("011200Z", "time", "2024-06-01 12:00:00+00:00") in await meanings(forebay, job, 802)


async def test_xml_is_shown_in_the_encoding_that_it_declares(forebay):
    point = '<trkpt lat="50" lon="1"><time>2024-05-01T00:00:00Z</time></trkpt>'
    gpx = f"<gpx><trk><name>Héron</name><trkseg>\n{point}\n</trkseg></trk></gpx>"
    job = await forebay.ingest("a.gpx", gpx.encode("utf-16"))
    assert ("Héron", "platform", "Héron") in await meanings(forebay, job, 1)
