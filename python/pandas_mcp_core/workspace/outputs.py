"""New files. Each appears whole or not at all, and never in place of one that exists."""

import io
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pandas_mcp_core.errors import Error

# Leaves room for a counter within the 255 bytes that file systems allow.
MAX_NAME_BYTES = 240
_WRAPPING_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


class OutputFile(io.BufferedWriter):
    path: Path
    """Where the file was published; set when its `with` block has ended well."""


class Outputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.made: dict[Path, str] = {}
        """The files that this process has written, oldest first, each with the name that was asked for."""

    @contextmanager
    def create(self, name: str, folder: Path | None = None) -> Iterator[OutputFile]:
        """A binary file to write, published as `name`, or as `name_2` and so on if that is taken."""
        if name in ("", ".", "..") or Path(name).name != name or "\0" in name:
            raise Error("invalid_argument", f"{name!r} is not a bare file name. Leave out any folder.")
        if len(name.encode(errors="replace")) > MAX_NAME_BYTES:
            raise Error("invalid_argument", f"The name {name[:40]!r}… is longer than {MAX_NAME_BYTES} bytes.")
        folder = (folder or self.folder).absolute()
        draft = folder / f".{os.urandom(8).hex()}.part"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with OutputFile(io.FileIO(draft, "x")) as file:
                yield file
            file.path = _publish(draft, name)
            self.made[file.path.resolve()] = name
        except OSError as error:
            raise Error(
                "failed",
                f"{name} could not be written in {folder}: {error.strerror or error}. "
                "Make room there, or start the server with another --output-dir.",
            ) from None
        finally:
            with suppress(OSError):
                draft.unlink()


def _publish(draft: Path, name: str) -> Path:
    wanted = Path(name)
    suffix = "".join(wanted.suffixes[-2:]) if wanted.suffix in _WRAPPING_SUFFIXES else wanted.suffix
    counter = itertools.count(2)
    path = draft.with_name(name)
    while True:
        try:
            _claim(draft, path)
        except FileExistsError:
            path = draft.with_name(f"{name.removesuffix(suffix)}_{next(counter)}{suffix}")
        else:
            return path


def _claim(draft: Path, path: Path) -> None:
    """Unlike a rename, a hard link fails when the name is taken."""
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        raise
    except OSError:
        # FAT and some shared drives have no hard links: reserve the name, then fill it.
        path.touch(exist_ok=False)
        draft.replace(path)
