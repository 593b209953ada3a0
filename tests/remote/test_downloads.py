import gzip
import itertools
import time
from email.utils import formatdate

import pytest
import trustme

from forebay.fetching.model import Source
from forebay_watcher.remotes import transfer
from forebay_watcher.remotes.download import download_if_changed
from forebay_watcher.remotes.remote import FetchError
from tests.remote.web import redirect, serving

BODY = b"".join(b"line %d\n" % number for number in range(2000))
PACKED = gzip.compress(BODY)
GZIP = {"Content-Encoding": "gzip"}
CHUNKED = {"Content-Length": None, "Transfer-Encoding": "chunked"}


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_PAUSES", (0, 0))
    with serving() as server:
        yield server


@pytest.fixture
def path(tmp_path):
    return tmp_path / "raw/a"


def download(url, path, seen=None, force=False, **keys):
    source = Source(name="web", **keys)
    return download_if_changed(url, path, max_bytes=100_000, seen=seen, force=force, source=source)


def test_an_unchanged_file_costs_one_request_without_a_body(web, path):
    web.pages["/a"] = BODY
    seen = download(f"{web.url}/a", path)
    assert download(f"{web.url}/a", path, seen) == seen
    download(f"{web.url}/a", path, seen, force=True)
    path.unlink()
    download(f"{web.url}/a", path, seen)
    assert [request.code for request in web.requests] == [200, 304, 200, 200]
    assert path.read_bytes() == BODY


@pytest.mark.parametrize("header", ["Last-Modified", "ETag"])
def test_a_change_of_equal_size_within_one_second_is_noticed(web, path, header):
    now, bodies = formatdate(time.time() + 60, usegmt=True), iter([b"1", b"2"])

    def page(request):
        if request.headers["If-Modified-Since"] or request.headers["If-None-Match"]:
            request.answer(304)
        else:
            request.answer(200, next(bodies), {"Last-Modified": now, header: now})

    web.pages["/a"] = page
    download(f"{web.url}/a", path, download(f"{web.url}/a", path))
    assert path.read_bytes() == b"2"


def test_a_time_is_asked_only_of_the_address_that_gave_it(web, path):
    def page(request):
        code = 304 if request.headers["If-Modified-Since"] else 200
        request.answer(code, request.path.encode(), {"Last-Modified": formatdate(0, usegmt=True)})

    web.pages |= {"/a": redirect("/v2"), "/v2": page, "/v1": page}
    seen = download(f"{web.url}/a", path, download(f"{web.url}/a", path))
    assert web.requests[-1].code == 304
    web.pages["/a"] = redirect("/v1")
    download(f"{web.url}/a", path, seen)
    assert path.read_bytes() == b"/v1"


@pytest.mark.parametrize(
    ("answer", "said", "requests"),
    [
        ((200, BODY[:99], {"Content-Length": len(BODY)}), "broke off", 3),
        ((200, b"3\r\nabc\r\n", CHUNKED), "broke off", 3),
        ((200, PACKED[:-4], GZIP), "broke off", 3),
        ((200, PACKED[:99], GZIP | {"Content-Length": None}), "broke off", 3),
        ((200, gzip.compress(bytes(5_000_000)), GZIP), "max_file_bytes", 1),
        ((200, BODY * 9), "max_file_bytes", 1),
        ((200, b"x", {"Content-Encoding": "br"}), "br", 1),
        ((206, BODY[:99]), "206", 1),
        ((304,), "304", 1),
        ((404, BODY), "404 Not Found", 1),
        ((503, BODY), "503", 3),
        ((429, b"", {"Retry-After": 60}), "429", 1),
        ((302, b"", {"Location": "/a"}), "more than 10 times", 11),
        ((302, b"", {"Location": "gopher://127.0.0.1:{port}/a"}), "not HTTP", 1),
    ],
)
def test_a_broken_download_leaves_the_old_file(web, path, answer, said, requests):
    if answer[0] == 302:
        answer = (302, b"", {"Location": answer[2]["Location"].format(port=web.server_port)})
    web.pages["/a"] = lambda request: request.answer(*answer)
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(FetchError, match=said):
        download(f"{web.url}/a", path)
    assert [one.read_text() for one in path.parent.iterdir()] == ["old"]
    assert len(web.requests) == requests


def test_a_cut_connection_is_tried_again_from_the_start(web, path):
    answers = iter([(200, BODY[:99], {"Content-Length": len(BODY)}), (200, PACKED * 2, GZIP)])
    web.pages["/a"] = lambda request: request.answer(*next(answers))
    download(f"{web.url}/a", path)
    assert path.read_bytes() == BODY * 2


@pytest.mark.parametrize(
    ("bodies", "kept"),
    [
        ([BODY, BODY], BODY),
        ([BODY[:99], BODY, BODY], BODY),
        ([BODY, b"", BODY[:99], BODY], BODY),
        ([b"at 9", b"at 100", b"at 11", b"at 8"], b"at 100"),
        ([BODY[:size] for size in range(100, 112)], None),
    ],
    ids=["whole", "cut first", "cut later", "made afresh", "always cut"],
)
def test_an_answer_without_an_end_of_its_own_is_asked_for_again(web, path, bodies, kept):
    answers = iter(bodies)
    web.pages["/a"] = lambda request: request.answer(200, next(answers), {"Content-Length": None})
    if kept:
        assert download(f"{web.url}/a", path).size == len(kept)
    else:
        with pytest.raises(FetchError, match="ended at another place"):
            download(f"{web.url}/a", path)
    assert [one.read_bytes() for one in path.parent.iterdir()] == [kept] * bool(kept)
    assert len(web.requests) == len(bodies)


def test_a_gz_file_stays_packed_whatever_the_server_calls_it(web, path):
    web.pages["/a.gz"] = lambda request: request.answer(200, PACKED, GZIP)
    download(f"{web.url}/a.gz", path)
    assert path.read_bytes() == PACKED


def test_a_trickle_is_given_up(web, path):
    def trickle(request):
        request.answer(200, headers={"Content-Length": None})
        for _ in itertools.count():
            request.wfile.write(b"x")
            time.sleep(0.01)

    web.pages["/a"] = trickle
    with pytest.raises(FetchError, match="within the timeout"):
        download(f"{web.url}/a", path, timeout="0.3 s")


def test_credentials_follow_a_redirect_only_on_their_own_server(web, path):
    with serving() as other:
        web.pages["/a"] = redirect("/b")
        web.pages["/b"] = lambda request: request.answer(
            302, b"", {"Location": f"{other.url}/c?token=sesame&n=1", "Set-Cookie": "id=sesame"}
        )
        other.pages["/c"] = BODY
        keys = {"username": "ann", "password": "sesame", "headers": {"X-Key": "sesame"}}
        download(f"{web.url}/a?token=sesame", path, **keys)
    assert all(one.headers["X-Key"] and one.headers["Authorization"] for one in web.requests)
    [request] = other.requests
    assert (request.path, request.headers["Authorization"]) == ("/c?n=1", None)
    assert "sesame" not in str(request.headers)


def test_https_is_verified_and_keeps_credentials_from_http(web, path, tmp_path):
    authority, ca_file = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    web.pages["/a"] = BODY
    with serving(authority) as secure:
        secure.pages["/a"] = redirect(f"{web.url}/a")
        with pytest.raises(FetchError, match=r"not trusted.*ca_file"):
            download(f"{secure.url}/a", path)
        with pytest.raises(FetchError, match="from HTTPS to HTTP"):
            download(f"{secure.url}/a", path, ca_file=ca_file, username="ann", password="sesame")
        assert not web.requests
        download(f"{secure.url}/a", path, ca_file=ca_file)
    assert path.read_bytes() == BODY
