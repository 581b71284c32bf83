"""A result as JSON, within the room that the reply has.

The result is walked whole, and the walk gives up as soon as it has outgrown the room. It is then walked again with
every frame, list, mapping and text held to one allowance, the largest that fits. So the cost follows the room and not
the result, and a small value beside a huge one is not lost.
"""

import dataclasses
import datetime as dt
import enum
import json
import math
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pandas_mcp_core.errors import Error
from pandas_mcp_core.frames import column_to_pandas
from pandas_mcp_core.sandbox.limits import MAX_CUTS_LISTED, MAX_DEPTH
from pandas_mcp_core.tools import reply

# For each row or item allowed: this many columns or keys, so that records stay whole, and this many characters.
KEYS_PER_ROW = 16
CHARS_PER_KEY = 16
# Neighbouring allowances differ by this factor, so a cut result comes within a few per cent of the room.
ALLOWANCE_STEP = 1.03
MAX_PLACE_CHARS = 60

Cut = dict[str, Any]


class _OutgrownError(Exception):
    pass


def encode(value: Any, room: int) -> tuple[Any, list[Cut]]:
    """JSON values, and the first of the cuts that were made."""
    if whole := _attempt(value, room, room * KEYS_PER_ROW):
        return whole
    steps = math.ceil(math.log(max(room, 2) * KEYS_PER_ROW, ALLOWANCE_STEP))
    allowances = sorted({int(ALLOWANCE_STEP**step) for step in range(steps)})
    best: tuple[Any, list[Cut]] = None, [{"at": "result", "of": "values", "shown": 0, "total": 1}]

    def too_long(keys: int) -> bool:
        nonlocal best
        attempt = _attempt(value, room, keys)
        best = attempt or best
        return attempt is None

    bisect_left(allowances, True, key=too_long)
    return best


def _attempt(value: Any, room: int, keys: int) -> tuple[Any, list[Cut]] | None:
    walk = _Walk(room, keys)
    try:
        text = reply.encode(walk.value(value, "result", 0))
    except _OutgrownError:
        return None
    if len(text) + (len(reply.encode(walk.cuts)) if walk.cuts else 0) > room:
        return None
    return json.loads(text), walk.cuts


class _Walk:
    def __init__(self, room: int, keys: int) -> None:
        self._room = room
        self._allowed = {
            "keys": keys,
            "columns": keys,
            "rows": math.ceil(keys / KEYS_PER_ROW),
            "items": math.ceil(keys / KEYS_PER_ROW),
            "characters": keys * CHARS_PER_KEY,
        }
        self.cuts: list[Cut] = []

    def _spend(self, chars: int) -> None:
        """Count no more than the text will take: only the final measure is exact."""
        self._room -= chars
        if self._room < 0:
            raise _OutgrownError

    def _keep(self, total: int, unit: str, place: str) -> int:
        shown = min(total, self._allowed[unit])
        if shown < total and len(self.cuts) < MAX_CUTS_LISTED:
            self.cuts.append({"at": place[:MAX_PLACE_CHARS], "of": unit, "shown": shown, "total": total})
        return shown

    def value(self, value: Any, place: str, depth: int) -> Any:
        scalar = _scalar(value)
        if scalar is _NOT_SCALAR:
            if depth >= MAX_DEPTH:
                raise Error("invalid_argument", f"The result holds itself, or is nested over {MAX_DEPTH} deep.")
            return self._container(value, place, depth + 1)
        if not isinstance(scalar, str):
            self._spend(1)
            return scalar
        shown = self._keep(len(scalar), "characters", place)
        self._spend(shown)
        return scalar if shown == len(scalar) else scalar[:shown] + "…"

    def _container(self, value: Any, place: str, depth: int) -> Any:
        if isinstance(value, pd.DataFrame):
            return self._frame(value, len(value), place, depth)
        if isinstance(value, pd.Series):
            head = value.iloc[: self._count(len(value), "rows", place)]
            return self._labelled(head.index, _cells(head), value.name, place, depth)
        if isinstance(value, Mapping):
            shown = self._count(len(value), "keys", place)
            return self._labelled(islice(value, shown), islice(value.values(), shown), "value", place, depth)
        if isinstance(value, np.ndarray):
            if value.ndim == 0:
                return self.value(None if np.ma.is_masked(value) else value[()], place, depth)
            value = value.view(np.ndarray) if isinstance(value, np.matrix) else value
        elif isinstance(value, np.void):
            value = value.item()
        elif isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self._container({k: v for k, v in value._asdict().items() if k[:1] != "_"}, place, depth)
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            public = [field.name for field in dataclasses.fields(value) if not field.name.startswith("_")]
            return self._container({name: getattr(value, name) for name in public}, place, depth)
        elif type(value).__name__ == "Styler" and isinstance(getattr(value, "data", None), pd.DataFrame):
            return self._container(value.data, place, depth)
        elif hasattr(type(value), "__arrow_c_stream__") or isinstance(value, pa.Array):
            return self._arrow(value, place, depth)
        if isinstance(value, Collection) and not hasattr(value, "nnz"):
            items = islice(iter(value), self._count(len(value), "items", place))
            return [self.value(item, f"{place}[{number}]", depth) for number, item in enumerate(items)]
        return self.value(str(value), place, depth)

    def _count(self, total: int, unit: str, place: str) -> int:
        """How many of a container's members to show. Their commas are paid first, so a huge one is never read."""
        shown = self._keep(total, unit, place)
        self._spend(shown)
        return shown

    def _labelled(self, labels: Iterable[Any], cells: Iterable[Any], name: Any, place: str, depth: int) -> Any:
        keys = self._labels(labels)
        values = [self.value(cell, f"{place}[{key!r}]", depth) for key, cell in zip(keys, cells, strict=True)]
        if len(set(keys)) == len(keys):
            return dict(zip(keys, values, strict=True))
        return {"columns": ["value" if name is None else _label(name)], "index": keys, "rows": [[v] for v in values]}

    def _labels(self, labels: Iterable[Any]) -> list[str]:
        keys = []
        for label in labels:
            keys.append(_label(label))
            self._spend(len(keys[-1]))
        return keys

    def _frame(self, frame: pd.DataFrame, total_rows: int, place: str, depth: int) -> Any:
        height, width = self._keep(total_rows, "rows", place), self._count(frame.shape[1], "columns", place)
        self._spend(height * max(width, 1))
        head = frame.iloc[:height, :width]
        names, index = self._labels(head.columns), self._labels(head.index)
        columns = [
            [self.value(cell, inner, depth) for cell in _cells(column)]
            for name, (_, column) in zip(names, head.items(), strict=True)
            for inner in [f"{place}[{name!r}]"]
        ]
        if len(set(names)) == width and len(set(index)) == height and (width or not height):
            return {name: dict(zip(index, cells, strict=True)) for name, cells in zip(names, columns, strict=True)}
        return {"columns": names, "index": index, "rows": [[cells[row] for cells in columns] for row in range(height)]}

    def _arrow(self, value: Any, place: str, depth: int) -> Any:
        """A table or column of Arrow, polars or DuckDB."""
        column = pa.chunked_array([value] if isinstance(value, pa.Array) else value)
        head = column.slice(0, min(self._allowed["rows"], self._room + 1))
        if not pa.types.is_struct(column.type):
            cells = head.slice(0, self._count(len(column), "items", place)).to_pylist()
            return [self.value(cell, place, depth) for cell in cells]
        frame = pd.DataFrame(dict(enumerate(map(column_to_pandas, head.flatten()))))
        frame.columns = pd.Index([field.name for field in column.type])
        return self._frame(frame, len(column), place, depth)


def _cells(column: "pd.Series[Any]") -> Iterable[Any]:
    """Narrow floats stay numpy's: widened to Python's, 0.1 would read 0.10000000149011612."""
    if column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) < 8:
        return list(column.array)
    return column.tolist()


_NOT_SCALAR = object()


def _scalar(value: Any) -> Any:
    """None, a boolean, a number or text. `reply.encode` sees to NaN, infinities and long integers."""
    if isinstance(value, int) and value.bit_length() > sys.float_info.max_exp:
        # Past any double, and perhaps past the length at which Python refuses to print an integer.
        return str(Decimal(value))
    if value is None or type(value) in (str, int, float, bool):
        return value
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, enum.Enum):
        return _scalar(value.value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        if np.isnat(value):
            return None
        return _scalar(pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value))
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.floating):
        return float(str(value))
    if isinstance(value, Decimal):
        return _decimal(value)
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, dt.timedelta):
        return _duration(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str | pd.Period | pd.Interval | complex):
        return str(value)
    if isinstance(value, pa.Scalar):
        return _scalar(value.as_py())
    return _NOT_SCALAR


def _decimal(value: Decimal) -> float | str | None:
    if value.is_nan():
        return None
    return float(value) if Decimal(repr(float(value))) == value else str(value)


def _duration(value: dt.timedelta) -> str:
    """ISO 8601, in days and below, without the parts that are zero."""
    sign, value = ("-", -value) if value < dt.timedelta(0) else ("", value)
    hours, seconds = divmod(value.seconds, 3600)
    minutes, seconds = divmod(seconds, 60)
    fraction = f".{value.microseconds * 1000 + getattr(value, 'nanoseconds', 0):09d}".rstrip("0").rstrip(".")
    parts = (f"{hours}H", f"{minutes}M", f"{seconds}{fraction}S")
    time = "".join(part for part in parts if part[:-1] != "0")
    days = f"{value.days}D" if value.days else ""
    return f"{sign}P{days}" + (f"T{time or '0S'}" if time or not days else "")


def _label(label: Any) -> str:
    if isinstance(label, tuple):
        return ",".join(map(_label, label))
    scalar = _scalar(label)
    if scalar is _NOT_SCALAR:
        return str(label)
    return scalar if isinstance(scalar, str) else "null" if scalar != scalar else json.dumps(scalar)
