"""Reads a page of rows by where they lie, so that the last is as quick as the first."""

from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal

from forebay.store.database import Row, Transaction, as_time
from forebay.store.user_tables import UserTables
from forebay_api.stored_rows import job_ids
from forebay_api.tables.model import MAX_CELL, RowFilter, RowPage, TableRow
from forebay_api.tables.sheets import TIME, Sheet

FIRST_WINDOW = 8192
MAX_ROWS_TO_LOCATE = 50_000
_LONG = ("TEXT", "VARCHAR", "JSON")


@dataclass(frozen=True)
class _Reader:
    tables: UserTables
    sheet: Sheet
    first: int
    last: int

    async def rows(self, start: int, limit: int, *, backwards: bool = False) -> list[Row]:
        """From a place, in ever wider windows, as PostgreSQL sorts all of a range of places."""
        rows: list[Row] = []
        window, step = FIRST_WINDOW, -1 if backwards else 1
        start = min(start, self.last) if backwards else max(start, self.first)
        while len(rows) < limit and self.first <= start <= self.last:
            end = min(max(start + step * window, self.first), self.last)
            rows += await self.tables.run(self._sql(start, end, limit - len(rows)))
            start, window = end + step, window * 4
        return rows[::step]

    def _sql(self, start: int, end: int, limit: int) -> str:
        sheet, tables = self.sheet, self.tables
        key, place = ("r.id", "r.id") if sheet.ids else (f"r.{tables.row_id}", tables.row_place)
        low, high = map(str if sheet.ids else tables.row_id_at, sorted((start, end)))
        cells = [
            f"substr(CAST({sql} AS TEXT), 1, {MAX_CELL + 1})"
            if column.type.startswith(_LONG)
            else sql
            for sql, column in zip(sheet.cells, sheet.summary.columns, strict=True)
        ]
        named = "".join(f", {sql} AS _{number}" for number, sql in enumerate(cells))
        return (
            f"SELECT {place} AS place, {sheet.job} AS job, {sheet.line} AS line{named}"
            f" FROM {sheet.table} r {sheet.joins}"
            f" WHERE {key} >= {low} AND {key} <= {high} AND {sheet.condition}"
            f" ORDER BY {key} {'DESC' if end < start else ''} LIMIT {limit}"
        )


async def _places(tables: UserTables, sheet: Sheet) -> tuple[int, int]:
    """Between which its rows lie. A small job's are not looked for in all of a large table."""
    if sheet.by_index:
        (found,) = await tables.run(
            "SELECT min(place) AS low, max(place) AS high, count(*) AS size FROM"
            f" (SELECT {tables.row_place} AS place {sheet.by_index} LIMIT {MAX_ROWS_TO_LOCATE}) p"
        )
        if 0 < found["size"] < MAX_ROWS_TO_LOCATE:
            return found["low"], found["high"]
    return 0, await tables.last_place(sheet.table)


async def page_of(transaction: Transaction, sheet: Sheet, wanted: RowFilter) -> RowPage:
    tables = transaction.user_tables()
    first, last = sheet.ids or await _places(tables, sheet)
    reader = _Reader(tables, sheet, first, last)
    if wanted.before:
        rows = await reader.rows(int(wanted.before) - 1, wanted.limit, backwards=True)
        rows = rows if len(rows) == wanted.limit else await reader.rows(first, wanted.limit)
    elif wanted.after:
        rows = await reader.rows(int(wanted.after) + 1, wanted.limit)
    else:
        rows = await reader.rows(first + int((last - first) * wanted.at), wanted.limit)
        if wanted.at and len(rows) < wanted.limit:
            rows = await reader.rows(last, wanted.limit, backwards=True)
    if not rows:
        return RowPage(table=sheet.summary, items=[], previous=None, next=None)
    top, bottom = rows[0]["place"], rows[-1]["place"]
    ids = await job_ids(transaction.execute, (row["job"] for row in rows))
    return RowPage(
        table=sheet.summary,
        items=[_shown(sheet, row, ids.get(row["job"])) for row in rows],
        previous=str(top) if await reader.rows(top - 1, 1, backwards=True) else None,
        next=str(bottom) if await reader.rows(bottom + 1, 1) else None,
    )


def _shown(sheet: Sheet, row: Row, job_id: str | None) -> TableRow:
    cells = [
        None if (value := row[f"_{number}"]) is None else _text(value, column.type)
        for number, column in enumerate(sheet.summary.columns)
    ]
    return TableRow(
        job_id=job_id,
        line=row["line"],
        cells=[cell and cell[:MAX_CELL] for cell in cells],
        cut=[number for number, cell in enumerate(cells) if cell and len(cell) > MAX_CELL],
    )


def _text(value: object, sql_type: str) -> str:
    if sql_type == "BOOLEAN" and isinstance(value, int):
        return "true" if value else "false"
    match as_time(value) if sql_type == TIME else value:
        case datetime() | date() | time() as moment:
            return moment.isoformat().replace("+00:00", "Z")
        case bytes(content):
            return content[:MAX_CELL].hex()
        case Decimal() as number:
            return format(number, "f")
        case other:
            return str(other)
