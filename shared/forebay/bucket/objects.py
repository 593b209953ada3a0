"""The objects under one prefix of an S3 bucket, with S3's errors turned into Forebay's."""

import contextlib
import errno
import io
import logging
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from forebay.errors import OutageError, UsageError, how_to_install

try:
    import boto3
    from boto3.s3.transfer import ProgressCallbackInvoker, TransferConfig, create_transfer_manager
    from botocore import exceptions
    from botocore.config import Config
except ImportError:
    raise UsageError(f"Blobs on S3 need boto3. {how_to_install('s3')}") from None

_CLIENT = Config(
    connect_timeout=5,
    read_timeout=30,
    max_pool_connections=64,
    retries={"mode": "standard"},
    # The user's files may say "auto", which asks the metadata service for the region.
    defaults_mode="standard",
)
_UPLOAD = TransferConfig(max_concurrency=4, preferred_transfer_client="classic")
_NETWORK = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    exceptions.CredentialRetrievalError,
)
_PASSING = ("RequestTimeout", "ConditionalRequestConflict", "OperationAborted", "SlowDown")
_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

# Below this level they log each request's headers.
for _library in ("boto3", "botocore", "s3transfer"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class RefusedError(OutageError):
    """An operator has to act. Once work has begun it waits for that, so that no job fails."""


class Objects:
    """A missing object is a FileNotFoundError. All other trouble with S3 is an OutageError."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        try:
            with self._translated():
                self._client = boto3.Session().client("s3", config=_CLIENT)
        except ValueError:
            raise RefusedError("AWS_ENDPOINT_URL must be like https://s3.example.org.") from None

    def open(self, key: str) -> BinaryIO:
        body = self._call("get_object", key)["Body"]
        return io.BufferedReader(_Download(body, self._translated))

    def read(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def size(self, key: str) -> int:
        return int(self._call("head_object", key)["ContentLength"])

    def write(self, key: str, content: bytes) -> None:
        self._call("put_object", key, Body=content)

    def write_if_absent(self, key: str, content: bytes) -> None:
        with contextlib.suppress(FileExistsError):
            self._call("put_object", key, Body=content, IfNoneMatch="*")

    def upload(self, key: str, path: Path, on_progress: Callable[[], None]) -> None:
        """In parts, if it is large. `on_progress` can stop it by raising."""
        told = [ProgressCallbackInvoker(lambda _: on_progress())]
        with self._translated(), create_transfer_manager(self._client, _UPLOAD) as manager:
            manager.upload(str(path), self._bucket, self._prefix + key, subscribers=told).result()

    def remove(self, key: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._call("delete_object", key)

    def under(self, folder: str) -> Iterator[tuple[str, datetime]]:
        """Each key, and when it was written."""
        pages = self._client.get_paginator("list_objects_v2")
        with self._translated():
            for page in pages.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"):
                for one in page.get("Contents", ()):
                    yield one["Key"].removeprefix(self._prefix), one["LastModified"]

    def _call(self, operation: str, key: str, **more: object) -> Any:
        with self._translated(key):
            call = getattr(self._client, operation)
            return call(Bucket=self._bucket, Key=self._prefix + key, **more)

    @contextlib.contextmanager
    def _translated(self, key: str = "") -> Iterator[None]:
        """The library's own words are left out, since they can quote a key or an address."""
        store = f"The blob store {self._url}"
        try:
            yield
        except exceptions.ClientError as problem:
            code = problem.response.get("Error", {}).get("Code")
            status = problem.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
            if code in ("NoSuchKey", "404"):
                raise FileNotFoundError(errno.ENOENT, f"{store} has no such object", key) from None
            if code == "PreconditionFailed":
                raise FileExistsError(key) from None
            if code == "NoSuchBucket":
                raise RefusedError(f"{store} has no bucket. Create {self._bucket}.") from None
            if status >= 500 or status in (408, 429) or code in _PASSING:
                raise OutageError(f"{store} is busy or failing ({code}).") from None
            advice = f"{_KEYS}, their rights, and AWS_DEFAULT_REGION."
            raise RefusedError(f"{store} refuses Forebay ({code}). {advice}") from None
        except exceptions.SSLError:
            raise OutageError(f"{store} fails at TLS. Check AWS_CA_BUNDLE.") from None
        except _NETWORK as problem:
            raise OutageError(f"{store} cannot be reached ({type(problem).__name__}).") from None
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
            raise RefusedError(f"{store} needs credentials. {_KEYS}.") from None
        except exceptions.BotoCoreError as problem:
            advice = "Check the AWS_* variables."
            raise RefusedError(
                f"{store} is unusable ({type(problem).__name__}). {advice}"
            ) from None


class _Download(io.RawIOBase):
    def __init__(
        self, body: Any, translated: Callable[[], contextlib.AbstractContextManager[None]]
    ) -> None:
        self._body = body
        self._translated = translated
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._translated():
            block = self._body.read(len(buffer))
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._body.close()
        super().close()
