"""XML as an element tree whose elements know their lines and can be recorded."""

from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

from forebay.errors import FileError
from forebay.sdk.lines.source import FileObject
from forebay.sdk.lines.tokens import Place

Position = tuple[int, int]

_VALUES = frozenset({"text", "get", "attrib", "findtext"})


class Element(ElementTree.Element):
    sourceline = 0
    _file: FileObject | None = None
    _column = 0
    _text_start: Position | None = None

    def __getattribute__(self, name: str) -> Any:
        # Reading a value tells which line the importer is at.
        if name in _VALUES and self._file:
            self._file.cursor.follow(self.sourceline)
        return super().__getattribute__(name)

    def record(
        self, tool: str, field: str, value: object, units: object = None, xml_part: str = "text"
    ) -> None:
        """`xml_part` is "text", or "opening" for a value from the attributes."""
        if self._file is None:
            return
        cursor = self._file.cursor
        cursor.follow(self.sourceline)
        if cursor.file.findings.trace is None:
            return
        line, column, ending = self.sourceline, self._column, ">"
        if xml_part == "text":
            if self._text_start is None:
                return
            (line, column), ending = self._text_start, "<"
        text = self._file.text_from(line, column, ending) + (">" if ending == ">" else "")
        Place(cursor, line, column, text).record(field, value, units)


def parse(
    file_object: str | IO[Any], highlighted_file: FileObject | None = None
) -> "ElementTree.ElementTree[Any]":
    """Read the whole document. One that declares entities is refused."""
    parser = expat.ParserCreate(namespace_separator="}")
    builder = ElementTree.TreeBuilder(element_factory=Element)
    just_opened: list[Any] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        named = {_qualified(name): value for name, value in attributes.items()}
        element: Any = builder.start(_qualified(tag), named)
        element.sourceline, element._column = parser.CurrentLineNumber, parser.CurrentColumnNumber
        element._file = highlighted_file
        just_opened[:] = [element]
        if highlighted_file:
            highlighted_file.cursor.show_progress()

    def data(text: str) -> None:
        if just_opened:
            just_opened.pop()._text_start = parser.CurrentLineNumber, parser.CurrentColumnNumber
        builder.data(text)

    def end(tag: str) -> None:
        just_opened.clear()
        builder.end(_qualified(tag))

    def refuse(*declaration: object) -> None:
        raise FileError("XML entities are not read.", rule="xml", line=parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = data, refuse
    try:
        if hasattr(file_object, "read"):
            parser.Parse(file_object.read(), True)
        else:
            with open(file_object, "rb") as stream:  # noqa: PTH123
                parser.ParseFile(stream)
    except expat.ExpatError as fault:
        message = f"The XML is not well formed: {expat.ErrorString(fault.code)}."
        raise FileError(message, rule="xml", line=fault.lineno) from None
    except (LookupError, ValueError) as fault:
        message = f"The XML cannot be read in the encoding that it declares: {fault}."
        raise FileError(message, rule="encoding", line=1) from None
    return ElementTree.ElementTree(builder.close())


def _qualified(name: str) -> str:
    return "{" + name if "}" in name else name
