"""What both blob stores promise. Each store here stands for one service."""

import asyncio
import hashlib
import io
import random
from dataclasses import replace

import polars as pl
import pytest

from forebay.batches import read_frame, write_frame
from forebay.blobs import Blobs
from forebay.settings import load_settings
from forebay_cli.assembly import open_blobs


@pytest.fixture(params=["directory", "bucket"])
def open_store(request, tmp_path):
    place = tmp_path / "shared"
    if request.param == "bucket":
        place = request.getfixturevalue("s3_server").hold_blobs()
    return lambda name: open_blobs(load_settings({"home": tmp_path / name, "blobs": place}))


@pytest.fixture
async def stores(open_store):
    return await open_store("one"), await open_store("other")


def kept(store, content):
    store.keep(snapshot := store.snapshot(io.BytesIO(content)))
    return snapshot.name


async def test_a_kept_file_and_its_companion_reach_another_service(stores):
    one, other = stores
    content = random.Random(1).randbytes(9 << 20)  # In two parts, on S3.
    empty = one.snapshot(io.BytesIO())
    snapshot = replace(one.snapshot(io.BytesIO(content)), companions={"beside": empty})
    one.keep(snapshot)
    one.keep(snapshot)
    assert not list((one.root / "incoming").iterdir())
    async with other.at_hand(files=[snapshot.name, empty.name]) as local:
        in_a_worker = Blobs(local.root)
        assert in_a_worker.file(snapshot.name).read_bytes() == content
        assert in_a_worker.file(empty.name).read_bytes() == b""
        assert local.copy_of_start(snapshot.name, 5).read_bytes() == content[:5]
    assert other.size_of(snapshot.name) == len(content)
    sizes = [0, 7, 5 << 20]
    hashes = {size: hashlib.sha256(content[:size]).hexdigest() for size in sizes}
    assert other.prefix_hashes(snapshot.name, sizes) == hashes


async def test_a_removed_file_is_missing_for_all(stores, tmp_path):
    one, other = stores
    name = kept(one, b"going")
    (tmp_path / "member").write_bytes(b"staying")
    one.adopt({"abcd": tmp_path / "member"})
    other.remove_file(name)
    other.remove_file(name)
    for look in (one.open_file, one.size_of):
        with pytest.raises(FileNotFoundError):
            look(name)
    async with other.at_hand(files=[name, "abcd"]) as local:
        assert not local.file(name).exists()
        assert local.file("abcd").read_bytes() == b"staying"


async def test_batches_pass_between_stages_until_they_are_removed(stores):
    one, other = stores
    rows, names = pl.DataFrame({"line": [1, 2]}), {}
    for job in ("job", "job2"):
        async with one.at_hand() as local:
            names[job] = write_frame(Blobs(local.root), job, rows)
            await local.share_batches(job)
    assert sorted(other.jobs_with_batches()) == ["job", "job2"]
    other.remove_batches("job")
    assert one.jobs_with_batches() == ["job2"]
    async with other.at_hand(batches_of="job2") as local:
        assert read_frame(local, names["job2"]).equals(rows)


async def test_pages_last_until_they_are_removed_or_stale(stores, monkeypatch):
    one, other = stores
    names = ["a-1", "a-2", "b-1", "c-1"]
    for name in names:
        one.write_page(name, "é")
    file = kept(one, b"never stale")
    other.remove_pages({"a"})
    other.remove_page("b-1")
    other.remove_stale()
    assert [one.read_page(name) for name in names] == [None, None, None, "é".encode()]
    for module in ("forebay.blobs", "forebay.bucket.blobs"):
        monkeypatch.setattr(f"{module}.STALE_SECONDS", -5)
    other.remove_stale()
    assert one.read_page("c-1") is None
    assert one.size_of(file) == 11


async def test_services_that_start_together_agree_on_the_site(open_store):
    stores = await asyncio.gather(*map(open_store, "abc"))
    assert len({store.site for store in stores}) == 1
