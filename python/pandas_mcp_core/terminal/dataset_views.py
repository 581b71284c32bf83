"""The replies of the tools that list, query, profile, join and export datasets."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from pandas_mcp_core.terminal.cells import cell, figure, grid, is_number, printable, prose
from pandas_mcp_core.terminal.layout import View, counted, heading, row_grids, saved, widths
from pandas_mcp_core.tools.reply import Json

_BARS = " ▁▂▃▄▅▆▇█"
_SEVERITY_STYLES = {"high": "bold red", "medium": "yellow", "low": "dim"}
# The least room in which a list of names says anything.
_NAMES_CELLS = 16


def _number(value: Any) -> Text | str:
    return figure(value) if is_number(value) else "" if value is None else Text(cell(value).plain, justify="right")


def _about(label: str, style: str, subject: str, text: str) -> Text:
    return Text.assemble((f"{label}: ", style), prose(f"{printable(subject)}: {text}"))


def datasets(data: Json, width: int) -> View:
    listed = data["datasets"]
    if listed:
        headings = ["dataset", "format", "rows"]
        lines: list[list[Any]] = [
            [prose(printable(each["name"]), "bold"), each["format"] or "", _number(each["row_count"])]
            for each in listed
        ]
        room = max(width - sum(widths(headings, lines)), _NAMES_CELLS)
        for line, each in zip(lines, listed, strict=True):
            names = dict.fromkeys([*each.get("matching_columns", ()), *(each["columns"] or ())])
            line.append(prose(printable(", ".join(names)), "dim"))
            line[-1].truncate(room, overflow="ellipsis")
        yield grid([*headings, "columns"], lines)
        yield Text()
    more = f"--offset {data['next_offset']} shows the next" if "next_offset" in data else None
    yield Text(" · ".join(filter(None, [counted(data["total"], "dataset"), more])), "dim")
    for each in listed:
        if "error" in each:
            yield _about("unreadable", "red", each["name"], each["error"])
    yield from map(prose, data.get("notes", ()))


def rows(data: Json, width: int) -> View:
    yield from row_grids(data["columns"], data["rows"], width)
    yield Text()
    facts = [counted(data["row_count"], "row"), f"{data['elapsed_ms']:,.0f} ms"]
    yield prose(" · ".join(facts + [f"saved as {data.get('saved_as')}"] * ("saved_as" in data)), "dim")


def profile(data: Json, width: int) -> View:
    columns = data["columns"]
    facts = [counted(data["row_count"], "row"), counted(data.get("total_columns", len(columns)), "column")]
    yield heading("profile", [*facts, counted(data["duplicate_rows"], "duplicate row")])
    yield from _section(["column", "type", "nulls", "distinct", "values"], list(map(_overview, columns)), width)
    figures = ("mean", "std", "min", "q1", "median", "q3", "max", "skew")
    spreads = [[_name(each), *(_number(each.get(key)) for key in figures)] for each in columns if "mean" in each]
    yield from _section(["column", *figures], spreads, width)
    pairs = [[each["left"], each["right"], figure(each["coefficient"])] for each in data["top_correlations"]]
    yield from _section(["column", "moves with", "correlation"], pairs, width)
    yield Text()
    if not data["issues"]:
        yield Text("No quality issues found.", "green")
    for issue in data["issues"]:
        examples = f" At index {', '.join(map(str, issue['example_rows']))}." if issue["example_rows"] else ""
        severity, subject = issue["severity"], issue.get("column") or "the table"
        yield _about(severity, _SEVERITY_STYLES.get(severity, ""), subject, issue["detail"] + examples)


def _section(headings: Sequence[str], lines: Sequence[Sequence[Any]], width: int) -> View:
    if lines:
        yield Text()
        yield from row_grids(headings, lines, width, repeated=1)


def _name(column: Json) -> Text:
    return prose(printable(column["name"]), "bold")


def _overview(column: Json) -> list[Any]:
    if counts := column.get("histogram", {}).get("counts"):
        # Rounded up, so that only an empty bar is blank.
        values = Text("".join(_BARS[-(-count * (len(_BARS) - 1) // max(*counts, 1))] for count in counts), "cyan")
    elif "range_days" in column:
        values = Text(f"{column['min']} to {column['max']}")
    else:
        values = prose(", ".join(f"{cell(value).plain} ({count:,})" for value, count in column["top_values"]), "dim")
        values.truncate(2 * _NAMES_CELLS, overflow="ellipsis")
    return [_name(column), column["type"], figure(column["null_count"]), figure(column["unique_count"]), values]


def joins(data: Json, width: int) -> View:
    found = data["joins"]
    if not found:
        yield Text(f"No likely joins among {counted(len(data['compared']), 'dataset')}.")
    else:
        lines = [
            [
                *(prose(printable(_end(join, side))) for side in ("left", "right")),
                Text(f"{join['match_rate']:.1%}", justify="right"),
                join["cardinality"],
                _number(join["orphans"]),
                join["confidence"],
            ]
            for join in found
        ]
        yield grid(["left", "right", "match", "cardinality", "orphans", "confidence"], lines)
    for join in found:
        if "warning" in join:
            yield _about("warning", "yellow", f"{_end(join, 'left')} = {_end(join, 'right')}", join["warning"])
    for each in data.get("skipped", ()):
        yield _about("skipped", "red", each["name"], each["error"])


def _end(join: Json, side: str) -> str:
    return f"{join[side]}.{join[f'{side}_column']}"


def export(data: Json, width: int) -> View:
    yield saved(data["path"])
    yield Text(counted(data["rows_written"], "row"), "dim")
