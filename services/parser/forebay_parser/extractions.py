"""A trace of a whole file, for importers whose every used span is stored."""

import polars as pl

from forebay.trace import Trace

_COLUMNS = {
    **dict.fromkeys(("line", "start_column", "end_column"), pl.Int32()),
    **dict.fromkeys(("text", "importer", "field", "value"), pl.String()),
}


class Extractions(Trace):
    """Spans that are marked by column stay in columns."""

    def __init__(self, importer: str) -> None:
        super().__init__(range(1, 2**30), importer)
        self._frames: list[pl.DataFrame] = []

    def drain(self) -> pl.DataFrame:
        """Hand over the spans so far, and forget the lines before them."""
        spans = pl.DataFrame(self.spans, schema=_COLUMNS, orient="row")
        if self._frames:
            spans = pl.concat([spans, *self._frames]).sort("line", maintain_order=True)
        self.spans, self._frames = [], []
        if spans.height:
            first = spans.select(pl.col("line").min()).item()
            self.texts = {line: text for line, text in self.texts.items() if line >= first}
        return spans

    def _keep(self, spans: pl.DataFrame) -> None:
        named = spans.rename({"start": "start_column", "end": "end_column"})
        self._frames.append(named.cast(pl.Schema(_COLUMNS)))
