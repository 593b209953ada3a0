"""Tells a webhook of jobs that need attention. The column `notify_at` is the outbox."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, Self

import httpx
from pydantic import BaseModel

from forebay.clearance import Clearance
from forebay.errors import UsageError
from forebay.jobs import Job, Status
from forebay.ledger.entry import Entry
from forebay.logs import about
from forebay.names import folded
from forebay.report import summary
from forebay.runtime import Runtime, log, through_outages
from forebay.store.database import Row

# It would log the address, which is a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)

MAX_ATTEMPTS = 12
ANSWER_SECONDS = 10
# Doubles with each attempt. Longer than an answer may take, so that no two writers send at once.
FIRST_PAUSE = timedelta(seconds=15)
AT_A_TIME = 4
POLL_SECONDS = 2
# So that a command which ends with its last job still tells of it.
PARTING_SECONDS = 2


class Notice(BaseModel):
    """The last three are null for a file that is too private."""

    event: Literal["job_needs_attention"] = "job_needs_attention"
    job_id: str
    status: Status
    ended_at: datetime | None
    #: For chat services, which take it for markup. So it has none of the file's text.
    text: str
    file: str | None = None
    folder: str | None = None
    summary: str | None = None

    @classmethod
    def of(cls, job: Job, *, is_shown: bool) -> Self:
        text = f"Forebay: job {job.id} needs attention ({job.status})."
        notice = cls(job_id=job.id, status=job.status, ended_at=job.ended_at, text=text)
        if is_shown:
            notice.file, notice.folder, notice.summary = job.file, job.folder, summary(job)
        return notice


@contextlib.asynccontextmanager
async def notifying(runtime: Runtime) -> AsyncIterator[Callable[[], None]]:
    """Empties the outbox beside the block, which calls what it is given when it has added to it."""
    clearance = await through_outages(partial(_clearance, runtime))
    async with httpx.AsyncClient(timeout=None) as client, asyncio.TaskGroup() as group:
        sender = _Sender(runtime, client, clearance)
        sending = group.create_task(sender.run())
        try:
            yield sender.woken.set
        finally:
            sender.is_parting = True
            sender.woken.set()
            await asyncio.wait([sending], timeout=PARTING_SECONDS)
            sending.cancel()


async def _clearance(runtime: Runtime) -> Clearance:
    wanted = runtime.settings.webhook_privacy
    privacies = await runtime.db.read("SELECT name, level FROM privacies ORDER BY level, name")
    for privacy in privacies:
        if folded(privacy["name"]) == folded(wanted):
            return Clearance(level=privacy["level"])
    listed = ", ".join(privacy["name"] for privacy in privacies)
    raise UsageError(f"webhook_privacy: there is no privacy {wanted!r}. There are: {listed}.")


class _Sender:
    def __init__(self, runtime: Runtime, client: httpx.AsyncClient, clearance: Clearance) -> None:
        self._runtime = runtime
        self._client = client
        self._clearance = clearance
        self.woken = asyncio.Event()
        self.is_parting = False

    async def run(self) -> None:
        while self.woken.is_set() or not self.is_parting:
            self.woken.clear()
            await through_outages(self._send_all_due)
            if not self.is_parting:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.woken.wait(), POLL_SECONDS)

    async def _send_all_due(self) -> None:
        db = self._runtime.db
        while due := await db.read(
            f"SELECT j.*, {self._clearance.admits_job('j')} AS is_shown FROM jobs j"
            " WHERE notify_at <= $1 AND reported AND site = $2 ORDER BY notify_at LIMIT $3",
            *(await db.now(), self._runtime.blobs.site, AT_A_TIME),
        ):
            async with asyncio.TaskGroup() as group:
                for row in due:
                    group.create_task(through_outages(partial(self._attempt, row)))

    async def _attempt(self, row: Row) -> None:
        db, job, attempt = self._runtime.db, Entry(**row).as_job(), row["notify_attempts"] + 1
        # The next attempt is booked first, so that it is made even if this process dies.
        again = await db.now() + FIRST_PAUSE * 2 ** (min(attempt, MAX_ATTEMPTS) - 1)
        book = (
            "UPDATE jobs SET notify_at = $3, notify_attempts = $4"
            " WHERE id = $1 AND notify_at = $2 RETURNING id"
        )
        if not await db.execute(book, job.id, row["notify_at"], again, attempt):
            return
        failure = await self._post(Notice.of(job, is_shown=bool(row["is_shown"])))
        if failure and attempt < MAX_ATTEMPTS:
            message = "The webhook %s. It will be tried again."
            log.warning(message, failure, extra=about("webhook_failed", job.id))
            return
        await db.execute(book, job.id, again, None, attempt)
        if failure:
            message = "The webhook %s. That was the last of %d attempts."
            log.error(message, failure, attempt, extra=about("webhook_abandoned", job.id))
        else:
            log.debug("The webhook was told.", extra=about("webhook_sent", job.id))

    async def _post(self, notice: Notice) -> str | None:
        """What went wrong, in words that cannot quote the address. The reply's body is not read."""
        address, body = str(self._runtime.settings.webhook), notice.model_dump(mode="json")
        try:
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                self._client.stream("POST", address, json=body, follow_redirects=False) as reply,
            ):
                return None if reply.is_success else f"answered {reply.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as problem:
            return f"did not answer ({type(problem).__name__})"
