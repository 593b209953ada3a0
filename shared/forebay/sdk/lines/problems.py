"""The `errors` list of an importer or validator, and how its entries become findings."""

import re
from typing import Any

from forebay.findings import Findings
from forebay.jobs import MAX_FINDINGS

Errors = list[Any]

_NAMED_LINE = re.compile(r"\bline (\d{1,9})\b", re.IGNORECASE)
_NOT_KEPT = {"Error": "Only the first errors are kept."}


class NotANumberError(ValueError):
    """A text that was given a unit does not spell a number. The file is at fault."""


class Problem(dict[str | None, str]):
    """An entry that Forebay's own functions append. It also knows its rule and field."""

    def __init__(self, error_type: str | None, message: str, rule: str, field: str | None) -> None:
        super().__init__({error_type: message})
        self.rule = rule
        self.field = field


def report(
    errors: Errors, first: int, findings: Findings, line: int | None, rule: str, *, exact: bool
) -> None:
    """Report `errors[first:]`. Unless `line` is `exact`, one that a message names is preferred."""
    for index in range(first, len(errors)):
        entry = errors[index]
        message = " ".join(map(str, entry.values())) if isinstance(entry, dict) else str(entry)
        named = None if exact else _NAMED_LINE.search(message)
        findings.error(
            message,
            rule=entry.rule if isinstance(entry, Problem) else rule,
            line=int(named[1]) if named else line,
            field=entry.field if isinstance(entry, Problem) else None,
        )
        if index >= MAX_FINDINGS:
            errors[index] = _NOT_KEPT
