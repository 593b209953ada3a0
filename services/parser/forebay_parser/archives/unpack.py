"""Turns an archive into the files of its members' jobs. This is what a worker process does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from forebay.archives.names import is_archive
from forebay.errors import FileError
from forebay.findings import Findings
from forebay.jobs import MAX_FINDINGS, Archive, PassedOver
from forebay_parser.archives.budget import Budget
from forebay_parser.archives.choosing import Choice
from forebay_parser.archives.containers import kind_to_open
from forebay_parser.archives.member_jobs import NewMember, Staged
from forebay_parser.archives.nest import Leaf, Nest
from forebay_parser.archives.request import Unpacked, UnpackRequest
from forebay_parser.archives.streams import blocks_of


def unpack(request: UnpackRequest, on_progress: Callable[[float], None]) -> Unpacked:
    if not (kind := kind_to_open(request.path, request.name)):
        return Unpacked(is_archive=False)
    request.staging.mkdir(parents=True)
    findings, choice, size = Findings(), Choice(request), request.path.stat().st_size
    whole = Leaf(request.name, archives=(), place="")
    with request.path.open("rb") as file:
        budget = Budget(request.limits, lambda: on_progress(file.tell() / size))
        nest = Nest(request.staging, budget, choice)

        def copy(path: Path) -> Staged:
            with path.open("rb") as original:
                return nest.stage(budget.metered(blocks_of(original.read)))

        try:
            leaves = nest.leaves(file, whole, kind)
            members = list(_members(leaves, request, choice, copy))
        except FileError as fault:
            findings.error(str(fault), rule=fault.rule)
            return Unpacked(remarks=findings.remarks())
    for warning in (warning for leaf in leaves for warning in leaf.warnings):
        findings.warn(warning, rule="member")
    passed = [
        PassedOver(file=one.file, reason=one.passed_over) for one in leaves if one.passed_over
    ]
    listing = Archive(passed_over=passed[:MAX_FINDINGS], passed_over_count=len(passed))
    return Unpacked(members=members, archive=listing, remarks=findings.remarks())


def _members(
    leaves: list[Leaf], request: UnpackRequest, choice: Choice, copy: Callable[[Path], Staged]
) -> Iterator[NewMember]:
    """Notes on each of the other leaves why it is passed over."""
    present = [leaf for leaf in leaves if not leaf.passed_over]
    places: dict[str, dict[str, Leaf]] = defaultdict(dict)
    for leaf in present:
        places[leaf.place][leaf.name] = leaf
        # A damaged archive may have held what is wanted.
        if not (leaf.problem and is_archive(leaf.file)):
            leaf.passed_over = choice.why_not_wanted(leaf.file, leaf.archives)
    groups = {}
    for place, siblings in places.items():
        wanted = [name for name, leaf in siblings.items() if not leaf.passed_over]
        beside = [*siblings, *(() if place else request.companions)]
        groups[place] = choice.rules.grouped(wanted, beside)
        for name, companions in groups[place].items():
            for one in siblings.keys() & companions:
                if one not in groups[place]:
                    siblings[one].passed_over = f"a companion of {name}"
    for leaf in present:
        path = leaf.staged.path if leaf.staged else None
        leaf.passed_over = leaf.passed_over or choice.why_no_data(leaf.file, path)
        if leaf.passed_over:
            continue
        member = NewMember(file=leaf.file, staged=leaf.staged, problem=leaf.problem)
        for name in groups[leaf.place].get(leaf.name, ()):
            sibling = places[leaf.place].get(name)
            if sibling is None:
                member.companions[name] = copy(request.companions[name])
            elif sibling.staged:
                member.companions[name] = copy(sibling.staged.path)
            else:
                member = NewMember(file=leaf.file, problem=f"{name}: {sibling.problem}")
                break
        yield member
