"""Replies as tables and sentences."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from pandas_mcp_core.terminal.cells import cell, figure, grid, is_number, printable, prose
from pandas_mcp_core.tools.reply import Json, Reply, encode

View = Iterator[RenderableType]

BAR_CELLS = 20
# With less room than this beside the figures, metadata leaves out its examples.
EXAMPLES_CELLS = 16


def show(verb: str, reply: Reply) -> None:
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
    for part in (*_VIEWS[verb](data, console.width), *_remarks(data)):
        console.print(part, soft_wrap=isinstance(part, Text) and bool(part.no_wrap))


def _remarks(part: Json, subject: str = "") -> View:
    for warning in part.get("warnings", []):
        yield Text.assemble(("warning: ", "yellow"), prose(printable(subject) + warning))
    if note := part.get("note") or part.get("cut_note"):
        cuts = "".join(f"{cut['at']} shows {cut['shown']:,} of {cut['total']:,}. " for cut in part.get("cut", []))
        in_flags = re.sub(r"\boffset=", "--offset ", note).replace("sheet_name ", "--sheet ")
        yield Text.assemble(("cut short: ", "yellow"), prose(cuts + in_flags.replace("sheet_name.", "--sheet.")))


def _heading(name: str, facts: Sequence[str | None]) -> Text:
    return Text.assemble(prose(printable(name), "bold cyan"), "  ", prose(" · ".join(filter(None, facts))))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _metadata(data: Json, width: int) -> View:
    info = data["file_info"]
    if "sheets" not in data["data"]:
        dialect = [info["encoding"], f"delimiter {info['delimiter']!r}"] if info.get("delimiter") else []
        yield from _table(info["type"], data["data"], data.get("total_columns"), [info["size"], *dialect], width)
        return
    yield _heading(info["type"], [_counted(info["sheet_count"], "sheet"), info["size"]])
    for sheet in data["data"]["sheets"]:
        yield Text()
        facts = [sheet["kind"] if sheet["kind"] != "sheet" else None, "hidden" if sheet["hidden"] else None]
        yield from _table(sheet["name"], sheet, sheet.get("total_columns", data.get("total_columns")), facts, width)


def _table(name: str, table: Json, total_columns: int | None, facts: Sequence[str | None], width: int) -> View:
    columns = table["columns"]
    yield _heading(name, [_counted(table["rows"], "row"), _counted(total_columns or len(columns), "column"), *facts])
    if columns:
        yield Text()
        yield _columns(columns, width)
    if rows := table.get("sample_rows"):
        yield Text()
        yield from _rows([column["name"] for column in columns], rows, width)
    remarks = [line for column in columns for line in _remarks(column, f"{column['name']}: ")] + list(_remarks(table))
    if remarks:
        yield Text()
        yield from remarks


def _columns(columns: list[Json], width: int) -> RenderableType:
    headings = ["column", "type", "nulls", "distinct", "min", "max", "mean"]
    lines = [_column_line(column) for column in columns]
    if (room := width - sum(_widths(headings, lines))) >= EXAMPLES_CELLS:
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


def _widths(headings: Sequence[Any], rows: Sequence[Sequence[Any]]) -> list[int]:
    """Of each column, with the gap that follows it."""
    return [2 + max(cell(value).cell_len for value in column) for column in zip(headings, *rows, strict=True)]


def _rows(headings: Sequence[Any], rows: Sequence[Sequence[Any]], width: int, repeated: int = 0) -> View:
    """A table too wide for the terminal goes on in further tables, each with the first `repeated` columns."""
    needs = _widths(headings, rows)
    groups: list[list[int]] = []
    for index in range(repeated, len(headings)):
        if not groups or sum(needs[each] for each in (*groups[-1], index)) > width:
            groups.append(list(range(repeated)))
        groups[-1].append(index)
    for number, group in enumerate(groups):
        if number:
            yield Text()
        yield grid([headings[index] for index in group], ([row[index] for index in group] for row in rows))


def _interpret(data: Json, width: int) -> View:
    for item in data["columns_interpretation"]:
        if "error" in item:
            yield Text.assemble(("Error: ", "bold red"), prose(item["error"]))
        else:
            yield from _value_counts(item)
        yield Text()
    yield from _remarks(data["file_info"])


def _value_counts(item: Json) -> View:
    counts = [f"{item['unique_count']:,} distinct", _counted(item["null_count"], "null")]
    yield _heading(item["column_name"], [item["data_type"], item.get("unit"), *counts, *item["patterns"]])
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
        yield _saved(path)


def _result(value: Any, width: int) -> View:
    """Frames and series arrive as mappings; anything of another shape is shown as JSON."""
    if isinstance(value, str):
        yield prose(value)
    elif not (value and isinstance(value, dict)):
        yield prose(encode(value))
    elif _is_split_frame(value):
        lines = [[label, *row] for label, row in zip(value["index"], value["rows"], strict=True)]
        yield from _rows(["", *value["columns"]], lines, width, repeated=1)
    elif not any(isinstance(item, dict | list) for item in value.values()):
        yield grid(["", "value"], value.items())
    elif labels := _shared_labels(list(value.values())):
        lines = [[label, *(column[label] for column in value.values())] for label in labels]
        yield from _rows(["", *value], lines, width, repeated=1)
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
    yield _saved(data["html_path"])


def _saved(path: str) -> Text:
    """Never wrapped, so that the path can be copied."""
    return Text.assemble(("saved: ", "green"), prose(printable(path)), no_wrap=True)


_VIEWS: dict[str, Callable[[Json, int], View]] = {
    "metadata": _metadata,
    "interpret": _interpret,
    "execute": _execute,
    "chart": _chart,
}
