"""An HTTP or HTTPS address, as a remote that has one file and its companions."""

import contextlib
import logging
import ssl
import zlib
from collections.abc import Callable, Iterator
from importlib.metadata import version
from urllib.parse import quote

import httpx

from forebay.fetching.model import Source
from forebay_watcher.remotes.http_headers import conditions, offered_name, stamp_of
from forebay_watcher.remotes.remote import (
    Downloaded,
    FetchError,
    PassingError,
    Remote,
    RemoteFile,
    Write,
)

MAX_REDIRECTS = 10
BLOCK_BYTES = 1 << 20

# It would log each URL with its query.
logging.getLogger("httpx").setLevel(logging.WARNING)

_PASSING = (408, 429, 500, 502, 503, 504)
_GZIP = zlib.MAX_WBITS | 16
_GZIP_NAMES = ("gzip", "x-gzip")
#: They say nothing about who is asking, so they follow a redirect anywhere.
_HARMLESS_HEADERS = ("accept", "accept-language", "user-agent")


class HttpRemote(Remote):
    def __init__(self, source: Source) -> None:
        self._source = source
        try:
            given = httpx.URL(source.url or "")
            password = source.secret() or given.password
            self._headers = httpx.Headers(source.all_headers())
            trust = source.ca_file and ssl.create_default_context(cafile=source.ca_file)
        except httpx.InvalidURL:
            raise FetchError("The url is not a valid address.") from None
        except OSError as problem:
            raise FetchError(f"ca_file cannot be read: {problem.strerror}") from None
        username = source.username or given.username
        self._login = (username, password) if username or password else None
        self._url = given.copy_with(userinfo=b"", fragment=None)
        self._name = source.file or self._url.path.rpartition("/")[2] or source.name
        self._client = httpx.Client(
            verify=trust or True,
            timeout=source.timeout.total_seconds(),
            headers={"User-Agent": f"forebay/{version('forebay')}"},
        )

    def files(
        self, is_excluded: Callable[[str], bool], on_error: Callable[[str], None]
    ) -> list[RemoteFile]:
        return [RemoteFile(name) for name in (self._name, *self._source.companions)]

    def download(self, file: RemoteFile, seen: str | None, write: Write) -> Downloaded | None:
        url, is_own = self._url, file.path == self._name
        if not is_own:
            url = url.join(quote(file.path)).copy_with(query=url.query or None)
        # Servers often label such a file's own compression as that of the transfer.
        is_packed = url.path.lower().endswith((".gz", ".tgz"))
        try:
            with self._answer(url, seen, "identity" if is_packed else "gzip") as answer:
                if answer.status_code == httpx.codes.NOT_MODIFIED:
                    return None
                for block in answer.iter_raw() if is_packed else _decoded(answer):
                    write(block)
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error, UnicodeError) as problem:
            raise _explained(problem) from None
        name = offered_name(answer, self._name) if is_own and not self._source.file else None
        is_framed = "content-length" in answer.headers or "transfer-encoding" in answer.headers
        has_end = is_framed or (not is_packed and _coding(answer) in _GZIP_NAMES)
        return Downloaded(stamp_of(answer), name, may_be_cut=not has_end)

    def close(self) -> None:
        self._client.close()

    @contextlib.contextmanager
    def _answer(self, url: httpx.URL, seen: str | None, coding: str) -> Iterator[httpx.Response]:
        """Redirects are followed here, since httpx would send custom headers to any host."""
        harmless = {key: self._headers[key] for key in _HARMLESS_HEADERS if key in self._headers}
        has_credentials = self._login or self._url.query or len(harmless) < len(self._headers)
        for _ in range(MAX_REDIRECTS + 1):
            is_own, asked = self._is_own(url), conditions(seen, url)
            headers = {**(self._headers if is_own else harmless), "accept-encoding": coding}
            if not is_own:
                # Cookies do not tell ports apart.
                self._client.cookies.clear()
            login = self._login if is_own else None
            with self._client.stream("GET", url, headers=headers | asked, auth=login) as answer:
                if answer.next_request is None:
                    _check_status(answer, bool(asked), is_own)
                    yield answer
                    return
                target = answer.next_request.url
            if target.scheme not in ("http", "https"):
                raise FetchError("The server redirects to an address that is not HTTP or HTTPS.")
            if (url.scheme, target.scheme) == ("https", "http") and has_credentials:
                raise FetchError("The server redirects from HTTPS to HTTP, which is not private.")
            url = target if self._is_own(target) else self._without_secrets(target)
        raise FetchError(f"The server redirects more than {MAX_REDIRECTS} times.")

    def _is_own(self, url: httpx.URL) -> bool:
        own = self._url
        is_upgrade = url.scheme == "https" and url.port is own.port is None
        return url.host == own.host and (
            is_upgrade or (url.scheme, url.port) == (own.scheme, own.port)
        )

    def _without_secrets(self, url: httpx.URL) -> httpx.URL:
        """A server that has moved commonly repeats the query that it was sent."""
        for name, value in self._source.secret_parameters():
            if value in url.params.get_list(name):
                url = url.copy_remove_param(name)
        return url


def _check_status(answer: httpx.Response, is_conditional: bool, is_own: bool) -> None:
    code = answer.status_code
    if code in (200, 203) or (code == httpx.codes.NOT_MODIFIED and is_conditional):
        return
    who = (
        "The server" if is_own else f"It leads to {answer.url.host}, which gets no credentials and"
    )
    message = f"{who} answered {code} {httpx.codes.get_reason_phrase(code)}".rstrip() + "."
    if code in (401, 403) and is_own:
        message += " Check the source's credentials."
    is_passing = code in _PASSING and "retry-after" not in answer.headers
    raise (PassingError if is_passing else FetchError)(message)


def _coding(answer: httpx.Response) -> str:
    return str(answer.headers.get("content-encoding", "")).lower()


def _decoded(answer: httpx.Response) -> Iterator[bytes]:
    """httpx's own decoder takes a stream that is cut short, and unpacks without bound."""
    coding = _coding(answer)
    if coding in ("br", "compress", "deflate", "zstd") or "," in coding:
        raise FetchError(f"The server compressed the file with {coding}, which was not asked for.")
    if coding not in _GZIP_NAMES:
        yield from answer.iter_raw()
        return
    unpacker = zlib.decompressobj(_GZIP)
    for packed in answer.iter_raw():
        while packed:
            if unpacker.eof:
                unpacker = zlib.decompressobj(_GZIP)
            yield unpacker.decompress(packed, BLOCK_BYTES)
            packed = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
    if not unpacker.eof:
        raise PassingError("The download broke off: its compressed data has no end.")


def _explained(problem: Exception) -> FetchError:
    if "CERTIFICATE_VERIFY_FAILED" in str(problem):
        remedy = "If a private authority signed it, name that one's certificate as ca_file."
        return FetchError(f"The server's certificate is not trusted: {problem}. {remedy}")
    if isinstance(problem, httpx.TimeoutException):
        return PassingError("The server sent nothing within the timeout.")
    if isinstance(problem, httpx.ConnectError):
        return PassingError(f"The server cannot be reached: {problem}.")
    return PassingError(f"The download broke off: {str(problem).rstrip('.') or 'no answer'}.")
