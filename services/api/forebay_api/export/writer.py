"""What the writers of all formats have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from decimal import Decimal

import polars as pl

from forebay.export.columns import SOURCE

ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"


class Writer(ABC):
    """Turns frames into the bytes between a start and an end."""

    def __init__(self) -> None:
        self._lost: Counter[str] = Counter()

    def start(self) -> bytes:
        return b""

    @abstractmethod
    def write(self, kind: str, rows: pl.DataFrame) -> bytes: ...

    def end(self) -> bytes:
        return b""

    def notes(self) -> list[str]:
        """What the format could not hold as it is stored."""
        return [f"{what}: {count:,}." for what, count in self._lost.items() if count]

    def note(self, rows: pl.DataFrame, condition: pl.Expr, what: str) -> None:
        self._lost[what] += rows.select(condition.sum()).item()

    def holds_only(self, rows: pl.DataFrame, kind: str, *written: str) -> None:
        """Counts the values of all other columns, so that none is dropped in silence."""
        for column in rows.drop(*written, *SOURCE, "key"):
            self._lost[f"{kind.capitalize()} whose {column.name} is left out"] += column.count()

    def without(self, rows: pl.DataFrame, condition: pl.Expr, what: str) -> pl.DataFrame:
        self.note(rows, condition, f"{what}, left out")
        return rows.filter(~condition)


def joined(rows: pl.DataFrame, *parts: pl.Expr | str) -> bytes:
    """The parts of each row in turn. A string stands for itself, and a null for nothing."""
    literal = (pl.lit(part) if isinstance(part, str) else part for part in parts)
    texts = rows.select(pl.concat_str(literal, ignore_nulls=True).str.join("").cast(pl.Binary))
    return bytes(texts.item())


def decimal(number: pl.Expr) -> pl.Expr:
    """The shortest text that gives the number back, without an exponent."""

    def spelt(numbers: pl.Series) -> pl.Series:
        texts = numbers.cast(pl.String)
        rare = texts.str.contains("e", literal=True).arg_true()
        if rare.is_empty():
            return texts
        plain = (format(Decimal(text), "f") for text in texts[rare])
        return texts.scatter(rare, [text if "." in text else f"{text}.0" for text in plain])

    return number.map_batches(spelt, pl.String)
