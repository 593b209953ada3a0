"""Who set a job going, and what is hidden from them. The job must neither show nor change that.

The API checks what it can when it is asked. Only the commit knows what a file touches.
"""

import polars as pl

from forebay.catalogue.model import Catalogue
from forebay.clearance import TOKEN, UNLIMITED, Clearance
from forebay.errors import FileError, ForbiddenError
from forebay.ledger.entry import Entry
from forebay.privacies import Privacies, clearance_of
from forebay.records import SERIES_KINDS
from forebay.store.database import Read, Row
from forebay.tokens import Token

_LAST_TO_ACT = """
SELECT who FROM changes WHERE job_id = ANY($1) AND action IN ('answer', 'retry', 'companion')
ORDER BY id DESC LIMIT 1"""
_OF_SERIES = "(s.id = ANY($1) OR s.shown_id = ANY($1))"


async def sender_of(read: Read, tokens: list[Token], entry: Entry) -> Clearance:
    """Whoever last answered or retried it, or else sent it."""
    who = entry.received_by
    if tokens or who.startswith(TOKEN):
        job_ids = [entry.attempt_of or entry.id, entry.parent_id or ""]
        who = next((row["who"] for row in await read(_LAST_TO_ACT, job_ids)), who)
    if not who.startswith(TOKEN):
        return UNLIMITED
    try:
        return await clearance_of(read, {TOKEN + token.name: token for token in tokens}[who])
    except (KeyError, ForbiddenError):
        return Clearance(level=-1, who=who)  # The token has been removed since.


async def seen_twin(read: Read, sender: Clearance, twin: Entry) -> Entry | None:
    """The job itself, or else an unseen copy of it, if the sender sees one."""
    if sender.level is None:
        return twin
    rows = await read(
        "SELECT * FROM jobs j WHERE $1 IN (id, duplicate_of) AND sha256 = $2"
        f" AND status = 'committed' AND {sender.admits_job('j')} ORDER BY rank LIMIT 1",
        *(twin.id, twin.sha256),
    )
    return next((Entry(**row) for row in rows), None)


async def hidden_series(read: Read, sender: Clearance, series: list[int]) -> list[int]:
    """Those of the locked `series` that have values from a job that the sender does not see."""
    if sender.level is None:
        return []
    rows = await read(
        f"SELECT DISTINCT COALESCE(s.shown_id, s.id) AS id FROM series s WHERE {_OF_SERIES}"
        " AND EXISTS (SELECT 1 FROM spans p JOIN jobs j ON j.rank = p.job WHERE p.key_id = s.id"
        f" AND p.kind = ANY($2) AND {sender.admits_job('j')} IS NOT TRUE)",
        *(series, SERIES_KINDS),
    )
    return [row["id"] for row in rows]


async def meanings_of(read: Read, series: list[int]) -> list[Row]:
    """All that decides how their stored values are shown."""
    if not series:
        return []
    return await read(
        "SELECT id, location, variable, meaning, nature, stamp, interval_seconds FROM series s"
        f" WHERE {_OF_SERIES} ORDER BY id",
        series,
    )


async def refuse_new_meanings(read: Read, series: list[int], before: list[Row]) -> None:
    for row in (row for row in await meanings_of(read, series) if row not in before):
        raise FileError(
            f"The file would change what the values of {_named(row)} mean, and some are above"
            " this token's privacy. A token that sees them can retry it.",
            rule="privacy",
        )


async def refuse_telling_rows(
    read: Read, sender: Clearance, privacy: str, names: pl.DataFrame, catalogue: Catalogue
) -> None:
    """Steps, sums and flags tell of their neighbours. `names` are of series with hidden ones."""
    if not (await Privacies.of(read)).admit(sender, privacy):
        return
    for row in names.iter_rows(named=True):
        is_derived = row["key_id"] != row["shown_id"]
        if is_derived or catalogue.rules_for(row["location"], row["variable"]):
            raise FileError(
                f"Values of {_named(row)} are worked out or checked together with some above this"
                f" token's privacy, so they cannot be {privacy}. Give a higher privacy.",
                rule="privacy",
            )


def _named(series: Row) -> str:
    return f"{series['variable']} at {series['location']}"
