"""The record of who imported, answered or edited what, and when."""

import getpass
import os
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, Json

from forebay.clearance import UNLIMITED, Clearance
from forebay.fetching.secrets import concealed
from forebay.jobs import printable
from forebay.ledger.claims import stored
from forebay.ledger.entry import StoredTime
from forebay.paging import Page, Paged
from forebay.store.database import Database, Transaction


class Change(BaseModel):
    id: int
    time: StoredTime
    who: str
    action: str
    subject: str = Field(description="The file or platform.")
    job_id: str | None
    details: Json[dict[str, Any]]


class ChangeFilter(Paged):
    job_id: str | None = None


def local_user() -> str:
    try:
        return printable(getpass.getuser())
    except (KeyError, OSError):  # a container's user often has no name
        return f"uid {os.getuid()}"


async def record_change(
    transaction: Transaction,
    who: str,
    action: str,
    subject: str,
    details: Mapping[str, object],
    job_id: str | None = None,
) -> None:
    details = {
        key: concealed(value) if isinstance(value, Mapping) else value
        for key, value in concealed(details).items()
    }
    await transaction.execute(
        "INSERT INTO changes (time, who, action, subject, job_id, details)"
        " VALUES (clock_timestamp(), $1, $2, $3, $4, $5)",
        *(who, action, subject, job_id, stored(details)),
    )


async def list_changes(
    db: Database, wanted: ChangeFilter, caller: Clearance = UNLIMITED
) -> Page[Change]:
    """Newest first. A change that is of no job has no privacy, so a limited caller sees none."""
    shown = f"EXISTS (SELECT 1 FROM jobs j WHERE j.id = job_id AND {caller.admits_job('j')})"
    of_job = [printable(wanted.job_id)] if wanted.job_id else []
    rows = await db.read(
        f"SELECT * FROM changes WHERE id <= $1 {'AND job_id = $2' if of_job else ''}"
        f" AND {'TRUE' if caller.level is None else shown}"
        f" ORDER BY id DESC LIMIT {wanted.limit + 1}",
        int(wanted.cursor or 2**63 - 1),
        *of_job,
    )
    return Page[Change].of([Change(**row) for row in rows], wanted, lambda change: change.id)
