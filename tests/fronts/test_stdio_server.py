import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from harness import SERVER_COMMAND, over_stdio, write_csv, write_workbook

ROOT = Path(__file__).parents[2]


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "sales.csv", [["region", "units"], ["Nörth", 3], ["South", 4], ["Nörth", 5]])


class Wire:
    """JSON-RPC written by hand, as an older client sends it. Any other output on stdout fails to parse."""

    def __init__(self, process):
        self.process = process
        client = {"name": "test", "version": "0"}
        self.send("initialize", id=0, protocolVersion="2024-11-05", capabilities={}, clientInfo=client)
        self.greeting = self.receive()["result"]
        self.send("notifications/initialized")

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, tool, **arguments):
        self.send("tools/call", id=1, name=tool, arguments=arguments)
        return self.receive()["result"]

    def start_endless_code(self):
        arguments = {"code": "while True: pass"}
        self.send("tools/call", id=9, name="run_pandas_code_tool", arguments=arguments, _meta={"progressToken": 9})
        while "Running" not in self.receive()["params"]["message"]:
            pass


@contextmanager
def wire(*flags, command=SERVER_COMMAND, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, *map(str, flags)], encoding="utf-8", **pipes, **options) as process:
        try:
            yield Wire(process)
        finally:
            process.terminate()


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_from_metadata_to_a_chart(tmp_path, mode, version):
    rows = [["region", "units"], ["North", 3], ["South", 4], ["North", 5]]
    source = f"{write_workbook(tmp_path / 'book.xlsx', {'Notes': [['note'], ['hello']], 'Sales': rows})}#Sales"
    async with over_stdio("--output-dir", tmp_path / "out", mode=mode) as mcp:
        assert mcp.client.protocol_version == version
        assert (await mcp.call("read_metadata_tool", file_path=source))["data"]["sheets"][0]["rows"] == 3
        values = await mcp.call("interpret_column_data", file_path=source, column_names='["region"]')
        assert values["columns_interpretation"][0]["unique_values_with_counts"] == [["North", 2], ["South", 1]]
        (sums,) = (await mcp.call("run_pandas_code_tool", file_path=source, code="df.groupby('region').units.sum()"))[
            "content"
        ]
        assert sums == {"North": 8, "South": 4}
        columns = [
            {"name": "region", "type": "string", "examples": list(sums)},
            {"name": "units", "type": "int64", "examples": list(sums.values())},
        ]
        chart = await mcp.call("generate_chartjs_tool", data={"columns": columns}, chart_types=["bar"])
        assert Path(chart["html_path"]).parent == tmp_path / "out"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_cancelling_stops_the_work(tmp_path, path, mode):
    log = tmp_path / "server.log"
    running = asyncio.Event()

    async def on_progress(progress, total, message):
        running.set()

    async with over_stdio("--log-file", log, "--timeout", 100, mode=mode) as mcp, asyncio.timeout(60):
        endless = asyncio.create_task(
            mcp.call("run_pandas_code_tool", code="while True: pass", on_progress=on_progress)
        )
        await running.wait()
        assert (await mcp.call("read_metadata_tool", file_path=path))["data"]["rows"] == 3
        endless.cancel()
        while "outcome=CANCELLED" not in log.read_text():
            await asyncio.sleep(0.05)
        assert (await mcp.call("run_pandas_code_tool", code="1 + 1"))["content"] == [2]


def test_old_client_config_in_a_read_only_folder_with_a_bare_environment(tmp_path, path):
    (cwd := tmp_path / "cwd").mkdir()
    (cwd / ".env").write_text("FASTMCP_PORT=not a port\nPANDAS_MCP_MAX_FILE_SIZE=1\n")
    cwd.chmod(0o555)
    command = [sys.executable, str(ROOT / "server.py")]
    with wire(command=command, cwd=cwd, env={"HOME": str(tmp_path / "home"), "LC_ALL": "C"}) as client:
        assert client.greeting["serverInfo"]["name"] == "Excel-MCP-Server"
        assert client.greeting["protocolVersion"] == "2024-11-05"
        result = client.call("interpret_column_data", file_path=str(path), column_names=["region"], sheet_name=0)
        assert '["Nörth",2]' in result["content"][0]["text"]
        assert result["structuredContent"] == json.loads(result["content"][0]["text"])
        assert client.call("read_metadata_tool", file_path="gone.csv")["isError"] is True
        rest, errors = client.process.communicate(timeout=30)
    assert (rest, client.process.returncode) == ("", 0)
    assert all(" INFO " in line for line in errors.splitlines())
    assert [entry.name for entry in cwd.iterdir()] == [".env"]
    assert not (tmp_path / "home" / "pandas-mcp-output").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the libraries that a process has mapped")
def test_the_server_process_never_loads_pandas(path):
    with wire() as client:
        assert not client.call("read_metadata_tool", file_path=str(path))["isError"]
        code = f"pd.read_csv({str(path)!r}).units.sum() + df.units.sum()"
        assert "[24]" in client.call("run_pandas_code_tool", file_path=str(path), code=code)["content"][0]["text"]
        mapped = {part for each in psutil.Process(client.process.pid).memory_maps() for part in Path(each.path).parts}
    assert "pandas_mcp_core" in mapped
    assert not mapped & {"pandas", "numpy", "pyarrow"}


@pytest.mark.parametrize("how", ["end of input", signal.SIGTERM, signal.SIGINT])
def test_stopping_mid_call_leaves_no_process(how):
    with wire("--timeout", 100) as client:
        client.start_endless_code()
        children = psutil.Process(client.process.pid).children(recursive=True)
        if how == "end of input":
            client.process.stdin.close()
        else:
            client.process.send_signal(how)
        client.process.wait(20)
        assert "Traceback" not in client.process.stderr.read()
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=2)[1])


def test_bad_setting_stops_start_up():
    environment = os.environ | {"PANDAS_MCP_MAX_FILE_SIZE": "huge"}
    done = subprocess.run(SERVER_COMMAND, env=environment, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("pandas-mcp-server: PANDAS_MCP_MAX_FILE_SIZE must be a size")


@pytest.mark.parametrize("script", ["server.py", "cli.py"])
def test_root_scripts_say_how_to_install(script):
    done = subprocess.run([sys.executable, "-I", "-S", ROOT / script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert f'"{sys.executable}" -m pip install "{ROOT}"' in done.stderr
    assert "Traceback" not in done.stderr
