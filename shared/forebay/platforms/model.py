"""A platform as users see and edit it."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from forebay.file_settings import MAX_NAME_LENGTH
from forebay.names import as_it_reads, folded


def _printable(text: str) -> str:
    if not (text := as_it_reads(text)).isprintable():
        raise ValueError("use printable characters only")
    return text


Detail = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH),
    AfterValidator(_printable),
]
Name = Annotated[Detail, Field(min_length=1)]


class PlatformEdit(BaseModel):
    """What is left out stays as it is. Empty text makes a detail unknown."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    nationality: Detail | None = None
    identifier: Detail | None = None
    type: Detail | None = None
    trigraph: Annotated[Detail, Field(max_length=3)] | None = None
    quadgraph: Annotated[Detail, Field(max_length=4)] | None = None
    privacy: Detail | None = None
    synonyms: list[Name] | None = Field(None, description="Replaces the whole list.")


class Sensor(BaseModel):
    name: str
    type: str | None


class Particulars(BaseModel):
    """What a file can say of a platform. The order is that of PLATFORM_NAMES."""

    name: str
    nationality: str | None
    identifier: str | None
    type: str | None
    trigraph: str | None
    quadgraph: str | None


class Platform(Particulars):
    id: int
    privacy: str | None
    confirmed: bool = Field(description="False while only files have spoken of it.")
    synonyms: list[str] = Field(default_factory=list)
    sensors: list[Sensor] = Field(default_factory=list)

    def fits(self, nationality: str | None, identifier: str | None) -> bool:
        """Whether nothing that is known of it speaks against these details."""
        pairs = ((self.nationality, nationality), (self.identifier, identifier))
        return all(folded(own) == folded(other) for own, other in pairs if own and other)

    def is_known_as(self, nationality: str | None, identifier: str | None) -> bool:
        pairs = ((self.nationality, nationality), (self.identifier, identifier))
        return all(folded(own) == folded(other) for own, other in pairs if other)

    @property
    def label(self) -> str:
        details = ", ".join(filter(None, (self.nationality, self.identifier, self.type)))
        return f"#{self.id} {self.name}" + (f" ({details})" if details else "")
