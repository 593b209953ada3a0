import asyncio
import contextlib
import json
import logging
from datetime import timedelta

import pytest
from starlette.requests import Request
from starlette.responses import Response

from forebay.errors import UsageError
from forebay.listening import address_of, bind, serve
from forebay.settings import load_settings
from forebay_cli import assembly
from forebay_writer import webhook
from tests.harness import embedded, gauge, track, until

SECRET = "s3cret"


class Receiver:
    """Answers with `code`, or not at all while that is None."""

    def __init__(self):
        self.code, self.notices, self.paths = 200, [], set()

    async def __call__(self, scope, receive, send):
        self.notices.append(json.loads(await Request(scope, receive).body()))
        self.paths.add(scope["path"])
        if self.code is None:
            await receive()
        await Response(None, self.code or 500, {"Location": "/elsewhere"})(scope, receive, send)

    async def has(self, count):
        async def arrived():
            return len(self.notices) >= count

        await until(arrived)


@contextlib.asynccontextmanager
async def receiving():
    receiver, listener = Receiver(), bind("127.0.0.1", 0, "port")
    receiver.address = address_of(listener).replace("//", f"//me:{SECRET}@") + f"{SECRET}?{SECRET}"
    async with assembly.running(serve(receiver, listener)):
        yield receiver


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(webhook, "FIRST_PAUSE", timedelta(seconds=0.05))
    monkeypatch.setattr(webhook, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(webhook, "PARTING_SECONDS", 0.2)
    monkeypatch.setattr(webhook, "MAX_ATTEMPTS", 3)


async def emptied(forebay):
    async def is_empty():
        return not await forebay.db.read("SELECT 1 FROM jobs WHERE notify_at IS NOT NULL")

    await until(is_empty)


async def test_notices_outlast_a_silent_receiver_and_a_restart(tmp_path, db_target, caplog):
    caplog.set_level(logging.DEBUG, "forebay")
    caplog.set_level(logging.INFO)
    async with receiving() as receiver:
        async with embedded(tmp_path, db_target, webhook=receiver.address) as forebay:
            await forebay.ingest("dry.rep", track((0, "deep")), dry_run=True)
            shown = await forebay.ingest("open.rep", track((0, "deep")), privacy="Public")
            await emptied(forebay)
            (notice,) = receiver.notices
            assert (notice["job_id"], notice["status"]) == (shown.id, "rejected")
            assert notice["file"] == "open.rep" and "deep" in notice["summary"]

            receiver.code, receiver.notices = 307, []
            refused = await forebay.ingest("refused.rep", track((1, "deep")))
            await emptied(forebay)
            assert [one["job_id"] for one in receiver.notices] == [refused.id] * 3
            assert receiver.paths == {f"/{SECRET}"}
            assert "answered 307. That was the last of 3 attempts" in caplog.text

            receiver.code, receiver.notices = None, []
            private = await forebay.ingest("private.rep", track((2, "deep")))
            await receiver.has(1)
            assert (await forebay.ingest("good.csv", gauge((0, 1)))).status == "committed"

        receiver.code, receiver.notices = 204, []
        async with (
            embedded(tmp_path, db_target, working=False, webhook=receiver.address) as forebay,
            assembly.running(assembly.reporter(forebay.runtime)),
        ):
            await emptied(forebay)
    (notice,) = receiver.notices
    assert notice["job_id"] == private.id
    assert "private.rep" not in str(notice) and "deep" not in str(notice)
    assert SECRET not in caplog.text


async def test_wrong_settings_are_refused_without_quoting_the_address(tmp_path):
    with pytest.raises(UsageError, match="webhook") as refusal:
        load_settings({"home": tmp_path, "webhook": f"ftp://{SECRET}"})
    assert SECRET not in str(refusal.value)
    async with receiving() as receiver:
        options = {"webhook": receiver.address, "webhook_privacy": "Open"}
        async with embedded(tmp_path, working=False, **options) as forebay:
            with pytest.raises(UsageError, match="There are: Public"):
                await asyncio.wait_for(assembly.reporter(forebay.runtime), 30)
