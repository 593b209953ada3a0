import bz2
import gzip
import itertools
import lzma
import random
import tarfile
import tracemalloc
import zipfile

import pytest

from forebay.archives.kinds import limits_for
from forebay.archives.names import is_documentation, plain_path
from forebay_parser.archives.request import UnpackRequest
from forebay_parser.archives.streams import zstd
from forebay_parser.archives.unpack import unpack
from tests.archives.packing import tar_header, tarred, zipped
from tests.importers.test_jchat import HEAD, message

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
NOISE = random.Random(1).randbytes(3000)
TWO = {"a.csv": NOISE, "b.csv": NOISE[::-1]}


@pytest.fixture
def opened(tmp_path):
    attempts = itertools.count()

    def opened(content, name="x", *, include=(), exclude=(), limits=None, **settings):
        (tmp_path / "archive").write_bytes(content)
        request = UnpackRequest(
            name=name,
            path=tmp_path / "archive",
            plugins=[],
            formats=tmp_path / "formats",
            settings=settings,
            staging=tmp_path / f"staging/{next(attempts)}",
            limits=limits_for(len(content), 1 << 30).model_copy(update=limits),
            include=include,
            exclude=exclude,
            companion_rules=[],
        )
        return unpack(request, lambda share: None)

    return opened


def contents(unpacked):
    return {
        one.file: one.staged.path.read_bytes() if one.staged else one.problem
        for one in unpacked.members
    }


def passed_over(unpacked):
    return {one.file: one.reason for one in unpacked.archive.passed_over}


def refusal(unpacked):
    assert (unpacked.members, unpacked.archive) == ([], None)
    [error] = unpacked.remarks.errors
    return f"{error.rule}: {error.message}"


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_has_one_member_made_of_all_its_streams(opened, suffix):
    streams = COMPRESSORS[suffix](b"one\n") + COMPRESSORS[suffix](b"two\n")
    assert contents(opened(streams, f"a.csv.{suffix}")) == {f"a.csv.{suffix}/a.csv": b"one\ntwo\n"}


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS.values()])
def test_a_tar_is_known_by_its_content_however_it_is_compressed(opened, compress):
    assert contents(opened(compress(tarred({"./d/a.csv": "1"})))) == {"x/d/a.csv": b"1"}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_is_read_whatever_its_method(opened, method):
    assert contents(opened(zipped({"d/": "", "d/a.csv": NOISE}, method))) == {"x/d/a.csv": NOISE}


def test_a_nest_is_opened_to_the_bottom_but_a_workbook_stays_whole(opened):
    book = zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""})
    inner = tarred({"b.csv.gz": gzip.compress(b"2"), "book.dat": book}, "gz")
    assert contents(opened(zipped({"in.tgz": inner}))) == {
        "x/in.tgz/b.csv.gz/b.csv": b"2",
        "x/in.tgz/book.dat": book,
    }
    assert not opened(book, "book.zip").is_archive
    assert not opened(book[:-30], "cut.xlsx").is_archive
    assert not opened(b"BZh9,PK\n" + b"1,2\n" * 200, "a.zip").is_archive


def test_members_are_in_the_order_of_their_times_and_then_names(opened):
    members = [(tar_header(name, mtime=time), "") for name, time in (("a", 9), ("c", 1), ("b", 1))]
    assert list(contents(opened(tarred(members)))) == ["x/b", "x/c", "x/a"]


@pytest.mark.parametrize(
    "whole",
    [zipped(TWO), tarred(TWO, "gz"), *(one(NOISE) for one in COMPRESSORS.values())],
    ids=len,
)
def test_an_archive_that_is_cut_anywhere_gives_no_member(opened, whole):
    for size in (20, len(whole) // 2, len(whole) - 1):
        assert "cut short" in refusal(opened(whole[:size]))


@pytest.mark.parametrize("size", [1000, 3584, 3600, 7168])
def test_a_tar_that_is_cut_even_between_members_gives_none(opened, size):
    assert "cut short" in refusal(opened(tarred(TWO)[:size]))


def test_a_changed_byte_or_an_unsound_later_part_is_damage(opened):
    def changed(whole, position):
        return whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :]

    for damaged in (
        changed(zipped(TWO), 5000),
        changed(tarred(TWO), 3590),
        changed(tarred(TWO, "gz"), -6),
        tarred(TWO) + tarred({"c.csv": ""}),
        *(one(b"1") + changed(one(b"2"), 1) for one in COMPRESSORS.values()),
    ):
        assert refusal(opened(damaged)).startswith("archive: ")


def test_a_damaged_archive_within_a_sound_one_is_a_single_unreadable_member(opened):
    unpacked = opened(zipped({"a.csv": "1", "in.tar": tarred(TWO)[:4000]}), include=["*.csv"])
    assert list(contents(unpacked)) == ["x/a.csv", "x/in.tar"]
    assert "cut short" in contents(unpacked)["x/in.tar"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_names_that_lead_elsewhere_are_only_labels(opened, tmp_path, pack):
    unpacked = opened(pack({"../up.csv": "1", f"{tmp_path}/root.csv": "2", "d\\w.csv": "3"}))
    assert set(contents(unpacked)) == {"x/__/up.csv", f"x{tmp_path}/root.csv", "x/d/w.csv"}
    assert len(unpacked.remarks.warnings) == 2
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"archive", *"012"}


def test_links_devices_and_encrypted_members_are_named_with_the_reason(opened):
    kinds = {"soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE, "pipe": tarfile.FIFOTYPE}
    headers = [(tar_header(name, type=kind, linkname="a"), "") for name, kind in kinds.items()]
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    locked = bytearray(zipped({"secret": "1"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    found = contents(opened(zipped([("t", tarred(headers)), (link, "a"), ("z", bytes(locked))])))
    assert {file: problem.partition(".")[0] for file, problem in found.items()} == {
        **dict.fromkeys(("x/link", "x/t/soft", "x/t/hard"), "This is a link"),
        "x/t/pipe": "This is a pipe, socket or device, not a file",
        "x/z/secret": "This member is encrypted",
    }


def test_of_equal_names_a_zip_keeps_all_and_an_updated_tar_the_last(opened):
    twice = [("a.csv", "1"), ("a.csv", "2")]
    assert contents(opened(zipped(twice))) == {"x/a.csv": b"1", "x/a (2).csv": b"2"}
    updated = opened(tarred(twice))
    assert (contents(updated), list(passed_over(updated))) == ({"x/a.csv": b"2"}, ["x/a.csv"])


def test_names_that_are_not_marked_as_utf8_stay_distinct_and_printable(opened):
    assert list(contents(opened(tarred({"h\udcf6he": ""})))) == ["x/h\\udcf6he"]
    for spelling in ("hö".encode(), "hö".encode("cp437")):
        packed = zipped({"Q" * len(spelling): ""}).replace(b"Q" * len(spelling), spelling)
        assert list(contents(opened(packed))) == ["x/hö"]


def test_limits_count_the_whole_nest(opened):
    inner = zipped({"a": "1" * 600, "b": "2"})
    nest = zipped({"1.zip": inner, "2.zip": inner})
    needed = {"depth": 2, "members": 6, "expanded_bytes": 2 * (len(inner) + 601)}
    assert len(opened(nest, limits=needed).members) == 4
    for limit, enough in needed.items():
        assert refusal(opened(nest, limits={limit: enough - 1})).startswith("limit: ")
    assert "path has more" in refusal(opened(tarred({"a" * 1001: ""})))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_stream_that_expands_past_the_limit_is_refused_in_little_memory(opened, suffix):
    packed = COMPRESSORS[suffix](b"0" * (4 << 20)) * 100
    tracemalloc.start()
    try:
        assert "expands to more" in refusal(opened(packed, limits={"expanded_bytes": 40 << 20}))
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_companions_go_with_their_files_and_what_is_no_data_is_listed(opened):
    no_data = ["Metadaten_Geographie_1.txt", "__MACOSX/a.csv", ".DS_Store", "README", "d/doc.html"]
    members = {"g.asc.gz": gzip.compress(b"1"), "G.prj": "2", "d/g.prj": "3", "licenses.csv": ""}
    unpacked = opened(
        zipped(members | {"chat.html": HEAD + message()} | dict.fromkeys(no_data, ""))
    )
    companions = {one.file: list(one.companions) for one in unpacked.members}
    assert companions == {"x/chat.html": [], "x/g.asc.gz/g.asc": ["G.prj"], "x/licenses.csv": []}
    assert set(passed_over(unpacked)) == {f"x/{name}" for name in ("G.prj", "d/g.prj", *no_data)}


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [
        ({"include": ["*.csv"]}, "ac"),
        ({"include": ["*.zip"]}, "abc"),
        ({"exclude": ["old", "b.*"]}, "a"),
        ({"pattern": '["*.dat"]'}, "b"),
        ({"pattern": '["old/*"]'}, "c"),
    ],
)
def test_patterns_choose_among_members_and_the_rest_are_listed(opened, choice, chosen):
    members = {"a.csv": "a", "b.dat": "b", "old/c.tar": tarred({"c.csv": "c"})}
    unpacked = opened(zipped(members), "x.zip", **choice)
    assert b"".join(contents(unpacked).values()).decode() == chosen
    assert unpacked.archive.passed_over_count == 3 - len(chosen)


def test_a_plain_path_is_as_if_each_archive_were_unpacked_in_place():
    assert plain_path("d/a.csv.gz/a.csv") == "d/a.csv"
    assert plain_path("x.tar.gz/in.ZIP/b.csv.xz/b.csv") == "x/in/b.csv"
    assert (is_documentation("d/LICENSE.txt"), is_documentation("readme_n.csv")) == (True, False)
