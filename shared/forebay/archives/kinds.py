"""Recognises archives by their first bytes, and states the limits on what they may hold."""

import re
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal

from pydantic import BaseModel

Kind = Literal["zip", "tar", "gzip", "bzip2", "xz", "zstd"]

HEAD_BYTES = 512
MAX_DEPTH = 8
MAX_MEMBERS = 250_000
MAX_NAME_LENGTH = 1000
#: Any archive may expand to this size, and a large one to so many times its own.
FREE_BYTES = 4 << 30
MAX_RATIO = 500

_SIGNATURES: dict[Kind, bytes] = {
    "tar": rb".{257}ustar(\x0000|  \x00)",
    "zip": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
# The first kind of tar has no signature, but its mode, owner, size and time are octal numbers.
_OLD_TAR = rb"[^\x00].{98}\x00[0-7 \x00]{48}[0-7 ]{6}[0-7 \x00]{2}"
_ZIPPED_DOCUMENTS = {
    *(".xlsx", ".xlsm", ".xlsb", ".xltx", ".docx", ".pptx", ".ods", ".odt", ".odp"),
    *(".kmz", ".npz", ".jar", ".epub", ".qgz"),
}


class Limits(BaseModel):
    """Each is for an archive and all that is nested in it."""

    depth: int
    members: int
    expanded_bytes: int


def limits_for(size: int, max_file_bytes: int) -> Limits:
    expanded = min(max_file_bytes, max(FREE_BYTES, MAX_RATIO * size))
    return Limits(depth=MAX_DEPTH, members=MAX_MEMBERS, expanded_bytes=expanded)


def kind_of(head: bytes) -> Kind | None:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    return "tar" if re.match(_OLD_TAR, head, re.DOTALL) else None


def kind_of_file(path: Path, name: str) -> Kind | None:
    """A zip may yet turn out to be a document, once its list of members is read."""
    if not path.is_file():
        return None  # To read it could block a service. A worker process finds what is wrong.
    with path.open("rb") as file:
        return kind_of_stream(file, name)


def kind_of_stream(file: BinaryIO, name: str) -> Kind | None:
    kind = kind_of(file.read(HEAD_BYTES))
    is_document = kind == "zip" and PurePosixPath(name).suffix.lower() in _ZIPPED_DOCUMENTS
    return None if is_document else kind
