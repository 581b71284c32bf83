"""Every tool, in the order that a model should meet them."""

from pandas_mcp_core.tools import chartjs, code, reading
from pandas_mcp_core.tools.definition import Tool

TOOLS: tuple[Tool, ...] = (
    reading.read_metadata_tool,
    reading.interpret_column_data,
    code.run_pandas_code_tool,
    chartjs.generate_chartjs_tool,
)
