"""Files at and past the stated limits, through real workers whose memory is capped."""

import asyncio
import contextlib
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from forebay.sdk.input_file import MAX_LINE_CHARACTERS
from forebay.sdk.splitting import MAX_FIELDS
from forebay_api import spooling
from tests.harness import embedded, gauge

MILLION = 1_000_000
ENDLESS = "x" * (MAX_LINE_CHARACTERS + (5 << 20))
FIX = "100112 120800 SUBJECT VC 60 23 40.25 N 000 01 25.86 E 109.08 6.00 0.00 "
GPX = '<gpx version="1.1">\n<trk>'
FORMAT = "name: Mine\ndate_column: time\nclassifications: [{value: 1, variable: level}]\n"
TABLE = {"domain": "d"}
GREEDY = """
from forebay.sdk import ColumnImporter
class Greedy(ColumnImporter):
    name = "Greedy"
    def claims(self, file): return file.suffix == ".greedy"
    def read(self, file):
        held = [b"x" * (10 << 20) for _ in range(150)]
        yield from ()
"""


def series(columns):
    titles = ",".join(f"channel_{at:0>130}" for at in range(columns))
    return f"time,{titles}\n2024-05-01T00:00Z{',1' * columns}\n"


def far_apart():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "time"
    book.save(stream)
    return stream.getvalue()


async def test_files_past_a_limit_are_rejected_and_a_wide_one_commits(tmp_path):
    wide, late = "time" + ",v" * MILLION + "\n", series(2) + "1," * MILLION + "\n"
    cases = [
        ("header.csv", wide, {}, 1, f"{MAX_FIELDS:,} columns"),
        ("format.csv", wide, {"format": FORMAT}, 1, f"{MAX_FIELDS:,} columns"),
        ("late.csv", late, {}, 3, f"{MAX_FIELDS:,} columns"),
        ("endless.txt", ENDLESS, {}, 1, f"{MAX_LINE_CHARACTERS:,}"),
        ("words.rep", f"{FIX}\n{FIX}{'a ' * MILLION}\n", {}, 2, "500,000 words"),
        ("quote.csv", series(2) + '1,"' + "a\n" * 200_000, {}, 3, "100,000 lines"),
        ("deep.gpx", GPX + "<a>" * 100_000, {}, 2, "256 deep"),
        ("text.gpx", f"{GPX}<name>{ENDLESS}", {}, 2, f"{MAX_LINE_CHARACTERS:,}"),
        ("far.xlsx", far_apart(), {}, 1_048_576, "20,000,000 cells"),
        ("table_header.csv", wide, TABLE, 1, "1,595 columns"),
        ("table_late.csv", late, TABLE, 3, "1,595 columns"),
        ("table_endless.csv", f"a,b\n{ENDLESS}", TABLE, 2, f"{MAX_LINE_CHARACTERS:,}"),
        ("table_deep.json", "[" * MILLION, TABLE, 1, "100 levels"),
        ("table_far.xlsx", far_apart(), TABLE, 1_048_576, "20,000,000 cells"),
    ]
    async with embedded(tmp_path, max_worker_bytes=768 << 20) as forebay:
        for name, content, settings, line, limit in cases:
            job = await forebay.ingest(name, content, **(settings or {"location": "weir"}))
            found = [(error.line, limit in error.message) for error in job.errors]
            assert (job.status, found) == ("rejected", [(line, True)]), (name, job.errors)
        # Its header alone is longer than the head of an ordinary file.
        job = await forebay.ingest("logger.csv", series(2000), location="weir")
        assert (job.status, job.counts["readings"]) == ("committed", 2000)


@pytest.mark.usefixtures("own_workers")
async def test_a_plug_in_that_runs_away_with_memory_costs_only_its_job(tmp_path, monkeypatch):
    monkeypatch.setattr("forebay.worker.MAX_FAILURES", 1)
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "greedy.py").write_text(GREEDY)
    async with embedded(tmp_path, max_worker_bytes=300 << 20) as forebay:
        greedy, good = await asyncio.gather(
            forebay.ingest("a.greedy", "a\n"), forebay.ingest("good.csv", gauge((0, 1.5)))
        )
    assert (greedy.status, good.status) == ("failed", "committed")
    assert greedy.errors[0].message == (
        "The plug-in greedy.py took over 314,572,800 bytes of memory."
        " The limit is max_worker_bytes."
    )


@pytest.mark.usefixtures("own_workers")
async def test_a_table_that_outgrows_its_worker_twice_is_rejected(tmp_path):
    # Its one column is stored once, and takes a gigabyte when read.
    cells = pa.DictionaryArray.from_arrays(pa.array([0] * 1000), ["x" * MILLION])
    pq.write_table(pa.table({"v": cells}), swelling := io.BytesIO(), store_schema=False)
    async with embedded(tmp_path, max_worker_bytes=300 << 20) as forebay:
        job = await forebay.ingest("a.parquet", swelling.getvalue(), **TABLE)
        good = await forebay.ingest("b.csv", "v\n1\n", **TABLE)
    assert (job.status, good.status) == ("rejected", "committed")
    assert job.errors[0].message.endswith("The limit is max_worker_bytes.")


async def test_downloads_are_whole_through_few_and_small_files(tmp_path, monkeypatch):
    monkeypatch.setattr(spooling, "MAX_SPOOL_BYTES", 100)
    monkeypatch.setattr(spooling, "SENT_BYTES", 33)
    pieces = [bytes(range(size)) for size in (7, 250, 0, 99, 100, 1)]
    places, order = asyncio.Semaphore(1), []

    async def chunks():
        for piece in pieces:
            yield piece

    async def download(name):
        body = bytearray()

        async def send(message):
            await asyncio.sleep(0.001)
            assert response._file.seek(0, io.SEEK_END) <= 100
            order.append(name)
            body.extend(message.get("body", b""))

        source = contextlib.nullcontext(chunks())
        response = spooling.SpooledResponse(source, tmp_path, {}, "text/csv", places)
        await response({}, asyncio.Future, send)
        return body

    assert await asyncio.gather(download("a"), download("b")) == [b"".join(pieces)] * 2
    assert order == sorted(order)
