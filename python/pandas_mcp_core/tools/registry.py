"""Every tool, in the order that a model should meet them."""

from pandas_mcp_core.tools import chartjs, reading
from pandas_mcp_core.tools.definition import Tool

TOOLS: tuple[Tool, ...] = (
    reading.read_metadata_tool,
    reading.interpret_column_data,
    chartjs.generate_chartjs_tool,
)
