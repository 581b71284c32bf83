"""What tests share: a real MCP client, in memory or over stdio, and ways to make and watch files."""

import base64
import csv
import json
import os
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

SERVER_COMMAND = [sys.executable, "-m", "pandas_mcp_core.server"]
CLI_COMMAND = [sys.executable, "-m", "pandas_mcp_core.cli"]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


@dataclass
class Answer:
    """A tool's reply. Indexing it reads the JSON."""

    text: str
    data: dict
    images: list[bytes]
    is_error: bool

    def __getitem__(self, key):
        return self.data[key]

    def __contains__(self, key):
        return key in self.data


class Session:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, *, on_progress=None, **arguments):
        """Call a tool; paths may be given as they are."""
        arguments = json.loads(json.dumps(arguments, default=os.fspath))
        result = await self.client.call_tool_mcp(tool, arguments, progress_handler=on_progress)
        text, *images = result.content
        pictures = [base64.b64decode(image.data) for image in images]
        return Answer(text.text, strict_json(text.text), pictures, result.is_error)


@asynccontextmanager
async def in_memory(workspace):
    from fastmcp import Client

    from pandas_mcp_core.mcp_front import build_server

    async with Client(build_server(workspace)) as client:
        yield Session(client)


@asynccontextmanager
async def over_stdio(*flags, command=SERVER_COMMAND, env=None, cwd=None, log_file=None, **client_options):
    """A server process of its own, with the tests' home folder."""
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    program, *arguments = map(str, [*command, *flags])
    transport = StdioTransport(
        program,
        arguments,
        env={**os.environ, **(env or {})},
        cwd=cwd and str(cwd),
        keep_alive=False,
        log_file=log_file,
    )
    async with Client(transport, **client_options) as client:
        yield Session(client)


def write_workbook(path, sheets):
    """`sheets` maps each name to its rows."""
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", "in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


class Parses:
    """Stands before the gate's reader: `seen` lists the sheets of each parse, and `before` runs ahead of it."""

    def __init__(self, read_tables):
        self._read_tables = read_tables
        self.seen = []
        self.before = None

    def __call__(self, source, sheets, options, progress):
        self.seen.append(list(sheets))
        if self.before:
            self.before(progress)
        return self._read_tables(source, sheets, options, progress)

    @contextmanager
    def held(self):
        """Hold the next parse back until the block ends. Gives the events `started` and `release`."""
        started, release = threading.Event(), threading.Event()

        def hold(progress):
            self.before = None
            started.set()
            release.wait(60)

        self.before = hold
        try:
            yield started, release
        finally:
            release.set()
