"""The privacy of a job and of its rows."""

from dataclasses import dataclass, field

import polars as pl

from forebay.clearance import DEFAULT_PRIVACY
from forebay.errors import SetupError
from forebay.findings import Findings
from forebay.ledger.entry import Entry
from forebay.manifest import Manifest
from forebay.names import folded
from forebay.platforms.lookup import privacy_names
from forebay.store.database import Transaction

ASK = "ask"


@dataclass
class Privacy:
    of_job: str = DEFAULT_PRIVACY
    #: What each privacy that an importer gave to rows becomes. None is the job's.
    of_rows: dict[str, str | None] = field(default_factory=dict)

    def applied(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "privacy" not in rows.columns:
            return rows
        return rows.with_columns(pl.col("privacy").replace(self.of_rows))


async def privacy_of(
    transaction: Transaction, manifest: Manifest, earlier: Entry | None, findings: Findings
) -> Privacy:
    """The setting's, or else the earlier version's, its importers' strictest, or Private.

    The setting comes first, and binds rows too, so that no format can publish what a folder
    keeps private. Nothing takes a file below the privacy of its platforms and sensors.
    """
    if declared := manifest.declared.privacies:
        sql = "INSERT INTO privacies VALUES ($1, $2) ON CONFLICT DO NOTHING"
        await transaction.execute_many(sql, sorted(declared.items()))
    given = manifest.settings.get("privacy")
    chosen = given or (earlier.privacy if earlier else None)
    names = (
        [chosen]
        if chosen
        else [name or DEFAULT_PRIVACY for name in manifest.privacies] or [DEFAULT_PRIVACY]
    )
    marked = manifest.declared.least_privacies
    if set(names) == {DEFAULT_PRIVACY} and not manifest.row_privacies:
        return Privacy()
    known = await privacy_names(transaction.execute)
    strictness, listed = list(known).index, ", ".join(known.values())
    unknown = [name for name in manifest.row_privacies if folded(name) not in known]
    if unknown := [name for name in unknown if name not in marked]:
        raise SetupError(f"An importer gave rows the privacy {unknown[0]!r}. There are: {listed}.")
    # An answer stands for a privacy that the importer names and Forebay does not know.
    names += [name for name in marked if folded(name) in known or not chosen]
    if unknown := [name for name in names if folded(name) not in known]:
        start = "" if folded(unknown[0]) == ASK else f"There is no privacy {unknown[0]!r}. "
        findings.ask(
            "privacy", f"{start}How private is this file? One of: {listed}.", DEFAULT_PRIVACY
        )
        return Privacy()
    of_job = max(map(folded, names), key=strictness)
    if given and strictness(of_job) > strictness(folded(given)):
        message = (
            f"The file is {known[of_job]}, since its importer says so of a platform or sensor."
        )
        findings.warn(message, rule="privacy")
    binding = [name for name in map(folded, [given or "", *marked]) if name in known]
    least = max(map(strictness, binding), default=0)
    of_rows = {
        name: known[folded(name)] if strictness(folded(name)) >= least else None
        for name in manifest.row_privacies
        if folded(name) in known
    }
    return Privacy(known[of_job], of_rows)
