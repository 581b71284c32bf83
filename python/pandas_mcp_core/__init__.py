"""Read spreadsheets exactly and fast."""

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table

__all__ = ["Error", "Table"]
