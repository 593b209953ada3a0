"""Small jobs are claimed and announced in groups, which spreads the fixed costs over many."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial

from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.claims import give_back
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude
from forebay.logs import Action, about
from forebay.runtime import Runtime, log, through_outages

SMALL_BYTES = 256 << 10
#: PostgreSQL slows down when a transaction has more savepoints.
MAX_JOBS = 64
#: A group is meant to take the first, and lets go of the jobs that it has not begun by the second.
AIMED_SECONDS, HOLD_SECONDS = 0.3, 0.75


class Group:
    """The jobs of one claim. A large one is a group by itself."""

    def __init__(self, runtime: Runtime, entries: Sequence[Entry], waiting: Status) -> None:
        self._runtime = runtime
        self._waiting = waiting
        self._entries = {entry.id: entry for entry in entries}
        self._unannounced: dict[str, Status] = {}
        self.not_begun = deque(entries)
        self._done = 0
        #: Spent on jobs that were done one by one.
        self.seconds_alone = 0.0
        for entry in entries:
            _log(entry, "stage_began")

    @property
    def jobs_next_time(self) -> int:
        """So that slow jobs are shared among all workers, however small their files are.

        At least two, or a stage would never find that they are quick together.
        """
        in_time = AIMED_SECONDS * self._done / max(self.seconds_alone, 1e-6)
        return max(2, min(MAX_JOBS, int(in_time)))

    def left_at(self, statuses: Mapping[str, Status | None]) -> None:
        """None is for a job that is not ours to announce."""
        self.not_begun = deque(one for one in self.not_begun if one.id not in statuses)
        self._done += len(statuses)
        for job_id, status in statuses.items():
            _log(self._entries[job_id], "stage_ended")
            if status:
                self._unannounced[job_id] = status

    async def let_go(self) -> None:
        """Give back the jobs that are not begun, and announce them and those that are done."""
        runtime, rest = self._runtime, list(self.not_begun)
        self.not_begun.clear()
        if rest:
            await through_outages(partial(give_back, runtime.db, rest, self._waiting))
        for entry in rest:
            _log(entry, "stage_ended")
        statuses, self._unannounced = self._unannounced, {}
        await runtime.announce_all(statuses | {entry.id: self._waiting for entry in rest})
        if ended := [job_id for job_id, status in statuses.items() if status not in ON_ITS_WAY]:
            await through_outages(partial(runtime.wake_those_waiting, *ended))
        for parent_id in filter(None, {self._entries[job_id].parent_id for job_id in ended}):
            await through_outages(partial(conclude, runtime, parent_id))


def _log(entry: Entry, action: Action) -> None:
    told = about(action, job_id=entry.id, file=entry.file, stage=entry.status)
    log.debug("%s: %s %s", entry.file, action.removeprefix("stage_"), entry.status, extra=told)
