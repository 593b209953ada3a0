"""All that can be shown as pages: loaded tables, the kinds that have no picture, and graphs."""

from dataclasses import dataclass

from forebay.errors import NotFoundError, WrongStateError
from forebay.jobs import printable
from forebay.store.database import Read, Transaction
from forebay.tables.made import JOB, LINE, MadeTable, find_tables, hide_columns
from forebay.tables.names import quoted
from forebay_api.stored_rows import Scope
from forebay_api.tables.model import TableColumn, TableSummary

TEXT, NUMBER, TIME = "TEXT", "DOUBLE PRECISION", "TIMESTAMPTZ"


def _typed(kind: str, alias: str, names: str) -> dict[str, tuple[str, str]]:
    return {name: (kind, f"{alias}.{name}") for name in names.split()}


_KINDS = {
    "comments": _typed(TIME, "r", "time")
    | _typed(TEXT, "n", "platform")
    | _typed(TEXT, "r", "comment_type text"),
    "contacts": _typed(TIME, "r", "time")
    | _typed(TEXT, "n", "platform sensor")
    | _typed(NUMBER, "r", "latitude longitude bearing_deg ambiguous_bearing_deg range_m")
    | _typed(NUMBER, "r", "frequency_hz orientation_deg speed_m_s")
    | _typed(TEXT, "r", "track_number name classification remarks"),
    "activations": _typed(TIME, "r", "start_time end_time")
    | _typed(TEXT, "n", "platform sensor")
    | _typed(TEXT, "r", "name remarks"),
}
_TRIPLES = (
    _typed(TEXT, "r", "subject")
    | _typed(TEXT, "f", "predicate")
    | _typed(TEXT, "r", "object")
    | _typed(TEXT, "f", "datatype language")
)


@dataclass(frozen=True)
class Sheet:
    """SQL in which the stored row is `r`."""

    summary: TableSummary
    table: str
    cells: list[str]
    job: str
    line: str = "r.line"
    joins: str = ""
    condition: str = "TRUE"
    #: The range of `r.id`, if that orders its rows. Otherwise their places in the table do.
    ids: tuple[int, int] | None = None
    #: FROM and WHERE, if an index leads to just its rows among all those of the table.
    by_index: str | None = None


async def list_sheets(read: Read, scope: Scope) -> list[TableSummary]:
    tables = [_loaded(table, count, scope) for table, count in await _tables(read, scope)]
    sheets = [*tables, *await _kinds(read, scope), *await _graphs(read, scope)]
    return [sheet.summary for sheet in sheets]


async def find_sheet(transaction: Transaction, scope: Scope, sheet_id: str) -> Sheet:
    read = transaction.execute
    for table, count in await _tables(read, scope, printable(sheet_id)):
        if not await transaction.user_tables().is_there(table):
            raise WrongStateError(f"The table {table.sql_name} was dropped outside Forebay.")
        there = await transaction.user_tables().declared(table)
        table.columns = [column for column in table.columns if column.name in there]
        return _loaded(table, count, scope)
    for sheet in await (_kinds if sheet_id in _KINDS else _graphs)(read, scope):
        if sheet.summary.id == sheet_id:
            return sheet
    raise NotFoundError(f"There is no table {sheet_id!r}.")


async def _tables(read: Read, scope: Scope, only: str = "") -> list[tuple[MadeTable, int]]:
    loads = await read(
        "SELECT l.table_id, CAST(sum(l.row_count) AS BIGINT) AS count"
        f" FROM table_loads l JOIN jobs j ON j.rank = l.job WHERE {scope.whole_jobs()}"
        f" AND {'l.table_id = $1' if only else 'length($1) = 0'} GROUP BY l.table_id",
        only,
    )
    counts = {load["table_id"]: load["count"] for load in loads}
    tables = await find_tables(read, "id = ANY($1)", list(counts))
    for table in tables:
        await hide_columns(read, table, scope.caller)
    return [(table, counts[table.id]) for table in sorted(tables, key=lambda one: one.domain)]


def _loaded(table: MadeTable, count: int, scope: Scope) -> Sheet:
    columns = [column for column in table.columns if column.name not in (JOB, LINE)]
    summary = TableSummary(
        id=table.id,
        group="table",
        domain=table.domain,
        name=table.name,
        sql_name=table.sql_name,
        row_count=count,
        columns=[TableColumn(name=column.name, type=column.sql_type) for column in columns],
    )
    cells = [f"r.{quoted(column.name)}" for column in columns]
    visible = scope.rows_of_jobs(f"r.{JOB}")
    return Sheet(summary, table.sql_name, cells, f"r.{JOB}", f"r.{LINE}", condition=visible)


async def _kinds(read: Read, scope: Scope) -> list[Sheet]:
    sheets = []
    for kind, columns in _KINDS.items():
        table, visible = f"{kind}_rows", scope.track_rows()
        by_index = None
        if scope.chain is not None:
            by_index = (
                f"FROM spans s CROSS JOIN {table} r WHERE {scope.spans()} AND s.kind = '{kind}'"
                " AND r.sensor_id = s.key_id AND r.time BETWEEN s.first_time AND s.last_time"
                f" AND {visible}"
            )
        # Told the limit, PostgreSQL would scan the table in the hope of an early hit.
        if await read(f"SELECT 1 {by_index or f'FROM {table} r WHERE {visible}'} LIMIT (SELECT 1)"):
            described, cells = _split(columns)
            summary = TableSummary(
                id=kind, group="kind", name=kind, sql_name=kind, row_count=None, columns=described
            )
            names = "LEFT JOIN sensor_names n ON n.sensor_id = r.sensor_id"
            sheet = Sheet(
                summary, table, cells, "r.job", joins=names, condition=visible, by_index=by_index
            )
            sheets.append(sheet)
    return sheets


async def _graphs(read: Read, scope: Scope) -> list[Sheet]:
    described, cells = _split(_TRIPLES)
    return [
        Sheet(
            TableSummary(
                id=f"graph-{row['graph']}",
                group="graph",
                name=row["graph"],
                sql_name="triples",
                row_count=row["triple_count"],
                columns=described,
            ),
            "triples_rows",
            cells,
            job=str(row["job"]),
            joins=f"LEFT JOIN triple_forms f ON f.release = {row['id']} AND f.form = r.form",
            ids=(row["first_id"], row["last_id"]),
        )
        for row in await read(
            "SELECT g.id, g.graph, g.job, g.first_id, g.last_id, g.triple_count"
            " FROM graph_releases g JOIN jobs j ON j.rank = g.job"
            f" WHERE {scope.whole_jobs()} ORDER BY g.graph"
        )
    ]


def _split(columns: dict[str, tuple[str, str]]) -> tuple[list[TableColumn], list[str]]:
    described = [TableColumn(name=name, type=kind) for name, (kind, _) in columns.items()]
    return described, [sql for _, sql in columns.values()]
