"""Real servers on loopback ports of their own."""

import http.client
import json
import re
import subprocess
import time
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager

import pytest

from harness import SERVER_COMMAND, strict_json, write_csv


class Served:
    def __init__(self, process, folder, token):
        self.process, self.folder = process, folder
        deadline = time.monotonic() + 90
        while "Clients send" not in self.printed:
            assert process.poll() is None, self.printed
            assert time.monotonic() < deadline, self.printed
            time.sleep(0.05)
        self.url, self.port = re.search(r"Serving MCP at (http://127\.0\.0\.1:(\d+))/mcp", self.printed).groups()
        self.token = token or re.search(r"Token: (\S+)", self.printed)[1]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    @property
    def printed(self):
        return (self.folder / "printed.txt").read_text()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def connection(self):
        return closing(http.client.HTTPConnection("127.0.0.1", int(self.port), timeout=90))

    def request(self, method, target, headers=(), body=None):
        """Always to this server, with the target as written. The response has its `body` read."""
        with self.connection() as connection:
            connection.request(method, target.removeprefix(self.url), body, dict(headers))
            response = connection.getresponse()
            response.body = response.read()
        return response

    def rpc(self, method, headers=(), **params):
        """The arguments of a `request` that sends one message, as a client of the handshake versions does."""
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return {"headers": usual | self.bearer | dict(headers), "body": json.dumps(message)}

    def call(self, tool, headers=(), **arguments):
        response = self.request("POST", "/mcp", **self.rpc("tools/call", headers, name=tool, arguments=arguments))
        *_, last = re.findall(r"^data: (.*)$", response.body.decode(), re.MULTILINE)
        return strict_json(json.loads(last)["result"]["content"][0]["text"])

    @asynccontextmanager
    async def client(self, mode):
        """The official SDK's."""
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async with (
            httpx2.AsyncClient(headers=self.bearer, timeout=90, trust_env=False) as web,
            Client(streamable_http_client(f"{self.url}/mcp", http_client=web), mode=mode) as client,
        ):
            yield client


@contextmanager
def _serving(folder, *flags, token=None):
    (folder / "data").mkdir(exist_ok=True)
    write_csv(folder / "data/sales.csv", [["region", "units"], ["Nörth", 3], ["South", 4], ["Nörth", 5]])
    places = {"data-dir": "data", "output-dir": "out", "config-dir": "config", "log-file": "server.log"}
    command = [*SERVER_COMMAND, "--transport=streamable-http", "--port=0", *map(str, flags)]
    command += [f"--{flag}={folder / name}" for flag, name in places.items()] + [f"--token={token}"] * bool(token)
    with (
        (folder / "printed.txt").open("w") as printed,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed) as process,
    ):
        try:
            yield Served(process, folder, token)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A server with the default settings, shared by the tests that leave it running."""
    with _serving(tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.fixture(scope="session")
def proxied(tmp_path_factory):
    """A server set up for use behind a proxy, with the owner's token and short replies."""
    flags = ["--public-base-url=https://Public.example:443/sheets/", "--cors-origin=https://App.example/"]
    flags += ["--allowed-host=box.example:9000", "--allowed-host=*.tail.example", "--max-reply-chars=2000"]
    with _serving(tmp_path_factory.mktemp("proxied"), *flags, token="the-owners-own-long-token") as server:
        yield server


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(_serving(tmp_path, *flags))
