"""Laying tables out for workers to map: the gate's typed tables, and the frames of pandas' own readers."""

from __future__ import annotations

import json
import os
import threading
import uuid
import weakref
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.processes import System
from pandas_mcp_core.sandbox.shelf import Shared, Shelf
from pandas_mcp_core.table import Table
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.files import OpenFile
from pandas_mcp_core.workspace.gate import Gate

# The kernel takes writes to one file in turn, so a large table is spread over several, written side by side.
PART_BYTES = 8 << 20
MAX_PARTS = 8
# Below these sizes, pandas parses a file in less time than it takes to involve a second worker.
SMALLEST_CACHED = {"read_csv": 1 << 20, "read_table": 1 << 20, "read_excel": 32 << 10}

# Has a worker that runs no code fill these files. Gives its answer, or None if that says nothing about the file.
Parse = Callable[[Sequence[int]], Message | None]


class _FileVersion(NamedTuple):
    path: Path
    version: Hashable


class _Coded(NamedTuple):
    table: Table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table._columns.to_stream(coded=True)


class Sharing:
    def __init__(self, gate: Gate, system: System, limit: int) -> None:
        self._gate = gate
        self._system = system
        self._shelf = Shelf(limit)
        self._lock = threading.Lock()
        self._turns: weakref.WeakKeyDictionary[Table, threading.Lock] = weakref.WeakKeyDictionary()

    def close(self) -> None:
        self._shelf.clear()

    def table(self, table: Table, columns: Sequence[str] | None) -> Shared:
        """Arrow streams that hold at least these columns."""
        names = table.columns if columns is None else list(dict.fromkeys(map(table.find_column, columns)))
        origin = weakref.ref(table)
        shared = self._shelf.get(origin, frozenset(table.columns)) or self._shelf.get(origin, frozenset(names))
        if shared is None:
            shared = self._shelf.put(origin, frozenset(names), self._write(table, names), _is_dropped_table)
        return Shared({"names": names}, shared.parts)

    def coded_table(self, table: Table) -> Shared:
        """All columns, with repetitive text left dictionary-coded. The token is the same for as long as the parts."""
        origin = weakref.ref(table)
        with self._lock:
            turn = self._turns.setdefault(table, threading.Lock())
        with turn:
            if shared := self._shelf.get(origin, "coded"):
                return shared
            written = self._write(table, table.columns, coded=True)
            shared = Shared({"names": table.columns, "token": uuid.uuid4().hex}, written.parts, written.size)
            return self._shelf.put(origin, "coded", shared, _is_dropped_table)

    def _write(self, table: Table, names: list[str], *, coded: bool = False) -> Shared:
        count = min(_part_count(table.nbytes * len(names) // max(len(table.columns), 1)), len(names))
        parts = [self._system.shared_file() for _ in range(count)]

        def fill(number: int) -> int:
            part = table.select(names[number::count])
            _core.write_arrow(_Coded(part) if coded else part, parts[number].writing())
            return parts[number].seal()

        if count <= 1:
            return Shared({}, parts, sum(map(fill, range(count))))
        with ThreadPoolExecutor(min(count, os.cpu_count() or 1)) as threads:
            return Shared({}, parts, sum(threads.map(fill, range(count))))

    def frames(self, file: OpenFile, read: Message, call: Call, parse: Parse) -> Shared:
        """What a reader of pandas gives for this file. With no layout in the answer, the code's worker must read it."""
        if read["arguments"] is None or file.size < SMALLEST_CACHED[read["reader"]]:
            return Shared({})
        origin = _FileVersion(file.path, file.version)
        # The name as written decides on decompression, whatever a link leads to.
        key = json.dumps([read["reader"], Path(read["path"]).name, read["arguments"]])
        if shared := self._shelf.get(origin, key):
            return shared
        with self._gate.cache.turn(file, call):
            if shared := self._shelf.get(origin, key):
                return shared
            parts = [self._system.shared_file() for _ in range(min(_part_count(file.size), os.cpu_count() or 1))]
            answer = parse([part.writing() for part in parts])
            if answer is None or file.has_changed():
                return Shared({})
            shared = Shared(answer, parts, sum(part.seal() for part in parts)) if answer else Shared({})
            return self._keep(origin, key, shared)

    def plain_read_differs(self, file: OpenFile) -> list[str]:
        """From the whole table if the gate has read it, and otherwise from the file's start."""
        table: Table | None = self._gate.cache.get(file, ("table", None, "{}"))
        if table is not None:
            return table.plain_read_differs
        origin = _FileVersion(file.path, file.version)
        if (known := self._shelf.get(origin, "plain read")) is None:
            try:
                reasons = _core.Source(file.path, descriptor=file.descriptor).plain_read_differs()
            except Error:
                # pandas will say what it makes of a file that we cannot read.
                reasons = []
            known = self._keep(origin, "plain read", Shared({"reasons": reasons}))
        return list(known.answer["reasons"])

    def _keep(self, origin: _FileVersion, key: str, shared: Shared) -> Shared:
        def is_older(other: Hashable) -> bool:
            return isinstance(other, _FileVersion) and other.path == origin.path and other != origin

        return self._shelf.put(origin, key, shared, is_older)


def _is_dropped_table(origin: Hashable) -> bool:
    return isinstance(origin, weakref.ref) and origin() is None


def _part_count(size: int) -> int:
    return max(1, min(size // PART_BYTES, MAX_PARTS))
