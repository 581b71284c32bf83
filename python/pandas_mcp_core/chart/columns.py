"""From `{columns: [{name, type, examples}]}` to a chart description."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NotRequired, TypedDict

from pandas_mcp_core.chart.description import MAX_SLICES, ChartType, Description, LabelAxis, Series
from pandas_mcp_core.chart.values import MAX_MAGNITUDE, as_label, as_number, invalid, is_missing, quote, quote_some

# Ten colours in five patterns.
MAX_SERIES = 50
# A browser takes seconds to draw this many.
MAX_VALUES = 100_000

_EXAMPLE = (
    '{"columns": [{"name": "Region", "type": "string", "examples": ["North", "South"]}, '
    '{"name": "Sales", "type": "number", "examples": [120, 95]}]}'
)
# Our metadata's type names, and pandas' own.
_ROLES = {
    "number": re.compile(r"number|numeric|integer|double|decimal|(u?int|float)\d*"),
    "string": re.compile(r"string|str|text|object|category"),
    "time": re.compile(r"date|timestamp|datetime(64.*)?"),
    "label": re.compile(r"time|duration|bool|boolean|period.*|timedelta.*"),
}


class ChartColumn(TypedDict):
    name: NotRequired[str]
    type: NotRequired[Annotated[str, '"string" or "date" for labels, "number" for a series. Metadata types work too.']]
    examples: Annotated[list[Any], "Every value of the column, not a sample. null is a gap."]


class ChartData(TypedDict):
    columns: list[ChartColumn]


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    role: str
    values: list[object]


def describe(data: ChartData, chart_type: ChartType, title: str, warnings: list[str]) -> Description:
    """The chart of `data`. What was left out or rearranged is added to `warnings`."""
    labels, numeric = _assign(_read_columns(data), chart_type, warnings)
    x: LabelAxis = {"title": labels.name, "kind": "category", "labels": [as_label(value) for value in labels.values]}
    series = [_read_series(column, x["labels"]) for column in numeric]
    empty = [one["name"] for one in series if all(value is None for value in one["values"])]
    if len(empty) == len(series):
        raise invalid(f"There is nothing to draw: every value of {quote_some(empty)} is missing.")
    if empty:
        warnings.append(f"Every value of {quote_some(empty)} is missing.")
    if repeated := [label for label, count in Counter(x["labels"]).items() if count > 1]:
        warnings.append(f"Labels repeat ({quote_some(repeated)}); each row is drawn on its own, and none are added up.")
    if positions := _positions(labels):
        x["kind"] = "time" if labels.role == "time" else "number"
        if chart_type == "line":
            _place(x, series, positions)
    return {
        "type": chart_type,
        "title": title,
        "x": x,
        "y": {"title": series[0]["name"] if len(series) == 1 else ""},
        "series": series,
        "max_slices": MAX_SLICES,
        "view": {},
        "hidden_series": [],
        "hidden_categories": [],
    }


def _read_columns(data: ChartData) -> list[_Column]:
    if not data["columns"]:
        raise invalid(f"data has no columns. It looks like {_EXAMPLE}.")
    if (count := sum(len(column["examples"]) for column in data["columns"])) > MAX_VALUES:
        raise invalid(f"data holds {count:,} values and a chart takes {MAX_VALUES:,}. Aggregate them first.")
    return [_read_column(column, at) for at, column in enumerate(data["columns"])]


def _read_column(column: ChartColumn, at: int) -> _Column:
    name, values = column.get("name") or f"Column {at + 1}", column["examples"]
    if not values:
        raise invalid(f'Column {quote(name)} is empty. List all its values in "examples".')
    stats = dict(column).get("stats")
    if isinstance(stats, dict) and type(known := stats.get("unique_count")) is int and known > len(values):
        raise invalid(
            f"Column {quote(name)} holds {len(values)} examples of {known:,} different values, as metadata gives them. "
            'Compute the values to draw first, and list them all in "examples".'
        )
    if not column.get("type"):
        numeric = all(value is None or type(value) in (int, float) for value in values)
        return _Column(name, "number" if numeric else "string", values)
    for role, names in _ROLES.items():
        if names.fullmatch(column["type"].strip().lower()):
            return _Column(name, role, values)
    raise invalid(
        f"Column {quote(name)} has type {quote(column['type'])}, which cannot be drawn. "
        'Use "string" or "date" for the labels and "number" for a series.'
    )


def _assign(columns: list[_Column], chart_type: ChartType, warnings: list[str]) -> tuple[_Column, list[_Column]]:
    """The column that gives the labels, and those that are series."""
    labels = min(columns, key=lambda column: (column.role != "string", column.role == "number"))
    numeric = [column for column in columns if column.role == "number" and column is not labels]
    if not numeric:
        needed = 'a column of labels, of type "string" or "date"' if labels.role == "number" else 'a "number" column'
        raise invalid(f"A chart needs {needed}, besides {quote_some([column.name for column in columns])}.")
    if labels.role == "number":
        warnings.append(f"No column holds text or dates, so {quote(labels.name)} gives the labels.")
    if unused := [column.name for column in columns if column.role != "number" and column is not labels]:
        warnings.append(f"{quote(labels.name)} gives the labels; not drawn: {quote_some(unused)}.")
    if chart_type == "pie" and len(numeric) > 1:
        warnings.append(f"A pie shows one series; not drawn: {quote_some([column.name for column in numeric[1:]])}.")
        del numeric[1:]
    if len(numeric) > MAX_SERIES:
        raise invalid(f"data holds {len(numeric)} series and a chart takes {MAX_SERIES}. Choose some, or group them.")
    for column in numeric:
        if len(column.values) != len(labels.values):
            raise invalid(
                f"Columns differ in length: {quote(labels.name)} has {len(labels.values)} and {quote(column.name)} "
                f"has {len(column.values)}. Give one value for each label, with null for a gap."
            )
    return labels, numeric


def _read_series(column: _Column, labels: list[str]) -> Series:
    numbers = [as_number(value) for value in column.values]
    for label, value, number in zip(labels, column.values, numbers, strict=True):
        if number is None and not is_missing(value):
            raise invalid(
                f"Column {quote(column.name)} has {quote(value)} at {quote(label)}. A series takes plain numbers "
                f"such as 1234.5, up to {MAX_MAGNITUDE:g} in size, and null for a gap."
            )
    return {"name": column.name, "values": numbers}


def _positions(labels: _Column) -> list[float] | None:
    """Each label as a number or a time, if every one of them is one."""
    if labels.role == "number":
        numbers = [number for value in labels.values if (number := as_number(value)) is not None]
        return numbers if len(numbers) == len(labels.values) else None
    if labels.role != "time":
        return None
    try:
        times = [datetime.fromisoformat(str(value)) for value in labels.values]
    except ValueError:
        return None
    # The axis shows the first label's clock, and other offsets keep their true distance from it.
    epoch = datetime(1970, 1, 1, tzinfo=times[0].tzinfo or UTC)
    return [(time.replace(tzinfo=time.tzinfo or epoch.tzinfo) - epoch) / timedelta(milliseconds=1) for time in times]


def _place(x: LabelAxis, series: list[Series], positions: list[float]) -> None:
    """Puts the rows in the order of the axis, so that a line never doubles back."""
    order = sorted(range(len(positions)), key=positions.__getitem__)
    x["positions"] = [positions[at] for at in order]
    x["labels"] = [x["labels"][at] for at in order]
    for one in series:
        one["values"] = [one["values"][at] for at in order]
