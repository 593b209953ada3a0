"""Collects a file's errors, warnings and questions, in bounded memory however bad the file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forebay.jobs import MAX_FINDINGS, Finding, Question, Remarks

if TYPE_CHECKING:
    import polars as pl

    from forebay.trace import Trace


class Findings:
    """Keeps the first errors by line, and counts them all."""

    def __init__(self, earlier: Remarks | None = None) -> None:
        earlier = earlier or Remarks()
        #: Set while someone wants to know which spans of the text were used.
        self.trace: Trace | None = None
        #: Starts each message while a part that has its own line numbers is read, such as a sheet.
        self.prefix = ""
        self.error_count = earlier.error_count
        self.questions = {question.key: question for question in earlier.questions}
        self.unmapped = set(earlier.unmapped)
        self._errors = list(earlier.errors)
        self._warnings = list(earlier.warnings)
        self._last_listed_line: int | None = None

    def error(
        self, message: str, *, rule: str, line: int | None = None, field: str | None = None
    ) -> None:
        self.error_count += 1
        message = self.prefix + message
        if (
            self.trace
            and line
            and line in self.trace.lines
            and len(self.trace.errors) < MAX_FINDINGS
        ):
            self.trace.errors.append(Finding(line=line, field=field, rule=rule, message=message))
        if self._would_list(line):
            self._errors.append(Finding(line=line, field=field, rule=rule, message=message))
        if len(self._errors) >= 2 * MAX_FINDINGS:
            self._errors = _first(self._errors)
            self._last_listed_line = self._errors[-1].line or 0

    def errors(
        self, rows: pl.DataFrame, message: pl.Expr, *, rule: str, field: str | None = None
    ) -> None:
        """One error for each of `rows`, which has a `line` column and what `message` needs."""
        listed, total = 0, rows.height
        if self.trace:
            rows = rows.filter(rows["line"] >= self.trace.lines.start)
        if rows.height and (self.trace or self._would_list(rows["line"].min())):
            first = rows.sort("line").head(MAX_FINDINGS)
            listed = first.height
            for line, text in first.select("line", message.alias("message")).iter_rows():
                self.error(text, rule=rule, line=line, field=field)
        self.error_count += total - listed

    def warn(
        self, message: str, *, rule: str, line: int | None = None, field: str | None = None
    ) -> None:
        if len(self._warnings) < MAX_FINDINGS:
            message = self.prefix + message
            self._warnings.append(Finding(line=line, field=field, rule=rule, message=message))

    def ask(self, key: str, message: str, suggestion: str | None = None) -> None:
        if len(self.questions) < MAX_FINDINGS:
            question = Question(key=key, message=self.prefix + message, suggestion=suggestion)
            self.questions.setdefault(key, question)

    def absorb(self, other: Findings) -> None:
        """Take over the errors and warnings of a part of the file."""
        self.error_count += other.error_count
        self._errors = _first(self._errors + other._errors)
        self._warnings = _first(self._warnings + other._warnings)

    def remarks(self) -> Remarks:
        """Errors outrank questions: nobody is asked about a file that cannot be stored."""
        return Remarks(
            errors=_first(self._errors),
            error_count=self.error_count,
            warnings=_first(self._warnings),
            questions=[] if self.error_count else list(self.questions.values()),
            unmapped=sorted(self.unmapped)[:MAX_FINDINGS],
        )

    def _would_list(self, line: object) -> bool:
        limit = self._last_listed_line
        return limit is None or not isinstance(line, int) or line < limit


def _first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.line or 0)[:MAX_FINDINGS]
