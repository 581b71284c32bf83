"""`optimize_dtypes`: Rust chooses each column's type, and the frame's own library converts it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, cast

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

Frame = TypeVar("Frame")


def optimize_dtypes(frame: Frame) -> Frame:
    """A smaller pandas, polars or Arrow frame of the same kind, with every value unchanged.

    Integers get the narrowest signed type that holds them, repetitive text becomes a category, and floats become
    float32 only if every one survives. Arithmetic on narrow integers can overflow, so shrink to store, not to compute.
    """
    for kind in type(frame).__mro__:
        shrink = _SHRINKERS.get((kind.__module__.partition(".")[0], kind.__name__))
        if shrink:
            return cast("Frame", shrink(frame))
    raise Error("invalid_argument", f"frame must be a pandas, polars or Arrow frame, not {type(frame).__name__}")


def _saves(smallest: str | None, bits: int) -> bool:
    return smallest is not None and (smallest == "category" or int(smallest.lstrip("intfloa")) < bits)


def _shrink_pandas(frame: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd
    import pyarrow as pa

    def is_candidate(column: pd.Series[Any]) -> bool:
        if column.dtype == object:
            return pd.api.types.infer_dtype(column, skipna=True) == "string"
        return column.dtype.kind in "iufU" or isinstance(column.dtype, pd.StringDtype)

    columns = {at: column for at, (_, column) in enumerate(frame.items()) if is_candidate(column)}
    table = pa.table({str(at): pa.array(column, from_pandas=True) for at, column in columns.items()})
    smaller = frame.copy(deep=int(pd.__version__.partition(".")[0]) < 3)
    for (at, column), smallest in zip(columns.items(), _core.Columns.from_arrow(table).smallest_types(), strict=True):
        if smallest is None or not _saves(smallest, getattr(column.dtype, "itemsize", 0) * 8):
            continue
        target: Any = smallest
        if smallest != "category" and isinstance(column.dtype, pd.ArrowDtype):
            target = f"{smallest}[pyarrow]"
        elif smallest != "category" and isinstance(column.dtype, pd.api.extensions.ExtensionDtype):
            target = smallest.capitalize()
        smaller.isetitem(at, column.astype(target).array)
    return smaller


def _shrink_polars(frame: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    bits = {pl.Int16: 16, pl.UInt16: 16, pl.Int32: 32, pl.UInt32: 32, pl.Int64: 64, pl.UInt64: 64, pl.Float64: 64}
    targets = {"int8": pl.Int8, "int16": pl.Int16, "int32": pl.Int32, "float32": pl.Float32, "category": pl.Categorical}
    columns = [column for column in frame if column.dtype.base_type() in (*bits, pl.String)]
    chosen = zip(columns, _core.Columns.from_arrow(pl.DataFrame(columns)).smallest_types(), strict=True)
    return frame.with_columns(
        column.cast(targets[smallest])
        for column, smallest in chosen
        if smallest and _saves(smallest, bits.get(column.dtype.base_type(), 0))  # type: ignore[arg-type]
    )


def _shrink_arrow(table: pa.Table) -> pa.Table:
    import pyarrow as pa

    for at, smallest in enumerate(_core.Columns.from_arrow(table).smallest_types()):
        column = table.column(at)
        is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if smallest == "category" and not pa.types.is_null(column.type):
            column = column.dictionary_encode()
        elif is_number and _saves(smallest, column.type.bit_width):
            column = column.cast(smallest)
        table = table.set_column(at, table.field(at).with_type(column.type), column)
    return table


_SHRINKERS: dict[tuple[str, str], Any] = {
    ("pandas", "DataFrame"): _shrink_pandas,
    ("polars", "DataFrame"): _shrink_polars,
    ("pyarrow", "Table"): _shrink_arrow,
}
