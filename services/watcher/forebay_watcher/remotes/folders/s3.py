"""The objects under a prefix of an S3 bucket. An object shows only once it is whole."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import accumulate
from typing import Any

from botocore import exceptions
from botocore.parsers import ResponseParserError
from urllib3.exceptions import HTTPError

from forebay.fetching.model import Source
from forebay_watcher.remotes.folders.listing import Listing
from forebay_watcher.remotes.folders.s3_client import s3_client
from forebay_watcher.remotes.remote import (
    Downloaded,
    FetchError,
    FileFetchError,
    PassingError,
    Remote,
    RemoteFile,
    UnfinishedError,
    Write,
)

BLOCK_BYTES = 1 << 18

_WRONG_KEY = ("SignatureDoesNotMatch", "InvalidAccessKeyId", "InvalidToken", "ExpiredToken")
_PASSING = (408, 429, 500, 502, 503, 504)
_BROKEN = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    ResponseParserError,
    HTTPError,
)


class Bucket(Remote):
    def __init__(self, source: Source) -> None:
        self._source = source
        # As in other S3 tools, the key is as it is written, with no escapes.
        self._bucket, _, self._key = (source.url or "").partition("://")[2].partition("/")
        self._prefix = self._key.removesuffix("/") + "/" if self._key else ""
        with _explained():
            self._client = s3_client(source)

    def files(
        self, is_excluded: Callable[[str], bool], on_error: Callable[[str], None]
    ) -> list[RemoteFile]:
        try:
            files = list(self._listed(is_excluded, Listing(self._source, on_error)))
        except FileFetchError as problem:
            if files := self._named_object():
                return files
            raise FetchError(f"The bucket cannot be listed. {problem}") from None
        return files or self._named_object()

    def download(self, file: RemoteFile, seen: str | None, write: Write) -> Downloaded:
        with closing(self._blocks(file)) as blocks:
            for block in blocks:
                write(block)
        return Downloaded(file.stamp)

    def close(self) -> None:
        self._client.close()

    def _listed(self, is_excluded: Callable[[str], bool], listing: Listing) -> Iterator[RemoteFile]:
        @cache
        def is_hidden(folder: str) -> bool:
            return any(map(is_excluded, accumulate(folder.split("/"), "{}/{}".format)))

        pages = self._client.get_paginator("list_objects_v2")
        with _explained():
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix):
                objects = page.get("Contents", [])
                listing.count(len(objects) or 1)
                for one in objects:
                    path = one["Key"].removeprefix(self._prefix)
                    folder, _, name = path.rpartition("/")
                    # A key with no name stands for a folder.
                    if not name or is_excluded(path) or (folder and is_hidden(folder)):
                        continue
                    if listing.accepts(path, path.split("/")):
                        yield _file(path, one, one["Size"])

    def _named_object(self) -> list[RemoteFile]:
        if self._key == self._prefix:
            return []
        try:
            with _explained():
                about = self._client.head_object(Bucket=self._bucket, Key=self._key)
        except FileFetchError:
            return []
        name = self._key.rpartition("/")[2]
        self._prefix = self._key.removesuffix(name)
        return [_file(name, about, about["ContentLength"])]

    def _blocks(self, file: RemoteFile) -> Generator[bytes]:
        condition = {"IfMatch": file.stamp} if file.stamp else {}
        with _explained():
            key = self._prefix + file.path
            body = self._client.get_object(Bucket=self._bucket, Key=key, **condition)["Body"]
            with closing(body):
                yield from body.iter_chunks(BLOCK_BYTES)


def _file(path: str, about: dict[str, Any], size: int) -> RemoteFile:
    return RemoteFile(path, about.get("ETag") or None, size, about["LastModified"].timestamp())


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as problem:
        raise _refusal(problem.response) from None
    except exceptions.NoCredentialsError:
        raise FetchError(
            "There are no credentials. Give username and password, or set AWS_ACCESS_KEY_ID and"
            " AWS_SECRET_ACCESS_KEY. A public bucket needs anonymous = true, and the role of"
            " this machine instance_credentials = true."
        ) from None
    except (exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError):
        raise PassingError("The server sent nothing within the timeout.") from None
    except _BROKEN as problem:
        if "CERTIFICATE_VERIFY_FAILED" in str(problem):
            raise FetchError(
                f"The server's certificate is not trusted: {problem}."
                " If a private authority signed it, name that one's certificate as ca_file."
            ) from None
        raise PassingError(f"The connection failed: {str(problem).rstrip('.')}.") from None
    except (exceptions.BotoCoreError, ValueError) as problem:
        raise FetchError(f"S3 cannot be asked: {' '.join(str(problem).split())}") from None


def _refusal(answer: dict[str, Any]) -> FetchError:
    """Without the server's own message, which may repeat the key."""
    code = answer.get("Error", {}).get("Code")
    status = answer.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if code in _WRONG_KEY:
        return FetchError(f"The server refused the login. Check the access key and secret: {code}.")
    if status == 412:
        return UnfinishedError("It has been replaced since it was listed.")
    return (PassingError if status in _PASSING else FileFetchError)(f"The server answered {code}.")
