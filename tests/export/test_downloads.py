"""A download over a real connection: whole, refused, stalled or cut short."""

import asyncio
import contextlib

import httpx
import pytest

from forebay.errors import OutageError
from forebay_api import spooling
from forebay_api.export.tabular import CsvWriter
from tests.console.conftest import served
from tests.harness import gauge


async def test_a_download_is_whole_or_visibly_broken(tmp_path, monkeypatch):
    def fail(*_):
        raise OutageError("gone")

    async with served(tmp_path) as forebay, httpx.AsyncClient(base_url=forebay.address) as client:
        await forebay.ingest("a.csv", gauge((0, -1.5)))
        reply = await client.get("/export?kind=readings")
        assert reply.text.splitlines()[1].startswith("2024-05-01T00:00:00Z,weir,level,-1.5,m,")
        assert (await client.get("/export?kind=readings&job=none")).status_code == 404
        assert (await client.get("/export/check?kind=readings&format=rep")).status_code == 400
        monkeypatch.setattr(CsvWriter, "write", fail)
        with pytest.raises(httpx.RemoteProtocolError):
            await client.get("/export?kind=readings")


async def test_a_stalled_client_keeps_no_snapshot_and_is_dropped(tmp_path, monkeypatch):
    events = []

    async def chunks():
        for _ in range(3):
            yield b"rows"

    @contextlib.asynccontextmanager
    async def source():
        yield chunks()
        events.append("released")

    async def send(message):
        if message["type"] == "http.response.body":
            events.append("more" if message.get("more_body") else "end")
            await asyncio.Future()

    monkeypatch.setattr(spooling, "STALL_SECONDS", 0.5)
    response = spooling.SpooledResponse(source(), tmp_path, {}, "text/csv", asyncio.Semaphore())
    await response({}, asyncio.Future, send)
    assert sorted(events) == ["more", "released"]
