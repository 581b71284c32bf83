"""The shape of a file's metadata, shared by `read_metadata` and `read_metadata_tool`."""

from collections.abc import Sequence
from typing import Any, Protocol

from pandas_mcp_core import _core
from pandas_mcp_core.table import Table


class FileFacts(Protocol):
    """What metadata needs of a `_core.Source`."""

    @property
    def type(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def sheets(self) -> Sequence[tuple[str, str, bool]]: ...


def size_text(size: int) -> str:
    return f"{size / 1024:.1f}KB"


def sheets_to_describe(source: _core.Source, sheet: str | int | None) -> list[str | None]:
    """The one sheet asked for, or else every sheet."""
    if sheet is None and source.sheets:
        return [name for name, _, _ in source.sheets]
    return [source.find_sheet(sheet)]


def build_metadata(source: FileFacts, tables: Sequence[Table], sample_rows: int = 0) -> dict[str, Any]:
    """The whole, uncut metadata of `tables`, which were read from `source`."""
    file_info: dict[str, Any] = {"type": source.type, "size": size_text(source.size)}
    if not source.sheets:
        (table,) = tables
        file_info |= {"encoding": "binary", "delimiter": None} | table.info
        return {"status": "SUCCESS", "file_info": file_info, "data": _describe(table, sample_rows)}
    file_info |= {"sheet_count": len(source.sheets), "sheet_names": [name for name, _, _ in source.sheets]}
    listed = {name: (kind, hidden) for name, kind, hidden in source.sheets}
    sheets = []
    for table in tables:
        info = table.info
        del info["type"]
        name = info.pop("sheet")
        kind, hidden = listed[name]
        kind_shown = "empty" if kind == "sheet" and not table.columns else kind
        sheets.append({"name": name, "kind": kind_shown, "hidden": hidden, **info, **_describe(table, sample_rows)})
    return {"status": "SUCCESS", "file_info": file_info, "data": {"sheets": sheets}}


def _describe(table: Table, sample_rows: int) -> dict[str, Any]:
    described: dict[str, Any] = {"rows": table.row_count, "columns": table.describe()}
    warnings = table.layout_warnings
    if reasons := table.plain_read_differs:
        warnings.append(plain_read_warning(reasons))
    if warnings:
        described["warnings"] = warnings
    if sample_rows:
        described["sample_rows"] = table.rows(sample_rows)
    return described


def plain_read_warning(reasons: Sequence[str]) -> str:
    return (
        f"Plain pd.read_csv(path) misreads this file ({'; '.join(reasons)}). "
        "In code, use df (pass file_path) or load(path)."
    )
