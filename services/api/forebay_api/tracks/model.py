"""What is asked of tracks, and what is answered."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from forebay_api.aggregates.model import Instant

TrackKind = Literal["states", "contacts", "geometries"]
MAX_LISTED, MAX_DRAWN, MAX_SHAPES = 1000, 200, 1000

TrackId = Annotated[str, Field(pattern=r"^(states|contacts|geometries)-[0-9]{1,9}$")]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Time = Annotated[
    Instant,
    Field(ge=datetime(1, 1, 2, tzinfo=UTC), le=datetime(9999, 12, 31, tzinfo=UTC)),
]


class View(BaseModel):
    west: Longitude = -180
    south: Latitude = -90
    east: Longitude = Field(180, description="Less than `west` across the antimeridian.")
    north: Latitude = 90

    @property
    def width(self) -> float:
        return self.east - self.west + (360 if self.east < self.west else 0)


class TrackFilter(BaseModel):
    job: str | None = None
    platform: str | None = Field(None, description="A part of its name.")


class Track(BaseModel):
    """What one sensor has of one kind."""

    id: str
    kind: TrackKind
    platform: str | None
    sensor: str | None
    start: datetime | None = Field(description="Null for geometries without a time.")
    end: datetime | None


class TrackList(BaseModel):
    items: list[Track]
    more: bool = Field(description=f"There are more than {MAX_LISTED}: narrow the filter.")


class PointFilter(View):
    track: list[TrackId] = Field(max_length=MAX_DRAWN)
    job: str | None = None
    since: Time | None = Field(None, description="At or after. UTC if without zone.")
    until: Time | None = Field(None, description="Before.")
    points: int = Field(30_000, ge=100, le=100_000, description="About the most, of all tracks.")


class Shape(BaseModel):
    wkt: str
    time: datetime | None
    job_id: str
    line: int


class Points(BaseModel):
    """Stored rows in order of time, as one list for each column."""

    id: str
    count: int = Field(description="The positions in view, before thinning.")
    thinned: bool
    time: list[datetime | None]
    latitude: list[float]
    longitude: list[float]
    job_id: list[str]
    line: list[int]
    joined: list[bool] = Field(description="A line leads here from the last point, the short way.")
    shapes: list[Shape] = Field(description="Geometries other than points, in view or not.")
    more_shapes: bool


class PointsOfTracks(BaseModel):
    items: list[Points]
