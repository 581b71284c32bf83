"""The route from `open`, `os.stat` and folder listings to the gate.

The kernel lets a worker open only its libraries and its scratch folder. Any other path is sent to the supervisor, which
answers with a read-only descriptor or a refusal. pandas reads through these same functions, so it is handed the path
that the code wrote and keeps its parallel parser and its choice of decompressor.
"""

import builtins
import errno
import io
import mimetypes
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.worker.link import Link

_CHANGING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_open = builtins.open
_os_open, _stat, _lstat, _access, _listdir, _scandir = os.open, os.stat, os.lstat, os.access, os.listdir, os.scandir


class FileRoute:
    """Stand-ins for Python's file functions. Until `connect` they all pass straight through."""

    def __init__(self) -> None:
        self._link: Link | None = None
        self._work = self._scratch = ""
        self._granted: tuple[str, ...] = ()

    def install(self) -> None:
        # It reads files under /etc on first use, and `to_excel` uses it.
        mimetypes.knownfiles.clear()
        mimetypes.init()
        stand_ins: list[tuple[object, str, object]] = [
            (builtins, "open", self.open),
            (io, "open", self.open),
            (os, "open", self.os_open),
            (os, "stat", self.stat),
            (os, "lstat", self.lstat),
            (os, "access", self.access),
            (os, "listdir", self.listdir),
            (os, "scandir", self.scandir),
            # The kernel denies these, but `shutil.copy` and xlsxwriter call them on files that they have just made.
            (os, "chmod", self._leave_attributes),
            (os, "utime", self._leave_attributes),
            (os, "listxattr", lambda *_, **__: []),
            # References that the standard library took when it was imported.
            (sys.modules.get("bz2"), "_builtin_open", self.open),
            (sys.modules.get("tarfile"), "bltn_open", self.open),
            (getattr(sys.modules.get("glob"), "_StringGlobber", None), "lstat", self.lstat),
        ]
        if sys.version_info[:2] == (3, 13):
            stand_ins.append((getattr(sys.modules.get("glob"), "_StringGlobber", None), "scandir", self.scandir))
        for owner, name, stand_in in stand_ins:
            if hasattr(owner, name):
                setattr(owner, name, stand_in)

    def connect(self, link: Link, setup: Message) -> None:
        grants = setup["grants"]
        self._work, self._scratch = setup["work"] + os.sep, grants["scratch"] + os.sep
        self._granted = tuple(path + os.sep for path in (*grants["readable"], os.devnull, "/proc", "/sys"))
        self._link = link

    def disconnect(self) -> None:
        self._link = None

    def for_gate(self, path: object, dir_fd: int | None = None) -> str | None:
        """The path to ask the gate for, or None for one that the worker reaches by itself."""
        if self._link is None or dir_fd is not None or not isinstance(path, str | bytes | os.PathLike):
            return None
        written = os.fsdecode(path)
        if "://" in written:
            return written
        if written.startswith("~"):
            written = os.path.expanduser(written)  # noqa: PTH111 - pathlib calls the functions that this stands in for
        absolute = os.path.abspath(written) + os.sep  # noqa: PTH100
        if absolute.startswith(self._scratch):
            # A relative name that the code has not written is one for the gate to find.
            unwritten = absolute.startswith(self._work) and not _access(absolute[:-1], os.F_OK)
            return absolute[len(self._work) : -1] if unwritten else None
        if absolute.startswith(self._granted):
            return None
        # After `os.chdir`, a relative name means a file in that folder and no other.
        here = "" if os.path.isabs(written) else os.getcwd() + os.sep  # noqa: PTH109, PTH117
        return written if here == self._work else here + written

    def open(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        if self._link is not None and not isinstance(file, int) and options.get("opener") is None:
            options["opener"] = lambda path, flags: self.os_open(path, flags, 0o666)
        return _open(file, mode, *arguments, **options)

    def os_open(self, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        wanted = self.for_gate(path, dir_fd)
        if wanted is not None and not flags & _CHANGING:
            return self._ask("open", wanted)[1][0]
        if wanted is not None and not flags & (os.O_TRUNC | os.O_EXCL) and self._is_in_work(path):
            self._start_from_source(wanted, path)
        return _os_open(path, flags, mode, dir_fd=dir_fd)

    def _is_in_work(self, path: Any) -> bool:
        return (os.path.abspath(os.fsdecode(path)) + os.sep).startswith(self._work)  # noqa: PTH100

    def _start_from_source(self, wanted: str, path: Any) -> None:
        """Appending to a name that the gate knows gives a copy with the addition, not the addition alone."""
        with suppress(FileNotFoundError, PermissionError):
            descriptor = self._ask("open", wanted)[1][0]
            with _open(descriptor, "rb") as source, _open(path, "xb") as copy:
                shutil.copyfileobj(source, copy)

    def stat(self, path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
        wanted = self.for_gate(path, dir_fd)
        if wanted is None or self._leads_to_grant(wanted):
            return _stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
        # What the policy hides does not exist. `Path.exists` would raise on any other answer.
        answer, _ = self._ask("stat", wanted, hidden=errno.ENOENT)
        return os.stat_result(answer["fields"], answer["times"])

    def lstat(self, path: Any, *, dir_fd: int | None = None) -> os.stat_result:
        return self.stat(path, dir_fd=dir_fd, follow_symlinks=False)

    def access(self, path: Any, mode: int, **options: Any) -> bool:
        if self.for_gate(path, options.get("dir_fd")) is None:
            return _access(path, mode, **options)
        return not mode & os.W_OK and os.path.exists(path)  # noqa: PTH110

    def listdir(self, path: Any = ".") -> list[Any]:
        if self.for_gate(path) is None and not self._is_work(path):
            return _listdir(path)
        return [entry.name for entry in self.scandir(path)]

    def scandir(self, path: Any = ".") -> Any:
        if (wanted := self.for_gate(path)) is None and not self._is_work(path):
            return _scandir(path)
        folder = os.fspath(path)
        spell = os.fsencode if isinstance(folder, bytes) else str
        entries = self._entries_here() if wanted is None else self._ask("list", wanted)[0]["entries"]
        return _Listing(_Entry(folder, spell(name), is_folder) for name, is_folder in entries)

    def _is_work(self, path: Any) -> bool:
        """Whether `path` is how code says "here". Our own code names the working folder in full."""
        is_relative = isinstance(path, str | bytes | os.PathLike) and not os.path.isabs(path)  # noqa: PTH117
        return is_relative and os.path.abspath(os.fsdecode(path)) + os.sep == self._work  # noqa: PTH100

    def _entries_here(self) -> list[tuple[str, bool]]:
        """What a bare name can mean: the files that the code wrote, and those of the data folders."""
        own = {entry.name: entry.is_dir() for entry in _scandir(self._work)}
        return sorted((dict(self._ask("here", ".")[0]["entries"]) | own).items())

    def _leave_attributes(self, path: Any, *_: Any, **__: Any) -> None:
        if isinstance(path, int) or self.for_gate(path) is not None:
            raise PermissionError(errno.EPERM, "Source files cannot be changed", path)

    def _leads_to_grant(self, path: str) -> bool:
        """`realpath` and `makedirs` look at every folder on the way to a library or to the scratch folder."""
        folder = path.rstrip(os.sep) + os.sep
        return any(granted.startswith(folder) for granted in (self._scratch, *self._granted))

    def _ask(self, request: str, path: str, hidden: int = errno.EACCES) -> tuple[Message, list[int]]:
        assert self._link is not None
        try:
            return self._link.ask(request, path=path)
        except Error as refusal:
            raise as_os_error(refusal, hidden) from None


def as_os_error(refusal: Error, hidden: int = errno.EACCES) -> OSError:
    """The exception that code expects of a file, with the gate's explanation."""
    numbers = {"not_found": errno.ENOENT, "forbidden": hidden, "too_large": errno.EFBIG}
    return OSError(numbers.get(refusal.kind, errno.EINVAL), refusal.message)


class _Entry:
    """What `os.DirEntry` offers, for a name that the gate listed. The gate has followed any link."""

    def __init__(self, folder: Any, name: Any, is_folder: bool) -> None:
        self.name = name
        self.path = os.path.join(folder, name)  # noqa: PTH118 - the caller's spelling is kept
        self._is_folder = is_folder

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is_folder

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self._is_folder

    def is_symlink(self) -> bool:
        return False

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)  # noqa: PTH116

    def inode(self) -> int:
        return self.stat()[stat.ST_INO]


class _Listing:
    """What `os.scandir` returns: an iterator that is also a context manager."""

    def __init__(self, entries: Iterator[_Entry]) -> None:
        self._entries = entries

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())
