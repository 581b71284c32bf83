"""Frames over the shared files that the supervisor hands out.

Each load maps the files privately: columns are not copied, an edit copies only the pages that it touches, and no other
frame or call ever sees it.
"""

import errno
import mmap
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_mcp_core.frames import column_to_pandas

Memory = mmap.mmap | bytearray

# A mapping holds a descriptor open, and code may load thousands of small files.
COPY_BELOW_BYTES = 1 << 20
# pandas slows down, and warns on each new column, once a frame has a hundred separate blocks.
MAX_SEPARATE_COLUMNS = 64


def map_parts(descriptors: Sequence[int]) -> list[Memory]:
    """Writable private views of these files. The descriptors are closed."""
    parts: list[Memory] = []
    for descriptor in descriptors:
        size = os.fstat(descriptor).st_size
        mapping = mmap.mmap(descriptor, size, access=mmap.ACCESS_COPY) if size else b""
        parts.append(mapping if isinstance(mapping, mmap.mmap) and size >= COPY_BELOW_BYTES else bytearray(mapping))
        os.close(descriptor)
    return parts


def read_arrow(memory: Memory | memoryview) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(memory)).read_all()


def write_arrow(table: pa.Table, descriptor: int) -> None:
    """Fill the file that the supervisor reads a result from."""
    try:
        with open(descriptor, "wb", closefd=False) as file, pa.ipc.new_stream(file, table.schema) as stream:
            stream.write_table(table)
    except OSError as error:
        # No file of a worker's may be larger than the memory limit.
        if error.errno == errno.EFBIG:
            raise MemoryError from None
        raise


def arrow_table(descriptors: Sequence[int], names: list[str]) -> pa.Table:
    """The table whose columns these streams hold between them."""
    parts = [read_arrow(part) for part in map_parts(descriptors)]
    columns = {name: column for part in parts for name, column in zip(part.column_names, part.columns, strict=True)}
    return pa.table([columns[name] for name in names], names=names)


def assemble(columns: Sequence["pd.Series[Any]"], labels: "pd.Index[Any]", index: "pd.Index[Any]") -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=len(columns) > MAX_SEPARATE_COLUMNS)
    frame.columns = labels
    return frame


def typed_frame(descriptors: Sequence[int], names: list[str]) -> pd.DataFrame:
    """The frame that `Table.to_pandas` gives, from Arrow streams that hold these columns between them."""
    columns: dict[str, pd.Series[Any]] = {}
    for part in map_parts(descriptors):
        table = read_arrow(part)
        for name in set(table.column_names).intersection(names):
            columns[name] = _editable(column_to_pandas(table.column(name)), part)
    if not names:
        return pd.DataFrame({})
    return assemble([columns[name] for name in names], pd.Index(names), columns[names[0]].index)


def _editable(column: "pd.Series[Any]", part: Memory) -> "pd.Series[Any]":
    """Arrow marks every view of its memory read-only. This memory is ours, so view it again through numpy."""
    if not isinstance(column.dtype, np.dtype):
        return column.copy()
    values = column.to_numpy()
    offset = values.ctypes.data - np.frombuffer(part, np.uint8).ctypes.data
    if not 0 <= offset < len(part):
        return column.copy()
    viewed: pd.Series[Any] = pd.Series(np.frombuffer(part, values.dtype, len(values), offset), copy=False)
    return viewed
