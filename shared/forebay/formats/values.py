"""The kinds of value that the keys of a format take."""

import re
from datetime import time
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    PlainValidator,
    model_validator,
)

from forebay.file_settings import CHECKS, MAX_NAME_LENGTH, check_timezone

MAX_ITEMS = 2000
MAX_COLUMN = 100_000
#: What `date` may be instead of a pattern.
NAMED_PATTERNS = ("iso", "epoch", "epoch_ms", "serial")
PATTERN_CODES = "YymdjbBaAHIMSfpz%"

Item = TypeVar("Item")


class Keys(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


def _column(value: Any) -> int | str:
    if type(value) is int and 0 <= value <= MAX_COLUMN:
        return value
    if isinstance(value, str) and not re.fullmatch(r"\s*|-[0-9]+", value):
        return value.strip()
    raise ValueError("give a column's number, counted from 0, or its title")


def _delimiter(text: str) -> str:
    names = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
    text = re.sub(r"\\x([0-7][0-9a-fA-F])", lambda code: chr(int(code[1], 16)), text)
    text = names.get(text.lower(), text)
    if not 0 < len(text) <= 8 or any(sign in text for sign in '"\r\n\0'):
        raise ValueError('use a text such as ";", or one of: tab, space')
    # Cells are trimmed anyway.
    return text.strip(" ") or " "


def _pattern(text: str) -> str:
    if text.lower() in NAMED_PATTERNS:
        return text.lower()
    text = text.replace("%T", "%H:%M:%S").replace("%F", "%Y-%m-%d").replace("%-", "%")
    codes = re.findall("%(.?)", text)
    if not codes:
        raise ValueError(f'use codes as in "%d/%m/%Y", or one of: {", ".join(NAMED_PATTERNS)}')
    for code in codes:
        if not code or code not in PATTERN_CODES:
            raise ValueError(f"%{code} is not one of the codes %{' %'.join(PATTERN_CODES)}")
    return text


def _expression(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as problem:
        raise ValueError(f"this is no regular expression: {problem}") from None
    return text


def _clock(value: Any) -> time:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?", str(value))
    if not match:
        raise ValueError('use a time of day such as "09:00"')
    return time(int(match[1]), int(match[2]))


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


Column = Annotated[int | str, PlainValidator(_column, json_schema_input_type=int | str)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(lambda text: text.replace("\u00a0", " ")),
]
Delimiter = Annotated[str, AfterValidator(_delimiter)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Expression = Annotated[str, AfterValidator(_expression)]
Encoding = Annotated[str, AfterValidator(CHECKS["encoding"])]
Zone = Annotated[str, AfterValidator(check_timezone)]
Clock = Annotated[time, BeforeValidator(_clock)]
#: One item may stand without brackets.
Several = Annotated[tuple[Item, ...], BeforeValidator(_listed), Field(max_length=MAX_ITEMS)]


class Source(Keys):
    """A text that is given, or is the first group of an expression in the name or the preamble."""

    text: Name | None = None
    file_name: Expression | None = None
    preamble: Expression | None = None
    case: Literal["lower", "upper"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str | int) else value

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(each is not None for each in (self.text, self.file_name, self.preamble)) != 1:
            raise ValueError("give a text, or one of {file_name: ...} and {preamble: ...}")
        return self


class ZoneRule(Keys):
    """The zone of the clock times before `until`."""

    zone: Zone
    until: NaiveDatetime | None = None
    #: The change came by then, but at a time that differs from file to file and so is asked.
    varies: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"zone": value} if isinstance(value, str) else value
