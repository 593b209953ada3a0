"""Reads a loaded table in the order of its files and lines, with one type whatever the store."""

import contextlib
from collections.abc import AsyncGenerator

import polars as pl

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.export.columns import TABLE_SOURCE, TEXT
from forebay.file_settings import did_you_mean
from forebay.records import TIME, Columns
from forebay.store.database import Read, Transaction
from forebay.tables.made import JOB, LINE, PART, MadeTable, find_tables, hide_columns
from forebay.tables.names import quoted
from forebay_api.export.sources import looked_up, ranks_of, sources

MAX_DIGITS = 38

_READ_AS: Columns = {
    **dict.fromkeys(("boolean", "integer", "bigint"), pl.Int64()),
    **dict.fromkeys(("fixed", "float"), pl.Float64()),
    "binary": pl.Binary(),
}
_TYPES: Columns = {
    **_READ_AS,
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "time": pl.Time(),
    "timestamp": pl.Datetime("us"),
    "timestamptz": TIME,
}


async def table_names(read: Read, caller: Clearance) -> dict[str, str]:
    """The SQL name of each `DOMAIN.TABLE` that the caller may know of."""
    rows = await read(
        "SELECT domain, name, sql_name FROM made_tables t WHERE EXISTS ("
        " SELECT 1 FROM table_loads l JOIN jobs j ON j.rank = l.job"
        f" WHERE l.table_id = t.id AND {caller.admits_all_of('j')}) ORDER BY domain, name"
    )
    return {f"{row['domain']}.{row['name']}": row["sql_name"] for row in rows}


async def sql_name_of(read: Read, name: str, caller: Clearance) -> str:
    names = await table_names(read, caller)
    if name not in names and name not in names.values():
        hint = did_you_mean(name, list(names)) if names else "None is loaded yet."
        raise NotFoundError(f"There is no table '{name}'. {hint}")
    return names.get(name, name)


class TableRows:
    def __init__(self, scan: Transaction, table: MadeTable) -> None:
        self._scan = scan
        self._table = table
        self._own = [one for one in table.columns if one.name not in (JOB, LINE)]
        self.columns: Columns = {one.name: _TYPES.get(one.type, TEXT) for one in self._own}
        self.columns |= zip(TABLE_SOURCE, (TEXT, pl.Int64()), strict=True)
        self._condition = "TRUE"
        self._jobs = pl.DataFrame()

    @classmethod
    async def find(cls, scan: Transaction, sql_name: str, caller: Clearance) -> "TableRows":
        for table in await find_tables(scan.execute, "sql_name = $1", sql_name):
            if await scan.user_tables().is_there(table):
                await hide_columns(scan.execute, table, caller)
                return cls(scan, table)
        raise NotFoundError(f"The table {sql_name} has been dropped.")

    async def choose(self, job_id: str | None, caller: Clearance) -> None:
        ranks = await ranks_of(self._scan, job_id, caller)
        self._jobs = await sources(self._scan, ranks, caller)
        if ranks is not None or caller.level is not None:
            # All the rows of a grown file are as private as its latest version.
            admitted = await self._scan.execute(
                "SELECT j.rank FROM table_loads l JOIN jobs latest ON latest.rank = l.job"
                " JOIN jobs j ON j.chain = latest.chain"
                f" WHERE l.table_id = $1 AND {caller.admits_all_of('latest')}",
                self._table.id,
            )
            shown = {row["rank"] for row in admitted} & set(self._jobs["job"])
            self._condition = f"{JOB} IN ({', '.join(map(str, [0, *shown]))})"

    async def size_decimals(self) -> None:
        """Give each column of exact numbers a decimal type, if one holds all its values."""
        for name in (one.name for one in self._own if one.type == "decimal"):
            whole = scale = 0
            async with contextlib.aclosing(self._selected({quoted(name): TEXT})) as frames:
                async for frame in frames:
                    texts = frame.to_series().drop_nulls()
                    parts = texts.str.extract_groups(r"^-?([0-9]+)\.?([0-9]*)$").struct.unnest()
                    digits = parts.select(pl.all().str.len_bytes().fill_null(MAX_DIGITS + 1).max())
                    whole, scale = max(whole, digits[0, 0] or 0), max(scale, digits[0, 1] or 0)
            if whole + scale <= MAX_DIGITS:
                self.columns[name] = pl.Decimal(MAX_DIGITS, scale)

    def frames(self) -> AsyncGenerator[pl.DataFrame]:
        cells = {}
        for one in self._own:
            name = quoted(one.name)
            cell = f"CAST({name} AS INTEGER)" if one.type == "boolean" else name
            cells[cell] = _READ_AS.get(one.type, TEXT)
        parts = [PART] if PART in self.columns else []
        return self._selected(cells, f"ORDER BY {', '.join([JOB, *parts, LINE])}")

    def completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = looked_up(rows, "job", self._jobs)
        cells = [*(f"c{at}" for at in range(len(self._own))), "job_id", "line"]
        return rows.select(
            _typed(pl.col(cell), type_).alias(name)
            for cell, (name, type_) in zip(cells, self.columns.items(), strict=True)
        )

    def _selected(self, cells: Columns, order: str = "") -> AsyncGenerator[pl.DataFrame]:
        sql = (
            f"SELECT {', '.join([*cells, JOB, LINE])} FROM {self._table.sql_name}"
            f" WHERE {self._condition} {order}"
        )
        columns = {f"c{at}": type_ for at, type_ in enumerate(cells.values())}
        return self._scan.frames(sql, {**columns, "job": pl.Int64(), "line": pl.Int64()})


def _typed(cell: pl.Expr, type_: pl.DataType) -> pl.Expr:
    if type_ == pl.Datetime:
        clock = cell.str.replace(" ", "T", literal=True).str.replace(r"(Z|\+00)$", "")
        return clock.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us").cast(type_)
    if type_ == pl.Date:
        return cell.str.to_date("%Y-%m-%d")
    return cell.str.to_time("%H:%M:%S%.f") if type_ == pl.Time else cell.cast(type_)
