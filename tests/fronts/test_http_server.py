import asyncio
import json
import signal
import socket
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from harness import SERVER_COMMAND
from pandas_mcp_core.tools.registry import TOOLS

ENDLESS = {"name": "run_pandas_code_tool", "arguments": {"code": "while True: pass"}, "_meta": {"progressToken": 1}}


def start_endless_code(server, connection):
    connection.request("POST", "/mcp", **server.rpc("tools/call", **ENDLESS))
    response = connection.getresponse()
    next(line for line in response if b"Running" in line)
    return response


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_the_official_client_reads_computes_and_downloads(served, mode, version):
    async with served.client(mode) as client:
        assert client.protocol_version == version
        assert [tool.name for tool in (await client.list_tools()).tools] == [tool.name for tool in TOOLS]
        described = await client.call_tool("read_metadata_tool", {"file_path": "sales.csv"})
        assert json.loads(described.content[0].text)["data"]["rows"] == 3
        assert (await client.call_tool("read_metadata_tool", {"file_path": "../config/config.json"})).is_error
        code = "df.groupby('region').units.sum().to_csv('sums.csv')"
        ran = await client.call_tool("run_pandas_code_tool", {"file_path": "sales.csv", "code": code})
    (url,) = json.loads(ran.content[0].text)["download_urls"]
    assert served.request("GET", url).body.decode().split() == ["region,units", "Nörth,8", "South,4"]


def test_there_is_no_session(served):
    client = {"name": "test", "version": "0"}
    greeting = served.rpc("initialize", protocolVersion="2025-03-26", capabilities={}, clientInfo=client)
    response = served.request("POST", "/mcp", **greeting)
    assert (response.status, response.getheader("Mcp-Session-Id")) == (200, None)
    assert served.request("GET", "/mcp", served.bearer).status == 405


def test_bad_bodies_leave_the_server_serving(served):
    headers = served.rpc("ping")["headers"]
    for body in (b"", b"{", b"\xff", b"[" * 100_000):
        assert served.request("POST", "/mcp", headers, body).status == 400
    assert served.request("POST", "/mcp", headers | {"Content-Length": str(1 << 30)}).status == 413
    assert served.call("read_metadata_tool", file_path="sales.csv")["data"]["rows"] == 3


async def test_cancelling_stops_the_work(served):
    running = asyncio.Event()

    async def on_progress(progress, total, message):
        running.set()

    before = served.log.count("outcome=CANCELLED")
    async with served.client("auto") as client, asyncio.timeout(40):
        call = asyncio.create_task(
            client.call_tool(ENDLESS["name"], ENDLESS["arguments"], progress_callback=on_progress)
        )
        await running.wait()
        call.cancel()
        while served.log.count("outcome=CANCELLED") == before:
            await asyncio.sleep(0.05)


def test_an_older_client_hanging_up_stops_the_work(served):
    before = served.log.count("outcome=CANCELLED")
    with served.connection() as connection:
        start_endless_code(served, connection).close()
    deadline = time.monotonic() + 30
    while served.log.count("outcome=CANCELLED") == before:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_stopping_mid_call_leaves_no_process_and_a_restart_keeps_the_token(serve):
    server = serve()
    with server.connection() as connection, start_endless_code(server, connection):
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 130
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=2)[1])
    assert "Traceback" not in server.printed
    again = serve("--port", server.port)
    assert (again.token, again.port) == (server.token, server.port)


def test_a_generated_token_is_kept_and_never_logged(served):
    assert len(served.token) == 64
    assert json.loads((served.folder / "config/config.json").read_text()) == {"version": 1, "token": served.token}
    assert served.token not in served.log


def test_the_owners_token_is_neither_printed_nor_kept(proxied):
    assert proxied.token not in proxied.printed + proxied.log
    assert not (proxied.folder / "config").exists()


def refused_start(*flags):
    command = [*SERVER_COMMAND, "--transport=http", *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    return done.stderr


def test_a_data_folder_is_required(tmp_path):
    assert "--data-dir" in refused_start("--port=0", "--config-dir", tmp_path / "config")
    assert not Path(tmp_path / "config").exists()


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refused_start("--data-dir", tmp_path, "--port", port)
    assert f"127.0.0.1:{port}" in message
    assert "another --port" in message
