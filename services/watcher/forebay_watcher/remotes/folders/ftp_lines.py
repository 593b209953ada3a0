"""Reads the lines in which an FTP server describes its files."""

import re
from datetime import UTC, datetime, timedelta

from forebay_watcher.remotes.folders.server import Entry, Kind
from forebay_watcher.remotes.remote import FileFetchError

MINUTE = 60
DAY = 86400

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIX = re.compile(
    rf"([-a-z])\S{{9,10}} .*? (\d{{1,20}}) +({'|'.join(_MONTHS)}) +(\d\d?)"
    r" +(?:(\d\d?):(\d\d)|(\d{4})) (.+)",
    re.IGNORECASE,
)
_WINDOWS = re.compile(
    r"(\d\d-\d\d-(?:\d\d){1,2}) +(\d\d:\d\d(?:[AP]M)?) +(<[A-Z]+>|\d{1,20}) +(.+)"
)
_KINDS: dict[str, Kind] = {
    **{"file": "file", "-": "file"},
    **{"dir": "folder", "d": "folder", "<DIR>": "folder"},
}


def from_facts(line: str) -> Entry:
    """A line of MLSD or MLST, as in RFC 3659."""
    listed, _, name = line.partition(" ")
    facts = dict(fact.partition("=")[::2] for fact in listed.split(";"))
    facts = {key.lower(): value for key, value in facts.items()}
    kind = facts.get("type", "file").lower()
    if kind in ("cdir", "pdir"):
        return Entry(".", "folder", identity=facts.get("unique"))
    size, modified = size_from(facts.get("size", "")), time_from(facts.get("modify", ""))
    return Entry(name, _KINDS.get(kind, "other"), size, modified, identity=facts.get("unique"))


def from_list(line: str, now: datetime) -> Entry:
    """A line of LIST, which no standard describes. Servers imitate `ls -l` or `dir`."""
    if unix := _UNIX.fullmatch(line):
        mode, size, month, day, hour, minute, year, name = unix.groups()
        rest = f"{_MONTHS.index(month.lower()) + 1} {day} {hour or 0} {minute or 0}"
        # Without a year, it is the last such day. The server's zone may be ahead of ours.
        years = [year] if year else [now.year + 1, now.year, now.year - 1]
        times = (_parsed(f"{one} {rest}", "%Y %m %d %H %M") for one in years)
        latest = (now + timedelta(days=2)).timestamp()
        modified = next((time for time in times if time and (year or time <= latest)), None)
        name = name.partition(" -> ")[0] if mode == "l" else name
        return Entry(name, _KINDS.get(mode, "other"), int(size), modified, DAY if year else MINUTE)
    if windows := _WINDOWS.fullmatch(line):
        date, clock, size, name = windows.groups()
        layout = "%m-%d-%Y" if len(date) > len("mm-dd-yy") else "%m-%d-%y"
        layout += "%I:%M%p" if clock.endswith("M") else "%H:%M"
        kind = "file" if size.isdigit() else _KINDS.get(size, "other")
        return Entry(name, kind, size_from(size), _parsed(date + clock, layout), MINUTE)
    if re.fullmatch(r"total \d+", line):
        return Entry(".", "folder")
    raise FileFetchError(f"Its listing has a line of an unknown form: {line[:200]!r}.")


def size_from(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,20}", text) else None


def time_from(text: str) -> float | None:
    if not (digits := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\.\d+)?", text)):
        return None
    year, month, day, hour, minute, second = map(int, digits.groups()[:6])
    try:
        time = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    return time.timestamp() + float(digits[7] or 0)


def _parsed(text: str, layout: str) -> float | None:
    try:
        return datetime.strptime(text, layout).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
