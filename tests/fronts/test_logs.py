import json
import subprocess

import pytest

from harness import CLI_COMMAND, over_stdio, write_csv

SECRET = "kumquat-4471"


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "a.csv", [["name"], [SECRET]])


def describe(path, *flags):
    return subprocess.run([*CLI_COMMAND, "metadata", path, *flags], capture_output=True, text=True, check=True)


async def test_each_call_is_logged_without_its_data(tmp_path, path):
    log, errors = tmp_path / "logs" / "server.log", tmp_path / "stderr"
    async with over_stdio("--log-file", log, "--log-level", "debug", "--log-format", "json", log_file=errors) as mcp:
        for tool, arguments in [
            ("read_metadata_tool", {"sample_rows": 1}),
            ("interpret_column_data", {"column_names": [SECRET]}),
            ("run_pandas_code_tool", {"code": "print(df); int(df.name[0])"}),
        ]:
            assert SECRET in (await mcp.call(tool, file_path=path, **arguments)).text
    assert SECRET not in log.read_text() + errors.read_text()
    assert log.read_text() == errors.read_text()
    calls = [record for record in map(json.loads, log.read_text().splitlines()) if record["event"] == "call"]
    assert [call["outcome"] for call in calls[:2]] == ["ok", "INVALID_COLUMN_NAMES"]
    assert calls[2]["tool"] == "run_pandas_code_tool"
    assert all(call["elapsed_ms"] > 0 and call["memory_mb"] > 1 for call in calls)


def test_the_log_rotates(tmp_path, path):
    for _ in range(4):
        describe(path, "--log-file", tmp_path / "logs/a.log", "--log-max-bytes", "200", "--log-backup-count", "2")
    assert sorted(entry.name for entry in (tmp_path / "logs").iterdir()) == ["a.log", "a.log.1", "a.log.2"]


def test_an_unwritable_log_stops_nothing(path):
    done = describe(path, "--log-file", path / "a.log")
    assert "logging to stderr only" in done.stderr
    assert json.loads(done.stdout)["status"] == "SUCCESS"


def test_memory_is_watched_unless_switched_off(tmp_path):
    big = tmp_path / "big.csv"
    big.write_text("n\n" + "1.5\n" * 200_000)
    line = json.loads(describe(big, "--log-level", "info", "--log-format", "json").stderr)
    threshold = f"{line['memory_mb'] - line['memory_change_mb'] / 2:.1f}"
    assert "WARNING memory is high" in describe(big, "--memory-warning-threshold", threshold).stderr
    quiet = describe(
        big, "--memory-warning-threshold", threshold, "--enable-memory-monitoring", "off", "--log-level", "info"
    )
    assert "elapsed_ms" in quiet.stderr
    assert "memory" not in quiet.stderr
