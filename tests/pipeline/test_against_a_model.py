"""Random drops, finished in a random order, must end as a simple model says."""

import asyncio
import random
from dataclasses import dataclass, field

import pytest

from forebay.jobs import Status
from forebay.ledger import resume
from forebay_cli import assembly
from tests.harness import Forebay, embedded, gauge, gauge_lines, minute_of, track

SCENARIOS, DROPS = 4, 14


@dataclass
class Version:
    name: str
    #: (key, minute, value) for each line: a platform and depth, or a location and level.
    lines: list
    status: str = "committed"
    #: For each line, the position of the drop that first gave it.
    ranks: list = field(default_factory=list)
    twin: "Version | None" = None

    @property
    def is_track(self):
        return self.name.endswith(".rep")

    def text(self):
        if self.is_track:
            return "".join(
                track((minute, value), platform=key) for key, minute, value in self.lines
            )
        lines = (gauge_lines((minute, value), location=key) for key, minute, value in self.lines)
        return gauge() + "".join(lines)

    def overlaps(self, other):
        ours, theirs = ([minute for _, minute, _ in one.lines] for one in (self, other))
        return min(ours) <= max(theirs) and min(theirs) <= max(ours)


def is_bad(version):
    given = {}
    return any(
        value == "bad" or (not version.is_track and given.setdefault((key, minute), value) != value)
        for key, minute, value in version.lines
    )


def model(drops):
    """One drop after another, by the table in the manual, with on_conflict = replace."""
    for rank, new in enumerate(drops):
        earlier = [one for one in drops[:rank] if one.is_track == new.is_track]
        own = [one for one in earlier if one.name == new.name]
        accepted = [one for one in own if one.status in ("committed", "superseded")]
        last = accepted[-1] if accepted else None
        twins = [one for one in earlier if one.lines == new.lines and one.status == "committed"]
        if last and last.lines != new.lines:
            came_back = any(one.lines == new.lines for one in own)
            twins = [
                one for one in twins if one.name != new.name and (new.is_track or not came_back)
            ]
        if is_bad(new):
            new.status = "rejected"
            continue
        previous = ([None] + [one for one in own if one.status != "rejected"])[-1]
        if twins:
            new.status, new.twin = "duplicate", twins[0]
            if twins[0].name == new.name:
                continue
        else:
            new.ranks = [rank] * len(new.lines)
            # A file may also have grown from a copy, whose rows are stored under another name.
            for old in (last, previous and previous.twin):
                if old and old.status == "committed" and new.lines[: len(old.lines)] == old.lines:
                    new.ranks[: len(old.lines)] = old.ranks
                    old.status = "superseded"
                    break
        for old in accepted:
            if new.is_track and new.overlaps(old):
                old.status = "superseded"
    rows = sorted(
        (rank, one.is_track, key, minute, value)
        for one in drops
        if one.status == "committed"
        for rank, (key, minute, value) in zip(one.ranks, one.lines, strict=True)
    )
    states = sorted(row[2:] for row in rows if row[1])
    readings = {(key, minute): value for _, is_track, key, minute, value in rows if not is_track}
    return states, sorted((*key, value) for key, value in readings.items())


def random_drops(rng, scenario):
    keys = [f"A{scenario}", f"B{scenario}"]
    names = [f"{scenario}/{stem}{suffix}" for stem in "xy" for suffix in (".rep", ".csv")]

    def some_lines(start):
        minutes = sorted(rng.sample(range(start, start + 5), rng.randint(1, 3)))
        return [(rng.choice(keys), minute, rng.randint(1, 3)) for minute in minutes]

    drops = []
    for _ in range(DROPS):
        name = rng.choice(names)
        own = [one.lines for one in drops if one.name == name and not is_bad(one)]
        kin = [one.lines for one in drops if one.name[-3:] == name[-3:]]
        action = rng.choice(["new", "new", "grow", "grow", "correct", "back", "copy", "break"])
        if action == "copy" and kin:
            lines = rng.choice(kin)
        elif action == "new" or not own:
            lines = some_lines(rng.choice([0, 2, 8]))
        elif action == "back":
            lines = rng.choice(own)
        elif action == "correct":
            lines = [(key, minute, rng.randint(1, 3)) for key, minute, _ in own[-1]]
        else:
            extra = some_lines(own[-1][-1][1] + rng.randint(0, 1))
            lines = own[-1] + (extra if action == "grow" else [(keys[0], 99, "bad")])
        drops.append(Version(name, lines))
    return drops


async def stored(forebay):
    queries = ["platform AS key, time, -elevation_m AS value FROM states"]
    queries += ["location AS key, time, value FROM readings"]
    tables = [await forebay.db.read(f"SELECT {query}") for query in queries]
    return [sorted((r["key"], minute_of(r["time"]), r["value"]) for r in rows) for rows in tables]


async def in_random_order(forebay, job_ids, rng):
    """Start the services on jobs that are already received, and announce those shuffled."""
    runtime = forebay.runtime
    async with runtime.bus.subscribe("files") as announced:
        for _ in job_ids:
            await announced.receive()
        await announced.acknowledge()
    for job_id in rng.sample(job_ids, len(job_ids)):
        await runtime.announce(job_id, Status.RECEIVED)
    async with assembly.running(*assembly.pipeline(runtime)):
        for job_id in job_ids:
            await forebay.ended(job_id)


@pytest.mark.parametrize("seed", range(3))
async def test_the_order_of_finishing_does_not_matter(tmp_path, db_target, seed):
    rng = random.Random(seed)
    scenarios = [random_drops(rng, scenario) for scenario in range(SCENARIOS)]
    expected = [model(drops) for drops in scenarios]
    drops = [drop for drops in scenarios for drop in drops]
    async with embedded(tmp_path, db_target, working=False, workers=3) as forebay:
        job_ids = [await forebay.receive(d.name, d.text(), on_conflict="replace") for d in drops]
        await in_random_order(forebay, job_ids, rng)
        assert [job.status for job in await forebay.jobs()] == [drop.status for drop in drops]
        assert await stored(forebay) == [
            sorted(row for tables in expected for row in tables[which]) for which in (0, 1)
        ]


async def test_the_order_of_answering_does_not_matter(forebay: Forebay):
    rng = random.Random(11)
    claims, held = {}, []
    for number in range(25):
        readings = [(minute, rng.randint(1, 2)) for minute in sorted(rng.sample(range(12), 5))]
        lines = "".join(f"2024-05-01T00:{minute:02d}Z,{value}\n" for minute, value in readings)
        held.append(await forebay.receive(f"{number}.csv", f"# {number}\ntime,level\n{lines}"))
        for minute, value in readings:
            # A job that repeats the value before it leaves the row where it is.
            if claims.get(minute, (None,))[0] != value:
                claims[minute] = (value, held[-1])
    await asyncio.gather(*map(forebay.ended, held))
    for job_id in rng.sample(held, len(held)):
        await resume.answer(forebay.runtime, job_id, {"location": "weir"}, for_folder=False)
    await asyncio.gather(*map(forebay.ended, held))
    rows = await forebay.db.read("SELECT time, value, job_id FROM readings")
    assert {minute_of(row["time"]): (row["value"], row["job_id"]) for row in rows} == claims
