"""What a worker starts with: the folders that it may read, and its environment."""

from __future__ import annotations

import importlib.util
import os
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas_mcp_core.workspace.settings import Settings

PACKAGE = Path(__file__).parents[1]

_REQUIRED_PACKAGES = ("pandas", "numpy", "pyarrow", "scipy", "matplotlib", "openpyxl", "python_calamine", "duckdb")
_SYSTEM = (
    # Shared libraries that extension modules load.
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/etc/localtime", "/etc/timezone", "/usr/share/locale", "/dev/urandom"),
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts"),
    # How libraries learn how many threads and how much memory they may use.
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
)
# Each process has its own, so a worker resolves these itself.
_OWN_STATUS = ("/proc/self/cgroup", "/proc/self/maps", "/proc/self/stat", "/proc/self/statm", "/proc/self/status")
# The only variables that a worker inherits.
_INHERITED = ("HOME", "TZ", "LD_LIBRARY_PATH", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    backend = "module://pandas_mcp_core.sandbox.worker.backend"
    return inherited | {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "MPLBACKEND": backend}


def import_path() -> list[str]:
    """Where installed packages are. The rest of `sys.path`, such as the script's folder, may hold anything."""
    installed = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return list(dict.fromkeys([str(PACKAGE.parent), *installed, *(str(folder.parent) for folder in _packages())]))


def _packages() -> Iterator[Path]:
    for name in _REQUIRED_PACKAGES:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            yield Path(spec.origin).parent


def readable(settings: Settings, private: Path) -> tuple[list[str], list[str]]:
    """What may be read, and what may only be listed. No data, output, config, log or `private` file is among them."""
    wanted: list[str | Path] = [
        PACKAGE,
        *_packages(),
        *(entry for entry in import_path() if Path(entry).name in ("site-packages", "dist-packages")),
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
        # conda and pyenv keep shared libraries, and conda its time zones, beside the interpreter.
        Path(sys.base_prefix, "lib"),
        *zoneinfo.TZPATH,
        *_SYSTEM,
    ]
    guarded = [*settings.data_dirs, settings.output_dir, settings.charts_dir, settings.config_dir, settings.log_file]
    closed = {Path(os.path.realpath(path)) for path in (*guarded, private) if path is not None}
    paths = [Path(os.path.expanduser(path)) for path in dict.fromkeys(wanted)]  # noqa: PTH111 - it never raises
    listable: list[str] = []
    granted = list(_around(filter(os.path.exists, paths), closed, listable))
    return [*dict.fromkeys(granted), *_OWN_STATUS], listable


def _around(paths: Iterable[Path], closed: set[Path], listable: list[str]) -> Iterator[str]:
    """A grant covers all beneath it, so a folder with something closed inside is granted entry by entry."""
    for path in paths:
        resolved = path.resolve()
        if resolved in closed:
            continue
        if not any(resolved in inner.parents for inner in closed):
            # Both spellings, because a worker tells by its spelling whether a path needs the gate.
            yield from (str(path), str(resolved))
            continue
        listable.append(str(resolved))
        yield from _around((entry for entry in path.iterdir() if not entry.is_symlink()), closed, listable)
