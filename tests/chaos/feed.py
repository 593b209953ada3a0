"""The files of a fault run, in waves.

Files that bear on each other are in different waves, and a wave is dropped once the last one has
been received, though not yet stored. That settles their ranks, and so the rows that must result,
while leaving them free to overtake each other in the pipeline.
"""

import io
import random
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.harness import gauge, track

WAVE_FILES = 10
LARGE_EVERY, LARGE_ROWS = 50, 40_000
#: Each gets its turn, so that a short feed has them all.
STORIES = (
    *("new track", "new gauge", "new table", "overlapping", "grown", "corrected", "bad"),
    *("repeated", "upload", "overlapping", "grown", "copied", "archive", "grown", "overlapping"),
)
SUFFIXES = {"track": "rep", "gauge": "csv", "table": "csv"}
TABLES = "tables"
SETTINGS = f"""
[[folders]]
name = "{TABLES}"
path = "{TABLES}"
domain = "survey"
table = "visits"
"""


@dataclass(frozen=True)
class Version:
    kind: str
    name: str
    #: The platform or location.
    subject: str
    #: (minute, value)
    rows: list[tuple[int, int]]

    def text(self, rows=None):
        rows = rows or self.rows
        if self.kind == "track":
            return track(*rows, platform=self.subject)
        if self.kind == "gauge":
            return gauge(*rows, location=self.subject)
        return "site,minute,value\n" + "".join(f"{self.subject},{m},{v}\n" for m, v in rows)


@dataclass(frozen=True)
class Drop:
    folder: str | None  # None for an upload
    name: str
    content: bytes


@dataclass
class Feed:
    waves: list[list[Drop]] = field(default_factory=list)
    #: For each file, the (count, sum of values) of its stored rows after each of its versions.
    wholes: dict[str, set[tuple[int, int]]] = field(default_factory=lambda: defaultdict(set))
    stories: Counter = field(default_factory=Counter)


def make_feed(seed, files):
    return _Author(seed).write(files)


class _Author:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._feed = Feed()
        self._latest = {}
        self._replaced = defaultdict(list)
        self._busy = set()
        self._serial = 0
        self._large_due = 0

    def write(self, files):
        for number in range(files):
            if number % WAVE_FILES == 0:
                self._feed.waves.append([])
                self._busy.clear()
            self._large_due += number % LARGE_EVERY in (0, LARGE_EVERY // 5)
            self._feed.waves[-1].append(self._tell(STORIES[number % len(STORIES)]))
        return self._feed

    def _tell(self, story):
        if story.startswith("new"):
            drop = self._good(self._new(story.removeprefix("new "), may_be_large=True))
        elif story == "upload":
            version = self._new("track")
            self._note_whole(version)
            drop = Drop(None, version.name, version.text().encode())
        elif story == "archive":
            drop = self._archive()
        elif old := self._recent(["gauge"] if story == "overlapping" else SUFFIXES):
            self._busy.add(old.subject)
            drop = getattr(self, f"_{story}")(old)
        else:
            return self._tell("new gauge")
        self._feed.stories[story] += 1
        return drop

    def _recent(self, kinds):
        """One that may well be on its way still."""
        free = [v for v in self._latest.values() if v.kind in kinds and v.subject not in self._busy]
        return self._random.choice(free[-8:]) if free else None

    def _name(self, kind):
        self._serial += 1
        return f"{kind}-{self._serial}.{SUFFIXES[kind]}"

    def _rows(self, first, count=None):
        minutes = range(first, first + (count or self._random.randint(20, 600)))
        # Few values, so that overlapping files both agree and differ.
        return [(minute, self._random.randint(1, 4)) for minute in minutes]

    def _new(self, kind, may_be_large=False):
        is_large = may_be_large and self._large_due and self._random.random() < 0.5
        self._large_due -= bool(is_large)
        name = self._name(kind)
        self._busy.add(subject := f"S{self._serial}")
        return Version(kind, name, subject, self._rows(0, LARGE_ROWS if is_large else None))

    def _note_whole(self, version, name=None):
        rows = version.rows + self._replaced[version.name]
        self._feed.wholes[name or version.name].add((len(rows), sum(v for _, v in rows)))

    def _good(self, version):
        self._note_whole(version)
        self._latest[version.name] = version
        return self._drop(version, version.text())

    def _drop(self, version, text):
        return Drop(TABLES if version.kind == "table" else "inbox", version.name, text.encode())

    def _overlapping(self, old):
        rows = self._rows(self._random.choice(old.rows)[0])
        return self._good(Version("gauge", self._name("gauge"), old.subject, rows))

    def _grown(self, old):
        rows = old.rows + self._rows(old.rows[-1][0] + 1)
        return self._good(Version(old.kind, old.name, old.subject, rows))

    def _corrected(self, old):
        rows = list(old.rows)
        minute, value = rows[place := self._random.randrange(len(rows))]
        rows[place] = (minute, value + 10)
        if old.kind == "gauge":
            # Readings are outranked, not taken out.
            self._replaced[old.name] += old.rows
        return self._good(Version(old.kind, old.name, old.subject, rows))

    def _repeated(self, old):
        return self._drop(old, old.text())

    def _copied(self, old):
        return self._drop(Version(old.kind, self._name(old.kind), old.subject, []), old.text())

    def _bad(self, old):
        """A version whose last line is wrong, so that all the others must stay out."""
        rows = old.rows + self._rows(old.rows[-1][0] + 1)
        return self._drop(old, old.text([*rows[:-1], (rows[-1][0], "1,2,3")]))

    def _archive(self):
        self._serial += 1
        name, packed = f"archive-{self._serial}.zip", io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for kind in ("track", "gauge", "track"):
                member = self._new(kind)
                self._note_whole(member, f"{name}/{member.name}")
                archive.writestr(zipfile.ZipInfo(member.name), member.text())
        return Drop("inbox", name, packed.getvalue())
