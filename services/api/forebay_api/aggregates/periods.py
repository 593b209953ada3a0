"""Hours, days and months on a station's clock. Their edges are moments in UTC."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

Period = Literal["hour", "day", "month"]

HOUR = timedelta(hours=1)
#: With the hour that the end of daylight saving adds.
LONGEST: dict[Period, timedelta] = {
    "hour": HOUR,
    "day": timedelta(days=1) + HOUR,
    "month": timedelta(days=31) + HOUR,
}


@dataclass(frozen=True)
class Calendar:
    period: Period
    zone: tzinfo
    day_start: time

    def start_of(self, moment: datetime) -> datetime:
        """The last edge at or before `moment`."""
        if self.period == "hour":
            local = moment.astimezone(self.zone)
            past = timedelta(0, local.second, local.microsecond, minutes=local.minute)
            return moment.astimezone(UTC) - past
        return max(edge for edge in self._edges_around(moment) if edge <= moment)

    def end_of(self, moment: datetime) -> datetime:
        """The first edge after `moment`."""
        if self.period == "hour":
            return self.start_of(moment) + HOUR
        return min(edge for edge in self._edges_around(moment) if edge > moment)

    def placed(self, moment: datetime) -> datetime:
        """A time without a zone is the station's."""
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def _edges_around(self, moment: datetime) -> list[datetime]:
        today = moment.astimezone(self.zone).date()
        if self.period == "day":
            days = [today + timedelta(days=step) for step in (-1, 0, 1)]
        else:
            months = (divmod(today.year * 12 + today.month - 1 + step, 12) for step in (-1, 0, 1))
            days = [date(year, month + 1, 1) for year, month in months]
        return [datetime.combine(day, self.day_start, self.zone).astimezone(UTC) for day in days]
