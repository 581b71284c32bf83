"""`--output`: putting a reply, or the file that a tool made, where the person asked."""

import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.tools.reply import Reply, encode
from pandas_mcp_core.workspace.settings import Settings

_INPUTS = ("file", "input", "source", "sources")


def json_bytes(reply: Reply) -> bytes:
    return f"{encode(reply.data, indent=2)}\n".encode()


def save_reply(output: Path, reply: Reply) -> None:
    _save(output, io.BytesIO(json_bytes(reply)))


def made_as(output: Path, settings: Settings, answer: Callable[[Settings], Reply]) -> Reply:
    """Run a tool that makes one file, and leave that file at `output` and not in the output folder."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        reply = answer(replace(settings, output_dir=Path(folder), charts_dir=None))
        if reply.failed:
            return reply
        key = "path" if "path" in reply.data else "html_path"
        with Path(reply.data[key]).open("rb") as made:
            _save(output, made)
    return Reply(reply.data | {key: str(output.absolute())})


def refuse_to_overwrite_data(output: Path, arguments: Mapping[str, Any], settings: Settings) -> None:
    # The os.path functions never raise, whatever the name.
    if not os.path.isfile(output):  # noqa: PTH113
        return
    places = [output, *output.resolve().parents]
    for name in _named_inputs(arguments):
        paths = [os.path.expanduser(name), *(str(folder / name) for folder in settings.data_dirs)]  # noqa: PTH111
        if any(place.samefile(path) for path in filter(os.path.exists, paths) for place in places):
            raise Error("invalid_argument", f"--output names the input {name}, which would be lost.")
    # There, a dataset's name may stand for the file.
    in_data_folder = any(place.samefile(folder) for place in places for folder in settings.data_dirs)
    if in_data_folder and output.resolve().suffix[1:].lower() in _core.DATA_EXTENSIONS:
        raise Error("invalid_argument", f"--output names the dataset {output}, which would be lost.")


def _named_inputs(arguments: Mapping[str, Any]) -> Iterator[str]:
    """Also whatever in the SQL could be a path."""
    sql = arguments.get("sql") or ""
    given = [text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", sql)]
    given += re.findall(r'"([^"]*)"', sql) + [word for word in re.findall(r"[\w.]+", sql) if "." in word]
    # A literal such as '.' or '/' is a separator far more often than a folder.
    given = [name for name in given if name.strip("./~")]
    for value in filter(None, map(arguments.get, _INPUTS)):
        given += value if isinstance(value, list) else [value]
    for name in given:
        yield from filter(None, (name, name.rpartition("#")[0]))


def _save(path: Path, content: BinaryIO) -> None:
    from shutil import copyfileobj

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            copyfileobj(content, file)
    except OSError as error:
        raise Error("failed", f"{path} could not be written: {error.strerror}.") from None
