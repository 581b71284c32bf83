"""The shapes of replies, which become the tools' output schemas.

Clients reject a reply that breaks its schema, and some check failures too. So no key is required, other keys are
allowed, and a value that can be null, or a number that can be exact text, has no type. Each schema costs room in
every listing and time in the client on every call, so it names the keys that a program would read and stops short
of cells.
"""

from typing import Annotated, Any, TypedDict

from pandas_mcp_core.tools.arguments import schema_of
from pandas_mcp_core.tools.reply import Json

_Object = dict[str, Any]


class _Reply(TypedDict, total=False):
    status: str
    error_type: str
    message: str
    truncated: bool


class _Paged(_Reply, total=False):
    next_offset: int


class _Described(TypedDict, total=False):
    rows: int
    columns: list[_Object]
    sheets: list[_Object]


class _Metadata(_Paged, total=False):
    file_info: _Object
    data: _Described


class _Counted(TypedDict, total=False):
    column_name: str
    unique_count: int
    unique_values_with_counts: Annotated[Any, "[value, count] pairs."]


class _ValueCounts(_Paged, total=False):
    file_info: _Object
    columns_interpretation: list[_Counted]


class _Dataset(TypedDict, total=False):
    name: str
    source: str
    format: Any
    sub_table: Any
    row_count: Any
    columns: Any


class _Datasets(_Paged, total=False):
    datasets: list[_Dataset]
    total: int


class _Rows(_Paged, total=False):
    columns: list[str]
    column_types: list[str]
    rows: Annotated[list[Any], "Lists of cells."]
    row_count: int


class _Issue(TypedDict, total=False):
    severity: str
    kind: str
    column: Any
    detail: str


class _Profile(_Reply, total=False):
    row_count: int
    duplicate_rows: int
    columns: list[_Object]
    top_correlations: list[_Object]
    issues: list[_Issue]


class _Join(TypedDict, total=False):
    left: str
    left_column: str
    right: str
    right_column: str
    match_rate: float
    cardinality: str
    orphans: int


class _Joins(_Reply, total=False):
    joins: list[_Join]


class _Export(_Reply, total=False):
    path: str
    download_url: str
    format: str
    rows_written: int
    row_count: int
    column_count: int
    size_bytes: int
    warnings: list[str]
    preview: str


class _ChartPage(_Reply, total=False):
    html_path: str
    download_url: str
    type: str


# A tool that can return images is not here: some clients drop images from a reply that has `structuredContent`.
_SHAPES: dict[str, Any] = {
    "list_datasets": _Datasets,
    "read_metadata_tool": _Metadata,
    "interpret_column_data": _ValueCounts,
    **dict.fromkeys(("query", "aggregate", "time_series"), _Rows),
    "profile": _Profile,
    "find_joins": _Joins,
    "export_result": _Export,
    "generate_chartjs_tool": _ChartPage,
}


def output_schema(tool_name: str) -> Json | None:
    return schema_of(_SHAPES[tool_name]) if tool_name in _SHAPES else None
