"""The privacy of a job's rows."""

from forebay.findings import Findings
from forebay.manifest import Manifest
from forebay.platforms.lookup import privacy_names
from forebay.platforms.model import folded
from forebay.store.database import Transaction

DEFAULT, ASK = "Private", "ask"


async def privacy_of(transaction: Transaction, manifest: Manifest, findings: Findings) -> str:
    """The folder's, or else the strictest of its importers', or else Private.

    The folder comes first because a format's default could publish what the folder keeps private.
    """
    if declared := manifest.declared.privacies:
        sql = "INSERT INTO privacies VALUES ($1, $2) ON CONFLICT DO NOTHING"
        await transaction.execute_many(sql, sorted(declared.items()))
    given = manifest.settings.get("privacy")
    names = [given] if given else [name or DEFAULT for name in manifest.privacies]
    if set(names) <= {DEFAULT}:
        return DEFAULT
    known = await privacy_names(transaction.execute)
    if unknown := [name for name in names if folded(name) not in known]:
        start = "" if folded(unknown[0]) == ASK else f"There is no privacy {unknown[0]!r}. "
        question = f"{start}How private is this file? One of: {', '.join(known.values())}."
        findings.ask("privacy", question, DEFAULT)
        return DEFAULT
    return known[max(map(folded, names), key=list(known).index)]
