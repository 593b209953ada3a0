"""The kinds of value that the catalogue's tables share."""

from datetime import timedelta
from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from forebay.durations import Duration
from forebay.file_settings import check_name
from forebay.names import as_it_reads

Item = TypeVar("Item")


class Declared(BaseModel):
    # Building the validators takes time that a home without a catalogue should not spend.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def _as_text(given: object) -> object:
    """Ids and flags are often typed as numbers."""
    return str(given) if isinstance(given, int | float) else given


def _name(given: object) -> object:
    text = _as_text(given)
    return check_name(as_it_reads(text)) if isinstance(text, str) else text


Name = Annotated[str, BeforeValidator(_name)]
Text = Annotated[str, BeforeValidator(_as_text)]
#: A list, of which a single item may stand alone.
Some = Annotated[
    list[Item],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]


class Stepped(Declared):
    """Times within `tolerance` of a step move onto it."""

    step: Duration | None = Field(default=None, gt=timedelta(0))
    tolerance: Duration = Field(default=timedelta(0), ge=timedelta(0))
    #: One step falls this long after midnight UTC on 1 January 1970.
    step_offset: Duration = timedelta(0)

    @model_validator(mode="after")
    def _tolerance_fits_the_step(self) -> Self:
        if self.step is None and (self.tolerance or self.step_offset):
            raise ValueError("a tolerance or step_offset needs a step")
        if self.step and self.tolerance * 2 > self.step:
            raise ValueError("the tolerance can be half the step at most")
        return self
