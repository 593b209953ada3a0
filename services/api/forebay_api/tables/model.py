"""What is asked of tables, and what is answered."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

MAX_CELL = 10_000

Cursor = Annotated[str, Field(pattern=r"^[0-9]{1,15}$")]


class TableColumn(BaseModel):
    name: str
    type: str


class TableSummary(BaseModel):
    id: str
    group: Literal["table", "kind", "graph"]
    domain: str | None = None
    name: str
    sql_name: str = Field(description="The table or view that has its rows.")
    row_count: int | None = Field(description="Null for a kind, whose rows are not counted.")
    columns: list[TableColumn]


class TableList(BaseModel):
    items: list[TableSummary]


class RowFilter(BaseModel):
    job: str | None = None
    after: Cursor | None = Field(None, description="A page's `next`.")
    before: Cursor | None = Field(None, description="A page's `previous`.")
    at: float = Field(
        0, ge=0, le=1, description="Without a cursor, about how far in. 1 is the end."
    )
    limit: int = Field(50, ge=1, le=500)


class TableRow(BaseModel):
    job_id: str | None = Field(description="Null for a row that was added outside Forebay.")
    line: int | None
    cells: list[str | None] = Field(description="As text, so that no digit is lost. Bytes in hex.")
    cut: list[int] = Field(description=f"The cells that go on beyond {MAX_CELL} characters.")


class RowPage(BaseModel):
    table: TableSummary
    items: list[TableRow]
    previous: str | None
    next: str | None
