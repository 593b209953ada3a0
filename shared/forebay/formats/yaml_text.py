"""Safe YAML in which values stay as they were typed: station 0123 is not the number 123."""

import re
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

MAX_VALUES = 100_000


class _AsTyped(SafeConstructor):
    def as_typed(self, node: ScalarNode) -> int | str:
        return int(node.value) if re.fullmatch("0|[1-9][0-9]{0,8}", node.value) else node.value


for _tag in ("int", "float", "bool", "timestamp"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_tag}", _AsTyped.as_typed)


def load(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _AsTyped
    root = yaml.compose(_spaced(text))
    # Aliases let a short text stand for a huge or endless one.
    waiting = [root]
    for _ in range(MAX_VALUES):
        if not waiting:
            return yaml.constructor.construct_document(root) if root else None
        if isinstance(node := waiting.pop(), MappingNode):
            waiting += [part for pair in node.value for part in pair]
        elif isinstance(node, SequenceNode):
            waiting += node.value
        if len(waiting) > MAX_VALUES:
            break
    raise ValueError(f"it stands for more than {MAX_VALUES:,} values")


def _spaced(text: str) -> str:
    """What is copied from a web page is laid out with no-break spaces."""
    layout = "(?m)^[- \u00a0]+|[:,][ \u00a0]+"
    return re.sub(layout, lambda match: match[0].replace("\u00a0", " "), text)


def line_of(text: str, place: Sequence[int | str]) -> int | None:
    """The line of the key at a place, or of the nearest that holds it."""
    try:
        node, line = YAML(typ="safe", pure=True).compose(_spaced(text)), None
    except (YAMLError, RecursionError):
        return None
    for step in place:
        if isinstance(node, MappingNode):
            found = [(key, value) for key, value in node.value if key.value == step]
        else:
            items = node.value if isinstance(node, SequenceNode) else []
            found = [(item, item) for index, item in enumerate(items) if index == step]
        if not found:
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line
