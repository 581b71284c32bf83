"""What a run gave, taken from a worker that cannot be trusted: checked JSON, Arrow and PNG, and regular files."""

from __future__ import annotations

import base64
import os
import shutil
import stat
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox import channel, limits
from pandas_mcp_core.sandbox.channel import BadMessageError, Message
from pandas_mcp_core.sandbox.printed import Printed
from pandas_mcp_core.sandbox.processes import SharedFile
from pandas_mcp_core.table import Table, read_tables
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.outputs import MAX_NAME_BYTES, Outputs

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_CUT_FIELDS = {"at": str, "of": str, "shown": int, "total": int}
# A frame adds two levels of its own to those that the worker counts.
_MAX_JSON_DEPTH = 3 * limits.MAX_DEPTH


@dataclass(frozen=True)
class Failure:
    error_type: str
    message: str
    traceback: str | None = None


@dataclass
class Outcome:
    printed: Printed
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None
    content: list[Any] = field(default_factory=list)
    """The result, if there was one."""
    cuts: list[dict[str, Any]] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    table: Table | None = None
    """The whole result, if it was asked for."""

    def accept(self, last: Message) -> None:
        """Take a worker's last message, or raise `BadMessageError` and take none of it."""
        if "failure" in last:
            failure = channel.field(last, "failure", dict)
            texts = [channel.field(failure, name, str) for name in ("message", "traceback")]
            self.failure = Failure("CODE_ERROR", *texts)
            return
        last = {"cuts": [], "images": [], "more_images": 0} | last
        cuts, images = channel.field(last, "cuts", list), channel.field(last, "images", list)
        more_images = channel.field(last, "more_images", int)
        if len(cuts) > limits.MAX_CUTS_LISTED or len(images) > limits.MAX_IMAGES or _is_too_deep(last.get("value")):
            raise BadMessageError
        self.cuts, self.images = [_cut(cut) for cut in cuts], [_png(image) for image in images]
        self.content = [last["value"]] if "value" in last else []
        if more_images:
            self.warnings.append(
                f"Only the first {limits.MAX_IMAGES} of {limits.MAX_IMAGES + more_images} figures are shown. "
                "Combine them with subplots, or save them with savefig."
            )


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_JSON_DEPTH):
        containers = (item.values() if type(item) is dict else item for item in level if type(item) in (dict, list))
        if not (level := [member for members in containers for member in members]):
            return False
    return True


def _cut(cut: Any) -> dict[str, Any]:
    if not isinstance(cut, dict):
        raise BadMessageError
    return {name: channel.field(cut, name, kind) for name, kind in _CUT_FIELDS.items()}


def _png(text: Any) -> bytes:
    try:
        png = base64.b64decode(text, validate=True)
        sides = struct.unpack_from("!II", png, len(_PNG_START))
    except (TypeError, ValueError, struct.error):
        raise BadMessageError from None
    if not png.startswith(_PNG_START) or len(png) > limits.MAX_IMAGE_BYTES or max(sides) > limits.MAX_IMAGE_SIDE:
        raise BadMessageError
    return png


def read_table(file: SharedFile, max_bytes: int, call: Call) -> Table:
    """The Arrow stream that a worker wrote. It is copied and validated like any file from outside, never mapped."""
    progress = _core.Progress()
    try:
        file.seal()
        with file.reading() as descriptor, call.following(progress, "Collecting the result"):
            source = _core.Source("result.arrow", descriptor=descriptor, max_file_size=max_bytes)
            if source.type != "arrow":
                raise BadMessageError
            return read_tables(source, [None], {}, progress)[0]
    except OSError:
        raise BadMessageError from None
    except Error as error:
        if error.kind == "unreadable":
            raise BadMessageError from None
        raise


def written_files(work: Path) -> list[Path]:
    """The regular files under a working folder, though no more than it takes to see that there are too many."""
    files: list[Path] = []
    folders = [work]
    while folders and len(files) <= limits.MAX_FILES:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry))
                    elif entry.is_file(follow_symlinks=False):
                        files.append(Path(entry))
        except FileNotFoundError:
            continue
        except OSError as error:
            raise Error("failed", f"The files that the code wrote cannot be read: {error.strerror}.") from None
    return sorted(files)


def publish(work: Path, outputs: Outputs, max_bytes: int, published: list[Path]) -> None:
    """Copy the files of a worker that has ended to the output folder, which stays flat: a/b.csv becomes a_b.csv."""
    files = written_files(work)
    if len(files) > limits.MAX_FILES:
        raise Error("too_large", f"The code wrote over {limits.MAX_FILES} files, so none was kept. Zip them into one.")
    if (size := sum(file.lstat().st_size for file in files)) > max_bytes:
        raise Error("too_large", f"The code wrote {size:,} bytes, and the limit is {max_bytes:,}, so none was kept.")
    for file in files:
        with outputs.create(_flat_name(file.relative_to(work))) as target, _open_regular(file) as source:
            shutil.copyfileobj(source, target)
        published.append(target.path)


def _flat_name(relative: Path) -> str:
    """Visible, printable, and short enough with its extension kept."""
    name = "".join(character if character.isprintable() else "_" for character in "_".join(relative.parts))
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return f"_{name[1:]}" if name.startswith(".") else name


def _open_regular(path: Path) -> Any:
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags))  # noqa: SIM115
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        file.close()
        raise Error("forbidden", f"{path.name} is not a plain file.")
    return file
