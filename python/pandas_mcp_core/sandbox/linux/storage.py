"""Where workers' files and shared tables are kept, so that none outlives the server."""

import fcntl
import os
import stat
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from pandas_mcp_core.sandbox import janitor

# Hidden, so that the path policy never shows one call's files to another.
PREFIX = ".pandas-mcp-"
# A folder this young may belong to a server that has not locked it yet.
ABANDONED_AFTER_SECONDS = 60


class PrivateFolder:
    """This server's temporary folder. It goes at `close`; failing that, when the server dies or the next one starts."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", janitor.__file__, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            cwd="/",
            start_new_session=True,
        )
        for other in self.path.parent.glob(f"{PREFIX}*"):
            with suppress(OSError):
                _remove_if_abandoned(other)

    def close(self) -> None:
        janitor.remove_tree(self.path)
        self._janitor.communicate()
        os.close(self._lock)


def _remove_if_abandoned(folder: Path) -> None:
    status = folder.lstat()
    ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    if ours and time.time() - status.st_mtime > ABANDONED_AFTER_SECONDS:
        with _opened(folder) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            janitor.remove_tree(folder)


@contextmanager
def _opened(path: str | Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class MemoryFile:
    """A memfd. Without its seals, a worker could open it again for writing through /proc."""

    def __init__(self) -> None:
        self._descriptor = os.memfd_create("table", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        weakref.finalize(self, os.close, self._descriptor)

    def writing(self) -> int:
        return self._descriptor

    def seal(self) -> int:
        seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_SEAL
        fcntl.fcntl(self._descriptor, fcntl.F_ADD_SEALS, seals)
        return os.fstat(self._descriptor).st_size

    @contextmanager
    def reading(self) -> Iterator[int]:
        with _opened(f"/proc/self/fd/{self._descriptor}") as descriptor:
            yield descriptor


class PrivateFile:
    """A file that has lost its name. Workers only map it, so it does no harm that they share one offset."""

    def __init__(self, folder: Path) -> None:
        self._writing, name = tempfile.mkstemp(dir=folder)
        self._end_writing = weakref.finalize(self, os.close, self._writing)
        self._reading = os.open(name, os.O_RDONLY)
        weakref.finalize(self, os.close, self._reading)
        Path(name).unlink()

    def writing(self) -> int:
        return self._writing

    def seal(self) -> int:
        self._end_writing()
        return os.fstat(self._reading).st_size

    def reading(self) -> "nullcontext[int]":
        return nullcontext(self._reading)
