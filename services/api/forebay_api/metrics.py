"""Metrics are read from the ledger, so they are the same whichever processes did the work."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from forebay.clearance import Clearance
from forebay.jobs import KINDS, ON_ITS_WAY, STAGES, Status
from forebay.ledger.feeds import list_feeds
from forebay.ledger.queries import IS_LISTED, IS_MENDED
from forebay.runtime import Runtime
from forebay.store.database import Read, as_time

if TYPE_CHECKING:
    import prometheus_client

TIMED_JOBS = 1000
QUANTILES = (0.5, 0.9, 0.99, 1)


class Metric(Enum):
    """Each is named `forebay_` and its name in lower case. The value is its help."""

    FILES = "Jobs that have this status now. Mended ones count under `mended` instead."
    ROWS = "Rows that the committed jobs stored."
    STAGE_SECONDS = "How long a stage worked on each of the newest 1,000 jobs."
    STAGE_WAIT_SECONDS = "How long each of the newest 1,000 jobs waited for a stage."
    BACKLOG_JOBS = "Jobs that wait for a stage."
    ACTIVE_JOBS = "Jobs that a stage is working on."
    OLDEST_JOB_AGE_SECONDS = "How long the oldest job has been on its way, or 0."
    FEED_OVERDUE = "1 if the feed is overdue."
    FEED_FAILING = "1 if the feed's last fetch, scan or job went wrong."
    WEBHOOK_BACKLOG_JOBS = "Jobs that the webhook has yet to be told of."

    @property
    def full_name(self) -> str:
        return f"forebay_{self.name.lower()}"


class Sample(NamedTuple):
    metric: Metric
    labels: dict[str, str]
    value: float


async def measure(runtime: Runtime, caller: Clearance) -> list[Sample]:
    """Of the jobs that `caller` may see."""
    visible = caller.admits_job("j")
    async with runtime.db.snapshot() as read:
        parts = (_files, _rows, _stage_times, _backlog, _webhook_backlog)
        samples = [sample for part in parts for sample in await part(read, visible)]
    for feed in (await list_feeds(runtime.settings, runtime.db, runtime.blobs.site, caller)).items:
        samples.append(Sample(Metric.FEED_OVERDUE, {"feed": feed.name}, feed.overdue))
        samples.append(Sample(Metric.FEED_FAILING, {"feed": feed.name}, feed.failing))
    return samples


def exposition(samples: list[Sample]) -> str:
    import prometheus_client

    return prometheus_client.generate_latest(_Collected(samples)).decode()


class _Collected(NamedTuple):
    samples: list[Sample]

    def collect(self) -> Iterator["prometheus_client.Metric"]:
        import prometheus_client

        for metric in Metric:
            is_timing = metric in (Metric.STAGE_SECONDS, Metric.STAGE_WAIT_SECONDS)
            kind = "summary" if is_timing else "gauge"
            family = prometheus_client.Metric(metric.full_name, metric.value, kind)
            for sample in self.samples:
                if sample.metric is metric:
                    family.add_sample(metric.full_name, sample.labels, sample.value)
            yield family


async def _files(read: Read, visible: str) -> list[Sample]:
    rows = await read(
        f"SELECT CASE WHEN {IS_MENDED} THEN 'mended' ELSE status END AS status, count(*) AS n"
        f" FROM jobs j WHERE {IS_LISTED} AND {visible} GROUP BY 1"
    )
    found = {row["status"]: row["n"] for row in rows}
    return [Sample(Metric.FILES, {"status": one}, found.get(one, 0)) for one in (*Status, "mended")]


async def _rows(read: Read, visible: str) -> list[Sample]:
    totals: Counter[str] = Counter()
    for row in await read(
        "SELECT counts, count(*) AS n FROM jobs j"
        f" WHERE status = 'committed' AND attempt_of IS NULL AND {visible} GROUP BY counts"
    ):
        for kind, count in json.loads(row["counts"]).items():
            totals[kind] += count * row["n"]
    return [Sample(Metric.ROWS, {"kind": kind}, totals[kind]) for kind in KINDS]


async def _stage_times(read: Read, visible: str) -> list[Sample]:
    stamps = ", ".join(f"{stage}_began, {stage}_ended" for stage in STAGES)
    jobs = await read(
        f"SELECT queued_at, {stamps} FROM jobs j WHERE queued_at IS NOT NULL AND {visible}"
        f" ORDER BY rank DESC LIMIT {TIMED_JOBS}"
    )

    def quantiles(metric: Metric, stage: Status, start: str, end: str) -> Iterator[Sample]:
        seconds = sorted(
            (as_time(job[end]) - as_time(job[start])).total_seconds()
            for job in jobs
            if job[start] and job[end]
        )
        for share in QUANTILES:
            value = seconds[math.ceil(share * len(seconds)) - 1] if seconds else math.nan
            yield Sample(metric, {"stage": stage, "quantile": str(share)}, value)

    samples: list[Sample] = []
    queued = "queued_at"
    for stage in STAGES:
        began, ended = f"{stage}_began", f"{stage}_ended"
        samples += quantiles(Metric.STAGE_WAIT_SECONDS, stage, queued, began)
        samples += quantiles(Metric.STAGE_SECONDS, stage, began, ended)
        queued = ended
    return samples


async def _backlog(read: Read, visible: str) -> list[Sample]:
    # Age counts from a retry or an answer. An opened archive is counted as its members.
    groups = await read(
        "SELECT status, count(*) AS n, count(owner) AS active, clock_timestamp() AS now,"
        " min(COALESCE(CASE WHEN status <> 'received' THEN queued_at END, changed_at)) AS since"
        " FROM jobs j WHERE NOT reported AND status = ANY($1)"
        f" AND (archive IS NULL OR status <> 'writing') AND {visible} GROUP BY status",
        ON_ITS_WAY,
    )
    waiting, active, oldest = dict.fromkeys(STAGES, 0), dict.fromkeys(STAGES, 0), 0.0
    for group in groups:
        stage = Status.PARSING if group["status"] == Status.RECEIVED else Status(group["status"])
        waiting[stage] += group["n"] - group["active"]
        active[stage] += group["active"]
        oldest = max(oldest, (as_time(group["now"]) - as_time(group["since"])).total_seconds())
    return [
        *(Sample(Metric.BACKLOG_JOBS, {"stage": stage}, waiting[stage]) for stage in STAGES),
        *(Sample(Metric.ACTIVE_JOBS, {"stage": stage}, active[stage]) for stage in STAGES),
        Sample(Metric.OLDEST_JOB_AGE_SECONDS, {}, oldest),
    ]


async def _webhook_backlog(read: Read, visible: str) -> list[Sample]:
    rows = await read(f"SELECT count(*) AS n FROM jobs j WHERE notify_at IS NOT NULL AND {visible}")
    return [Sample(Metric.WEBHOOK_BACKLOG_JOBS, {}, rows[0]["n"])]
