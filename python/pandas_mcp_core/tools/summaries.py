"""Group-bys and time series for models that write poor SQL.

The SQL made here calls the table `source` and its columns by position, so a user's name is never more than a label.
"""

import functools
import time
from typing import Annotated, Literal, NamedTuple

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.identifiers import quoted
from pandas_mcp_core.table import Table
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Reply
from pandas_mcp_core.tools.sql import Offset, Page, run
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

# Over a century of hours. More than this comes from a placeholder date, such as 9999-12-31.
MAX_PERIODS = 1_000_000
MAX_LISTED_COLUMNS = 20

Metric = Literal["count", "sum", "mean", "median", "min", "max", "distinct_count"]
Bucket = Literal["hour", "day", "week", "month", "quarter", "year"]
Source = Annotated[str, "A dataset's name or a file's path."]
Measured = Annotated[str | None, "The column to measure. With count, its values that are not missing; else rows."]

_NUMBERS = ("int64", "float64", "decimal", "boolean", "duration")
_DATES = ("date", "datetime")
_ORDERED = (*_NUMBERS, *_DATES, "time", "string")


class _Measure(NamedTuple):
    label: str
    sql: str
    when_empty: str = "NULL"
    """Its value over no rows."""


@tool(title="Group and aggregate", read_only=True)
def aggregate(
    workspace: Workspace,
    call: Call,
    source: Source,
    group_by: Annotated[list[str], "The columns to group by; [] for one overall figure."],
    metric: Metric = "count",
    column: Measured = None,
    offset: Offset = 0,
) -> Reply:
    """One figure for each group, largest first, with no SQL to write. Missing keys form a group of their own."""
    began = time.perf_counter()
    table = workspace.gate.table(source, call=call)
    keys = list(dict.fromkeys(map(table.find_column, group_by)))
    measure = _measure(table, metric, column)
    selected = [f"{_place(table, key)} AS {quoted(key)}" for key in keys]
    selected.append(f"{measure.sql} AS {quoted(measure.label)}")
    places = [str(place) for place in range(1, len(keys) + 1)]
    order = ", ".join([f"{len(selected)} DESC", *places])
    sql = f"SELECT {', '.join(selected)} FROM source GROUP BY {', '.join(places) or '()'} ORDER BY {order}"
    result = run(workspace, call, sql, offset=offset, limit=workspace.settings.max_rows, tables={"source": table})
    warnings = _warnings(table, *keys, column) + result.rows.warnings
    return Reply(Page(workspace, result, began, offset, warnings=warnings).fitted())


@tool(title="Figures over time", read_only=True)
def time_series(
    workspace: Workspace,
    call: Call,
    source: Source,
    date_column: str,
    bucket: Bucket = "month",
    metric: Metric = "count",
    column: Measured = None,
    offset: Offset = 0,
) -> Reply:
    """One figure for each period, in order, with no SQL to write. A period is named by its start; weeks start on
    Monday. Empty periods are shown, with 0 for counts and sums and null otherwise.
    """
    began = time.perf_counter()
    table = workspace.gate.table(source, call=call)
    date_column = table.find_column(date_column)
    _require(table, date_column, ("datetime",) if bucket == "hour" else _DATES, f"A series by {bucket}")
    measure = _measure(table, metric, column)
    on_table = functools.partial(run, workspace, call, tables={"source": table}, clock=date_column)
    moment = _place(table, date_column)
    span = f"SELECT any_value(typeof({moment})), count(*) - count({moment}), min({moment}), max({moment}), "
    span += f"date_diff('{bucket}', min({moment}), max({moment})) FROM source"
    ((sql_type, undated, first, last, periods),) = on_table(span).rows.rows(1)
    if (periods or 0) > MAX_PERIODS:
        raise Error(
            "invalid_argument",
            f"{quoted(date_column)} runs from {first} to {last}, which is over {MAX_PERIODS:,} {bucket}s. Choose a "
            "longer bucket, or filter the dates with query and save_as.",
        )
    period = _period(moment, sql_type or "", bucket)
    sql = f"""
        WITH filled AS (
            SELECT {period} AS period, {measure.sql} AS value FROM source WHERE {moment} IS NOT NULL GROUP BY 1
        ), periods AS (
            SELECT unnest(generate_series(min(period), max(period), INTERVAL 1 {bucket})) AS period FROM filled
        )
        SELECT coalesce(periods.period, filled.period){"" if bucket == "hour" else "::DATE"} AS period,
            CASE WHEN filled.period IS NULL THEN {measure.when_empty} ELSE value END AS value
        FROM periods FULL JOIN filled ON periods.period = filled.period ORDER BY 1
    """
    result = on_table(sql, offset=offset, limit=workspace.settings.max_rows)
    warnings = _warnings(table, date_column, column)
    if undated:
        warnings.insert(0, f"Left out, as {quoted(date_column)} is missing: {undated:,} of {table.row_count:,} rows.")
    return Reply(Page(workspace, result, began, offset, warnings=warnings, rest="Or use a longer bucket.").fitted())


def _period(moment: str, sql_type: str, bucket: Bucket) -> str:
    """The start of the period that a moment lies in."""
    is_zoned = "TZ" in sql_type or "ZONE" in sql_type
    if sql_type.endswith("_NS"):
        # DuckDB would round to microseconds, which moves a day's last instant into the next.
        nanos = f"epoch_ns({moment})"
        moment = f"make_timestamp{'tz' if is_zoned else ''}({nanos} // 1000 - ({nanos} % 1000 < 0)::INTEGER)"
    if bucket != "hour":
        return f"date_trunc('{bucket}', {moment}::DATE)"
    if is_zoned:
        # date_trunc would merge the two hours that share a name when clocks go back.
        return f"{moment} - to_microseconds(minute({moment}) * 60000000 + microsecond({moment}))"
    return f"date_trunc('hour', {moment})"


def _place(table: Table, column: str) -> str:
    return f"#{table.columns.index(column) + 1}"


def _type(table: Table, column: str) -> str:
    return table.column_types[table.columns.index(column)]


def _warnings(table: Table, *columns: str | None) -> list[str]:
    return table.select(list(dict.fromkeys(table.find_column(name) for name in columns if name is not None))).warnings


def _require(table: Table, column: str, types: tuple[str, ...], purpose: str) -> None:
    if (kind := _type(table, column)) in types:
        return
    wanted = "numbers" if types == _NUMBERS else " or ".join(types)
    said = table.select([column])
    reasons = "".join(f" {text}" for text in said.warnings[len(said.layout_warnings) :])
    raise Error(
        "invalid_argument",
        f"{purpose} needs a column of {wanted}, but {quoted(column)} is {kind}.{reasons} {_choices(table, types)} "
        "To convert a column, use query with TRY_CAST and save_as.",
    )


def _choices(table: Table, types: tuple[str, ...]) -> str:
    fitting = [quoted(name) for name, kind in zip(table.columns, table.column_types, strict=True) if kind in types]
    more = ", …" if fitting[MAX_LISTED_COLUMNS:] else "."
    return f"These would do: {', '.join(fitting[:MAX_LISTED_COLUMNS])}{more}" if fitting else "No column would do."


def _measure(table: Table, metric: Metric, column: str | None) -> _Measure:
    if metric == "count" and (column is None or (column == "*" and column not in table.columns)):
        return _Measure("count", "count(*)", "0")
    types = _NUMBERS if metric in ("sum", "mean", "median") else _ORDERED
    if column is None:
        raise Error("invalid_argument", f"The metric {metric} needs a column. {_choices(table, types)}")
    column = table.find_column(column)
    label, value, kind = f"{metric}_{column}", _place(table, column), _type(table, column)
    if metric in ("count", "distinct_count"):
        return _Measure(label, f"count({'' if metric == 'count' else 'DISTINCT '}{value})", "0")
    _require(table, column, types, f"The metric {metric}")
    if metric in ("min", "max"):
        return _Measure(label, f"{metric}({value})")
    if kind == "duration":
        if metric == "sum":
            return _Measure(label, f"to_microseconds(sum(epoch_us({value}))::BIGINT)", "INTERVAL 0 SECOND")
    elif kind == "boolean":
        value += "::INTEGER"
    elif kind == "decimal" and metric == "median":
        # The median of decimals is cut to their scale.
        value += "::DOUBLE"
    sql = f"{metric}({value})"
    if kind == "float64" and metric != "median":
        # A compensated sum, as pandas takes, gathers no noise from the order of the rows. It cannot add infinities.
        careful = f"{'fsum' if metric == 'sum' else 'favg'}({value})"
        sql = f"CASE WHEN isfinite({careful}) THEN {careful} ELSE {sql} END"
    return _Measure(label, sql, "0" if metric == "sum" else "NULL")
