"""The list of a job's batches, which each stage hands to the next."""

from typing import Literal

from pydantic import BaseModel, Field

from forebay.graphs.release import Release
from forebay.jobs import Kind
from forebay.tables.model import Table

Level = Literal["none", "basic", "enhanced"]


class BatchFile(BaseModel):
    name: str
    kind: Kind
    importer: str
    rows: int


class Declarations(BaseModel):
    """What importers say besides their rows. It is stored with the file, or not at all."""

    #: The level of each privacy.
    privacies: dict[str, int] = Field(default_factory=dict)
    #: Those given to platforms or sensors. The file is at least as private as each.
    least_privacies: list[str] = Field(default_factory=list)
    #: The name of the platform that each synonym stands for.
    synonyms: dict[str, str] = Field(default_factory=dict)
    #: How many values were missing, apart from those that a batch gives as null.
    missing: int = 0


class Manifest(BaseModel):
    #: The settings that the file was parsed with. Later stages must not see newer ones.
    settings: dict[str, str]
    #: Each importer that ran, with its validation level.
    importers: dict[str, Level] = Field(default_factory=dict)
    #: What the importers took from the file's name and settings.
    inputs: dict[str, str] = Field(default_factory=dict)
    #: The default privacy of each importer that gave rows.
    privacies: list[str | None] = Field(default_factory=list)
    #: That of each importer that began to read, which is all that is known of a rejected file.
    claimed_privacies: list[str] = Field(default_factory=list)
    #: Those that importers gave to single rows.
    row_privacies: list[str] = Field(default_factory=list)
    declared: Declarations = Field(default_factory=Declarations)
    batches: list[BatchFile] = Field(default_factory=list)
    #: In a table load, these take the place of `batches`.
    tables: list[Table] = Field(default_factory=list)
    #: Set if the job is a release of a graph. Then all of `batches` are triples.
    release: Release | None = None
    #: The names of batches of used spans, from importers that store them.
    extractions: list[str] = Field(default_factory=list)
