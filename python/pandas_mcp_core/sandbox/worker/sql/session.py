"""The job of a worker that runs SQL: one statement after another, until the server ends it."""

import functools
import os
import sys
from typing import NoReturn

import duckdb
import pyarrow as pa

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.identifiers import folded
from pandas_mcp_core.sandbox.worker import mapped
from pandas_mcp_core.sandbox.worker.link import Link
from pandas_mcp_core.sandbox.worker.sql import engine, mistakes, results
from pandas_mcp_core.sandbox.worker.sql.admission import Statement, admit

# A long UNION is a deep tree: several levels of JSON for each of the thousand that the parser allows.
RECURSION_LIMIT = 10_000
STATEMENTS_KEPT = 32
STRETCHES_KEPT = 4


def serve(link: Link, memory_limit: int) -> NoReturn:
    sys.setrecursionlimit(RECURSION_LIMIT)
    session = _Session(link, memory_limit)
    outcome: Message = {}
    while True:
        job, (result,) = link.ask("finish", **outcome)
        try:
            outcome = session.run(job, result)
        finally:
            os.close(result)


class _Session:
    def __init__(self, link: Link, memory_limit: int) -> None:
        self._link = link
        self._engine = engine.Engine(memory_limit)
        self._admit = functools.lru_cache(STATEMENTS_KEPT)(self._parse)
        # Those of the last statement, by the server's token. Mapping a table again costs as much as grouping it.
        self._mapped: dict[str, pa.Table] = {}
        self._stretches: dict[tuple[str, ...], results.Stretch] = {}

    def _parse(self, sql: str) -> Statement:
        with self._engine.connection({}) as parser:
            return admit(parser, sql)

    def run(self, job: Message, result: int) -> Message:
        tables: dict[str, pa.Table] = {}
        try:
            statement = self._admit(job["sql"])
            tables = self._tables(statement)
            stretch = self._stretch(statement, tables, job)
            mapped.write_arrow(stretch.page(job["offset"], job["limit"]), result)
        except Error as error:
            return {"failure": {"kind": error.kind, "message": error.message}}
        except (duckdb.Error, pa.ArrowException, OSError, MemoryError, RecursionError) as error:
            return {"failure": mistakes.describe(error, tables)}
        return {"total": stretch.total, "columns": None if statement.uses_every_column else sorted(statement.columns)}

    def _stretch(self, statement: Statement, tables: dict[str, pa.Table], job: Message) -> results.Stretch:
        """A first page is always worked out. Later ones continue it, as another run may give rows in another order."""
        if statement.lists_tables:
            names = pa.table({"name": pa.array(self._link.ask("names")[0]["names"], pa.string())})
            return results.Stretch(0, names, len(names))
        key, offset, limit = (statement.sql, *self._mapped), job["offset"], job["limit"]
        stretch = self._stretches.pop(key, None)
        if not (stretch and offset and limit is not None and stretch.holds(offset, limit)):
            with self._engine.connection(tables, _zone(statement, tables, job["clock"])) as connection:
                stretch = results.run(connection, statement.sql, offset, limit)
        if limit is not None and stretch.total > 1:
            self._stretches = dict([*self._stretches.items(), (key, stretch)][-STRETCHES_KEPT:])
        return stretch

    def _tables(self, statement: Statement) -> dict[str, pa.Table]:
        """The server is asked every time, so a changed file is seen at once."""
        before, self._mapped = self._mapped, {}
        spellings: dict[str, tuple[str, str]] = {}
        for name in statement.tables:
            answer, descriptors = self._link.ask("table", name=name)
            token = answer["token"]
            table = self._mapped.get(token, before.get(token))
            if table is None:
                table = engine.readable(mapped.arrow_table(descriptors, answer["names"]))
            else:
                for descriptor in descriptors:
                    os.close(descriptor)
            self._mapped[token] = table
            first, first_token = spellings.setdefault(folded(name), (name, token))
            if first_token != token:
                raise Error(
                    "invalid_argument",
                    f"{first!r} and {name!r} are different tables, but SQL does not tell names apart by case. "
                    "Write one of them another way, such as by its full path.",
                )
        return {name: self._mapped[token] for name, token in spellings.values()}


def _zone(statement: Statement, tables: dict[str, pa.Table], clock: str | None) -> str | None:
    """DuckDB has one time zone for all columns. If those in use agree on one, their days begin at its midnight."""
    zones = {
        field.type.tz
        for table in tables.values()
        for field in table.schema
        if getattr(field.type, "tz", None)
        if (field.name == clock if clock else statement.uses_every_column or folded(field.name) in statement.columns)
    }
    return zones.pop() if len(zones) == 1 else None
