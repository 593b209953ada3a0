"""XML in which the rows of each sensor or series stand together in an element."""

from abc import abstractmethod

import polars as pl

from forebay_api.export.writer import Writer, joined

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES |= {sign: f"&#{ord(sign)};" for sign in "\t\n\r"}
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_ESCAPES).str.replace_all(_FORBIDDEN, "\ufffd")


def element(name: str, text: pl.Expr) -> pl.Expr:
    """Null for a null."""
    return pl.format(f"<{name}>{{}}</{name}>", text)


def attribute(name: str, text: pl.Expr) -> pl.Expr:
    return pl.format(f' {name}="{{}}"', text)


class XmlWriter(Writer):
    root: str
    group_end: str
    #: The columns of users' text that are written.
    texts: tuple[str, ...]
    _key: int | None = None

    @abstractmethod
    def opening(self) -> str:
        """The root's start tag, and what comes before the first group."""

    @abstractmethod
    def group_starts(self, firsts: pl.DataFrame) -> pl.Series: ...

    def start(self) -> bytes:
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{self.opening()}\n'.encode()

    def grouped(self, rows: pl.DataFrame, *parts: pl.Expr | str) -> bytes:
        if rows.is_empty():
            return b""
        is_forbidden = pl.any_horizontal(pl.col(self.texts).str.contains(_FORBIDDEN))
        self.note(rows, is_forbidden, "Rows with a control character, written as U+FFFD")
        firsts = rows["key"].ne_missing(rows["key"].shift(fill_value=self._key)).arg_true()
        starts = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
        if len(firsts):
            starts.scatter(firsts, self.group_end + self.group_starts(rows[firsts]))
        text = joined(rows, pl.lit(starts), *parts)
        is_first, self._key = self._key is None, rows["key"][-1]
        return text[len(self.group_end) * is_first :]

    def end(self) -> bytes:
        notes = "".join(f"<!-- {note} -->\n" for note in self.notes())
        return f"{self.group_end * (self._key is not None)}{notes}</{self.root}>\n".encode()
