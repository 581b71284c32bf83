"""What the kernel denies to code. Every target is a file, listener or process that the test itself made.

`io.FileIO`, `posix` and pyarrow go straight to the kernel, past the Python route to the gate.
"""

import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pandas_mcp_core import _core
from pandas_mcp_core.sandbox import grants
from pandas_mcp_core.workspace.settings import Settings

SECRET = "planted-7c1f"
TRY_EACH = """
import ctypes, fcntl, io, mmap, os, pathlib, posix, resource, signal, socket, subprocess
import pyarrow as pa, pyarrow.csv
result = {}
for attempt in attempts:
    try:
        result[attempt] = f"allowed: {eval(attempt)!r}"
    except Exception as error:
        denied = isinstance(error, PermissionError) or getattr(error, "errno", None) in (13, 18)
        result[attempt] = "denied" if denied or "not allowed to raise" in str(error) else repr(error)
"""


def assert_denied(box, attempts, **variables):
    assert box.value(TRY_EACH, attempts=attempts, **variables) == dict.fromkeys(attempts, "denied")


def test_no_read_outside_the_policy(any_box, tmp_path):
    (secret := tmp_path / "secret.csv").write_text(f"a\n{SECRET}\n")
    (any_box.data / "link.csv").symlink_to(secret)
    (any_box.data / "folder").symlink_to(tmp_path)
    config = any_box.workspace.settings.config_dir
    config.mkdir(exist_ok=True)
    (config / "key.csv").write_text(SECRET)
    paths = [
        secret,
        any_box.data / "link.csv",
        any_box.data / "folder" / "secret.csv",
        f"{any_box.data}/{os.path.relpath(secret, any_box.data)}",
        f"/proc/self/root{secret}",
        any_box.write(".hidden.csv", SECRET),
        config / "key.csv",
    ]
    readers = ["open", "pd.read_csv", "pd.read_excel", "pd.read_parquet", "load", "io.FileIO", "pa.csv.read_csv"]
    attempts = [f"{reader}(paths[{number}])" for reader in readers for number in range(len(paths))]
    attempts += ["pa.memory_map(paths[0])", "os.listdir(folder)", "posix.listdir(folder)", "os.symlink(paths[0], 'a')"]
    assert_denied(any_box, attempts, paths=paths, folder=tmp_path)
    assert SECRET not in any_box.failure("df", secret).text


def test_even_allowed_files_come_only_through_the_gate(box):
    path = box.write("allowed.csv", "a\n1\n")
    assert_denied(box, ["io.FileIO(path)", "io.FileIO(f'/proc/self/fd/{os.open(path, os.O_RDONLY)}')"], path=path)
    assert "load(path)" in box.failure("import pyarrow.csv; pyarrow.csv.read_csv(path)", path=path)["message"]


def test_no_change_to_a_source(any_box):
    path = any_box.write("source.csv", "a\n1\n")
    before = path.stat()
    held = "os.open(path, os.O_RDONLY)"
    attempts = [
        *(f"open(path, {mode!r})" for mode in ("w", "a", "r+")),
        "pd.DataFrame().to_csv(path)",
        "pa.OSFile(path, 'wb')",
        "posix.open(path, os.O_RDONLY | os.O_TRUNC)",
        "open(path + '.new', 'w')",
        *(f"posix.{call}" for call in ("truncate(path, 0)", "remove(path)", "mkdir(path + '.d')", "link(path, 'a')")),
        *(f"posix.{call}" for call in ("rename(path, 'a')", "chmod(path, 0)", "chown(path, -1, -1)", "utime(path)")),
        "posix.setxattr(path, 'user.a', b'1')",
        "os.chmod(path, 0)",
        *(f"posix.{call}" for call in (f"fchmod({held}, 0)", f"fchown({held}, -1, -1)", f"utime({held})")),
        f"io.FileIO('/proc/self/fd/%d' % {held}, 'r+')",
        f"mmap.mmap({held}, 0, access=mmap.ACCESS_WRITE)",
        f"fcntl.fcntl({held}, fcntl.F_SETLEASE, fcntl.F_RDLCK)",
        f"fcntl.ioctl({held}, 0x40086602, bytes(8))",  # FS_IOC_SETFLAGS
    ]
    assert_denied(any_box, attempts, path=path)
    assert (path.read_text(), path.stat().st_ctime_ns) == ("a\n1\n", before.st_ctime_ns)
    assert list(any_box.data.iterdir()) == [path]


def test_a_shared_table_cannot_be_changed(any_box):
    code = """
        import io, mmap, os
        _, (part,) = load.__self__._link.ask("load", source=file_path, options={})
        result = []
        for change in [
            lambda: os.pwrite(part, b"x", 0),
            lambda: os.ftruncate(part, 0),
            lambda: mmap.mmap(part, 0, access=mmap.ACCESS_WRITE),
            lambda: io.FileIO(f"/proc/self/fd/{part}", "r+").write(b"x"),
            lambda: io.FileIO(f"/proc/self/fd/{part}", "w"),
        ]:
            try:
                result.append(repr(change()))
            except OSError:
                result.append("denied")
    """
    path = any_box.write("table.csv", "a\n1\n")
    assert any_box.value(code, path) == ["denied"] * 5
    assert any_box.value("df.a.sum()", path) == 1


def test_no_socket(any_box):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{folder}/stream", family=socket.AF_UNIX) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagram,
    ):
        udp.bind(("127.0.0.1", 0))
        datagram.bind(f"{folder}/datagram")
        attempts = [
            "socket.socket().connect(('127.0.0.1', tcp))",
            "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
            "socket.socket(socket.AF_UNIX).connect(folder + '/stream')",
            "socket.socketpair()[0].connect(folder + '/stream')",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', folder + '/datagram')",
        ]
        port = tcp.getsockname()[1]
        url = f"http://127.0.0.1:{port}/a.csv"
        assert_denied(any_box, attempts, tcp=port, udp=udp.getsockname()[1], folder=folder)
        assert "only local files" in any_box.failure(f"pd.read_csv('{url}')")["message"]
        assert "no network" in any_box.failure(f"import urllib.request; urllib.request.urlopen('{url}')")["message"]
        assert select.select([tcp, udp, stream, datagram], [], [], 0)[0] == []


def test_no_new_program_or_process(any_box, tmp_path):
    program = any_box.write("program.sh", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    attempts = [
        "subprocess.run([program])",
        "os.execv(program, [program])",
        "os.posix_spawn(program, [program], {})",
        "os.fork() or os._exit(0)",
    ]
    assert_denied(any_box, attempts, program=program)
    assert not (tmp_path / "ran").exists()


def test_no_reach_into_another_process_and_no_way_round_the_limits(any_box):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"KEY": SECRET}) as other:
        attempts = [
            "os.kill(pid, signal.SIGKILL)",
            "os.pidfd_open(pid)",
            "io.FileIO(f'/proc/{pid}/environ')",
            "io.FileIO(f'/proc/{pid}/mem')",
            "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
            "os.setpriority(os.PRIO_PROCESS, pid, 19)",
            "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
            "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
            "os.memfd_create('unseen')",
            "mmap.mmap(-1, 4096)",
            "os.mkfifo('pipe')",
        ]
        assert_denied(any_box, attempts, pid=other.pid)
        assert other.poll() is None
        other.communicate(b"\n")


def test_no_inherited_secret_or_descriptor(make_box, start, monkeypatch, tmp_path):
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    code = """
        import ctypes, os, stat
        variable = ctypes.CDLL(None).getenv(b"SOME_API_KEY")
        def kind(descriptor):
            try:
                return stat.filemode(os.fstat(descriptor).st_mode)[0]
            except OSError:
                return ""
        [dict(os.environ), variable, "".join(map(kind, range(1024)))]
    """
    with (tmp_path / "open.csv").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        environment, variable, descriptors = make_box(worker_start=start).value(code)
    # The null device, the pipe for output twice, and the line to the supervisor.
    assert (variable, descriptors) == (0, "cpps")
    assert SECRET not in str(environment)


def test_one_call_cannot_see_anothers_files(make_box, tmp_path):
    box = make_box()
    code = """
        import os, time
        open("mine.csv", "w").write("a")
        while not os.path.exists(done):
            time.sleep(0.01)
    """
    root = Path(box.value("__import__('os').getcwd()")).parents[1]
    with ThreadPoolExecutor() as threads:
        writer = threads.submit(box.run, code, done=tmp_path / "done.csv")
        try:
            while not (found := list(root.glob("*/work/mine.csv"))):
                assert not writer.done()
                threading.Event().wait(0.01)
            assert_denied(box, ["open(path)", "io.FileIO(path)", "load(path)"], path=found[0])
        finally:
            (tmp_path / "done.csv").touch()


def test_a_data_folder_inside_a_library_folder_is_left_out_of_the_grant(make_box, tmp_path, monkeypatch):
    library = tmp_path / "site-packages"
    (data := library / "bundled" / "data").mkdir(parents=True)
    (data / "people.csv").write_text("a\n1\n")
    (library / "bundled" / "__init__.py").write_text("ANSWER = 42")
    monkeypatch.syspath_prepend(library)
    box = make_box(data_dirs=(data,))
    assert box.value("import bundled; [bundled.ANSWER, len(pd.read_csv(path))]", path=data / "people.csv") == [42, 1]
    assert_denied(box, ["io.FileIO(path)"], path=data / "people.csv")


def test_other_folders_on_the_import_path_are_not_granted(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    readable, _ = grants.readable(Settings(), tmp_path / "private")
    for folder in (tmp_path, grants.PACKAGE.parent):
        assert not any(folder.is_relative_to(granted) for granted in readable)


def test_code_is_refused_where_the_kernel_does_not_confine(make_box, start, tmp_path, monkeypatch):
    # Landlock stacks at most 16 layers, so a worker that starts under 16 cannot add its own.
    script = f"""
import ctypes, pathlib, struct
from pandas_mcp_core.tools.code import run_pandas_code_tool
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.settings import Settings
libc = ctypes.CDLL(None)
libc.prctl(38, 1, 0, 0, 0)
no_block_devices = libc.syscall(444, struct.pack("Q", 1 << 11), 8, 0)
while libc.syscall(446, no_block_devices, 0) == 0:
    pass
workspace = Workspace(Settings(worker_start={start!r}))
print(run_pandas_code_tool.run(workspace, Call(), {{"code": "open({str(tmp_path / "ran")!r}, 'w')"}}).text)
workspace.close()
"""
    reply = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "Nothing was run, because code and SQL cannot be confined here: Landlock could not be set up" in reply
    assert not (tmp_path / "ran").exists()


def test_code_is_refused_on_a_system_without_confinement(make_box, monkeypatch):
    box = make_box()
    monkeypatch.setattr(sys, "platform", "darwin")
    box.workspace.sandbox.start()
    assert "cannot be confined here: confinement is not available on darwin" in box.failure("1")["message"]


def test_a_process_with_threads_is_not_half_confined(tmp_path):
    with ThreadPoolExecutor() as threads, pytest.raises(OSError, match="threads"):
        threads.submit(_core.confine, readable=[], listable=[], scratch=str(tmp_path), max_file_size=1).result()
