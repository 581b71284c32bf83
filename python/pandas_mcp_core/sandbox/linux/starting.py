"""The two ways to start a worker: as a new interpreter, or as a fork of a warm one."""

from __future__ import annotations

import functools
import importlib.util
import itertools
import shutil
import socket
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox import grants
from pandas_mcp_core.sandbox.channel import Channel, ChannelClosedError, Message
from pandas_mcp_core.sandbox.linux.process import Process, Reap
from pandas_mcp_core.sandbox.linux.storage import MemoryFile, PrivateFile, PrivateFolder
from pandas_mcp_core.sandbox.printed import Printed
from pandas_mcp_core.sandbox.processes import Scratch, SharedFile
from pandas_mcp_core.workspace.settings import APP_NAME

if TYPE_CHECKING:
    from pandas_mcp_core.workspace.settings import Settings

# Large libraries that code often imports. A confined worker cannot save their bytecode, and uv installs none.
_COMPILED_AHEAD = ("pandas", "scipy.stats", "openpyxl", "seaborn", "statsmodels.api", "plotly.express")
_PREPARE = """
import contextlib, importlib, os
os.nice(19)
for module in {modules!r}:
    with contextlib.suppress(ImportError):
        importlib.import_module(module)
"""
_SHOWN_ERROR_CHARS = 500


class _Linux(ABC):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._private = PrivateFolder()
        self._readable, self._listable = grants.readable(settings, self._private.path)
        self._import_path = grants.import_path()
        self._font_cache = platformdirs.user_cache_path(APP_NAME, appauthor=False) / "matplotlib"
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._interrupted = False

    @abstractmethod
    def _launch(self, scratch: Scratch, channel: int, output: int) -> tuple[int, Reap]: ...

    def start_worker(self) -> Process:
        scratch = Scratch(self._private.path / str(next(self._numbers)))
        for folder in (scratch.folder, scratch.work, scratch.temporary):
            folder.mkdir()
        worker = Process(functools.partial(self._launch, scratch), scratch, Printed(self._settings.max_reply_chars))
        granted = {
            "readable": self._readable,
            "listable": self._listable,
            "scratch": str(scratch.folder),
            "max_file_size": self._settings.memory_limit,
        }
        environment = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "MPLCONFIGDIR"), str(scratch.temporary))
        # A worker that has already died is found out when it is taken.
        with suppress(ChannelClosedError):
            worker.send({"work": str(scratch.work), "environment": environment, "grants": granted})
        return worker

    def _python(self, code: str, stdin: Any, output: Any) -> subprocess.Popen[bytes]:
        """An interpreter that inherits nothing: no variable, descriptor, terminal or working folder of ours."""
        # Ours go after the standard library, and before any other copy of them that is installed.
        script = (
            "import sys; at = next((n for n, p in enumerate(sys.path) if p.endswith('-packages')), len(sys.path))\n"
            f"sys.path[at:] = dict.fromkeys([*{self._import_path!r}, *sys.path[at:]])\n{code}"
        )
        return subprocess.Popen(
            [sys.executable, "-I", "-u", "-X", "utf8", "-c", script],
            stdin=stdin,
            stdout=output,
            stderr=output,
            env=grants.environment() | {"MPLCONFIGDIR": str(self._font_cache), "TMPDIR": str(self._private.path)},
            cwd=self._private.path,
            start_new_session=True,
        )

    def _helper(self, code: str, stdin: Any, output: Any) -> subprocess.Popen[bytes]:
        """An unconfined process of our own, which sees no code and no data."""
        with self._lock:
            if self._interrupted:
                raise Error("cancelled", "The server is shutting down.")
            self._helpers = [helper for helper in self._helpers if helper.poll() is None]
            self._helpers.append(self._python(code, stdin, output))
            return self._helpers[-1]

    def _worth_preparing(self) -> list[str]:
        return [module for module in _COMPILED_AHEAD if _lacks_bytecode(module)]

    def prepare(self) -> None:
        if modules := self._worth_preparing():
            self._helper(_PREPARE.format(modules=modules), subprocess.DEVNULL, subprocess.DEVNULL)

    def interrupt(self) -> None:
        with self._lock:
            self._interrupted = True
        for helper in self._helpers:
            helper.kill()

    def close(self) -> None:
        self.interrupt()
        for helper in self._helpers:
            helper.wait()
        self._private.close()


def _lacks_bytecode(module: str) -> bool:
    package, *inner = module.split(".")
    if not (spec := importlib.util.find_spec(package)) or not spec.origin:
        return False
    path = Path(spec.origin).parent.joinpath(*inner)
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return not Path(importlib.util.cache_from_source(str(source))).exists()


class Spawning(_Linux):
    """Each worker is a new interpreter, which imports its libraries once it is confined. Tables are in files."""

    def _launch(self, scratch: Scratch, channel: int, output: int) -> tuple[int, Reap]:
        for font_list in self._font_lists():
            shutil.copyfile(font_list, scratch.temporary / font_list.name)
        process = self._python("from pandas_mcp_core.sandbox.worker.life import spawned; spawned()", channel, output)
        return process.pid, process.wait

    def _font_lists(self) -> list[Path]:
        with suppress(OSError):
            return list(self._font_cache.glob("fontlist-*.json"))
        return []

    def _worth_preparing(self) -> list[str]:
        return super()._worth_preparing() + ([] if self._font_lists() else ["matplotlib.pyplot"])

    def shared_file(self) -> SharedFile:
        return PrivateFile(self._private.path)


class Forking(_Linux):
    """Each worker is a fork of one parent that has imported the libraries. Tables are in sealed memory."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._parent: _Parent | None = None

    def _launch(self, scratch: Scratch, channel: int, output: int) -> tuple[int, Reap]:
        if self._parent is not None:
            with suppress(ChannelClosedError):
                return self._parent.fork(channel, output)
            self._parent.close()
        ours, theirs = socket.socketpair()
        self._parent = _Parent(ours)
        errors = self._private.path / "parent-errors"
        with theirs, errors.open("wb") as file:
            self._helper("from pandas_mcp_core.sandbox.worker.parent import main; main()", theirs.fileno(), file)
        try:
            return self._parent.fork(channel, output)
        except ChannelClosedError:
            said = errors.read_text(errors="replace").strip().rpartition("\n")[2][:_SHOWN_ERROR_CHARS]
            raise Error("failed", f"The process that runs code could not start: {said or 'it was killed'}") from None

    def shared_file(self) -> SharedFile:
        return MemoryFile()

    def close(self) -> None:
        super().close()
        if self._parent is not None:
            self._parent.close()


class _Parent:
    """The line to a warm parent, which alone can reap the workers that it forked."""

    def __init__(self, end: socket.socket) -> None:
        self._channel = Channel(end, trusted=False)
        self._turn = threading.Lock()

    def _ask(self, request: Message, *descriptors: int) -> Message:
        with self._turn:
            if self._channel.fileno() < 0:
                raise ChannelClosedError
            self._channel.send(request, descriptors)
            return self._channel.receive()[0]

    def fork(self, channel: int, output: int) -> tuple[int, Reap]:
        pid = self._ask({}, channel, output)["pid"]
        return pid, functools.partial(self._reap, pid)

    def _reap(self, pid: int) -> int | None:
        with suppress(ChannelClosedError):
            return int(self._ask({"reap": pid})["status"])
        return None

    def close(self) -> None:
        with self._turn:
            self._channel.close()
