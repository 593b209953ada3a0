"""A plug-in that reads the `track` workload, saved as `.trk`, in the style of Pepys's guide."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from forebay.sdk import (
    Importer,
    Line,
    Location,
    combine_tokens,
    constants,
    convert_absolute_angle,
    convert_distance,
    convert_speed,
    unit_registry,
)


class TrackLines(Importer):
    def __init__(self) -> None:
        super().__init__("Track Line Importer", constants.ENHANCED_LEVEL, "Track lines")

    def can_load_this_type(self, suffix: str) -> bool:
        return suffix.lower() == ".trk"

    def can_load_this_filename(self, filename: str) -> bool:
        return True

    def can_load_this_header(self, header: str) -> bool:
        return True

    def can_load_this_file(self, file_contents: Sequence[str]) -> bool:
        return True

    def _load_this_line(
        self, data_store: Any, line_number: int, line: Line, datafile: Any, change_id: Any
    ) -> None:
        tokens = line.tokens(line.WHITESPACE_TOKENISER)
        if not tokens:
            return
        if len(tokens) < 15:
            self.errors.append({self.error_type: f"A state has 15 fields, not {len(tokens)}."})
            return
        date, clock, name = tokens[:3]
        heading_token, speed_token, depth_token = tokens[12:15]

        try:
            timestamp = datetime.fromisoformat(f"20{date.text}T{clock.text}")
        except ValueError:
            self.errors.append({self.error_type: f"'{date.text} {clock.text}' is not a time."})
            return
        combine_tokens(date, clock).record(self.name, "timestamp", timestamp)

        platform = self.get_cached_platform(
            data_store, platform_name=name.text, change_id=change_id
        )
        name.record(self.name, "vessel name", name.text)
        sensor = self.get_cached_sensor(
            data_store=data_store,
            sensor_name=None,
            sensor_type=None,
            platform_id=platform.platform_id,
            change_id=change_id,
        )
        state = datafile.create_state(data_store, platform, sensor, timestamp, self.short_name)

        location = Location(errors=self.errors, error_type=self.error_type)
        has_latitude = location.set_latitude_dms(
            tokens[4].text, tokens[5].text, tokens[6].text, tokens[7].text
        )
        has_longitude = location.set_longitude_dms(
            tokens[8].text, tokens[9].text, tokens[10].text, tokens[11].text
        )
        if has_latitude and has_longitude:
            state.location = location
            combine_tokens(*tokens[4:12]).record(self.name, "location", location, "DMS")

        ok, heading = convert_absolute_angle(
            heading_token.text, line_number, self.errors, self.error_type
        )
        if ok:
            state.heading = heading
            heading_token.record(self.name, "heading", heading)

        ok, speed = convert_speed(
            speed_token.text, unit_registry.knot, line_number, self.errors, self.error_type
        )
        if ok:
            state.speed = speed
            speed_token.record(self.name, "speed", speed)

        ok, depth = convert_distance(
            depth_token.text, unit_registry.metre, line_number, self.errors, self.error_type
        )
        if ok:
            state.elevation = -depth.magnitude * unit_registry.metre
            depth_token.record(self.name, "depth", depth)

        datafile.flush_extracted_tokens()
