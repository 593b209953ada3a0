"""An importer is a match rule and a generator of batches."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping

from forebay.manifest import Level
from forebay.records import Batch
from forebay.sdk.input_file import InputFile


class ColumnImporter(ABC):
    """Reads a format by whole columns. Each file gets a new instance."""

    name: str
    validation: Level = "basic"
    #: A fallback is asked only about files that no other importer claims.
    fallback: bool = False
    #: `claims` may set it, to leave the file to any other claimant that is no fallback.
    gives_way: bool = False
    #: Used where the folder gives none.
    privacy: str | None = None
    #: Whether what a line means is independent of the lines before it, the file's first few aside.
    #: A page of the highlighted source is then made without reading all that comes before it.
    independent_lines: bool = False
    #: Whether each used span is also stored, in the view `extractions`.
    stores_extractions: bool = False
    #: The keys that a plug-in reads with `file.setting`, besides those that Forebay knows.
    settings: Collection[str] = ()
    #: What a plug-in reads with `file.companion`, by a pattern for the name of the file itself:
    #: `{"*.bil": [".hdr", "stations.txt"]}`.
    companions: Mapping[str, Collection[str]] = {}

    @abstractmethod
    def claims(self, file: InputFile) -> bool:
        """Whether the file is of this format, judged by its type, name and first lines."""

    @abstractmethod
    def read(self, file: InputFile) -> Iterator[Batch]:
        """Yield the rows. Report bad lines to `file.findings` and go on, so that all are listed.

        A null or absent platform, location or variable is filled from the settings, or asked.
        """
