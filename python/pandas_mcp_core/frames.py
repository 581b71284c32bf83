"""From Arrow to pandas, for notebooks and for confined code alike."""

import pandas as pd
import pyarrow as pa

# numpy has no missing integer or boolean, and pandas would fall back on floats or objects.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def column_to_pandas(column: pa.ChunkedArray) -> "pd.Series[object]":
    """Dates become datetime64, so that `.dt` and comparisons with text work. The result may view Arrow's memory."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)
    series: pd.Series[object] = column.to_pandas(
        types_mapper=_NULLABLE.get if column.null_count else None, integer_object_nulls=True
    )
    return series


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """A frame that can be edited in place."""
    columns = {name: column_to_pandas(column) for name, column in zip(table.column_names, table.columns, strict=True)}
    return pd.DataFrame(columns, copy=True)
