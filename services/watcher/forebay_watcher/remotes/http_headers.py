"""What the headers of an answer say about a file's version and name."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.utils import parsedate_to_datetime
from pathlib import PureWindowsPath

import httpx

from forebay.jobs import printable

#: A time has whole seconds, and many an ETag is made of that time and the size.
YOUNG = timedelta(seconds=2)
MAX_NAME_LENGTH = 255

_NO_FILE_NAME = re.compile(r"[^.]*|.*\.(php|as[hp]x?|jsp|cgi|do)", re.IGNORECASE)


def stamp_of(answer: httpx.Response) -> str | None:
    """None where the file could change again without its headers showing it."""
    headers = answer.headers
    modified = _time(headers.get("last-modified"))
    if modified and (_time(headers.get("date")) or datetime.now(UTC)) - modified < YOUNG:
        return None
    if (tag := headers.get("etag")) and tag.isascii():
        return json.dumps(["if-none-match", tag, _digest(answer.url.copy_with(query=None))])
    if modified and (time := headers["last-modified"]).isascii():
        return json.dumps(["if-modified-since", time, _digest(answer.url)])
    return None


def conditions(stamp: str | None, url: httpx.URL) -> dict[str, str]:
    """A stamp holds only for the address that gave it, and a redirect may lead elsewhere now."""
    if stamp is None:
        return {}
    header, value, address = json.loads(stamp)
    # A signed link has a new query each time.
    asked = url.copy_with(query=None) if header == "if-none-match" else url
    return {header: value} if address == _digest(asked) else {}


def offered_name(answer: httpx.Response, own: str) -> str | None:
    """The server's name for a file whose address gives none, such as `/export?id=3`."""
    if not _NO_FILE_NAME.fullmatch(own):
        return None
    message = Message()
    message["content-disposition"] = answer.headers.get("content-disposition", "")
    name = PureWindowsPath(message.get_filename("")).name.lstrip(".")
    return printable(name[-MAX_NAME_LENGTH:]) or None


def _digest(url: httpx.URL) -> str:
    return hashlib.sha256(str(url).encode()).hexdigest()[:16]


def _time(text: str | None) -> datetime | None:
    try:
        time = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
