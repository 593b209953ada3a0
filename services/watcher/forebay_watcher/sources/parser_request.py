"""What a worker process is asked in order to run a source's parser, and what it answers."""

from pathlib import Path

from pydantic import BaseModel, Field

from forebay.blobs import Snapshot
from forebay.catalogue.model import SentCatalogue
from forebay.fetching.period import Period
from forebay.fetching.secrets import Secrets


class ParserRequest(BaseModel):
    name: str
    parser: str
    url: str | None = Field(repr=False)
    connection: str | None = Field(repr=False)
    username: str | None
    password: str | None = Field(repr=False)
    secrets: Secrets
    settings: dict[str, str]
    period: Period
    limit: int | None
    catalogue: SentCatalogue
    plugins: list[Path]
    blobs: Path
    max_bytes: int


class Recorded(BaseModel):
    """With neither a snapshot nor a problem, the source had nothing."""

    snapshot: Snapshot | None = None
    problem: str | None = None
    #: What the parser says of its jobs, where the source's settings do not.
    settings: dict[str, str] = Field(default_factory=dict)
