"""Replies as tables and sentences."""

from collections.abc import Callable, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from pandas_mcp_core.terminal import dataset_views
from pandas_mcp_core.terminal.cells import cell, figure, grid, is_number, printable, prose
from pandas_mcp_core.terminal.layout import View, counted, heading, remarks, row_grids, saved, widths
from pandas_mcp_core.tools.reply import Json, Reply, encode

BAR_CELLS = 20
# With less room than this beside the figures, metadata leaves out its examples.
EXAMPLES_CELLS = 16


def show(tool: str, reply: Reply) -> None:
    console = Console(highlight=False)
    data = reply.data
    if output := data.get("output"):
        console.print(prose(output.removesuffix("\n")), soft_wrap=True)
    if reply.failed or "message" in data:
        errors = Console(stderr=True, highlight=False, soft_wrap=True)
        if traceback := data.get("traceback"):
            errors.print(prose(traceback.rstrip(), "dim"))
        errors.print(Text.assemble(("Error: ", "bold red"), prose(data.get("message", "the call failed."))))
        return
    for part in (*_VIEWS.get(tool, _result)(data, console.width), *remarks(data)):
        console.print(part, soft_wrap=isinstance(part, Text) and bool(part.no_wrap))


def _metadata(data: Json, width: int) -> View:
    info = data["file_info"]
    if "sheets" not in data["data"]:
        dialect = [info["encoding"], f"delimiter {info['delimiter']!r}"] if info.get("delimiter") else []
        yield from _table(info["type"], data["data"], data.get("total_columns"), [info["size"], *dialect], width)
        return
    yield heading(info["type"], [counted(info["sheet_count"], "sheet"), info["size"]])
    for sheet in data["data"]["sheets"]:
        yield Text()
        facts = [sheet["kind"] if sheet["kind"] != "sheet" else None, "hidden" if sheet["hidden"] else None]
        yield from _table(sheet["name"], sheet, sheet.get("total_columns", data.get("total_columns")), facts, width)


def _table(name: str, table: Json, total_columns: int | None, facts: Sequence[str | None], width: int) -> View:
    columns = table["columns"]
    yield heading(name, [counted(table["rows"], "row"), counted(total_columns or len(columns), "column"), *facts])
    if columns:
        yield Text()
        yield _columns(columns, width)
    if rows := table.get("sample_rows"):
        yield Text()
        yield from row_grids([column["name"] for column in columns], rows, width)
    said = [line for column in columns for line in remarks(column, f"{column['name']}: ")] + list(remarks(table))
    if said:
        yield Text()
        yield from said


def _columns(columns: list[Json], width: int) -> RenderableType:
    headings = ["column", "type", "nulls", "distinct", "min", "max", "mean"]
    lines = [_column_line(column) for column in columns]
    if (room := width - sum(widths(headings, lines))) >= EXAMPLES_CELLS:
        headings.append("examples")
        for line, column in zip(lines, columns, strict=True):
            examples = prose(", ".join(cell(example).plain for example in column["examples"]), "dim")
            examples.truncate(room, overflow="ellipsis")
            line.append(examples)
    return grid(headings, lines)


def _column_line(column: Json) -> list[Any]:
    stats = column["stats"]
    # The ends of a text column are alphabetical, which says little and takes much room.
    shown = [None if column["type"] == "string" else stats.get(end) for end in ("min", "max")]
    ends = ["" if end is None else cell(end).plain for end in shown]
    if column["type"] == "datetime":  # A space lets a narrow terminal fold between date and time.
        ends = [end.replace("T", " ") for end in ends]
    return [
        prose(printable(column["name"]), "bold"),
        " ".join(filter(None, (column["type"], column.get("unit")))),
        figure(stats["null_count"]),
        figure(stats["unique_count"]),
        *(Text(end, justify="right") for end in ends),
        figure(stats["mean"]) if is_number(stats.get("mean")) else "",
    ]


def _interpret(data: Json, width: int) -> View:
    for item in data["columns_interpretation"]:
        if "error" in item:
            yield Text.assemble(("Error: ", "bold red"), prose(item["error"]))
        else:
            yield from _value_counts(item)
        yield Text()
    yield from remarks(data["file_info"])


def _value_counts(item: Json) -> View:
    counts = [f"{item['unique_count']:,} distinct", counted(item["null_count"], "null")]
    yield heading(item["column_name"], [item["data_type"], item.get("unit"), *counts, *item["patterns"]])
    if pairs := item["unique_values_with_counts"]:
        most = pairs[0][1]
        lines = [
            [
                value,
                figure(count),
                Text(f"{count / item['total_values']:.1%}", justify="right"),
                Text("━" * max(round(BAR_CELLS * count / most), 1), "cyan"),
            ]
            for value, count in pairs
        ]
        yield Text()
        yield grid(["value", "count", "share", ""], lines)


def _execute(data: Json, width: int) -> View:
    for value in data["content"]:
        yield from _result(value, width)
    for path in data.get("files", []):
        yield saved(path)


def _result(value: Any, width: int) -> View:
    """Frames and series arrive as mappings; anything of another shape is shown as JSON."""
    if isinstance(value, str):
        yield prose(value)
    elif not (value and isinstance(value, dict)):
        yield prose(encode(value))
    elif _is_split_frame(value):
        lines = [[label, *row] for label, row in zip(value["index"], value["rows"], strict=True)]
        yield from row_grids(["", *value["columns"]], lines, width, repeated=1)
    elif not any(isinstance(item, dict | list) for item in value.values()):
        yield grid(["", "value"], value.items())
    elif labels := _shared_labels(list(value.values())):
        lines = [[label, *(column[label] for column in value.values())] for label in labels]
        yield from row_grids(["", *value], lines, width, repeated=1)
    else:
        yield prose(encode(value, indent=2))


def _is_split_frame(value: Json) -> bool:
    if value.keys() != {"columns", "index", "rows"} or not all(isinstance(part, list) for part in value.values()):
        return False
    whole_rows = all(isinstance(row, list) and len(row) == len(value["columns"]) for row in value["rows"])
    return whole_rows and len(value["index"]) == len(value["rows"])


def _shared_labels(columns: list[Any]) -> list[str]:
    """The row labels, if these are a frame's columns."""
    for column in columns:
        if not isinstance(column, dict) or column.keys() != columns[0].keys():
            return []
        if any(isinstance(item, dict) for item in column.values()):
            return []
    return list(columns[0])


def _chart(data: Json, width: int) -> View:
    yield saved(data["html_path"])


# A tool with no view of its own is shown as a result of code is.
_VIEWS: dict[str, Callable[[Json, int], View]] = {
    "read_metadata_tool": _metadata,
    "interpret_column_data": _interpret,
    "run_pandas_code_tool": _execute,
    "generate_chartjs_tool": _chart,
    "list_datasets": dataset_views.datasets,
    **dict.fromkeys(("query", "aggregate", "time_series"), dataset_views.rows),
    "profile": dataset_views.profile,
    "find_joins": dataset_views.joins,
    "export_result": dataset_views.export,
}
