"""Read spreadsheets exactly and fast. Importing this loads no server, pandas or polars."""

from pandas_mcp_core._core import __version__
from pandas_mcp_core.api import detect_encoding, find_joins, profile, read_metadata, read_table, value_counts
from pandas_mcp_core.errors import Error
from pandas_mcp_core.shrink import optimize_dtypes
from pandas_mcp_core.table import Table

__all__ = [
    "Error",
    "Table",
    "__version__",
    "detect_encoding",
    "find_joins",
    "optimize_dtypes",
    "profile",
    "read_metadata",
    "read_table",
    "value_counts",
]
