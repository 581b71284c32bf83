"""Storing the frames that pandas' own readers gave, so that they come back exactly or are not stored at all.

Arrays go into shared files, as raw numbers or as Arrow. A layout in JSON says where each one lies and how the frame
is put together. Nothing is pickled.
"""

import datetime as dt
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import pandas_dtype

from pandas_mcp_core.sandbox.worker.mapped import Memory, assemble, map_parts, read_arrow

Layout = dict[str, Any]
Frames = pd.DataFrame | dict[Any, pd.DataFrame]

ALIGNMENT = 64

# What a column of mixed cells can hold: values that Arrow keeps exactly, and those that pandas tells by identity.
_CELL_TYPES: dict[type, pa.DataType] = {
    str: pa.large_string(),
    float: pa.float64(),
    bool: pa.bool_(),
    dt.datetime: pa.timestamp("us"),
    dt.date: pa.date32(),
    dt.time: pa.time64("us"),
    dt.timedelta: pa.duration("us"),
}
_SINGLETONS: dict[str, object] = {"None": None, "nan": np.nan, "NA": pd.NA, "NaT": pd.NaT}


class UnpackableError(Exception):
    """The frame would not come back unchanged."""


def pack(frames: Frames, descriptors: Sequence[int]) -> Layout:
    """Write a frame, or a workbook's frames by sheet, into these empty files, side by side."""
    packer = _Packer()
    try:
        if isinstance(frames, dict):
            layout: Layout = {"sheets": [[sheet, packer.frame(frame)] for sheet, frame in frames.items()]}
        else:
            layout = packer.frame(frames)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError, ValueError) as error:
        raise UnpackableError from error
    packer.write(descriptors)
    return layout


def unpack(layout: Layout, descriptors: Sequence[int]) -> Frames:
    unpacker = _Unpacker(map_parts(descriptors))
    if "sheets" in layout:
        return {sheet: unpacker.frame(frame) for sheet, frame in layout["sheets"]}
    return unpacker.frame(layout)


class _Packer:
    def __init__(self) -> None:
        # What to write, and the list in the layout that then gets its part, offset and length.
        self._pending: list[tuple[Any, list[int]]] = []

    def frame(self, frame: pd.DataFrame) -> Layout:
        columns = [self._array(column) for _, column in frame.items()]
        return {"labels": self._index(frame.columns), "index": self._index(frame.index), "columns": columns}

    def _index(self, index: "pd.Index[Any]") -> Layout:
        names = self._cells(np.fromiter(index.names, object, index.nlevels))
        if isinstance(index, pd.RangeIndex):
            return {"names": names, "range": [index.start, index.stop, index.step]}
        if isinstance(index, pd.MultiIndex):
            levels = [self._index(level) for level in index.levels]
            return {"names": names, "levels": levels, "codes": [self._numbers(codes) for codes in index.codes]}
        if getattr(index, "freq", None) is not None:
            raise UnpackableError
        return {"names": names, "values": self._array(pd.Series(index, dtype=index.dtype))}

    def _array(self, column: "pd.Series[Any]") -> Layout:
        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            return (self._cells if dtype.kind == "O" else self._numbers)(column.to_numpy())
        if isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow" and dtype == pandas_dtype(dtype.name):
            return {"text": dtype.name, "at": self._later(pa.table([pa.array(column.array)], ["cells"]))}
        column = column.reset_index(drop=True).rename("cells")
        table = pa.Table.from_pandas(column.to_frame())
        returned = table.to_pandas()["cells"]
        try:
            pd.testing.assert_series_equal(returned, column, check_exact=True)
        except AssertionError as difference:
            raise UnpackableError from difference
        if repr(getattr(returned.dtype, "tz", None)) != repr(getattr(dtype, "tz", None)):
            raise UnpackableError
        return {"extension": True, "at": self._later(table)}

    def _numbers(self, values: "np.ndarray[Any, Any]") -> Layout:
        return {"numbers": values.dtype.str, "at": self._later(np.ascontiguousarray(values).view(np.uint8))}

    def _cells(self, cells: "np.ndarray[Any, Any]") -> Layout:
        """Python objects, split into one group for each type."""
        group_of, types = pd.factorize(np.frompyfunc(type, 1, 1)(cells))
        groups: list[Any] = []
        for number, cell_type in enumerate(types):
            members = cells[group_of == number]
            name = next((name for name, one in _SINGLETONS.items() if type(one) is cell_type), None)
            if name and cell_type is not float:
                groups.append(name)
                continue
            if cell_type is int:
                # As digits, since pandas resorts to objects just when an integer is too long for 64 bits.
                groups.append({"digits": self._later(pa.table([list(map(str, members))], ["cells"]))})
                continue
            if cell_type not in _CELL_TYPES or (cell_type in (dt.datetime, dt.time) and any(c.tzinfo for c in members)):
                raise UnpackableError
            groups.append(self._later(pa.table([pa.array(members, _CELL_TYPES[cell_type])], ["cells"])))
        gaps = [at for at in np.flatnonzero(pd.isna(cells)) if cells[at] is np.nan]
        return {"groups": groups, "group_of": self._numbers(group_of.astype(np.uint8)), "gaps": self._positions(gaps)}

    def _positions(self, positions: Sequence[Any]) -> Layout:
        return self._numbers(np.array(positions, np.int64))

    def _later(self, data: Any) -> list[int]:
        place: list[int] = []
        self._pending.append((data, place))
        return place

    def write(self, descriptors: Sequence[int]) -> None:
        """One thread fills each file, since the kernel takes writes to a single file in turn."""
        queue = sorted(self._pending, key=lambda pending: pending[0].nbytes)
        turn = threading.Lock()

        def fill(part: int) -> None:
            with os.fdopen(descriptors[part], "wb") as file:
                while True:
                    with turn:
                        if not queue:
                            return
                        data, place = queue.pop()
                    file.write(bytes(-file.tell() % ALIGNMENT))
                    start = file.tell()
                    if isinstance(data, pa.Table):
                        with pa.ipc.new_stream(file, data.schema) as stream:
                            stream.write_table(data)
                    else:
                        file.write(data)
                    place += [part, start, file.tell() - start]

        with ThreadPoolExecutor(len(descriptors)) as threads:
            list(threads.map(fill, range(len(descriptors))))


class _Unpacker:
    def __init__(self, parts: list[Memory]) -> None:
        self._parts = parts

    def frame(self, layout: Layout) -> pd.DataFrame:
        index = self._index(layout["index"])
        arrays = map(self._array, layout["columns"])
        columns = [pd.Series(array, index=index, dtype=array.dtype, copy=False) for array in arrays]
        return assemble(columns, self._index(layout["labels"]), index)

    def _index(self, layout: Layout) -> "pd.Index[Any]":
        names = list(self._array(layout["names"]))
        if "range" in layout:
            start, stop, step = layout["range"]
            return pd.RangeIndex(start, stop, step, name=names[0])
        if "levels" in layout:
            levels: list[Any] = [self._index(level) for level in layout["levels"]]
            return pd.MultiIndex(levels, [self._array(codes) for codes in layout["codes"]], names=names)
        values = self._array(layout["values"])
        index: pd.Index[Any] = pd.Index(values, dtype=values.dtype, name=names[0], tupleize_cols=False)
        return index

    def _array(self, layout: Layout) -> Any:
        if "numbers" in layout:
            return np.frombuffer(self._bytes(layout["at"]), layout["numbers"])
        if "groups" in layout:
            return self._cells(layout)
        table = read_arrow(self._bytes(layout["at"]))
        if "text" in layout:
            dtype: Any = pandas_dtype(layout["text"])
            return dtype.__from_arrow__(table.column(0))
        return table.to_pandas()["cells"].array.copy()

    def _cells(self, layout: Layout) -> "np.ndarray[Any, Any]":
        group_of = self._array(layout["group_of"])
        cells = np.empty(len(group_of), object)
        for number, group in enumerate(layout["groups"]):
            if isinstance(group, str):
                cells[group_of == number] = _SINGLETONS[group]
            elif isinstance(group, dict):
                digits = read_arrow(self._bytes(group["digits"])).column(0).to_pylist()
                cells[group_of == number] = np.array(list(map(int, digits)), object)
            else:
                members = read_arrow(self._bytes(group)).column(0).to_numpy()
                cells[group_of == number] = members.astype(object, copy=False)
        cells[self._array(layout["gaps"])] = np.array([np.nan], object)
        return cells

    def _bytes(self, place: list[int]) -> memoryview:
        part, start, length = place
        return memoryview(self._parts[part])[start : start + length]
