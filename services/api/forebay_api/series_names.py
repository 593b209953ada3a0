"""How a series is named in what Forebay answers."""

from datetime import datetime

from pydantic import BaseModel


class Named(BaseModel):
    location: str
    variable: str
    qualifiers: str | None
    member: str | None
    forecast_time: datetime | None
    unit: str | None
