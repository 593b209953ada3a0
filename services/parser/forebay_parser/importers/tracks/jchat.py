"""JChat's HTML logs. Each message is a comment; the year and month are not in the file."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay_parser.importers.tracks.jchat_html import Message, MessageFinder, Piece
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over
from forebay_parser.importers.tracks.row_batches import RowBatches

_START = re.compile(r"\W*(?:!doctype[^>]*>\s*<)?html\b.*<style.*msgcontent", re.I | re.S)
_STAMP = re.compile(r"\[(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])([0-5]\d)([0-5]\d)([A-IK-Z])\]", re.A)
_HOURS_EAST = {
    "Z": 0,
    **{letter: hours for hours, letter in enumerate("ABCDEFGHIKLM", 1)},
    **{letter: -hours for hours, letter in enumerate("NOPQRSTUVWXY", 1)},
}
_FIRST_YEAR = 1990


class JChat(ColumnImporter):
    name = "JChat"

    def claims(self, file: InputFile) -> bool:
        return bool(_START.match("\n".join(file.head[:20])[:2000]))

    def read(self, file: InputFile) -> Iterator[Batch]:
        finder, log = MessageFinder(), _Log(file)
        for lines in file.lines():
            try:
                finder.feed(lines["text"].str.join("\n").item() + "\n")
            except (AssertionError, ValueError) as problem:
                # These are how the standard parser refuses `<![x` and an endless `&#123…`.
                message = "The HTML cannot be read from this line on."
                raise FileError(message, rule="html", line=finder.getpos()[0]) from problem
            yield from log.comments(finder.finished)
            finder.finished.clear()
        last = finder.unfinished
        if (last and last.depths["font"]) or "<" in finder.rawdata:
            line = last.line if last else finder.getpos()[0]
            message = "The file ends in the middle of a message or tag that starts on this line."
            file.findings.error(message, rule="html", line=line)
        elif last:
            yield from log.comments([last])
        warn_of_passed_over(file.findings, "Entries that are no messages", finder.passed_over)


class _Log:
    """Turns messages into comments, in order, since each time depends on the one before."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._findings = file.findings
        #: Counted from January of the year 0.
        self._months: int | None = None
        self._day = 0

    def comments(self, messages: list[Message]) -> Iterator[Batch]:
        rows = RowBatches()
        for message in messages:
            time, quadgraph, text = self._time(message), self._sender(message), self._text(message)
            if time and quadgraph and text:
                rows.add(
                    "comments",
                    line=message.line,
                    time=time,
                    platform=quadgraph,
                    quadgraph=quadgraph,
                    comment_type="JChat",
                    text=text,
                )
                self._mark(message.time, "time", time)
                self._mark(message.sender, "platform", quadgraph)
                self._mark(message.content, "text", text)
        return rows.take()

    def _time(self, message: Message) -> datetime | None:
        if not message.time.start:
            self._report_absent(message, "time")
            return None
        stamp, line = message.time.text.strip(), message.time.start[0]
        if not (match := _STAMP.fullmatch(stamp.upper())):
            problem = "is not a time of the form [DDHHMMSSz], where z is a zone letter but not J"
            self._findings.error(f"{stamp[:80]!r} {problem}", rule="time", line=line, field="time")
            return None
        day, hour, minute, second = map(int, match.groups()[:4])
        self._months = (self._months or self._first_month()) + (day < self._day)
        self._day = day
        year, month = self._months // 12, self._months % 12 + 1
        try:
            local = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
            return local - timedelta(hours=_HOURS_EAST[match[5]])
        except (ValueError, OverflowError):
            # A month that only stands in for the answer proves nothing against the file.
            if not self._findings.questions.keys() & {"year", "month"}:
                problem = f"is on day {day}, which {year}-{month:02d} does not have"
                self._findings.error(f"{stamp!r} {problem}", rule="time", line=line, field="time")
            return None

    def _first_month(self) -> int:
        today = datetime.now(UTC)
        question = "A JChat log gives only days. In which {} was its first message sent?"
        year = int(self._file.require("year", question.format("year"), str(today.year)))
        month = int(self._file.require("month", question.format("month (1-12)"), str(today.month)))
        if year < _FIRST_YEAR:
            message = f"The setting 'year' is {year}, but a JChat log is of {_FIRST_YEAR} or later."
            raise FileError(message, rule="time", field="year")
        return year * 12 + month - 1

    def _sender(self, message: Message) -> str | None:
        quadgraph = unicodedata.normalize("NFC", message.sender.text).strip()[:4].strip()
        if not quadgraph or not quadgraph.isprintable():
            self._report_absent(message, "sender")
            return None
        return quadgraph

    def _text(self, message: Message) -> str:
        text = re.sub(" +", " ", message.content.text.replace("\n", "")).strip(" \t")
        # The text is what follows the sender, whose absence has been reported.
        if not text and message.has_sender:
            self._report_absent(message, "text")
        return text

    def _report_absent(self, message: Message, piece: str) -> None:
        problem = f"The message has no {piece}."
        self._findings.error(problem, rule="fields", line=message.line, field=piece)

    def _mark(self, piece: Piece, field: str, value: object) -> None:
        if not (trace := self._findings.trace) or not piece.start or not piece.end:
            return
        (first, start), (last, end) = piece.start, piece.end
        texts = [trace.texts.get(line, "") for line in range(first, last + 1)]
        texts[-1] = texts[-1][:end]
        texts[0] = texts[0][start:]
        trace.mark(first, start, "\n".join(texts), field, value)
