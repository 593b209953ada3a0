"""Which faults there are, and when they strike. Those of different victims overlap."""

import asyncio
import itertools
import random
import time
from collections import Counter, defaultdict

from tests.chaos.victims import Server

#: (victim, fault). A run goes through its list again and again, so a short one has the first.
_ROUND = [
    *[(name, "kill") for name in ("parser", "writer", "validator", "watcher", "api")],
    *[("writer", "freeze"), ("parser", "freeze"), ("postgres", "crash")],
    *[("parser", "kill_importers"), ("validator", "freeze"), ("writer", "kill")],
    *[("postgres", "restart"), ("watcher", "freeze"), ("parser", "kill"), ("writer", "freeze")],
    *[("validator", "kill"), ("watcher", "kill"), ("parser", "freeze_importers")],
    *[("postgres", "crash"), ("writer", "kill"), ("parser", "kill_importers")],
    *[("parser", "kill"), ("watcher", "kill"), ("api", "kill")],
]
# The broker is slow to come back, so it is struck less often.
DISTRIBUTED = [("kafka", "restart"), *_ROUND, ("kafka", "crash"), *_ROUND]
EMBEDDED = [
    ("run", fault)
    for fault in (
        *("kill", "kill_importers", "freeze", "kill", "freeze_importers"),
        *("kill", "kill_importers", "kill", "kill_importers", "kill"),
    )
]
AIM_SECONDS = 8
#: A job rightly fails once its importer has died 3 times or its worker 10, so it is spared that.
MOST_IMPORTER_KILLS, MOST_HITS = 1, 5


class Faults:
    def __init__(self, seed, count, menu, victims, intake):
        """`intake` gives, for a victim that claims no jobs, the files that it is taking in."""
        self._seed, self._intake = seed, intake
        self._plans = defaultdict(list)
        turns = {
            name: itertools.cycle([victim for victim in victims if victim.name == name])
            for name, _ in menu
        }
        for name, fault in itertools.islice(itertools.cycle(menu), count):
            self._plans[next(turns[name])].append(fault)
        self.count = count
        self.struck, self.hits = Counter(), Counter()
        self._suffered, self._importer_kills = Counter(), Counter()
        self._begun = 0
        #: For each victim, at what share of the run its next fault is due.
        self._due = {victim: 0.5 / len(plan) for victim, plan in self._plans.items()}
        self._servers_down = 0

    @property
    def share_begun(self):
        """How far the run is, counting the faults that are being aimed."""
        return self._begun / self.count if self.count else 1

    async def strike_all(self, caught_up):
        """`caught_up` waits for the work, or the faults would be over before most of it."""
        self._caught_up = caught_up
        async with asyncio.TaskGroup() as group:
            for number, (victim, plan) in enumerate(self._plans.items()):
                chance = random.Random(f"{self._seed} {number}")
                group.create_task(self._strike(victim, chance.sample(plan, len(plan)), chance))

    async def _strike(self, victim, plan, chance):
        is_server = isinstance(victim, Server)
        for fault in plan:
            # A victim with few faults spreads them over the run.
            while self._due[victim] > min(self._due.values()) + 0.15:
                await asyncio.sleep(0.05)
            await self._caught_up(self.share_begun)
            self._begun += 1
            self._due[victim] += 1 / len(plan)
            await self._aim(victim, fault, chance)
            taking_in = self._intake(victim)
            self._servers_down += is_server
            caught = await getattr(victim, fault)()
            self._suffered.update(caught)
            self._importer_kills.update(caught if fault == "kill_importers" else ())
            kind = f"{victim.name}: {fault.replace('_', ' ')}"
            self.struck[kind] += 1
            self.hits[kind] += bool(caught or taking_in)
            await victim.started()
            self._servers_down -= is_server

    async def _aim(self, victim, fault, chance):
        """Until the victim is some way into a job, or has long had none."""
        stages = ["parsing", "validating", "writing", "writing"] if victim.name == "run" else [None]
        stage = "parsing" if fault.endswith("importers") else chance.choice(stages)
        deadline = time.monotonic() + AIM_SECONDS
        pause = chance.uniform(0, 0.15)

        def is_busy():
            return victim.jobs(stage) or self._intake(victim)

        while True:
            await asyncio.sleep(0.01)
            if self._servers_down:
                deadline = time.monotonic() + AIM_SECONDS
            if is_busy():
                await asyncio.sleep(pause)
                pause /= 2
            if (is_busy() or time.monotonic() > deadline) and not self._spares(victim, fault):
                return

    def _spares(self, victim, fault):
        return any(
            self._suffered[job] >= MOST_HITS
            or (fault == "kill_importers" and self._importer_kills[job] >= MOST_IMPORTER_KILLS)
            for job in victim.jobs()
        )
