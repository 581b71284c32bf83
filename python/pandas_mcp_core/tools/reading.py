"""The tools that describe a file and count its values."""

from typing import Annotated

from pandas_mcp_core.errors import Error
from pandas_mcp_core.metadata import build_metadata, size_text
from pandas_mcp_core.table import ReadOptions
from pandas_mcp_core.tools.arguments import AtLeast
from pandas_mcp_core.tools.definition import ERROR_TYPES, status_failure, tool
from pandas_mcp_core.tools.pages import MetadataPages, values_page
from pandas_mcp_core.tools.reply import Json, Reply
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

MAX_COLUMN_NAMES = 100

FilePath = Annotated[str, "A dataset name, or a file's full path. book.xlsx#Sheet 2 picks a sheet."]


@tool(title="Describe a file", read_only=True)
def read_metadata_tool(
    workspace: Workspace,
    call: Call,
    file_path: FilePath,
    sheet_name: Annotated[str | int | None, "One sheet, by name or by index from 0. Default: every sheet."] = None,
    sample_rows: Annotated[int, AtLeast(0), "Also return this many first rows."] = 0,
    offset: Annotated[int, AtLeast(0), "To continue a truncated reply: its next_offset."] = 0,
    read_options: Annotated[
        ReadOptions | None,
        "Only to correct a misread file or settle a warning. They then hold for the file (or the sheet named) in "
        "every tool; {} clears them. header_row counts from 1, and 0 means no header.",
    ] = None,
) -> Reply:
    """Call it before you compute. Describes a dataset or a CSV, TSV, Excel, ODS, Parquet, JSON or SQLite file: its
    sheets and row counts and, for each column, the exact name, type, examples, null and distinct counts, min, max,
    mean, quality warnings and suggested operations. Figures cover every row. Delimiter, encoding and header are
    detected.
    """
    reading = workspace.gate.read(file_path, sheet_name, read_options, call, every_sheet=True, hold_options=True)
    whole = build_metadata(reading.outline, reading.tables)
    for place, options in zip(whole["data"].get("sheets", [whole["file_info"]]), reading.options, strict=True):
        if options:
            place["read_options"] = dict(options)
    pages = MetadataPages(whole, reading.tables, workspace.settings.max_reply_chars)
    return Reply(pages.page(offset, sample_rows))


@tool(title="Count a column's values", read_only=True)
def interpret_column_data(
    workspace: Workspace,
    call: Call,
    file_path: FilePath,
    column_names: Annotated[list[str], "The columns to count."],
    sheet_name: Annotated[str | int | None, "The sheet, by name or by index from 0. Default: the first."] = None,
    limit: Annotated[int | None, AtLeast(0), "At most this many values a column. Default: all that fit."] = None,
    offset: Annotated[int, AtLeast(0), "Skip this many values of each column."] = 0,
) -> Reply:
    """Lists the distinct values of columns with exact counts, most frequent first, and the patterns they follow
    (codes, dates or numbers held as text, identifiers). Use it to learn the real spellings before you filter or
    group. Set limit for a column with many distinct values.
    """
    if not 0 < len(column_names) <= MAX_COLUMN_NAMES:
        raise Error(
            "unknown_column",
            f"column_names must hold 1 to {MAX_COLUMN_NAMES} names, not {len(column_names)}. "
            "read_metadata_tool lists the columns.",
        )
    reading = workspace.gate.read(file_path, sheet_name, call=call)
    (table,), (sheet,), (options,) = reading.tables, reading.sheets, reading.options
    unknown: dict[str, Json] = {}
    for name in column_names:
        try:
            table.find_column(name)
        except Error as error:
            unknown[name] = {"column_name": name, "error": error.message}
    if unknown.keys() >= set(column_names):
        failure = status_failure(ERROR_TYPES["unknown_column"], unknown[column_names[0]]["error"])
        return Reply(failure | {"columns_interpretation": [unknown[name] for name in column_names]}, failed=True)

    known = [name for name in column_names if name not in unknown]
    units = table.units

    def count(values: int) -> list[Json]:
        counted = (
            item | {"unit": units[item["column_name"]]} if item["column_name"] in units else item
            for item in table.value_counts(known, offset=min(offset, table.row_count), limit=values)
        )
        return [unknown.get(name) or next(counted) for name in column_names]

    file_info: Json = {
        "type": reading.outline.type,
        "size": size_text(reading.outline.size),
        "encoding": table.info.get("encoding", "binary"),
        "total_rows": table.row_count,
        "total_columns": len(table.columns),
    }
    warnings = table.select(list(dict.fromkeys(map(table.find_column, known)))).warnings
    where_they_apply = {"sheet": sheet, "read_options": dict(options), "warnings": warnings}
    file_info |= {key: value for key, value in where_they_apply.items() if value}
    head = {"status": "SUCCESS", "file_info": file_info}
    return Reply(values_page(head, count, offset, limit, workspace.settings.max_reply_chars))
