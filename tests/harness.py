"""A real MCP client for tool tests, in memory or over stdio."""

import base64
import json
import os
import sys
from contextlib import asynccontextmanager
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
