"""Metadata and value counts cut into pages that fit a reply.

A page always moves forward by at least one item, and following `next_offset` yields every item exactly once.
"""

from collections.abc import Callable, Sequence

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table
from pandas_mcp_core.tools.reply import Json, encode, fits, most_that_fit

# Columns come before sample rows, but room for this many rows is kept if they were asked for.
_ROWS_KEPT = 3
# The values first counted for each column; more are fetched only if these all fit.
_FIRST_VALUES = 256


def _cut(note: str, next_offset: int | None = None, **totals: int) -> Json:
    more = {} if next_offset is None else {"next_offset": next_offset}
    return {"truncated": True, **totals, **more, "note": note}


class MetadataPages:
    """One table is paged by column. Several are paged by sheet, and a sheet too wide for a page says so itself."""

    def __init__(self, whole: Json, tables: Sequence[Table], limit: int) -> None:
        self._whole = whole
        self._tables = tables
        self._limit = limit
        self._described: list[Json] = whole["data"].get("sheets", [whole["data"]])

    def page(self, offset: int, sample_rows: int) -> Json:
        by_sheet = len(self._described) != 1
        total = len(self._described if by_sheet else self._described[0]["columns"])
        if offset and offset >= total:
            unit = "sheets" if by_sheet else "columns"
            raise Error("invalid_argument", f"offset is {offset}, but it counts {unit} and there are {total}.")
        sample_rows = min(sample_rows, self._limit)
        few_rows = min(sample_rows, _ROWS_KEPT)

        def build(count: int, rows: int = few_rows, width: int | None = None) -> Json:
            if by_sheet:
                return self._sheets(offset, count, width, rows, sample_rows)
            return self._columns(offset, count, rows, sample_rows)

        count = most_that_fit(build, total - offset, self._limit)
        width = None
        if by_sheet and total and not count:
            columns = len(self._described[offset]["columns"])
            width = max(most_that_fit(lambda n: build(1, width=n), columns, self._limit), 1)
        count = max(count, 1)
        rows = sample_rows and most_that_fit(lambda n: build(count, n, width), sample_rows, self._limit)
        return build(count, rows, width)

    def _columns(self, offset: int, count: int, rows: int, rows_asked: int) -> Json:
        described = self._part(0, offset, offset + count, rows, rows_asked)
        names = self._tables[0].columns
        stop = offset + count
        cut: Json = {}
        if stop < len(names):
            note = f"Showing columns {offset + 1} to {stop} of {len(names)}. Call again with offset={stop} for more."
            cut = _cut(note, stop, total_columns=len(names))
            # Often the names are all that a model needs of the rest.
            if not offset and len(encode(names)) <= self._limit // 2:
                cut["other_column_names"] = names[stop:]
        elif offset:
            cut = {"total_columns": len(names)}
        return self._reply([described], cut)

    def _sheets(self, offset: int, count: int, width: int | None, rows: int, rows_asked: int) -> Json:
        total = len(self._described)
        stop = min(offset + count, total)
        sheets = [self._part(index, 0, width, rows, rows_asked) for index in range(offset, stop)]
        cut: Json = {}
        if width is not None and width < (columns := len(self._described[offset]["columns"])):
            note = f"This sheet has {columns} columns. Call again with its sheet_name and offset={width} for more."
            sheets[0] |= _cut(note, width, total_columns=columns)
            cut = _cut("A sheet is too wide to show whole; its own note says how to get the rest.")
        if stop < total:
            note = f"Showing sheets {offset + 1} to {stop} of {total}. Call again with offset={stop}, or a sheet_name."
            cut = _cut(note, stop, total_sheets=total)
        return self._reply(sheets, cut)

    def _part(self, index: int, start: int, stop: int | None, rows: int, rows_asked: int) -> Json:
        described, table = self._described[index], self._tables[index]
        part = described | {"columns": described["columns"][start:stop]}
        if rows_asked:
            part["sample_rows"] = [row[start:stop] for row in table.rows(rows)]
            if rows < min(rows_asked, table.row_count):
                part["sample_rows_truncated"] = True
        return part

    def _reply(self, parts: list[Json], cut: Json) -> Json:
        file_info = self._whole["file_info"]
        notes = [cut["note"]] if "note" in cut else []
        if any("sample_rows_truncated" in part for part in parts):
            notes.append("Not all the sample rows fit; run_pandas_code_tool can return any rows.")
        is_workbook = "sheet_names" in file_info
        reply = self._whole | {"data": {"sheets": parts} if is_workbook else parts[0]} | cut
        crowded = is_workbook and len(encode(file_info["sheet_names"])) > self._limit // 2
        if crowded and len(parts) < file_info["sheet_count"]:
            reply["file_info"] = file_info | {"sheet_names": [part["name"] for part in parts]}
            notes.append("sheet_names lists only the sheets shown; sheet_count is the total.")
        return reply | _cut(" ".join(notes)) if notes else reply


def values_page(head: Json, count: Callable[[int], list[Json]], offset: int, wanted: int | None, limit: int) -> Json:
    """`head` with as many values of each column as fit. `count(n)` gives each column's item with up to n values."""

    def build(values: int, columns: int | None = None) -> Json:
        shown = [_first_values(item, offset, values) for item in items[:columns]]
        reply = head | {"columns_interpretation": shown}
        notes = []
        if any("truncated" in item for item in shown):
            reply["next_offset"] = offset + values
            notes.append(f"unique_count is each column's total. Call again with offset={offset + values} for more.")
        if len(shown) < len(items):
            notes.append(f"Only the first {len(shown)} of {len(items)} columns fit. Call again with the others.")
        return reply | _cut(" ".join(notes)) if notes else reply

    most = limit if wanted is None else min(wanted, limit)
    fetched = min(_FIRST_VALUES, most)
    items = count(fetched)
    while fits(page := build(fetched), limit):
        if fetched == most or "next_offset" not in page:
            return page
        # Aim a little past what should fill the reply.
        fetched = min(max(fetched * 2, fetched * limit * 5 // (4 * len(encode(page)))), most)
        items = count(fetched)
    if values := most_that_fit(build, fetched, limit):
        return build(values)
    values = min(most, 1)
    return build(values, max(most_that_fit(lambda n: build(values, n), len(items), limit), 1))


def _first_values(item: Json, offset: int, values: int) -> Json:
    if "error" in item:
        return item
    item = item | {"unique_values_with_counts": item["unique_values_with_counts"][:values]}
    return item | {"truncated": True} if offset + values < item["unique_count"] else item
