"""Expands an archive, and those within it, into numbered files in the blob store."""

import errno
import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from forebay.archives.kinds import Kind
from forebay.errors import FileError
from forebay.jobs import printable
from forebay_parser.archives.budget import Budget
from forebay_parser.archives.choosing import Choice
from forebay_parser.archives.containers import DAMAGE, Packed, kind_to_open, members_of
from forebay_parser.archives.member_jobs import Staged

DAMAGED = "archive"


@dataclass
class Leaf:
    """A member that is not opened further."""

    file: str
    archives: tuple[str, ...]
    #: Where its companions lie. For `a.asc.gz/a.asc` that is beside `a.asc.gz`.
    place: str
    staged: Staged | None = None
    problem: str | None = None
    passed_over: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]


class Nest:
    def __init__(self, staging: Path, budget: Budget, choice: Choice) -> None:
        self._paths = (staging / str(number) for number in itertools.count())
        self._budget = budget
        self._choice = choice

    def leaves(self, file: BinaryIO, archive: Leaf, kind: Kind) -> list[Leaf]:
        """By time and then name, like a folder's files. A `FileError` if it is not sound."""
        try:
            return self._leaves(file, archive, kind)
        except (*DAMAGE, OSError) as problem:
            if isinstance(problem, OSError) and problem.errno not in (None, errno.EINVAL):
                raise
            message = f"The {kind} file is damaged or cut short: {str(problem).rstrip('.')}."
            raise FileError(message, rule=DAMAGED) from None

    def stage(self, blocks: Iterator[bytes]) -> Staged:
        path, digest = next(self._paths), hashlib.sha256()
        with path.open("xb") as copy:
            for block in blocks:
                digest.update(block)
                copy.write(block)
            return Staged(path=path, sha256=digest.hexdigest(), size=copy.tell())

    def _leaves(self, file: BinaryIO, archive: Leaf, kind: Kind) -> list[Leaf]:
        archives = (*archive.archives, archive.file)
        self._budget.enter(len(archives))
        found: dict[str, tuple[tuple[float, ...], list[Leaf]]] = {}
        replaced: list[Leaf] = []
        repeats: Counter[str] = Counter()
        for packed in members_of(file, archive.name, kind, self._budget):
            label = first = _label(packed.name)
            while label in found and not packed.replaces:
                repeats[first] += 1
                path = PurePosixPath(first)
                label = str(path.with_name(f"{path.stem} ({repeats[first] + 1}){path.suffix}"))
            member = f"{archive.file}/{label}"
            self._budget.check_name(member.removeprefix(archives[0]))
            place = archive.place if packed.is_sole else member.rpartition("/")[0]
            leaf = Leaf(member, archives, place)
            # Updating a tar with a file that it has already adds a link to itself.
            if label in found:
                reason = "its name comes again in the archive"
                replaced.append(Leaf(member, archives, place, passed_over=reason))
                if packed.problem:
                    continue
            leaves = self._opened(leaf, packed)
            if label != packed.name.replace("\\", "/").removeprefix("./"):
                leaves[0].warnings.append(f"The member '{packed.name}' is named {member}.")
            found[label] = (packed.modified, leaves)
        in_order = sorted(found, key=lambda label: (found[label][0], label))
        return [*replaced, *(leaf for label in in_order for leaf in found[label][1])]

    def _opened(self, leaf: Leaf, packed: Packed) -> list[Leaf]:
        leaf.passed_over = self._choice.why_not_unpacked(leaf.file, leaf.archives)
        leaf.problem = packed.problem
        if leaf.passed_over or leaf.problem:
            return [leaf]
        staged = self.stage(packed.blocks())
        if not (kind := kind_to_open(staged.path, leaf.file)):
            leaf.staged = staged
            return [leaf]
        try:
            with staged.path.open("rb") as file:
                if leaves := self.leaves(file, leaf, kind):
                    return leaves
            leaf.passed_over = "an empty archive"
        except FileError as fault:
            if fault.rule != DAMAGED:
                raise
            leaf.problem = str(fault)
        finally:
            staged.path.unlink()
        return [leaf]


def _label(name: str) -> str:
    parts = (part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
    return printable("/".join("__" if part == ".." else part for part in parts)) or "unnamed"
