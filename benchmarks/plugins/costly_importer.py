"""A plug-in for the `series` workload, saved as `.costly`, that computes a while for each line."""

from collections.abc import Iterator

from forebay.sdk import ContentHandler, TextParser

STEPS = 50_000


class Costly(TextParser):
    name = "Costly"
    files = "*.costly"

    def parse(self, lines: Iterator[str], handler: ContentHandler) -> None:
        next(lines)
        for line in lines:
            time, location, parameter, value, unit = line.split(",")
            level = float(value)
            for _ in range(STEPS):
                level = (level * 1.0001 + 0.1) % 4
            handler.add(location, parameter, unit, time, level)
