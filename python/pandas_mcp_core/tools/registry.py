"""Every tool, in the order that a model should meet them."""

from pandas_mcp_core.tools import catalog, chartjs, code, export, profile, reading, sql, summaries
from pandas_mcp_core.tools.definition import Tool

TOOLS: tuple[Tool, ...] = (
    catalog.list_datasets,
    reading.read_metadata_tool,
    reading.interpret_column_data,
    profile.profile,
    profile.find_joins,
    sql.query,
    summaries.aggregate,
    summaries.time_series,
    code.run_pandas_code_tool,
    chartjs.generate_chartjs_tool,
    export.export_result,
)
