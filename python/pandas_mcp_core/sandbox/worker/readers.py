"""The functions that code reads tables with: `load`, and pandas' own readers with a cache in front of them."""

import builtins
import copy
import functools
import inspect
import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.worker import packing
from pandas_mcp_core.sandbox.worker.files import FileRoute, as_os_error
from pandas_mcp_core.sandbox.worker.link import Link
from pandas_mcp_core.sandbox.worker.mapped import typed_frame
from pandas_mcp_core.table import ReadOptions, open_source, read_tables

CHUNK_ROWS = 10_000
CACHED_READERS = ("read_csv", "read_table", "read_excel")
# These give a path to Arrow's native code, which cannot ask the gate.
NATIVE_READERS = ("read_parquet", "read_feather", "read_orc")
# With these, a read is a stream or a glance, or depends on more than the file and its arguments.
UNCACHED_OPTIONS = ("chunksize", "iterator", "nrows", "dialect", "storage_options", "engine_kwargs")
# These leave `read_csv` reading the file's layout and spelling just as it does with no options.
PLAIN_OPTIONS = {"chunksize", "iterator", "nrows", "usecols", "index_col", "low_memory", "engine", "parse_dates"}
# pandas prints for a small terminal, with dots in place of data. Here the reply limit bounds the output, and says so.
DISPLAY = {"max_columns": 200, "width": 200, "max_rows": 500, "min_rows": 40, "max_colwidth": 200, "max_seq_items": 500}
# Classes that may stand for a dtype in an argument.
_TYPES: dict[str, type] = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (str, int, float, bool, object, np.int8, np.int16, np.int32, np.int64, np.float32, np.float64)
}


class ReaderRoute:
    def __init__(self, files: FileRoute) -> None:
        self._files = files
        self._real: dict[str, Callable[..., Any]] = {name: getattr(pd, name) for name in CACHED_READERS}
        self._link: Link | None = None
        self._options_at_start: object = None
        self._parsed: object = None

    def install(self) -> None:
        for extension in ("xlsx", "xlsm", "xlsb", "xls", "ods"):
            pd.set_option(f"io.excel.{extension}.reader", "calamine")
        for option, value in DISPLAY.items():
            pd.set_option(f"display.{option}", value)
        self._options_at_start = copy.deepcopy(_reading_options())
        for name, reader in self._real.items():
            setattr(pd, name, _with_source(reader, functools.partial(self._read_cached, name)))
        for name in NATIVE_READERS:
            reader = getattr(pd, name)
            setattr(pd, name, _with_source(reader, functools.partial(self._read_opened, reader)))

    def connect(self, link: Link) -> dict[str, Callable[..., Any]]:
        """The functions that code finds ready."""
        self._link = link
        return {"load": self.load, "read_csv_chunked": read_csv_chunked, "read_excel_chunked": read_excel_chunked}

    def load(
        self,
        source: str | os.PathLike[str],
        sheet: str | int | None = None,
        columns: Sequence[str] | str | None = None,
        **read_options: Any,
    ) -> pd.DataFrame:
        """A file's typed table. Options: infer_types, delimiter, encoding, header_row, decimal, day_first."""
        assert self._link is not None
        if not isinstance(source, str | os.PathLike):
            raise TypeError(f"load() takes a path, not a {type(source).__name__}")
        if not isinstance(sheet, str | int | None):
            raise TypeError("load() takes one sheet, by its name or its index from 0")
        sheet = read_options.pop("sheet_name", sheet)
        names = None if columns is None else [columns] if isinstance(columns, str) else [str(name) for name in columns]
        if not all(isinstance(value, str | int | None) for value in read_options.values()):
            raise TypeError("load()'s read options take text, a whole number, True or False")
        try:
            if (path := self._files.for_gate(source)) is None:
                return _load_own_file(source, sheet, names, cast(ReadOptions, read_options))
            answer, descriptors = self._link.ask("load", source=path, sheet=sheet, columns=names, options=read_options)
        except Error as refusal:
            raise as_os_error(refusal) if refusal.kind in ("not_found", "forbidden") else refusal from None
        return typed_frame(descriptors, answer["names"])

    def _read_opened(self, reader: Callable[..., Any], source: Any, *arguments: Any, **options: Any) -> Any:
        if (path := self._files.for_gate(source)) is None:
            return reader(source, *arguments, **options)
        with open(path, "rb") as file:  # noqa: PTH123
            return reader(file, *arguments, **options)

    def _read_cached(self, name: str, source: Any, *arguments: Any, **options: Any) -> Any:
        path = self._files.for_gate(source)
        if self._link is None or path is None:
            return self._real[name](source, *arguments, **options)
        changed = {key for key, value in options.items() if not _is_default(key, value)}
        sheet = (arguments[0] if arguments else options.get("sheet_name", 0)) if name == "read_excel" else None
        manner = {
            "plain": name == "read_csv" and not arguments and changed <= PLAIN_OPTIONS,
            "to_the_end": not changed & {"nrows", "skipfooter"},
            "sheet": sheet if type(sheet) in (str, int) else None,
        }
        try:
            answer, descriptors = self._link.ask(
                "read", reader=name, path=path, arguments=self._describe(arguments, options), **manner
            )
        except Error as refusal:
            raise as_os_error(refusal) from None
        if "layout" not in answer:
            return self._real[name](source, *arguments, **options)
        for category_name, text, file, line in answer["warnings"]:
            category = getattr(pd.errors, category_name, None) or getattr(builtins, category_name, UserWarning)
            if file == __file__:
                warnings.warn(text, category, stacklevel=3)
            else:
                # One library's warning to another keeps its origin, by which the default filters hide it.
                warnings.warn_explicit(text, category, file, line)
        return packing.unpack(answer["layout"], descriptors)

    def _describe(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """The arguments as JSON, or None if another worker could not repeat this read from that."""
        if any(options.get(name) not in (None, False) for name in UNCACHED_OPTIONS):
            return None
        if _reading_options() != self._options_at_start:
            return None
        try:
            return _to_plain((arguments, dict(sorted(options.items()))))
        except (TypeError, RecursionError):
            return None

    def parse_for_cache(self, link: Link, job: Message, descriptors: list[int]) -> Message:
        """The job of a worker that runs no code. Any failure is left for the code's own worker to meet and report."""
        arguments, options = _from_plain(job["arguments"])
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                frames = self._real[job["reader"]](job["path"], *arguments, **options)
            layout = packing.pack(frames, descriptors)
            # Freeing them would only delay the answer: this process is about to end.
            self._parsed = frames
        except Exception:
            return {}
        warned = [[one.category.__name__, str(one.message), one.filename, one.lineno] for one in caught]
        return {"layout": layout, "warnings": warned}


def _is_default(option: str, value: object) -> bool:
    """Models often spell out what `read_csv` would do anyway."""
    defaults = {"sep": (",",), "delimiter": (",",), "header": (0, "infer"), "encoding": ("utf-8", "utf8", "UTF-8")}
    return type(value) in (str, int) and value in defaults.get(option, ())


def _load_own_file(
    path: str | os.PathLike[str], sheet: str | int | None, names: list[str] | None, options: ReadOptions
) -> pd.DataFrame:
    """A file that the code has just written, which the gate cannot see."""
    source = open_source(path)
    (table,) = read_tables(source, [source.find_sheet(sheet)], options)
    return (table if names is None else table.select(names)).to_pandas()


def read_csv_chunked(path: Any, chunksize: int = CHUNK_ROWS, **options: Any) -> Any:
    """The rows of a CSV file, `chunksize` at a time."""
    return pd.read_csv(path, chunksize=chunksize, **options)


def read_excel_chunked(path: Any, chunksize: int = CHUNK_ROWS, **options: Any) -> Iterator[pd.DataFrame]:
    """The rows of one sheet, `chunksize` at a time. The sheet is read whole, so that every chunk has the same types."""
    sheet = pd.read_excel(path, **options)
    if isinstance(sheet, dict):
        raise ValueError("read_excel_chunked reads one sheet: give sheet_name one name or index")
    return (sheet.iloc[start : start + chunksize] for start in range(0, len(sheet), chunksize))


def _with_source(reader: Callable[..., Any], route: Callable[..., Any]) -> Callable[..., Any]:
    """`route` under the name and signature of `reader`, with the source first however it was passed."""
    source_name = next(iter(inspect.signature(reader).parameters))

    @functools.wraps(reader)
    def read(*arguments: Any, **options: Any) -> Any:
        if not arguments and source_name in options:
            arguments = (options.pop(source_name),)
        return (route if arguments else reader)(*arguments, **options)

    return read


def _reading_options() -> list[object]:
    """The groups of pandas' global options that can change what a reader returns."""
    groups: Any = pd.options.d
    return [groups[name] for name in ("mode", "future", "io")]


def _to_plain(value: Any) -> Any:
    """JSON that keeps apart what pandas tells apart, such as lists and tuples, or 1 and "1" as a key."""
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if kind in (list, tuple, set):
        return [kind.__name__, [_to_plain(item) for item in value]]
    if kind is dict:
        return ["dict", [_to_plain(pair) for pair in value.items()]]
    if kind is range:
        return ["range", [value.start, value.stop, value.step]]
    for name, known in _TYPES.items():
        if value is known:
            return ["type", name]
    raise TypeError(kind)


def _from_plain(plain: Any) -> Any:
    if not isinstance(plain, list):
        return plain
    kind, content = plain
    if kind == "type":
        return _TYPES[content]
    if kind == "range":
        return range(*content)
    containers: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set, "dict": dict}
    return containers[kind](map(_from_plain, content))
