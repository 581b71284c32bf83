"""The notebook API. It is the owner's own code, so it has no path policy, and it keeps no cache."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, Unpack

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.metadata import build_metadata, sheets_to_describe
from pandas_mcp_core.table import ReadOptions, Table, joins_among, open_source, read_tables

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """A pandas, polars or Arrow frame, or a `Table`."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


FilePath: TypeAlias = "str | os.PathLike[str]"
TableSource: TypeAlias = "FilePath | ArrowStream | pd.DataFrame"


def _locate(path: FilePath, sheet: str | int | None) -> tuple[_core.Source, str | int | None]:
    """The open file, and the sheet that was given or that `book.xlsx#Sheet 2` names."""
    text = os.path.expanduser(path)  # noqa: PTH111 - pathlib is slow to import
    if sheet is None and not os.path.lexists(text):
        for at in (at for at, character in enumerate(text) if character == "#"):
            if os.path.isfile(text[:at]):  # noqa: PTH113
                return open_source(text[:at]), text[at + 1 :]
    return open_source(path), sheet


def read_table(
    path: FilePath,
    sheet: str | int | None = None,
    infer_types: bool = True,
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
) -> Table:
    """Read a file into typed columns. Whatever was guessed or set aside is in `table.warnings`.

    `sheet` is the name, or the index from 0, of a worksheet or SQLite table; the default is the first visible one
    that is not blank.
    With `infer_types=False`, text cells stay as written. `header_row` counts from 1, and 0 means no header.
    An option left at None is detected.
    """
    source, sheet = _locate(path, sheet)
    options = ReadOptions(
        infer_types=infer_types,
        delimiter=delimiter,
        encoding=encoding,
        header_row=header_row,
        decimal=decimal,
        day_first=day_first,
    )
    names = [source.find_sheet(sheet)]
    if sheet is None:
        names += [name for name, _, hidden in source.sheets if not hidden and name != names[0]]
    tables = (read_tables(source, [name], options)[0] for name in names)
    first = next(tables)
    return first if first.columns else next((table for table in tables if table.columns), first)


def read_metadata(
    path: FilePath, sheet: str | int | None = None, *, sample_rows: int = 0, **options: Unpack[ReadOptions]
) -> dict[str, Any]:
    """Row counts, types and statistics over all rows: the reply of `read_metadata_tool`, never cut."""
    source, sheet = _locate(path, sheet)
    return build_metadata(source, read_tables(source, sheets_to_describe(source, sheet), options), sample_rows)


def value_counts(
    source: TableSource, columns: str | Sequence[str], *, limit: int | None = None
) -> list[dict[str, Any]]:
    """For each column, the item that `interpret_column_data` gives: every value with its count, most frequent first."""
    if limit is not None and limit < 0:
        raise Error("invalid_argument", f"limit must be 0 or more, not {limit}")
    names = [str(name) for name in ([columns] if isinstance(columns, str | int) else columns)]
    return as_table(source, names).value_counts(names, limit=limit)


def profile(source: TableSource, columns: Sequence[str] | None = None) -> dict[str, Any]:
    """Distributions, correlations, duplicates and quality issues over all rows: the reply of `profile`, never cut."""
    return as_table(source).profile([columns] if isinstance(columns, str) else columns)


def find_joins(sources: Mapping[str, TableSource]) -> list[dict[str, Any]]:
    """The likely keys between named tables, surest first: the `joins` of the `find_joins` tool."""
    return joins_among({name: as_table(source) for name, source in sources.items()})


def detect_encoding(path: FilePath) -> str:
    """A Python codec name for a text file, judged on all of it; "binary" for a workbook, Parquet and the like."""
    return open_source(path).encoding() or "binary"


def as_table(source: TableSource, columns: Sequence[str] = ()) -> Table:
    """A path or a frame as a `Table`. Of a pandas frame that has all of `columns`, only those are converted."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        from pandas_mcp_core.frames import from_pandas

        source = from_pandas(source, columns)
    if not hasattr(source, "__arrow_c_stream__"):
        expected = "a path, a Table, or a pandas, polars or Arrow frame"
        raise Error("invalid_argument", f"source must be {expected}, not {type(source).__name__}")
    return Table(_core.Columns.from_arrow(source))
