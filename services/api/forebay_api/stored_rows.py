"""Which stored rows a request is about."""

from collections.abc import Iterable
from dataclasses import dataclass

from forebay.clearance import Clearance
from forebay.runtime import Runtime
from forebay.store.database import Read
from forebay_api.routing import visible_entry


@dataclass(frozen=True)
class Scope:
    """The rows that a caller may see, all or one job's, as SQL conditions."""

    caller: Clearance
    #: A grown file's rows keep the version that brought them, so a job stands for its chain.
    chain: int | None = None

    def whole_jobs(self) -> str:
        """On `jobs j`, for rows that have no privacy of their own."""
        return self.rows_of_jobs("j.rank")

    def rows_of_jobs(self, rank: str) -> str:
        return f"{self._of_chain(rank)} AND {self._admitted(rank)}"

    def spans(self) -> str:
        """On `spans s`, which are no guide to privacy."""
        return self._of_chain("s.job")

    def track_rows(self) -> str:
        """On a table of track rows, `r`, whose own privacy comes before their job's."""
        by_job = f"r.privacy IS NULL AND {self._admitted('r.job')}"
        return f"{self._of_chain('r.job')} AND ({self.caller.admits('r.privacy')} OR {by_job})"

    def _of_chain(self, rank: str) -> str:
        if self.chain is None:
            return "TRUE"
        return f"{rank} IN (SELECT k.rank FROM jobs k WHERE k.chain = {self.chain:d})"

    def _admitted(self, rank: str) -> str:
        if self.caller.level is None:
            return "TRUE"
        # A grown file is as private as its last version.
        admitted = self.caller.admits("last.privacy")
        return (
            f"{rank} IN (SELECT k.rank FROM jobs k JOIN jobs last ON last.chain = k.chain"
            f" WHERE last.status = 'committed' AND {admitted})"
        )


async def scope_of(runtime: Runtime, caller: Clearance, job_id: str | None) -> Scope:
    if job_id is None:
        return Scope(caller)
    # A job that has stored nothing has no chain, and no chain is 0.
    return Scope(caller, (await visible_entry(runtime, caller, job_id)).chain or 0)


async def job_ids(read: Read, ranks: Iterable[int | None]) -> dict[int, str]:
    rows = await read("SELECT rank, id FROM jobs WHERE rank = ANY($1)", list(set(ranks)))
    return {row["rank"]: row["id"] for row in rows}
