"""A table that has been read, and the open file that tables come from."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from pandas_mcp_core import _core

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

PREVIEW_ROWS = 10
PREVIEW_COLUMNS = 20
PREVIEW_CELL_CHARS = 40


class ReadOptions(TypedDict, total=False):
    """What a caller can settle in place of detection. An unknown key or a bad value is an `Error`."""

    infer_types: bool
    delimiter: str | None
    encoding: str | None
    header_row: int | None
    decimal: Literal[".", ","] | None
    day_first: bool | None


class Table:
    """Typed columns held by Rust. It converts to pandas, polars and anything that takes an Arrow stream."""

    def __init__(self, columns: _core.Columns) -> None:
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        return self._columns.names

    @property
    def column_types(self) -> list[str]:
        return self._columns.types

    @property
    def row_count(self) -> int:
        return self._columns.row_count

    @property
    def shape(self) -> tuple[int, int]:
        return self.row_count, len(self.columns)

    @property
    def nbytes(self) -> int:
        return self._columns.nbytes

    @cached_property
    def _report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self._columns.report())
        return report

    @property
    def info(self) -> dict[str, Any]:
        """How it was read: `type`, and where they apply `sheet`, `delimiter`, `encoding`, `header_row`, `set_aside`."""
        return dict(self._report["info"])

    @property
    def warnings(self) -> list[str]:
        """Whatever the reader guessed, set aside or could not settle."""
        return self.layout_warnings + [f'Column "{name}": {text}' for name, text in self._report["column_warnings"]]

    @property
    def layout_warnings(self) -> list[str]:
        """Those of `warnings` that are about no single column."""
        return list(self._report["warnings"])

    @property
    def units(self) -> dict[str, str]:
        """For each column that had one, the currency, percent sign or unit that was taken off its values."""
        return dict(self._report["units"])

    @property
    def plain_read_differs(self) -> list[str]:
        """The ways in which `pd.read_csv(path)` with no options would misread the file; empty when it would not."""
        return list(self._report["plain_read_differs"])

    def find_column(self, name: str) -> str:
        """The real name of a column, given with any case or spacing that fits only one."""
        return self.columns[self._columns.find_column(name)]

    def select(self, columns: Sequence[str]) -> Table:
        """These columns alone, without copying them."""
        return Table(self._columns.select([self._columns.find_column(name) for name in columns]))

    def describe(self) -> list[dict[str, Any]]:
        """For each column, over all rows: name, type, examples, stats, warnings, suggested_operations and any unit."""
        described: list[dict[str, Any]] = json.loads(self._columns.describe())
        return described

    def value_counts(
        self, columns: Sequence[str], *, offset: int = 0, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """For each column, its values from the most frequent down, ties in order of value.

        The keys are column_name, data_type, total_values, null_count, unique_count, unique_values_with_counts
        (the page that `offset` and `limit` pick) and patterns.
        """
        positions = [self._columns.find_column(name) for name in columns]
        counted: list[dict[str, Any]] = json.loads(self._columns.value_counts(positions, offset, limit))
        return counted

    def profile(self, columns: Sequence[str] | None = None) -> dict[str, Any]:
        """row_count, duplicate_rows, issues, top_correlations and the distribution of each column, over all rows."""
        names = self.columns if columns is None else list(dict.fromkeys(map(self.find_column, columns)))
        profile: dict[str, Any] = json.loads(self._columns.profile(names))
        warnings = (self if columns is None else self.select(names)).warnings + profile.pop("warnings", [])
        return profile | ({"warnings": warnings} if warnings else {})

    def rows(self, limit: int, offset: int = 0) -> list[list[Any]]:
        """Rows of JSON values, as replies show them."""
        rows: list[list[Any]] = json.loads(self._columns.rows(offset, limit))
        return rows

    def to_pandas(self) -> pd.DataFrame:
        """A frame of its own. Integers and booleans with gaps get pandas' nullable types, so they stay exact."""
        import pyarrow as pa

        from pandas_mcp_core.frames import to_pandas

        return to_pandas(pa.table(self))

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(Table(self._columns.for_polars()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._columns.to_stream(coded=False)

    def __len__(self) -> int:
        return self.row_count

    def _preview(self) -> tuple[str, list[list[str]]]:
        """A caption, and lines of cells: the names, the types, then the first rows."""
        rows, width = self.shape
        lines = [self.columns, self.column_types, *self.rows(PREVIEW_ROWS)]
        if rows > PREVIEW_ROWS:
            lines.append(["…"] * width)
        more = ["…"] if width > PREVIEW_COLUMNS else []
        cells = [[_preview_cell(cell) for cell in line[:PREVIEW_COLUMNS]] + more for line in lines]
        return f"Table: {rows:,} rows × {width:,} columns", cells

    def __repr__(self) -> str:
        caption, lines = self._preview()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([caption, *body, *(f"warning: {text}" for text in self.warnings)])

    def _repr_html_(self) -> str:
        from html import escape

        def row(cells: list[str], template: str) -> str:
            return f"<tr>{''.join(template.format(escape(cell)) for cell in cells)}</tr>"

        caption, (names, types, *rows) = self._preview()
        head = row(names, "<th>{}</th>") + row(types, "<td><small>{}</small></td>")
        body = "".join(row(cells, "<td>{}</td>") for cells in rows)
        warnings = "".join(f"<li>{escape(text)}</li>" for text in self.warnings)
        return (
            f"<div><p>{caption}</p><table><thead>{head}</thead><tbody>{body}</tbody></table><ul>{warnings}</ul></div>"
        )


def _preview_cell(cell: object) -> str:
    text = " ".join(cell.split()) if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return text if len(text) <= PREVIEW_CELL_CHARS else text[: PREVIEW_CELL_CHARS - 1] + "…"


def read_tables(
    source: _core.Source,
    sheets: Sequence[str | None],
    options: ReadOptions,
    progress: _core.Progress | None = None,
) -> list[Table]:
    """Read sheets by their real names (None for a one-table format), side by side."""
    return [Table(columns) for columns in source.read(list(sheets), json.dumps(options, default=repr), progress)]


def joins_among(tables: Mapping[str, Table]) -> list[dict[str, Any]]:
    """The likely keys between tables, surest first. Their names count as evidence."""
    named = [(name, table._columns) for name, table in tables.items()]
    joins: list[dict[str, Any]] = json.loads(_core.Columns.find_joins(named))
    return joins


def open_source(path: str | os.PathLike[str]) -> _core.Source:
    """Open a path for its owner, with no path policy."""
    return _core.Source(os.path.expanduser(path))  # noqa: PTH111 - pathlib is slow to import
