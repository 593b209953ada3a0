"""The one warning that counts the kinds of record which an importer does not read."""

from collections import Counter

from forebay.findings import Findings

_MAX_KINDS_NAMED = 10


def warn_of_passed_over(findings: Findings, what: str, ignored: Counter[str]) -> None:
    """`what` begins the sentence, as in "Annotation lines". Without any, nothing is said."""
    ignored = +ignored
    if ignored:
        kinds = [f"{kind} ({count:,})" for kind, count in ignored.most_common(_MAX_KINDS_NAMED)]
        more = " and others" if len(ignored) > len(kinds) else ""
        message = f"{what} were passed over, {ignored.total():,} in all: {', '.join(kinds)}{more}."
        findings.warn(message, rule="ignored")
