"""Files that are joined lose a line ending if the first lacks its last one."""

import polars as pl

from forebay.findings import Findings

_MESSAGE = "The line seems to hold two records. Put each on a line of its own."


def report_joined(lines: pl.DataFrame, findings: Findings) -> None:
    """For formats that would take the second record for a label or spare fields of the first."""
    findings.errors(lines, pl.lit(_MESSAGE), rule="fields")
