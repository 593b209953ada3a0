"""What is particular to blobs on S3: its troubles, and the local copies."""

import asyncio
import io
import os

import pytest

from forebay.bucket.objects import Objects
from forebay.errors import OutageError, UsageError
from forebay.settings import load_settings
from forebay_cli.assembly import open_blobs
from tests.servers.folder import PASSWORD


@pytest.fixture
def settings(s3_server, tmp_path):
    return load_settings({"home": tmp_path, "blobs": s3_server.hold_blobs()})


async def test_a_wrong_secret_is_refused_at_once_and_not_quoted(settings, s3_server):
    os.environ["AWS_SECRET_ACCESS_KEY"] = f"not-{PASSWORD}"  # The server puts it back.
    with pytest.raises(UsageError, match=r"SignatureDoesNotMatch.*AWS_SECRET_ACCESS_KEY") as told:
        await open_blobs(settings, patient=True)
    assert PASSWORD not in str(told.value)


async def test_a_missing_bucket_is_named(settings):
    with pytest.raises(UsageError, match="Create absent"):
        await open_blobs(settings.model_copy(update={"blobs": "s3://absent"}), patient=True)


@pytest.mark.parametrize("place", ["s3://", "https://bucket/prefix", "s3://key:hush@bucket/x"])
def test_another_kind_of_address_is_refused_and_not_quoted(tmp_path, place):
    with pytest.raises(UsageError, match="such as s3://bucket/prefix") as told:
        load_settings({"home": tmp_path, "blobs": place})
    assert "hush" not in str(told.value)


def test_a_directory_in_the_settings_file_is_relative_to_the_home(tmp_path):
    (tmp_path / "forebay.toml").write_text('blobs = "kept"')
    assert load_settings({"home": tmp_path}).blobs == tmp_path / "kept"


async def test_a_service_waits_for_a_server_that_is_not_ready(settings, s3_server):
    s3_server.throttles = lambda request: len(s3_server.requests) < 4
    with pytest.raises(OutageError, match="SlowDown"):
        await open_blobs(settings)
    blobs = await open_blobs(settings, patient=True)
    assert await blobs.answers()
    Objects(settings.blobs).remove("site")
    assert not await blobs.answers()


async def test_the_first_site_stands_if_another_is_written_meanwhile(settings, s3_server):
    def another_comes_first(request):
        if request.method == "PUT":
            s3_server.put("site", b"first")

    s3_server.throttles = another_comes_first
    assert (await open_blobs(settings)).site == "first"


async def test_a_cut_download_and_a_stopped_server_are_outages(settings, s3_server):
    blobs = await open_blobs(settings)
    blobs.keep(snapshot := blobs.snapshot(io.BytesIO(b"x" * 100_000)))
    s3_server.begin_download = lambda name: True
    with pytest.raises(OutageError):
        async with blobs.at_hand(files=[snapshot.name]):
            pass
    assert not list((settings.scratch / "work").iterdir())
    objects = Objects(settings.blobs)
    s3_server._server.shutdown()
    s3_server._server.server_close()
    with pytest.raises(OutageError, match="cannot be reached"):
        await asyncio.to_thread(objects.read, "site")


async def test_copies_of_a_killed_process_go_and_those_in_use_stay(settings):
    blobs = await open_blobs(settings)
    async with blobs.at_hand() as in_use:
        (left := settings.scratch / "work/left").mkdir()
        (left / "copy").touch()
        for folder in (left, in_use.root):
            os.utime(folder, (0, 0))
        async with blobs.at_hand():
            assert not left.exists()
            assert in_use.root.exists()
    assert not list((settings.scratch / "work").iterdir())
