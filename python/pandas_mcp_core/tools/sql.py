"""SQL over datasets, and the page of rows that every SQL tool replies with."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.identifiers import folded
from pandas_mcp_core.table import Table
from pandas_mcp_core.tools.arguments import AtLeast
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Json, Reply, most_that_fit
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

if TYPE_CHECKING:
    from pandas_mcp_core.sandbox.engines import Result

MAX_SQL_CHARS = 100_000
MAX_WARNINGS = 8
# Rows that take up to this many bytes for each character of the reply are tried whole before a part is sought.
BYTES_PER_CHAR = 4

Offset = Annotated[int, AtLeast(0), "To continue a truncated reply: its next_offset."]


@tool(title="Query with SQL", read_only=True)
def query(
    workspace: Workspace,
    call: Call,
    sql: Annotated[str, "One read-only DuckDB statement."],
    max_rows: Annotated[int | None, AtLeast(0), "Show fewer rows than the server's cap."] = None,
    offset: Offset = 0,
    save_as: Annotated[str | None, "Keep the whole result as a dataset of this name, for any tool to use."] = None,
) -> Reply:
    """Run DuckDB SQL on datasets of any format: joins, CTEs, windows, PIVOT, DESCRIBE, SUMMARIZE. Tables are the names
    from list_datasets, or quoted paths: FROM 'folder/book.xlsx#Sheet 2'. Put column names with spaces in double quotes.

    row_count is the size of the whole result, even if rows is truncated. Aggregate in SQL instead of paging.
    """
    began = time.perf_counter()
    cap = workspace.settings.max_rows
    limit = cap if max_rows is None else min(max_rows, cap)
    if save_as is None:
        result = run(workspace, call, sql, offset=offset, limit=limit)
        head, start = {}, 0
    else:
        workspace.catalog.check_name(save_as)
        result = run(workspace, call, sql)
        head, start = {"saved_as": workspace.catalog.save(save_as, result.rows)}, offset
    page = Page(workspace, result, began, offset, head, rest="Pages line up only if the SQL has an ORDER BY.")
    return Reply(page.fitted(start, limit))


def run(
    workspace: Workspace,
    call: Call,
    sql: str,
    *,
    offset: int = 0,
    limit: int | None = None,
    tables: Mapping[str, Table] | None = None,
    clock: str | None = None,
) -> Result:
    from pandas_mcp_core.sandbox.engines import Query

    if len(sql) > MAX_SQL_CHARS:
        raise Error(
            "invalid_argument",
            f"The SQL has {len(sql):,} characters; the limit is {MAX_SQL_CHARS:,}. Read data from a file instead.",
        )
    if "\0" in sql or sql.encode(errors="replace").decode() != sql:
        raise Error("invalid_argument", "The SQL holds a NUL or half a surrogate pair. Write a NUL as chr(0).")
    return workspace.sandbox.query(Query(sql, offset, limit, tables or {}, clock), call)


def warnings_of(result: Result) -> list[str]:
    """What the reader said of the tables and columns that a statement used, then of the result itself."""
    warnings = [
        f"{name}: {text}" for name, table in result.sources.items() for text in (*table.warnings, *_clashes(table))
    ]
    return list(dict.fromkeys(warnings + result.rows.warnings))


def _clashes(table: Table) -> list[str]:
    first: dict[str, str] = {}
    return [
        f'SQL ignores case, so "{name}" means the column "{first[folded(name)]}". DESCRIBE gives the other\'s name.'
        for name in table.columns
        if first.setdefault(folded(name), name) != name
    ]


class Page:
    """The reply for the rows of a result from `offset` on."""

    def __init__(
        self,
        workspace: Workspace,
        result: Result,
        began: float,
        offset: int,
        head: Json | None = None,
        *,
        warnings: Sequence[str] | None = None,
        rest: str = "",
    ) -> None:
        self._settings = workspace.settings
        self._result = result
        self._offset = offset
        self._rest = rest
        warnings = list(warnings_of(result) if warnings is None else warnings)
        if offset >= result.total and offset:
            warnings.insert(0, f"offset is past the end: the result has {result.total:,} rows.")
        if (more := len(warnings) - MAX_WARNINGS) > 0:
            warnings[MAX_WARNINGS:] = [f"{more:,} more warnings; read_metadata_tool shows them all."]
        self._tail: Json = {"elapsed_ms": round((time.perf_counter() - began) * 1000, 1), **(head or {})}
        if warnings:
            self._tail["warnings"] = warnings

    def fitted(self, start: int = 0, limit: int | None = None) -> Json:
        """As many of the held rows from `start` as fit in a reply. One too long by itself is shortened later."""
        table, room = self._result.rows, self._settings.max_reply_chars
        start = min(start, table.row_count)
        count = table.row_count - start if limit is None else min(table.row_count - start, limit)

        def build(rows: int) -> Json:
            return self._with(table.rows(rows, start), by_size=rows < count)

        if table.nbytes <= room * BYTES_PER_CHAR and len((whole := Reply(build(count))).text) <= room:
            return whole.data
        return build(max(most_that_fit(build, count, room), min(count, 1)))

    def _with(self, rows: list[list[object]], *, by_size: bool) -> Json:
        table, total, end = self._result.rows, self._result.total, self._offset + len(rows)
        data: Json = {
            "status": "SUCCESS",
            "columns": table.columns,
            "column_types": table.column_types,
            "rows": rows,
            "row_count": total,
            "truncated": end < total,
        }
        if end < total:
            settings = self._settings
            cap = f"{settings.max_reply_chars:,} characters" if by_size else f"{settings.max_rows:,} rows"
            note = f"{len(rows):,} of {total:,} rows; a reply holds at most {cap}. Pass offset={end} for the next."
            data |= {"next_offset": end, "note": f"{note} {self._rest}".rstrip()}
        return data | self._tail
