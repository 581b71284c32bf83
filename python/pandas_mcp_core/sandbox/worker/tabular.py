"""A result as a whole table, for `save_as`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_mcp_core.errors import Error
from pandas_mcp_core.frames import from_pandas


def as_table(value: Any) -> pa.Table:
    if not isinstance(value, pd.DataFrame | pd.Series) and hasattr(type(value), "__arrow_c_stream__"):
        column = pa.chunked_array(value)
        return pa.Table.from_struct_array(column) if pa.types.is_struct(column.type) else pa.table({"value": column})
    frame = _frame(value)
    # Row numbers left over from filtering or sorting a frame are not data. Any other index is.
    is_row_numbers = frame.index.names == [None] and (frame.index.dtype.kind == "i" or frame.index.empty)
    if isinstance(value, pd.Series | Mapping):
        is_row_numbers = is_row_numbers and frame.index.equals(pd.RangeIndex(len(frame)))
    frame = frame.set_axis([_name(label) for label in frame.columns], axis=1)
    if not is_row_numbers:
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.empty:
        raise Error("invalid_argument", "Nothing was saved: the result has no columns.")
    return from_pandas(frame)


def _frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, Mapping) and all(map(pd.api.types.is_scalar, value.values())):
        value = pd.Series(list(value.values()), list(value))
    if isinstance(value, pd.Series):
        return value.to_frame("value" if value.name is None else _name(value.name))
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        try:
            frame = pd.DataFrame(value)
        except (ValueError, TypeError) as error:
            raise Error("invalid_argument", f"Nothing was saved: the result is not a table ({error}).") from None
        return frame.set_axis(["value"], axis=1) if frame.columns.equals(pd.RangeIndex(1)) else frame
    found = "there is no result" if value is None else f"the result is of type {type(value).__name__}"
    raise Error("invalid_argument", f"Nothing was saved: {found}. For save_as, assign a DataFrame or Series to result.")


def _name(label: object) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)
