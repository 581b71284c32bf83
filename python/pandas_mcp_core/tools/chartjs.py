"""`generate_chartjs_tool`: numbers that the caller supplies, as an interactive page."""

import time
from typing import Annotated, Any, get_args

from pandas_mcp_core.chart.columns import ChartData, describe
from pandas_mcp_core.chart.description import ChartType
from pandas_mcp_core.chart.page import render_page
from pandas_mcp_core.chart.values import invalid, quote, quote_some
from pandas_mcp_core.chart.view import apply_params
from pandas_mcp_core.errors import Error
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Json, Reply
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

DEFAULT_TITLE = "Data Visualization"


@tool(title="Draw an interactive chart", read_only=False)
def generate_chartjs_tool(
    workspace: Workspace,
    call: Call,
    data: ChartData,
    chart_types: Annotated[list[str] | None, 'One of ["bar"] (the default), ["line"] or ["pie"].'] = None,
    title: str = DEFAULT_TITLE,
    request_params: Annotated[
        dict[str, Any] | None,
        "How the page opens: yaxis_min, bar_width (%), orientation, line_style (smooth, stepped), cutout (%), "
        "data_labels, legend_position, disabled_categories, disabled_series.",
    ] = None,
) -> Reply:
    """Write a bar, line or pie chart as an interactive HTML page that works offline. Give the user its html_path.

    Aggregate first, then pass one column of labels and a number column for each series, all of one length.
    A pie takes one series, with no negative values.
    """
    if not workspace.settings.enable_chart_generation:
        raise Error("disabled", "Charts are switched off. Set PANDAS_MCP_ENABLE_CHART_GENERATION=true to draw them.")
    warnings: list[str] = []
    chart = describe(data, _first_type(chart_types or ["bar"], warnings), title.strip() or DEFAULT_TITLE, warnings)
    apply_params(chart, request_params or {}, warnings)
    page = render_page(chart)
    name = f"{chart['type']}_chart_{time.strftime('%Y%m%d_%H%M%S')}.html"
    with workspace.outputs.create(name, workspace.settings.charts_dir) as file:
        file.write(page)
    reply: Json = {
        "status": "SUCCESS",
        "html_path": str(file.path),
        "type": chart["type"],
        "label_column": chart["x"]["title"],
        "label_count": len(chart["x"]["labels"]),
        "series": [one["name"] for one in chart["series"]],
    }
    return Reply(reply | {"warnings": warnings} if warnings else reply)


def _first_type(chart_types: list[str], warnings: list[str]) -> ChartType:
    first, *others = chart_types
    if others:
        warnings.append(f"One call draws one chart; not drawn: {quote_some(others)}.")
    known: tuple[ChartType, ...] = get_args(ChartType)
    for chart_type in known:
        if chart_type == first.strip().lower():
            return chart_type
    raise invalid(f"There is no chart type {quote(first)}. Use one of {quote_some(known)}.")
