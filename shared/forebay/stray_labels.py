"""Cells that stand in a list of names, but name nothing."""

import re

# Only words that label a spreadsheet's sum. A ship may well be called Max or Count Basie.
_TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|totaal|totale|summe|gesamt(ergebnis)?):?( \d+)?")


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def is_fence(cell: str) -> bool:
    """Of Markdown, as it is around a table that was copied from a page or a chat."""
    return cell.startswith(("```", "~~~"))
