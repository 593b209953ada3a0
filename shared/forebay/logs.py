"""Logs, as text for people or as JSON lines. Nothing that a message quotes can start a line."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

from forebay.jobs import printable

#: What a line is about. Programs rely on these, so add to them but do not rename them.
Action = Literal[
    "started",
    "listening",
    "watching",
    "stopped",
    "stage_began",
    "stage_ended",
    "job_ended",
    "job_delayed",
    "job_fault",
    "job_taken_back",
    "report_failed",
    "page_failed",
    "event_skipped",
    "fetch_failed",
    "folder_problem",
    "backlog_full",
    "outage",
    "outage_ended",
    "webhook_sent",
    "webhook_failed",
    "webhook_abandoned",
    "message",
]


def about(action: Action, job_id: str | None = None, **facts: object) -> dict[str, object]:
    """For the `extra` of a call to a logger."""
    return {"about": {"action": action, "job_id": job_id, **facts}}


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = printable(record.getMessage())
        job_id = _facts(record)["job_id"]
        if job_id and str(job_id) not in message:
            message += f" (job {job_id})"
        first = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {message}"
        return "\n    ".join([first, *map(printable, _traceback(self, record).splitlines())])


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            **_facts(record),
            "message": record.getMessage(),
        }
        if traceback := _traceback(self, record):
            line["traceback"] = traceback
        return json.dumps(line, default=str)


def log_to_stderr(log_format: Literal["text", "json"], level: str) -> None:
    """`level` is Forebay's own. Libraries say only what is wrong, since some quote addresses."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if log_format == "json" else TextLines())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("forebay").setLevel(level.upper())


def _facts(record: logging.LogRecord) -> dict[str, object]:
    return getattr(record, "about", {"action": "message", "job_id": None})


def _traceback(formatter: logging.Formatter, record: logging.LogRecord) -> str:
    return formatter.formatException(record.exc_info) if record.exc_info else ""
