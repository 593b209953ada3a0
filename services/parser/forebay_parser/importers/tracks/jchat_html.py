"""Finds the messages in a JChat log's HTML, whose tags are often unclosed or wrongly nested."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cache

import polars as pl

from forebay.sdk import FileError, InputFile
from forebay.sdk.input_file import MAX_LINE_CHARACTERS
from forebay_parser.importers.tracks.html_tokens import HtmlTokens, attribute

PIECES = ("time", "sender", "content")


class _Role(IntEnum):
    """What a token is to the log."""

    NOTHING = 0
    TIME = auto()
    SENDER = auto()
    CONTENT = auto()
    NOTICE = auto()
    MARKER = auto()
    MESSAGE = auto()
    MESSAGE_WITH_SENDER = auto()


_PASSED_OVER = (_Role.NOTICE, _Role.MARKER)

# A token's code is one byte. Those of tags come in threes: it opens, closes, or does both.
_OTHER, _BLANK, _WORDS, _MESSAGE, _MARKER, _EMPTY_MESSAGE = range(6)
_FIRST_TAG = 6
_TAGS = ("div", "font", "tt", "a", "b", "br", "body", "html")


class MessageFinder:
    def __init__(self, file: InputFile) -> None:
        self.passed_over: Counter[str] = Counter()
        self._file = file

    def messages(self) -> Iterator[tuple[pl.DataFrame, HtmlTokens]]:
        """Each chunk's messages: `line`, `has_sender`, and each piece's text, start and end."""
        rest, line, column = "", 1, 0
        walk, tokens, last = _Walk(b""), None, pl.DataFrame()
        for block in self._file.blocks():
            if len(rest) > MAX_LINE_CHARACTERS:
                message = f"A message or tag is over {MAX_LINE_CHARACTERS:,} characters."
                raise FileError(message, rule="limit", line=line)
            text = " " * column + rest + block.decode().removesuffix("\n") + "\n"
            tokens = HtmlTokens(text, line)
            roles, walk = _roles(_codes(tokens))
            messages, end = _messages(tokens, roles), tokens.end
            self.passed_over.update(
                _Role(role).name.lower() for role in roles.filter(roles.is_in(_PASSED_OVER))
            )
            # The next block may go on with the last message, which is then read again.
            if walk.is_open:
                messages, last = messages[:-1], messages[-1:]
                end = last["start"].item()
            rest, (line, column) = text[end:], tokens.place_of(end)
            yield messages, tokens
        if tokens and (tokens.end < len(tokens.text) or (walk.is_open and walk.depths["font"])):
            message = "The file ends in the middle of a message or tag that starts on this line."
            self._file.findings.error(message, rule="html", line=line)
        elif tokens and walk.is_open:
            yield last, tokens


def _codes(tokens: HtmlTokens) -> bytes:
    name, opens, closes, text = pl.col("name"), pl.col("opens"), pl.col("closes"), pl.col("text")
    div = pl.when((name == "div") & opens).then("token")
    identifier = pl.coalesce(attribute(div, "msgid"), attribute(div, "id"))
    tag = name.replace_strict(_TAGS, range(len(_TAGS)), default=None)
    code = (
        pl.when(text.is_not_null())
        .then(pl.when(text.str.contains("[^ \t\n]")).then(_WORDS).otherwise(_BLANK))
        .when(pl.col("id").str.to_lowercase() == "marker")
        .then(_MARKER)
        .when(pl.col("id").is_not_null())
        .then(pl.when(closes).then(_EMPTY_MESSAGE).otherwise(_MESSAGE))
        .otherwise(_FIRST_TAG + tag * 3 + closes + (opens & closes))
    )
    codes = tokens.distinct.with_columns(id=identifier).select(code.fill_null(_OTHER))
    return codes.to_series().cast(pl.UInt8).gather(tokens.rows).to_numpy().tobytes()


def _roles(codes: bytes) -> tuple[pl.Series, "_Walk"]:
    """Each token's role, and the last walk. Most messages have the same tags, and share a walk."""
    import numpy as np

    opener = bytes([_MESSAGE])
    before, *messages = codes.split(opener)
    roles_of = cache(lambda message: _Walk(opener + message).roles)
    last = _Walk(opener + messages[-1] if messages else before)
    roles = b"".join([_Walk(before).roles, *map(roles_of, messages)])
    return pl.Series(np.frombuffer(roles, np.uint8)), last


class _Walk:
    """Goes through the codes of tokens, and gives each its role."""

    def __init__(self, codes: bytes) -> None:
        self.roles = bytearray(len(codes))
        self.is_open = False
        self._begin(0)
        for at, code in enumerate(codes):
            if code in (_MESSAGE, _EMPTY_MESSAGE):
                self._begin(at)
                self.roles[at], self.is_open = _Role.MESSAGE, code == _MESSAGE
            elif code == _MARKER:
                self.roles[at], self.is_open = _Role.MARKER, False
            elif code in (_BLANK, _WORDS) and self.is_open:
                self._write(at, code)
            elif code >= _FIRST_TAG:
                tag, form = divmod(code - _FIRST_TAG, 3)
                if form != 1:
                    self._open(at, _TAGS[tag])
                if form and self.is_open:
                    self._close(_TAGS[tag])

    def _begin(self, at: int) -> None:
        #: How many of each tag are open.
        self.depths = dict.fromkeys(_TAGS, 0)
        self._start = self._content_start = at
        self._written: set[_Role] = set()
        self._has_sender = False

    def _open(self, at: int, tag: str) -> None:
        is_past_text = _Role.CONTENT in self._written and not self.depths["font"]
        if tag == "div" and (is_past_text or not self.is_open):
            self.roles[at], self.is_open = _Role.NOTICE, False
        if not self.is_open:
            return
        # The text is in the last of the outermost fonts.
        if tag == "font" and not self.depths["font"] and self._has_sender:
            earlier = slice(self._content_start, at)
            self.roles[earlier] = self.roles[earlier].replace(bytes([_Role.CONTENT]), b"\0")
            self._content_start = at
            self._written.discard(_Role.CONTENT)
        # Fonts around the time and sender are often left open.
        if tag != "font" or self._has_sender:
            self.depths[tag] += 1
        if tag == "br" and self.depths["font"]:
            self.roles[at] = _Role.CONTENT

    def _close(self, tag: str) -> None:
        if tag in ("body", "html") or (tag == "div" and not self.depths["div"]):
            self.is_open = False
            return
        self.depths[tag] = max(self.depths[tag] - 1, 0)
        if tag in ("a", "b") and _Role.SENDER in self._written:
            self.roles[self._start], self._has_sender = _Role.MESSAGE_WITH_SENDER, True

    def _write(self, at: int, code: int) -> None:
        if self._has_sender:
            role = _Role.CONTENT if self.depths["font"] else _Role.NOTHING
        elif self.depths["a"] and self.depths["b"]:
            role = _Role.SENDER
        else:
            role = _Role.TIME if self.depths["tt"] else _Role.NOTHING
        self.roles[at] = role
        if code == _WORDS:
            self._written.add(role)


def _messages(tokens: HtmlTokens, roles: pl.Series) -> pl.DataFrame:
    """A piece's start and end are those of its words, and null if it has none."""
    role, start = pl.col("role"), pl.col("start")
    used = pl.DataFrame({"role": roles, "start": tokens.starts, "row": tokens.rows}).filter(
        role != _Role.NOTHING
    )
    used = used.with_columns(message=(role >= _Role.MESSAGE).cum_sum())
    messages = used.filter(role >= _Role.MESSAGE).select(
        "message", start, has_sender=role == _Role.MESSAGE_WITH_SENDER
    )
    # The only token without text that a piece has is `br`.
    texts = tokens.distinct.select(pl.col("text").fill_null(" "), "offset", "length")
    for piece in PIECES:
        parts = used.filter(role == _Role[piece.upper()])
        words = pl.when(pl.col("text").str.contains("[^ \t\n]")).then(start + pl.col("offset"))
        whole = (
            parts.hstack(texts[parts["row"]])
            .with_columns(start=words, end=words + pl.col("length"))
            .group_by("message")
            .agg(pl.col("text").alias(piece), start.min(), pl.col("end").max())
            .rename({"start": f"{piece}_start", "end": f"{piece}_end"})
        )
        messages = messages.join(whole, "message", "left", maintain_order="left")
    texts_joined = pl.col(PIECES).list.join("").fill_null("")
    return messages.with_columns(texts_joined, line=tokens.lines_at(messages["start"]))
