"""Cuts HTML into tags and texts by column. No tree is built, so wrong nesting does no harm."""

import html
import re

import polars as pl

from forebay.sdk import FileError

_VALUE = r"""(?:"[^"]*"|'[^']*'|[^"'>\s=][^>\s]*)"""
_ATTRIBUTES = rf"(?:[^>=]|=+\s*{_VALUE})*"
_TAG_END = rf"{_ATTRIBUTES}(?:=+\s*)?>"
_SECTIONS = {"temp|cdata|ignore|include|rcdata": r"\]\s*\]\s*>", "if|else|endif": r"\]\s*>"}
_CODE = ("script", "style")
# The first that matches is taken. What is never closed takes all the rest.
_TOKENS = (
    "[^<]+",
    *(
        rf"<{tag}(?:\s[^>]*)?/>|<{tag}(?:>|[\s/]{_TAG_END})(?:.*?</\s*{tag}\s*>|.*)"
        for tag in _CODE
    ),
    rf"<[a-z][^\s/>]*{_TAG_END}",
    r"<!--.*?--\s*>",
    *(rf"<!\[(?:{words})(?:[^-\w.].*?)??{end}" for words, end in _SECTIONS.items()),
    r"<!(?:--|\[).*",
    "<[/!?][^>]*>",
    "<[a-z/!?].*",
    "<",
)
_UNKNOWN_SECTION = re.compile(rf"<!\[(?!(?:{'|'.join(_SECTIONS)})[^-\w.])", re.IGNORECASE)
_TOKEN = pl.col("token")


class HtmlTokens:
    """The tokens of a text. Most repeat, so each distinct one is examined once."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text, self._first_line = text, first_line
        lengths = pl.Series([text]).str.split("\n").explode().str.len_chars() + 1
        self._line_starts = lengths.cum_sum() - lengths
        # No input has a NUL, so this one shows whether the last token was cut short.
        tokens = pl.Series([text + "\0"]).str.extract_all("(?is)" + "|".join(_TOKENS)).explode()
        last = tokens[-1].removesuffix("\0")
        is_cut = last.startswith("<")
        #: Where a tag or comment starts that is not closed, or else the length of the text.
        self.end = len(text) - len(last) * is_cut
        if _UNKNOWN_SECTION.match(last):
            raise self._unreadable(self.end)
        tokens = tokens[:-1].append(pl.Series(["" if is_cut else last]))
        lengths = tokens.str.len_chars()
        #: For each token, its first character and its row of `distinct`.
        self.starts = lengths.cum_sum() - lengths
        distinct = tokens.unique()
        self.rows = tokens.cast(pl.Enum(distinct)).to_physical()
        #: A tag has a `name`, and `opens` or `closes` or both. Decoded `text` is `length`
        #: characters of its token, from `offset` on.
        self.distinct = self._decoded(_described(distinct))

    def lines_at(self, positions: pl.Series) -> pl.Series:
        passed = self._line_starts.search_sorted(positions, "right")
        return (passed + (self._first_line - 1)).cast(pl.Int32)

    def place_of(self, position: int) -> tuple[int, int]:
        """The line, counted from 1, and the character of it, counted from 0."""
        index = self._line_starts.search_sorted(position, "right") - 1
        return self._first_line + index, position - self._line_starts[index]

    def _decoded(self, distinct: pl.DataFrame) -> pl.DataFrame:
        has_entities = _TOKEN.str.contains("&", literal=True) & ~_TOKEN.str.starts_with("<")
        rows = distinct.select(has_entities).to_series().arg_true()
        texts: list[str] = []
        try:
            texts.extend(map(html.unescape, distinct["text"].gather(rows)))
        except ValueError as endless_number:
            start = self.starts.filter(self.rows == rows[len(texts)])[0]
            raise self._unreadable(start) from endless_number
        decoded = pl.Series(texts, dtype=pl.String)
        return distinct.with_columns(distinct["text"].scatter(rows, decoded))

    def _unreadable(self, position: int) -> FileError:
        message = "The HTML cannot be read from this line on."
        return FileError(message, rule="html", line=self.place_of(position)[0])


def attribute(tag: pl.Expr, name: str) -> pl.Expr:
    """An attribute's value as it is written. Empty if it has none, and null if it is absent."""
    before = rf"""(?:[^>=]|=+\s*{_VALUE})*?(?:[\s/]|=+\s*(?:"[^"]*"|'[^']*'))"""
    found = tag.str.extract(rf"(?i)^{before}{name}(\s*=+\s*{_VALUE}?|[\s/>])")
    return found.str.strip_chars_start("=/> \t\n").str.strip_chars("\"'")


def _described(tokens: pl.Series) -> pl.DataFrame:
    is_markup = _TOKEN.str.starts_with("<") & (_TOKEN != "<")
    is_end = _TOKEN.str.starts_with("</")
    # The slash of `<a href=x/>` belongs to the value.
    is_empty = _TOKEN.str.ends_with("/>") & ~_TOKEN.str.contains(r"""=\s*(?:[^"'\s][^\s"']*)?/>$""")
    tags = pl.when(is_markup).then(_TOKEN)
    is_code = tags.str.contains(rf"(?i)^<(?:{'|'.join(_CODE)})[\s/>]") & ~is_empty
    code = pl.when(is_code).then(_TOKEN).str.extract_groups(rf"(?s)^(<{_TAG_END})(.*)</[^>]*>$")
    text = pl.when(is_markup).then(code.struct[1]).otherwise(_TOKEN)
    return tokens.to_frame("token").with_columns(
        name=tags.str.extract(r"^<(?:/\s*)?([a-zA-Z][^\s/>]*)").str.to_lowercase(),
        opens=~is_end,
        closes=is_end | is_empty,
        text=text,
        offset=code.struct[0].str.len_chars().fill_null(0),
        length=text.str.len_chars(),
    )
