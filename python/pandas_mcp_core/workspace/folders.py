"""Which files are datasets: those under the data folders or, where there are none, those that have been opened.

Only folders are read here, never files, and a folder is read again only when it has changed.
"""

import os
import re
import threading
import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.files import Files, stamp
from pandas_mcp_core.workspace.naming import stem_and_extension

# Files and folders together. A home folder given by mistake must not stall every call.
MAX_ENTRIES = 200_000
# Looking at this many paths takes well under a millisecond. More are looked at once in `TRUSTED_SECONDS`.
ALWAYS_CHECKED = 100
TRUSTED_SECONDS = 1.0

_EXTENSIONS = frozenset(_core.DATA_EXTENSIONS)
_PARQUET = (".parquet", ".pq")
# As Spark, Dask and Arrow name the parts of one table, and the markers that they leave beside them.
_PART = re.compile(r"part[-.]\d|[0-9a-f]{32}", re.IGNORECASE)
_TABLE_MARKERS = frozenset(("_SUCCESS", "_metadata", "_common_metadata", "_delta_log"))
# Excel keeps one of these beside each workbook that is open.
_LOCK_FILE = "~$"


@dataclass(frozen=True)
class DataFile:
    """A file, or a folder of Parquet parts. `stem` and `extension` are keys."""

    path: Path
    stem: str
    extension: str

    @classmethod
    def at(cls, path: Path) -> "DataFile":
        stem, extension = stem_and_extension(path.name, _EXTENSIONS)
        return cls(path, stem, extension or "parquet")


class Watch:
    """Tells whether any of some paths has changed since its stamp was taken."""

    def __init__(self, stamps: Mapping[Path, Hashable]) -> None:
        self._stamps = stamps
        self._checked = time.monotonic()

    def has_changed(self, *, thorough: bool) -> bool:
        now = time.monotonic()
        if not thorough and len(self._stamps) > ALWAYS_CHECKED and now - self._checked < TRUSTED_SECONDS:
            return False
        if any(stamp(path) != before for path, before in self._stamps.items()):
            return True
        self._checked = now
        return False


@dataclass(frozen=True)
class Index:
    by_stem: Mapping[str, tuple[DataFile, ...]]
    """In order of stem, then of path."""
    problems: list[str]
    """Why some files may be missing."""


@dataclass(frozen=True)
class _Folder:
    stamp: Hashable
    files: list[DataFile]
    folders: list[Path]
    names: list[str]
    problem: str | None = None


class Folders:
    def __init__(self, files: Files, data_dirs: tuple[Path, ...]) -> None:
        self._files = files
        self._data_dirs = data_dirs
        self._lock = threading.Lock()
        self._folders: dict[Path, _Folder] = {}
        self._opened: dict[Path, DataFile] = {}
        self._latest: tuple[Index, Watch] | None = None

    def note_opened(self, path: Path) -> None:
        if not self._data_dirs and path not in self._opened:
            with self._lock:
                self._opened[path] = DataFile.at(path)
                self._latest = None

    def index(self, call: Call, *, thorough: bool) -> Index:
        with self._lock:
            if self._latest is None or self._latest[1].has_changed(thorough=thorough):
                self._latest = self._scan(call) if self._data_dirs else self._still_there()
            return self._latest[0]

    def _still_there(self) -> tuple[Index, Watch]:
        stamps = {path: stamp(path) for path in self._opened}
        present = (file for path, file in self._opened.items() if stamps[path] is not None)
        return _index(present, []), Watch(stamps)

    def _scan(self, call: Call) -> tuple[Index, Watch]:
        folders: dict[Path, _Folder] = {}
        problems, entries, waiting = [], 0, list(self._data_dirs)
        for path in waiting:
            call.raise_if_cancelled()
            if entries > MAX_ENTRIES:
                problems.append(
                    f"The data folders hold over {MAX_ENTRIES:,} entries, so the deepest folders have no datasets. "
                    "Give their files by path, or start the server with a narrower --data-dir."
                )
                break
            if path not in folders:
                folders[path] = folder = self._read(path)
                entries += len(folder.names)
                waiting += folder.folders
                problems += [folder.problem] if folder.problem else []
        self._folders = folders

        found: list[DataFile] = []
        parts: set[Path] = set()
        for path, folder in sorted(folders.items()):
            if path.parent in parts:
                parts.add(path)
            elif _is_one_table(path, folders):
                parts.add(path)
                found.append(DataFile.at(path))
            else:
                found += folder.files
        return _index(found, problems), Watch({path: folder.stamp for path, folder in folders.items()})

    def _read(self, path: Path) -> _Folder:
        now = stamp(path)
        if (known := self._folders.get(path)) and known.stamp == now:
            return known
        try:
            entries = self._files.list_folder(path)
        except Error as error:
            return _Folder(now, [], [], [], error.message)
        files = [
            DataFile.at(path / name)
            for name, is_folder in entries
            if not is_folder
            and not name.startswith(_LOCK_FILE)
            and os.path.splitext(name)[1][1:].lower() in _EXTENSIONS  # noqa: PTH122
        ]
        # A linked folder that the policy shows is in a data folder, and is found under its own name.
        folders = [path / name for name, is_folder in entries if is_folder and not (path / name).is_symlink()]
        return _Folder(now, files, folders, [name for name, _ in entries])


def _index(files: Iterable[DataFile], problems: list[str]) -> Index:
    by_stem: dict[str, list[DataFile]] = {}
    for file in sorted(files, key=lambda file: (file.stem, str(file.path))):
        by_stem.setdefault(file.stem, []).append(file)
    return Index({stem: tuple(group) for stem, group in by_stem.items()}, problems)


def _is_one_table(path: Path, folders: Mapping[Path, _Folder]) -> bool:
    """Whether a folder holds the parts of one table. Parquet files with names of their own are a table each."""
    if not _count_parts(path, folders):
        return False
    folder = folders[path]
    return (
        path.name.lower().endswith(_PARQUET)
        or not _TABLE_MARKERS.isdisjoint(folder.names)
        or all(_PART.match(file.path.name) for file in folder.files if not file.path.name.startswith("_"))
    )


def _count_parts(path: Path, folders: Mapping[Path, _Folder]) -> int | None:
    """The Parquet files in a folder and its `key=value` subfolders; None if other data is there."""
    count, waiting = 0, [path]
    for each in waiting:
        if (folder := folders.get(each)) is None:
            return None
        parts = [file.path.name for file in folder.files if not file.path.name.startswith("_")]
        inner = [inner for inner in folder.folders if "=" in inner.name or not inner.name.startswith("_")]
        if not all(name.lower().endswith(_PARQUET) for name in parts) or not all("=" in each.name for each in inner):
            return None
        count += len(parts)
        waiting += inner
    return count
