"""Between Arrow and pandas, for notebooks and for confined code alike."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

# numpy has no missing integer or boolean, and pandas would fall back on floats or objects.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def column_to_pandas(column: pa.ChunkedArray) -> "pd.Series[Any]":
    """Dates become datetime64, so that `.dt` and comparisons with text work. The result may view Arrow's memory."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)
    elif column.type == pa.time64("ns"):
        try:
            column = column.cast(pa.time64("us"))
        except pa.ArrowInvalid:
            # Python's times end at microseconds, so these become the time since midnight.
            column = column.cast(pa.int64()).cast(pa.duration("ns"))
    # Any mapper at all makes pyarrow turn text into Python objects.
    mapper = _NULLABLE.get if column.null_count and column.type in _NULLABLE else None
    series: pd.Series[Any] = column.to_pandas(types_mapper=mapper, integer_object_nulls=True)
    return series


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """A frame that can be edited in place."""
    columns = {name: column_to_pandas(column) for name, column in zip(table.column_names, table.columns, strict=True)}
    return pd.DataFrame(columns, copy=True)


def from_pandas(frame: pd.DataFrame, wanted: Sequence[str] = ()) -> pa.Table:
    """The columns of a frame, without its index; only the `wanted` ones if it has them all."""
    columns = [(str(name), column) for name, column in frame.items()]
    if wanted and set(wanted) <= {name for name, _ in columns}:
        columns = [(name, column) for name, column in columns if name in wanted]
    return pa.table([_column_from_pandas(column) for _, column in columns], names=[name for name, _ in columns])


def _column_from_pandas(column: "pd.Series[Any]") -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = None
    if array is None or isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
        # Mixed objects, periods and intervals have no Arrow type that Rust knows, so their text stands for them.
        array = pa.array(column.astype(object).map(str, na_action="ignore"), pa.large_string(), from_pandas=True)
    return array
