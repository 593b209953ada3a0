"""What is asked of aggregates, and what is answered."""

from datetime import UTC, datetime, time
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from forebay.file_settings import check_timezone
from forebay.paging import MAX_PAGE_SIZE, Page, Paged, cursor_field, limit_field
from forebay_api.aggregates.periods import Period
from forebay_api.series_names import Named

Statistic = Literal["mean", "total", "minimum", "maximum"]


def _iso(given: object) -> object:
    # Left to itself, pydantic reads a bare year as seconds since 1970.
    try:
        return datetime.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        raise ValueError("write a time such as 2024-05-01 or 2024-05-01T09:00Z") from None


def _time_of_day(text: str) -> str:
    try:
        return datetime.strptime(text, "%H:%M").strftime("%H:%M")
    except ValueError:
        raise ValueError("write a time of day such as 09:00") from None


Moment = Annotated[datetime, BeforeValidator(_iso)]
#: UTC if it has no zone.
Instant = Annotated[Moment, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]


class AggregateFilter(Paged):
    location: str | None = None
    variable: str | None = None
    period: Period = "day"
    since: Moment | None = Field(
        None, description="Periods that start at or after. The station's clock if without zone."
    )
    until: Moment | None = Field(None, description="Periods that start before.")
    timezone: Annotated[str, AfterValidator(check_timezone)] | None = Field(
        None, description="In place of the location's zone, or of UTC if it has none."
    )
    day_start: Annotated[str, AfterValidator(_time_of_day)] = Field(
        "00:00", description="When days and months start."
    )
    statistic: Statistic | None = Field(
        None, description="In place of the series' nature, or of the mean if it has none."
    )
    cursor: str | None = cursor_field(r"^[0-9]{1,9}(_-?[0-9]{1,17})?$")
    limit: int = limit_field(MAX_PAGE_SIZE)

    @property
    def day_starts_at(self) -> time:
        return time.fromisoformat(self.day_start)


class Aggregate(Named):
    timezone: str
    start: datetime
    end: datetime
    statistic: Statistic = Field(description="What `value` is. In a mean, readings weigh the same.")
    value: float | None = Field(description="Null if the period has no usable reading.")
    minimum: float | None = Field(description="The least of the readings and their minima.")
    maximum: float | None = Field(description="The greatest of the readings and their maxima.")
    count: int = Field(description="The readings that were used.")
    doubtful: int = Field(description="Those of `count` that are doubtful.")
    bad: int = Field(description="The readings that were left out.")
    expected: int | None = Field(description="Null if the series' interval cannot be told.")
    completeness: float | None = Field(description="`count` over `expected`, at most 1.")


class AggregatePage(Page[Aggregate]):
    notes: list[str] = Field(description="Why a series is left out.")
