"""JChat's HTML logs. Each message is a comment; the year and month are not in the file."""

import re
from collections.abc import Iterator
from datetime import MAXYEAR, UTC, datetime, timedelta

import polars as pl

from forebay.records import NAME, TIME
from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay_parser.importers.tracks.html_tokens import HtmlTokens
from forebay_parser.importers.tracks.jchat_html import MessageFinder
from forebay_parser.importers.tracks.literals import is_printable, literal
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over
from forebay_parser.importers.tracks.rollover import is_sorted

_START = re.compile(r"\W*(?:!doctype[^>]*>\s*<)?html\b.*<style.*msgcontent", re.I | re.S)
_STAMP = r"^\[(?:0[1-9]|[12][0-9]|3[01])(?:[01][0-9]|2[0-3])(?:[0-5][0-9]){2}[A-IK-Z]\]$"
_HOURS_EAST = {
    "Z": 0,
    **{letter: hours for hours, letter in enumerate("ABCDEFGHIKLM", 1)},
    **{letter: -hours for hours, letter in enumerate("NOPQRSTUVWXY", 1)},
}
_FIRST_YEAR = 1990
_OUT_OF_ORDER = timedelta(hours=1)
_HALF_MONTH_DAYS, _WHOLE_MONTH_DAYS = 15, 26
_PIECE_OF = {"time": "time", "platform": "sender", "text": "content"}


class JChat(ColumnImporter):
    name = "JChat"

    def claims(self, file: InputFile) -> bool:
        return bool(_START.match("\n".join(file.head[:20])[:2000]))

    def read(self, file: InputFile) -> Iterator[Batch]:
        finder, log = MessageFinder(file), _Log(file)
        for messages, tokens in finder.messages():
            if messages.height and (comments := log.comments(messages, tokens)).height:
                yield Batch("comments", comments)
        warn_of_passed_over(file.findings, "Entries that are no messages", finder.passed_over)


class _Log:
    """Turns messages into comments, in order, since each time depends on the one before."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._findings = file.findings
        #: Counted from January of the year 0.
        self._months: int | None = None
        self._day: int | None = None
        self._since, self._has_turned = timedelta(), False

    def comments(self, messages: pl.DataFrame, tokens: HtmlTokens) -> pl.DataFrame:
        sender = pl.col("sender").str.normalize("NFC").str.strip_chars().str.head(4)
        sender = sender.str.strip_chars()
        text = pl.col("content").str.replace_all("\n", "", literal=True)
        messages = messages.with_columns(
            time=self._times(messages, tokens),
            platform=pl.when((sender != "") & is_printable(sender)).then(sender),
            text=text.str.replace_all("  +", " ").str.strip_chars(" \t").replace("", None),
        )
        self._report_absent(messages.filter(pl.col("platform").is_null()), "sender")
        # The text is what follows the sender, whose absence has been reported.
        self._report_absent(messages.filter("has_sender", pl.col("text").is_null()), "text")
        sound = messages.drop_nulls(list(_PIECE_OF))
        self._mark(sound, tokens)
        platform = pl.col("platform").cast(NAME)
        return sound.select(
            "line", "time", platform, "text", quadgraph=platform, comment_type=pl.lit("JChat")
        )

    def _times(self, messages: pl.DataFrame, tokens: HtmlTokens) -> pl.Series:
        def digits(place: int) -> pl.Expr:
            return pl.col("sound").str.slice(place, 2).cast(pl.Int64)

        stamp, day, months = pl.col("stamp"), pl.col("day"), pl.col("months")
        upper = stamp.str.to_uppercase()
        stamps = messages.select(
            stamp=pl.when(pl.col("time_start").is_not_null()).then("time").str.strip_chars(),
            line=tokens.lines_at(messages["time_start"]),
        ).with_columns(sound=pl.when(upper.str.contains(_STAMP)).then(upper))
        stamps = stamps.with_columns(day=digits(1))
        self._report_absent(messages.filter(stamps["stamp"].is_null()), "time")
        problem = "is not a time of the form [DDHHMMSSz], where z is a zone letter but not J"
        self._report_time(stamps.filter(stamp.is_not_null(), day.is_null()), pl.lit(problem))
        if not (days := stamps["day"].drop_nulls()).len():
            return days.cast(TIME).clear(stamps.height)

        hours = digits(3) - pl.col("sound").str.slice(9, 1).replace_strict(_HOURS_EAST)
        since = pl.duration(days=day - 1, hours=hours, minutes=digits(5), seconds=digits(7))
        stamps, start = stamps.with_columns(since=since), self._months or self._first_month()
        stamps = stamps.with_columns(months=self._turns(stamps).cum_sum() + start)
        self._months, self._day = stamps["months"].drop_nulls()[-1], days[-1]
        self._since = stamps["since"].drop_nulls()[-1]
        year, month = months // 12, months % 12 + 1
        first = pl.date(year, month, 1)
        exists = (day <= first.dt.days_in_month()) & (year <= MAXYEAR)
        stamps = stamps.with_columns(time=pl.when(exists).then(first.cast(TIME) + since))
        # A month that only stands in for the answer proves nothing against the file.
        if not self._findings.questions.keys() & {"year", "month", "row_order"}:
            lack = pl.format(
                "is on day {}, which {}-{} does not have", day, year, month.cast(str).str.zfill(2)
            )
            self._report_time(stamps.filter(day.is_not_null(), pl.col("time").is_null()), lack)
        return stamps["time"]

    def _turns(self, stamps: pl.DataFrame) -> pl.Series:
        """By how many months each message follows the one before."""
        day, since = pl.col("day"), pl.col("since")
        step = day - day.forward_fill().shift().fill_null(pl.lit(self._day, pl.Int64))
        # Around midnight, senders' clocks and zones differ in the day.
        is_earlier = since + _OUT_OF_ORDER < since.forward_fill().shift().fill_null(self._since)
        turns = ((step < 0) & is_earlier).fill_null(False)
        # Logs that were pasted together may overlap, also back into the month before.
        has_turned = (turns.cum_sum() > 0) | self._has_turned
        longest = pl.when(has_turned).then(_HALF_MONTH_DAYS).otherwise(_WHOLE_MONTH_DAYS)
        doubted = ((turns & (step > -_HALF_MONTH_DAYS)) | (step > longest)).fill_null(False)
        steps = stamps.select("line", turns=turns.cast(pl.Int64), doubted=doubted)
        self._has_turned |= bool(steps["turns"].sum())
        lines = steps["line"].filter(steps["doubted"])
        if lines.len() and not is_sorted(self._file, lines[0], "month", "unsorted"):
            return steps["turns"] - steps["doubted"].cast(pl.Int64)
        return steps["turns"]

    def _first_month(self) -> int:
        today = datetime.now(UTC)
        question = "A JChat log gives only days. In which {} was its first message sent?"
        year = int(self._file.require("year", question.format("year"), str(today.year)))
        month = int(self._file.require("month", question.format("month (1-12)"), str(today.month)))
        if year < _FIRST_YEAR:
            message = f"The setting 'year' is {year}, but a JChat log is of {_FIRST_YEAR} or later."
            raise FileError(message, rule="time", field="year")
        return year * 12 + month - 1

    def _report_time(self, stamps: pl.DataFrame, problem: pl.Expr) -> None:
        message = pl.format("{} {}", literal(pl.col("stamp")), problem)
        self._findings.errors(stamps, message, rule="time", field="time")

    def _report_absent(self, messages: pl.DataFrame, piece: str) -> None:
        problem = pl.lit(f"The message has no {piece}.")
        self._findings.errors(messages, problem, rule="fields", field=piece)

    def _mark(self, messages: pl.DataFrame, tokens: HtmlTokens) -> None:
        if not (trace := self._findings.trace):
            return
        last_lines = tokens.lines_at(messages["content_end"])
        wanted = messages.filter(pl.col("line") < trace.lines.stop, last_lines >= trace.lines.start)
        for message in wanted.iter_rows(named=True):
            for field, piece in _PIECE_OF.items():
                start, end = message[f"{piece}_start"], message[f"{piece}_end"]
                trace.mark(*tokens.place_of(start), tokens.text[start:end], field, message[field])
