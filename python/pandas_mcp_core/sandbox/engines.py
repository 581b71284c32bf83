"""Running SQL: the server's side.

An engine is a confined worker that lives on between statements and runs one at a time. Statements that overlap get
an engine each, so a slow one holds up no other, and stopping one, which kills its engine, disturbs no other.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import NoneType
from typing import TYPE_CHECKING, get_args

from pandas_mcp_core.errors import Error, ErrorKind
from pandas_mcp_core.sandbox import channel
from pandas_mcp_core.sandbox.channel import BadMessageError, ChannelClosedError, Message
from pandas_mcp_core.sandbox.identifiers import folded
from pandas_mcp_core.sandbox.outcome import read_table
from pandas_mcp_core.sandbox.pool import Pool
from pandas_mcp_core.sandbox.processes import System, Worker
from pandas_mcp_core.sandbox.requests import Answer, converse, lend
from pandas_mcp_core.sandbox.sharing import Sharing
from pandas_mcp_core.sandbox.watchdog import Run
from pandas_mcp_core.table import Table

if TYPE_CHECKING:
    from pandas_mcp_core.workspace import Workspace
    from pandas_mcp_core.workspace.call import Call

MAX_IDLE = 2
# An engine that holds more than this share of the memory limit after a statement is replaced, so that what one
# statement left behind does not count against the next.
RETIRING_SHARE = 0.25
# What an engine holds before it has done anything. Replacing one this small would gain nothing.
FRESH_BYTES = 256 << 20
_STOP_KINDS: dict[str, ErrorKind] = {"TIMEOUT": "timeout", "MEMORY_LIMIT": "memory", "CANCELLED": "cancelled"}


@dataclass(frozen=True)
class Query:
    sql: str
    offset: int = 0
    limit: int | None = None
    """None for every row."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Tables that have already come through the gate, by the names that the SQL gives them."""
    clock: str | None = None
    """The column whose time zone holds. By default it is the zone that the columns in use share, or else UTC."""


@dataclass(frozen=True)
class Result:
    rows: Table
    """Those that were asked for."""
    total: int
    sources: dict[str, Table]
    """The tables that were read, each cut down to the columns that the statement may have used."""


class Engines:
    def __init__(self, workspace: Workspace, system: System, pool: Pool, sharing: Sharing) -> None:
        self._workspace = workspace
        self._memory_limit = workspace.settings.memory_limit
        self._system = system
        self._pool = pool
        self._sharing = sharing
        self._lock = threading.Lock()
        self._idle: list[Worker] = []

    def warm_up(self, run: Run) -> None:
        self._put_back(self._take(run), reusable=True)

    def run(self, query: Query, run: Run) -> Result:
        engine = self._take(run)
        reusable = False
        sources: dict[str, Table] = {}
        try:
            with run.minding(engine):
                result = self._system.shared_file()
                last = self._converse(engine, query, run, result.writing(), sources)
            if "failure" in last:
                failure = _failure(channel.field(last, "failure", dict), run)
                reusable = failure.kind not in ("failed", "memory")
                raise failure
            total, used = channel.field(last, "total", int), channel.field(last, "columns", list, NoneType)
            rows = read_table(result, self._memory_limit, run.call)
            expected = max(total - query.offset, 0)
            if rows.row_count != (expected if query.limit is None else min(expected, query.limit)):
                raise BadMessageError
            reusable = True
            return Result(rows, total, {name: _used(table, used) for name, table in sources.items()})
        except (ChannelClosedError, BadMessageError, Error) as error:
            if run.stopped:
                raise Error(_STOP_KINDS.get(run.stopped[0], "failed"), run.stopped[1]) from None
            if isinstance(error, Error):
                raise
            message = "The process running the query died, perhaps for lack of memory. The next call starts afresh."
            raise Error("died", message) from None
        finally:
            self._put_back(engine, reusable and not run.stopped)

    def _converse(self, engine: Worker, query: Query, run: Run, result: int, sources: dict[str, Table]) -> Message:
        def table(request: Message, lent: ExitStack) -> Answer:
            name = channel.field(request, "name", str)
            sources[name] = self._named(name, query, run)
            return lend(self._sharing.coded_table(sources[name]), lent)

        def names(request: Message, lent: ExitStack) -> Answer:
            return {"names": self._workspace.catalog.names(run.call)}, ()

        job = {"sql": query.sql, "offset": query.offset, "limit": query.limit, "clock": query.clock}
        return converse(engine, job, [result], {"table": table, "names": names})

    def _named(self, name: str, query: Query, run: Run) -> Table:
        table = query.tables[name] if name in query.tables else self._workspace.gate.table(name, call=run.call)
        if not table.columns:
            subject = "The source" if name in query.tables else name
            raise Error("unreadable", f"{subject} is empty: it has no columns.")
        return table

    def _take(self, run: Run) -> Worker:
        while True:
            with self._lock:
                engine = self._idle.pop() if self._idle else None
            if engine is None:
                return self._start(run.call)
            if engine.is_alive():
                return engine
            self._pool.release(engine)

    def _start(self, call: Call) -> Worker:
        """Loading DuckDB is not the statement's doing, so it happens before the clock starts."""
        engine = self._pool.take(call)
        forget = call.on_cancel(engine.kill)
        try:
            converse(engine, {"job": "sql", "memory_limit": self._memory_limit}, (), {})
        except (ChannelClosedError, BadMessageError):
            raise self._pool.give_up(engine, call) from None
        finally:
            forget()
        self._pool.fill()
        return engine

    def _put_back(self, engine: Worker, reusable: bool) -> None:
        if reusable and engine.memory() <= max(self._memory_limit * RETIRING_SHARE, FRESH_BYTES):
            with self._lock:
                if len(self._idle) < MAX_IDLE:
                    self._idle.append(engine)
                    return
        self._pool.release(engine)


def _failure(failure: Message, run: Run) -> Error:
    kind, message = channel.field(failure, "kind", str), channel.field(failure, "message", str)
    if kind not in get_args(ErrorKind):
        raise BadMessageError
    return Error(kind, run.out_of_memory() if kind == "memory" else message)


def _used(table: Table, names: list[object] | None) -> Table:
    if names is None:
        return table
    wanted = {name for name in names if isinstance(name, str)}
    return table.select([column for column in table.columns if folded(column) in wanted])
