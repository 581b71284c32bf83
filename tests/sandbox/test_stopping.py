"""However code ends, the caller gets a clear error, the next call works, and nothing is left behind."""

import gc
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pandas_mcp_core.sandbox import supervisor
from pandas_mcp_core.workspace.call import Call

# Runs until the test makes the file `done`.
WAIT = "import os, time\nwhile not os.path.exists(done): time.sleep(0.01)\nresult = 'waited'"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def settled_descriptor_count():
    """Once workers have stopped coming and going in the background."""

    def count():
        time.sleep(0.1)
        return psutil.Process().num_fds()

    gc.collect()
    return eventually(lambda: (first := count()) == count() and first)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_an_endless_loop_times_out_with_its_output(make_box, start):
    box = make_box(worker_start=start, timeout=0.7)
    code = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('began', end='')\nwhile True: pass"
    answer = box.failure(code)
    assert (answer["error_type"], answer["output"]) == ("TIMEOUT", "began")
    assert "time limit of 0.7 seconds" in answer["message"]
    assert box.failure("while True: print('x' * 1000)")["truncated"] is True
    assert box.value("1") == 1


def test_a_memory_or_disk_hog_is_stopped(make_box, start):
    box = make_box(worker_start=start, memory_limit=400 << 20)
    hog = "held = [np.ones(10**6) for _ in range(300)]\n__import__('time').sleep(30)"
    assert "memory limit of 400 MB" in box.failure(hog)["message"]
    assert "File too large" in box.failure("open('big', 'w').truncate(2**30)")["message"]
    spread = "for n in range(3): open(f'part{n}', 'w').truncate(200 << 20)\n__import__('time').sleep(30)"
    assert "writing over 400 MB" in box.failure(spread)["message"]
    assert box.value("1") == 1


def test_an_exit_or_a_crash_is_reported(any_box):
    answer = any_box.failure("import os\nprint('before')\nos._exit(7)")
    assert ("exited with status 7" in answer["message"], answer["output"]) == (True, "before\n")
    assert "Segmentation fault" in any_box.failure("import ctypes; ctypes.string_at(0)")["message"]
    assert any_box.value("1") == 1


def test_cancelling_ends_the_worker(any_box):
    call = Call()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(any_box.run, "import os\nprint(os.getpid())\nwhile True: pass", call=call)
        eventually(lambda: call.step and call.step.done > 0.2)
        call.cancel()
        assert running.result()["error_type"] == "CANCELLED"
    eventually(lambda: not psutil.pid_exists(int(running.result()["output"])))
    assert any_box.value("1") == 1


def test_a_slow_call_does_not_hold_up_others_and_answers_do_not_mix(any_box):
    with ThreadPoolExecutor(4) as threads:
        slow = threads.submit(any_box.value, WAIT, done=any_box.data / "done")
        assert list(threads.map(lambda n: any_box.value("n * n", n=n), range(4))) == [0, 1, 4, 9]
        assert not slow.done()
        any_box.write("done", "")
        assert slow.result() == "waited"


def test_excess_calls_queue_and_can_be_cancelled_there(make_box, monkeypatch):
    monkeypatch.setattr(supervisor, "MAX_RUNNING", 1)
    box, first, given_up = make_box(), Call(), Call()
    with ThreadPoolExecutor(3) as threads:
        slow = threads.submit(box.run, WAIT, call=first, done=box.data / "done.csv")
        eventually(lambda: first.step)
        queued, cancelled = threads.submit(box.value, "2"), threads.submit(box.run, "3", call=given_up)
        time.sleep(0.2)
        given_up.cancel()
        assert (cancelled.result()["error_type"], queued.done()) == ("CANCELLED", False)
        box.write("done.csv", "")
        assert (slow.result()["content"], queued.result()) == (["waited"], 2)


def processes_of(root):
    """The test's descendants that work in this private folder or look after it."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(root) or str(root) in process.cmdline():
                found.append(process)
    assert len(found) >= 2
    return found


def test_calls_work_after_every_waiting_process_was_killed(make_box, start):
    box = make_box(worker_start=start)
    root = Path(box.value("__import__('os').getcwd()")).parents[1]
    eventually(lambda: {folder.name for folder in root.iterdir() if folder.is_dir()} == {"1", "2"})
    for process in processes_of(root):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert [box.value("1"), box.value("2")] == [1, 2]


def test_closing_stops_running_code_and_leaves_nothing(make_box, start):
    descriptors = settled_descriptor_count()
    box, call = make_box(worker_start=start), Call()
    root = Path(box.value("__import__('os').getcwd()", box.write("a.csv", "a\n1\n"))).parents[1]
    with ThreadPoolExecutor() as threads:
        running = threads.submit(box.run, "while True: pass", call=call)
        eventually(lambda: call.step)
        processes = processes_of(root)
        box.workspace.close()
        assert "shutting down" in running.result()["message"]
    eventually(lambda: not any(map(is_running, processes)))
    assert not root.exists()
    assert settled_descriptor_count() == descriptors


def test_descriptors_and_folders_do_not_pile_up(make_box):
    box = make_box(worker_start="fork")
    path = box.write("a.csv", "a\n1\n")
    root = Path(box.value("__import__('os').getcwd()", path)).parents[1]
    usual = settled_descriptor_count()
    for _ in range(20):
        box.run("open(file_path); pd.read_csv(file_path); 1 / 0", path)
    deep = "import os\nos.mkdir('locked', 0)\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"
    box.run(deep)
    eventually(lambda: psutil.Process().num_fds() <= usual and len(list(root.iterdir())) <= 3)


SERVER = """
import sys
from pandas_mcp_core.tools.code import run_pandas_code_tool
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.settings import Settings
workspace = Workspace(Settings(worker_start=sys.argv[1]))
workspace.sandbox.start()
print(run_pandas_code_tool.run(workspace, Call(), {"code": sys.argv[2], "file_path": sys.argv[3]}).text)
print(sorted({"pandas", "numpy", "pyarrow"} & set(sys.modules)))
"""


@pytest.fixture
def serve(tmp_path):
    """Start a server process that runs one piece of code, with a temporary folder of its own."""
    (tmp_path / "a.csv").write_text("a\n1\n")
    (temporary := tmp_path / "temporary").mkdir()

    def serve(start, code):
        command = [sys.executable, "-c", SERVER, start, code, tmp_path / "a.csv"]
        return psutil.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}, stdout=subprocess.PIPE, text=True)

    return serve, temporary


def test_nothing_outlives_a_killed_server(serve, start):
    serve, temporary = serve
    with serve(start, "df.to_csv('copy.csv')\nwhile True: pass") as server:
        try:
            eventually(lambda: list(temporary.glob("*/*/work/copy.csv")))
            processes = server.children(recursive=True)
        finally:
            server.kill()
    assert len(processes) >= 2
    eventually(lambda: not any(map(is_running, processes)) and not list(temporary.iterdir()))


def test_a_start_clears_what_a_power_cut_left_and_the_server_needs_no_pandas(serve):
    import fcntl

    serve, temporary = serve
    for name in (".pandas-mcp-abandoned", ".pandas-mcp-in-use", "unrelated"):
        (temporary / name / "0").mkdir(parents=True)
        os.utime(temporary / name, (0, 0))
    fcntl.flock(lock := os.open(temporary / ".pandas-mcp-in-use", os.O_RDONLY), fcntl.LOCK_EX)
    with serve("fork", "len(df) + len(pd.read_csv(file_path))") as server:
        assert server.stdout.read().splitlines() == ['{"content":[2],"isError":false,"output":""}', "[]"]
    os.close(lock)
    eventually(lambda: {path.name for path in temporary.iterdir()} == {".pandas-mcp-in-use", "unrelated"})
