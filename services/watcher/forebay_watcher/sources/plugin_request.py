"""What a worker process is asked in order to run a Source plug-in's fetch, and what it answers."""

from pathlib import Path

from pydantic import BaseModel

from forebay.blobs import Snapshot
from forebay.fetching.model import Source


class FetchRequest(BaseModel):
    source: Source
    force: bool
    limit: int | None
    #: Those of each graph's last job.
    known_signatures: list[str]
    plugins: list[Path]
    blobs: Path
    max_bytes: int


class Fetched(BaseModel):
    """With neither a snapshot nor a problem, nothing has changed."""

    graph: str = ""
    snapshot: Snapshot | None = None
    signature: str | None = None
    problem: str | None = None
