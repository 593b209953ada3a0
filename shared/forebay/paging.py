"""Lists that are given a page at a time."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, Field

MAX_PAGE_SIZE = 1000

Item = TypeVar("Item")


def cursor_field(pattern: str) -> Any:
    return Field(None, pattern=pattern, description="A page's `next`.")


def limit_field(default: int) -> Any:
    return Field(default, ge=1, le=MAX_PAGE_SIZE)


class Paged(BaseModel):
    """Which page is wanted. The cursor names its first item."""

    cursor: str | None = cursor_field(r"^[0-9]{1,18}$")
    limit: int = limit_field(100)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None

    @classmethod
    def of(cls, found: Sequence[Item], wanted: Paged, cursor: Callable[[Item], object]) -> Self:
        """Look for one more than the limit, which tells whether another page follows."""
        following = str(cursor(found[wanted.limit])) if len(found) > wanted.limit else None
        return cls(items=list(found[: wanted.limit]), next=following)
