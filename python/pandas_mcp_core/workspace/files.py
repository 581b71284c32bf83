"""From a path as someone typed it to an open file that the policy allows.

Links are resolved first, the result is checked, and it is then opened without following any link, so the file
checked is the file opened.
"""

import os
import stat
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace.policy import Policy

AnyPath = str | os.PathLike[str]

MAX_PATH_CHARS = 4096
NAMES_SUGGESTED = 8
# File times advance in ticks, so two writes within one tick look like one. These are safe lengths for a tick:
# on most file systems, and on those that keep whole seconds.
_FINE_TICK = 0.02
_COARSE_TICK = 2.0


@dataclass(frozen=True)
class OpenFile:
    """A regular file, opened read-only for one user. Leaving its `with` block closes the descriptor."""

    descriptor: int
    path: Path
    size: int
    version: Hashable
    """Changes whenever the file does."""

    def has_changed(self) -> bool:
        return _version(self.path, os.fstat(self.descriptor)) != self.version

    def close(self) -> None:
        os.close(self.descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@dataclass(frozen=True)
class ParquetFolder:
    """A table stored as a folder of parts, each of which the policy allows."""

    path: Path
    size: int
    version: Hashable
    look_again: Callable[[], "ParquetFolder | None"]

    def has_changed(self) -> bool:
        return (now := self.look_again()) is None or now.version != self.version

    def close(self) -> None:
        """It holds nothing open."""


class Files:
    """The file system as the policy shows it."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def open(self, path: AnyPath) -> OpenFile:
        return self._open(path, self._resolve(path))

    def _open(self, path: AnyPath, resolved: Path) -> OpenFile:
        with self._explained(path, resolved):
            mode = resolved.lstat().st_mode
            if stat.S_ISDIR(mode):
                raise Error("not_found", f"{path} is a folder; name a file in it.{self._suggest(resolved, '')}")
            # Looked at before opening too, because opening a device or a pipe can have effects.
            _require_regular(path, mode)
            descriptor = _open_exactly(resolved)
            try:
                status = _settled_status(descriptor)
                _require_regular(path, status.st_mode)
                if refusal := self._policy.refusal(resolved, is_folder=False):
                    raise Error("forbidden", f"{path} {refusal}")
                return OpenFile(descriptor, resolved, status.st_size, _version(resolved, status))
            except BaseException:
                os.close(descriptor)
                raise

    def open_table(self, path: AnyPath) -> OpenFile | ParquetFolder:
        resolved = self._resolve(path)
        with self._explained(path, resolved):
            folder = self._parquet_folder(resolved) if resolved.is_dir() else None
        return folder or self._open(path, resolved)

    def _parquet_folder(self, folder: Path) -> ParquetFolder | None:
        """None for a folder that holds other data too: reading only its Parquet files would hide those."""
        parts = [Path(part) for part in _core.folder_files(folder)]
        used = {part.relative_to(folder).parts[0] for part in parts}
        rest = (name for name, is_folder in self._entries(folder) if is_folder or self._policy.has_data_extension(name))
        # A partition may have no parts left.
        used |= {name for name, is_folder in self._entries(folder) if is_folder and "=" in name}
        if not parts or any(name not in used and not name.startswith("_") for name in rest):
            return None
        size, versions = 0, []
        for part in parts:
            with self.open(part) as file:
                size += file.size
                versions.append((file.path, file.version))
        return ParquetFolder(folder, size, tuple(versions), lambda: self._parquet_folder(folder))

    def stat(self, path: AnyPath) -> os.stat_result:
        resolved = self._resolve(path)
        with self._explained(path, resolved):
            return resolved.lstat()

    def list_folder(self, path: AnyPath) -> list[tuple[str, bool]]:
        resolved = self._resolve(path, is_folder=True)
        with self._explained(path, resolved):
            return self._entries(resolved)

    def list_bare_names(self) -> list[tuple[str, bool]]:
        """What the data folders hold, which a relative path reaches."""
        return sorted({entry for folder in self._policy.data_dirs for entry in self.list_folder(folder)})

    def split_sheet(self, source: AnyPath) -> tuple[str, str | None]:
        """`book.xlsx#Sheet 2` as a path and a sheet. Both may hold a `#` of their own."""
        text = _as_typed(source)
        if "#" not in text or self._matches(text):
            return os.fspath(source), None
        splits = [(text[:at], text[at + 1 :] or None) for at, character in enumerate(text) if character == "#" and at]
        found = [split for split in splits if any(map(Path.is_file, self._matches(split[0])))]
        likely = [split for split in splits if self._policy.has_data_extension(split[0])]
        return next(iter(found or likely), (text, None))

    def as_name(self, source: AnyPath) -> tuple[str, str | None] | None:
        """`book#Sheet 2` as a dataset's name and a sheet; None for what can only be a path."""
        if not isinstance(source, str):
            return None
        pieces = (text := _as_typed(source)).split("#")
        name, _, sheet = text.partition("#")
        is_path = name[:1] in ("", ".", "~") or "/" in name or "\\" in name
        return None if is_path or any(map(self._policy.has_data_extension, pieces)) else (name, sheet or None)

    def shows(self, path: AnyPath) -> bool:
        return bool(self._matches(os.fspath(path)) or self._matches(_as_typed(path)))

    def _candidates(self, text: str) -> list[Path]:
        """What `text` could mean: a relative path is tried in the data and working folders and among the outputs."""
        text = os.path.expanduser(text)  # noqa: PTH111 - pathlib raises for a name such as ~$book.xlsx
        try:
            paths = [folder / text for folder in self._policy.data_dirs]
            with suppress(FileNotFoundError):  # The working folder may have been deleted.
                paths.append(Path(text).absolute())
            paths += self._policy.made_as(os.path.normpath(text))
            return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths or [Path(os.sep, text)]))
        except (ValueError, OSError) as error:
            raise Error("not_found", f"{text!r} is not a valid path: {error}.") from None

    def _matches(self, text: str) -> list[Path]:
        return [path for path in self._candidates(text) if self._shown_as_folder(path) is not None]

    def _shown_as_folder(self, resolved: Path) -> bool | None:
        """None for what is missing, refused, or neither a file nor a folder."""
        try:
            mode = resolved.lstat().st_mode
        except OSError:
            return None
        is_folder = stat.S_ISDIR(mode)
        shown = (is_folder or stat.S_ISREG(mode)) and not self._policy.refusal(resolved, is_folder=is_folder)
        return is_folder if shown else None

    def _resolve(self, path: AnyPath, *, is_folder: bool = False) -> Path:
        text = _as_typed(path)
        # A name may really begin or end with a space or a quote.
        matches = self._matches(os.fspath(path)) or self._matches(text)
        if len(matches) > 1 and not is_folder:
            choices = ", ".join(map(str, matches))
            raise Error("not_found", f"{text} could be any of {choices}. Give the full path.")
        resolved = matches[0] if matches else self._candidates(text)[0]
        if not matches and (refusal := self._policy.refusal(resolved, is_folder=is_folder)):
            linked = " (with links followed)" if os.path.islink(text) else ""  # noqa: PTH114 - it never raises
            raise Error("forbidden", f"{text}{linked} {refusal}")
        return resolved

    def _entries(self, folder: Path) -> list[tuple[str, bool]]:
        with os.scandir(folder) as entries:
            shown = [
                (entry.name, self._shown_as_folder(Path(os.path.realpath(entry) if entry.is_symlink() else entry)))
                for entry in entries
            ]
        return sorted((name, is_folder) for name, is_folder in shown if is_folder is not None)

    def _suggest(self, folder: Path, name: str) -> str:
        """A sentence on the files in `folder` that are most like `name`, or nothing."""
        from difflib import get_close_matches

        if self._policy.refusal(folder, is_folder=True):
            return ""
        try:
            names = {entry.casefold(): entry for entry, is_folder in self._entries(folder) if not is_folder}
        except OSError:
            return ""
        if close := get_close_matches(name.casefold(), names, n=1, cutoff=0.75):
            return f" Did you mean {folder / names[close[0]]}?"
        listed = ", ".join(list(names.values())[:NAMES_SUGGESTED])
        more = f" and {len(names) - NAMES_SUGGESTED} more" if len(names) > NAMES_SUGGESTED else ""
        return f" {folder} holds {listed}{more}." if names else ""

    @contextmanager
    def _explained(self, path: AnyPath, resolved: Path) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError):
            advice = self._suggest(resolved.parent, resolved.name) or " Give the full path."
            raise Error("not_found", f"{resolved} does not exist.{advice}") from None
        except PermissionError:
            message = f"The system does not let this user read {path}. Check its permissions, or close it elsewhere."
            raise Error("forbidden", message) from None
        except OSError as error:
            raise Error("not_found", f"{path} cannot be opened: {error.strerror}.") from None


def _as_typed(path: AnyPath) -> str:
    """Without the spaces, quotes or `file://` that come with a pasted path."""
    text = os.fspath(path).strip()
    if len(text) > MAX_PATH_CHARS:
        raise Error("not_found", f"The path has {len(text):,} characters; the limit is {MAX_PATH_CHARS:,}.")
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if text.startswith("file:///"):
        from urllib.request import url2pathname

        return url2pathname(text.removeprefix("file://"))
    if not text:
        raise Error("not_found", "The path is empty. Give the full path of a file.")
    if text.partition("://")[0].isalnum() and "://" in text:
        raise Error("forbidden", f"{text} is a URL, and this server reads only local files. Download it first.")
    return text


def _require_regular(path: AnyPath, mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise Error("forbidden", f"{path} is not a regular file: it is a pipe, a device or a link to itself.")


def _open_exactly(path: Path) -> int:
    """Open a resolved path, failing if any part of it has become a link since."""
    # O_NONBLOCK keeps a pipe put in the file's place from hanging the call, and does nothing to a regular file.
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    if not hasattr(os, "O_PATH"):
        descriptor = os.open(path, flags | getattr(os, "O_NOFOLLOW_ANY", 0))
        if Path(os.path.realpath(path)) != path:
            os.close(descriptor)
            raise Error("forbidden", f"{path} was replaced by a link while it was being opened.")
        return descriptor
    folder = os.open(path.anchor, os.O_PATH)
    try:
        for name in path.parts[1:-1]:
            parent, folder = folder, os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(parent)
        return os.open(path.name, flags | os.O_NOFOLLOW, dir_fd=folder)
    finally:
        os.close(folder)


def _settled_status(descriptor: int) -> os.stat_result:
    """Wait out the tick of a file written a moment ago, so that any later write gives it another version."""
    status = os.fstat(descriptor)
    if rest := _rest_of_tick(status):
        time.sleep(rest)
        return os.fstat(descriptor)
    return status


def _rest_of_tick(status: os.stat_result) -> float:
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    tick = _FINE_TICK if changed % 10**9 else _COARSE_TICK
    return tick - age if 0 <= (age := time.time() - changed / 1e9) < tick else 0


def stamp(path: Path) -> Hashable:
    """A version that never waits: None for what is missing, and equal to no other for what changed a moment ago."""
    try:
        status = path.stat()
    except OSError:
        return None
    return object() if _rest_of_tick(status) else _version(path, status)


def _version(path: Path, status: os.stat_result) -> Hashable:
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    # SQLite commits to a file beside the database, and leaves the database itself untouched.
    with suppress(OSError):
        if stat.S_ISREG(status.st_mode) and (log := Path(f"{path}-wal").stat()).st_size:
            return version, log.st_size, log.st_mtime_ns
    return version
