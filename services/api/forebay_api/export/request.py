"""What is to be exported, and whether that makes sense."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from forebay.errors import UsageError
from forebay.export.formats import (
    FORMATS,
    GRAPHS,
    KINDS,
    TABLES,
    FormatName,
    RowKind,
    filters_for,
    formats_for,
)
from forebay.jobs import printable
from forebay_api.aggregates.model import Instant

Text = Annotated[str, AfterValidator(printable)]

_FILTERS = ("since", "until", "platform", "location", "variable", "job")


class ExportRequest(BaseModel):
    # A misspelt filter must not give everything.
    model_config = ConfigDict(extra="forbid")

    kind: RowKind | None = None
    table: Text | None = Field(None, description="A loaded table, as DOMAIN.TABLE or its SQL name.")
    graph: Text | None = None
    format: FormatName | None = Field(None, description="CSV, or Turtle for a graph, if not given.")
    since: Instant | None = Field(None, description="At or after. UTC if it has no zone.")
    until: Instant | None = Field(None, description="Before.")
    platform: list[Text] = []
    location: list[Text] = []
    variable: list[Text] = []
    job: Text | None = Field(None, description="With a grown file's versions, or its members.")
    metadata: bool = Field(True, description="Whether a graph starts with triples about itself.")

    def contents(self) -> tuple[str, ...]:
        """The kinds of row, or else `TABLES` or `GRAPHS`."""
        named = [what for what in (self.kind, self.table and TABLES, self.graph and GRAPHS) if what]
        if len(named) > 1:
            raise UsageError("Give only one of kind, table and graph.")
        if named:
            return (named[0],)
        if self.format in ("gpx", "rep", "pi-xml"):
            return FORMATS[self.format].holds
        if self.location or self.variable:
            return ("readings",)
        raise UsageError(f"Say what to export: a kind ({', '.join(KINDS)}), a table or a graph.")

    def checked_format(self) -> str:
        what = self.contents()[0]
        fitting = formats_for(what)
        if self.format and self.format not in fitting:
            title = FORMATS[self.format].title
            raise UsageError(f"{title} cannot hold {what}. These can: {', '.join(fitting)}.")
        for name in _FILTERS:
            if getattr(self, name) not in (None, []) and name not in filters_for(what):
                raise UsageError(f"{what.capitalize()} cannot be filtered by '{name}'.")
        if self.since and self.until and self.since >= self.until:
            raise UsageError("'since' must be before 'until'.")
        return self.format or fitting[0]
