"""What the user has changed in a registry. It travels with a job, as JSON in the setting `edits`.

What Forebay wrote there itself is not in it, so writing the registry makes no file look changed.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

from forebay.tables.names import Source, column_names, folded
from forebay.tables.sql_types import sql_type

Quoting = Literal["minimal", "all", "nonnumeric", "none"]
IndexPolicy = Literal["unless excluded", "explicit", "selected"]

#: In a primary key, these stand for the columns that tell a row's file and its line.
FILE, RECORD = "FILE", "RECORD"


class ColumnEdits(BaseModel):
    #: The title in the file, or a position from 0.
    source: str | int
    name: str | None = None
    #: As `sql_type` spells it, such as `VARCHAR(5)` or `NUMERIC(6,2)`.
    type: Annotated[str, AfterValidator(lambda text: str(sql_type(text)))] | None = None
    index: bool | None = None
    drop_zeros: bool = False


class TableEdits(BaseModel):
    name: str | None = None
    header: bool | None = None
    quoting: Quoting | None = None
    index: IndexPolicy | None = None
    #: By the columns' names after any renaming.
    primary_key: list[str] = Field(default_factory=list)
    columns: list[ColumnEdits] = Field(default_factory=list)

    def of_columns(self, titles: Sequence[str]) -> list[ColumnEdits | None]:
        """The edits of each column of a file. Those for a column that it lacks are left out."""
        places = places_of([column.source for column in self.columns], titles)
        placed = dict(zip(places, self.columns, strict=True))
        return [placed.get(place) for place in range(len(titles))]


class Edits(BaseModel):
    """The first three hold for each table that does not say otherwise."""

    header: bool = True
    quoting: Quoting = "minimal"
    index: IndexPolicy = "unless excluded"
    #: By the key of the table's source or, where the registry names none, by the table's name.
    tables: dict[str, TableEdits] = Field(default_factory=dict)

    @classmethod
    def of_job(cls, settings: Mapping[str, str]) -> Self:
        return cls.model_validate_json(settings.get("edits", "{}"))

    def of_source(self, source: Source) -> TableEdits:
        """All that holds for one table, and so all of the registry that its rows depend on."""
        own = next(
            (self.tables[key] for key in keys_of(source) if key in self.tables), TableEdits()
        )
        unsaid = [key for key in ("header", "quoting", "index") if getattr(own, key) is None]
        return own.model_copy(update={key: getattr(self, key) for key in unsaid})


def keys_of(source: Source) -> tuple[str, ...]:
    """What a table's entry may be listed under, from the surest on."""
    return source.key, source.second_name, source.name


def places_of(sources: Sequence[str | int], titles: Sequence[str]) -> list[int | None]:
    """The column that each source means: by position, by title, by a like title, or by name."""
    places = [one if isinstance(one, int) and one < len(titles) else None for one in sources]
    if not sources:
        return places
    names = column_names(titles)
    for spelt, spellings in ((str, titles), (folded, list(map(folded, titles))), (folded, names)):
        taken = set(places)
        free: dict[str, list[int]] = {}
        for place, spelling in enumerate(spellings):
            if place not in taken:
                free.setdefault(spelling, []).append(place)
        for index, source in enumerate(sources):
            if places[index] is None and isinstance(source, str) and free.get(spelt(source)):
                places[index] = free[spelt(source)].pop(0)
    return places
