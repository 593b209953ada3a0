"""Finds the messages in a JChat log's HTML, whose tags are often unclosed or wrongly nested."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser

#: A line, counted from 1, and a character of it, counted from 0.
Place = tuple[int, int]


@dataclass
class Piece:
    """Text with its entities decoded, and where it stands in the file."""

    parts: list[str] = field(default_factory=list)
    #: None until there is more than white space.
    start: Place | None = None
    end: Place | None = None

    @property
    def text(self) -> str:
        return "".join(self.parts)


@dataclass
class Message:
    line: int
    time: Piece = field(default_factory=Piece)
    sender: Piece = field(default_factory=Piece)
    content: Piece = field(default_factory=Piece)
    #: How many of each tag are open.
    depths: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    has_sender: bool = False


class MessageFinder(HTMLParser):
    """Feed it the text, and take the `finished` messages."""

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[Message] = []
        self.unfinished: Message | None = None
        self.passed_over: Counter[str] = Counter()
        self._last_written: Piece | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_text()
        if tag == "div":
            self._open_div(dict(attrs))
        elif message := self.unfinished:
            is_outermost_font = tag == "font" and not message.depths["font"]
            if is_outermost_font and message.has_sender:
                message.content = Piece()
            # Fonts around the time and sender are often left open.
            if tag != "font" or message.has_sender:
                message.depths[tag] += 1
            if tag == "br" and message.depths["font"]:
                message.content.parts.append(" ")

    def handle_endtag(self, tag: str) -> None:
        self._end_text()
        if not (message := self.unfinished):
            return
        if tag in ("body", "html") or (tag == "div" and not message.depths["div"]):
            self._finish()
            return
        message.depths[tag] = max(message.depths[tag] - 1, 0)
        if tag in ("a", "b") and message.sender.start:
            message.has_sender = True

    def handle_data(self, data: str) -> None:
        self._end_text()
        if piece := self._open_piece():
            piece.parts.append(data)
            if data.strip(" \t\n"):
                piece.start = piece.start or self.getpos()
                self._last_written = piece

    def _open_piece(self) -> Piece | None:
        if not (message := self.unfinished):
            return None
        if message.has_sender:
            return message.content if message.depths["font"] else None
        if message.depths["a"] and message.depths["b"]:
            return message.sender
        return message.time if message.depths["tt"] else None

    def _end_text(self) -> None:
        """The parser tells only where things start, so text ends where the next thing does."""
        if self._last_written:
            self._last_written.end, self._last_written = self.getpos(), None

    def _open_div(self, attributes: dict[str, str | None]) -> None:
        message = self.unfinished
        ids = [attributes[name] or "" for name in ("msgid", "id") if name in attributes]
        if not ids and message and (message.depths["font"] or not message.content.start):
            message.depths["div"] += 1
            return
        self._finish()
        if not ids or ids[0].lower() == "marker":
            self.passed_over["marker" if ids else "notice"] += 1
        else:
            self.unfinished = Message(self.getpos()[0])

    def _finish(self) -> None:
        if self.unfinished:
            self.finished.append(self.unfinished)
        self.unfinished = None
