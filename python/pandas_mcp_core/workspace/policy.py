"""Which paths may be read. Every path given to this module has had its links resolved.

Folders are marked open or closed, and the innermost mark above a path decides. Below an open folder, hidden
names stay closed. With data folders, only they are open; without, everything is but the closed folders, and
a file also needs a data extension. The files that this server wrote are open too. No answer
depends on whether the path exists.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from pandas_mcp_core import _core
from pandas_mcp_core.workspace.settings import Settings

_SYSTEM = (
    *("/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/run", "/sbin", "/snap", "/sys"),
    *("/usr", "/var", "/Applications", "/Library", "/System", "/private", "/opt/homebrew"),
)
_SYSTEM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA")
_APPLICATION_DATA_AT_HOME = ("Library", "AppData", "snap")
_APPLICATION_DATA_VARIABLES = (
    *("APPDATA", "LOCALAPPDATA"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
)
# People's own files that live inside closed folders: temporary files, removable drives, and cloud drives on macOS.
_ORDINARY = ("/tmp", "/var/tmp", "/run/media")
_ORDINARY_AT_HOME = ("", "Library/CloudStorage", "Library/Mobile Documents", "AppData/Local/Temp")
_ORDINARY_VARIABLES = ("TMPDIR", "TEMP", "TMP")

_WAY_OUT = "Move or copy the file to an ordinary folder, or start the server with --data-dir set to its folder."


class Policy:
    def __init__(self, settings: Settings, made: Mapping[Path, str] = {}) -> None:
        self._made = made
        self.data_dirs = tuple(Path(os.path.realpath(folder)) for folder in settings.data_dirs)
        self._extensions = frozenset(_core.DATA_EXTENSIONS)
        home = Path.home()
        self._closed: dict[tuple[str, ...], str | None] = {}
        if not self.data_dirs:
            at_home = [home / name for name in _ORDINARY_AT_HOME]
            self._mark([*_ORDINARY, *at_home, *_named_by(_ORDINARY_VARIABLES), settings.output_dir], None)
        self._mark([*_SYSTEM, *_named_by(_SYSTEM_VARIABLES)], "a system folder")
        application_data = [home / name for name in _APPLICATION_DATA_AT_HOME]
        self._mark([*application_data, *_named_by(_APPLICATION_DATA_VARIABLES)], "an application-data folder")
        self._mark(self.data_dirs, None)
        self._mark([settings.config_dir], "the server's config folder")

    def _mark(self, folders: Iterable[str | Path], closed_as: str | None) -> None:
        self._closed |= {_parts(Path(os.path.realpath(folder))): closed_as for folder in folders}

    def refusal(self, path: Path, *, is_folder: bool) -> str | None:
        """Why `path` may not be read, as the end of a sentence about it; None when it may."""
        if path in self._made:
            return None
        parts = _parts(path)
        if self.data_dirs and not any(parts[: len(folder.parts)] == _parts(folder) for folder in self.data_dirs):
            return f"is outside the folders that this server may read: {', '.join(map(str, self.data_dirs))}."
        depth = next((depth for depth in range(len(parts), 0, -1) if parts[:depth] in self._closed), 0)
        if closed_as := self._closed.get(parts[:depth]):
            return f"is in {closed_as}, which this server does not read. {_WAY_OUT}"
        if any(part.startswith(".") for part in parts[depth:]):
            return "is hidden or in a hidden folder. Copy it to an ordinary name and folder."
        if not (is_folder or self.data_dirs or self.has_data_extension(path.name)):
            return (
                f"does not end in a data extension ({', '.join(sorted(self._extensions))}). "
                "Rename it, or start the server with --data-dir set to its folder."
            )
        return None

    def made_as(self, name: str) -> list[Path]:
        """The newest file that this server wrote under a bare name, if there is one."""
        return [path for path, asked in list(self._made.items()) if name in (asked, path.name)][-1:]

    def has_data_extension(self, name: str) -> bool:
        _, dot, extension = name.rpartition(".")
        return bool(dot) and extension.lower() in self._extensions


def _named_by(variables: Iterable[str]) -> list[str]:
    return [value for name in variables if (value := os.environ.get(name))]


def _parts(path: Path) -> tuple[str, ...]:
    """On macOS and Windows, names that differ in case are the same folder."""
    return tuple(map(str.casefold, path.parts)) if sys.platform in ("darwin", "win32") else path.parts
