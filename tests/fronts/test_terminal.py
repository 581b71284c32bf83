import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from harness import CLI_COMMAND, write_csv, write_workbook

pty = pytest.importorskip("pty")


def on_terminal(*arguments, interrupt_at=None):
    """The exit code, and all that the command wrote to a terminal."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120"}
    command = [*CLI_COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        written = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                written += chunk
                if interrupt_at and interrupt_at.encode() in written:
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
    os.close(ours)
    return process.returncode, written.decode()


def lines(written):
    return [" ".join(line.split()) for line in re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", written).splitlines()]


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "a.csv", [["region", "units"], ["North", 3], ["South", 4], ["North", 5]])


def test_metadata_is_a_table(path, tmp_path):
    assert "units int64 0 3 3 5 4.00 3, 4, 5" in lines(on_terminal("metadata", path)[1])
    book = write_workbook(tmp_path / "a.xlsx", {"Full": [["n"], [1]], "Blank": []})
    shown = lines(on_terminal("metadata", book)[1])
    assert {"Full 1 row · 1 column", "Blank 0 rows · 0 columns · empty"} <= set(shown)


def test_json_on_request(path):
    assert json.loads(on_terminal("metadata", path, "--json")[1])["data"]["rows"] == 3


def test_cells_are_neither_markup_nor_escapes(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["[red]h"], ["[/bold]"], ["\x1b]0;title\x07"], *[["plain text"]] * 50])
    for arguments in (["metadata", path, "--sample-rows", 2], ["interpret", path, "--columns", "[red]h"]):
        code, written = on_terminal(*arguments)
        assert (code, "\x1b]0" in written) == (0, False)
        assert all(text in written for text in ("[red]h", "[/bold]", r"\x1b]0;title\x07"))


def test_a_frame_is_a_table_after_a_progress_bar(path, tmp_path):
    code = "import time; time.sleep(1); print('hello'); df.groupby('region').units.agg(['sum', 'max'])"
    (tmp_path / "a.py").write_text(code)
    _, written = on_terminal("execute", tmp_path / "a.py", "--file", path)
    assert "Running the code" in written
    assert {"hello", "sum max", "North 8 5", "South 4 4"} <= set(lines(written))


def test_failure_is_a_sentence(tmp_path):
    code, written = on_terminal("metadata", tmp_path / "gone.csv")
    assert (code, lines(written)) == (1, [f"Error: {tmp_path}/gone.csv does not exist. Give the full path."])


def test_ctrl_c_stops_endless_code(tmp_path):
    (tmp_path / "a.py").write_text("while True: pass")
    code, written = on_terminal("execute", tmp_path / "a.py", "--timeout", 500, interrupt_at="Running the code")
    assert (code, "Traceback" in written) == (130, False)
