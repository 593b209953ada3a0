"""A plug-in that reads the `series` workload, saved as `.gauges`, through the content handler."""

from collections.abc import Iterator

from forebay.sdk import ContentHandler, TextParser


class Gauges(TextParser):
    name = "Gauges"
    files = "*.gauges"

    def parse(self, lines: Iterator[str], handler: ContentHandler) -> None:
        next(lines)
        for line in lines:
            cells = line.split(",")
            if len(cells) != 5:
                handler.error(f"A line has 5 fields, not {len(cells)}.")
                continue
            time, location, parameter, value, unit = cells
            handler.add(location, parameter, unit, time, value)
