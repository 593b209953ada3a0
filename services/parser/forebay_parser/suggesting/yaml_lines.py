"""Lines of YAML with comments. Whatever a sample holds stays one text or one comment."""

import json
import re
import textwrap

from forebay.jobs import printable

_WIDTH = 72


def comment(text: str, indent: str = "") -> list[str]:
    return [f"{indent}# {line}" for line in textwrap.wrap(printable(text), _WIDTH - len(indent))]


def entry(key: str, value: object, note: str = "") -> list[str]:
    return [*comment(note), f"{key}: {inline(value)}"]


def open_entry(key: str, example: object, note: str) -> list[str]:
    """One for the user to fill in."""
    return [*comment(note), f"# {key}: {inline(example)}"]


def inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return inline(value[0]) if len(value) == 1 else f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str) and re.fullmatch(r"(?i)(?!null$)[a-z][\w/]*", value, re.ASCII):
        return value
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
