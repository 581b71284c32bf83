"""An exception as a model can use it: what went wrong, on which of its own lines, and the way out."""

import difflib
import errno
import re
import socket
import traceback
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Message

CODE_FILE = "<code>"
MAX_FRAMES = 10
MAX_CHAIN = 3
MAX_LISTED_COLUMNS = 30
MAX_TEXT_CHARS = 2000

_ABOUT_GAPS = re.compile(
    r"value of NA|convert NA to|for dtype '?(Int64|boolean)|should be boolean ndarray|NAType|safely cast"
)
_CONFINED = (
    "Code runs confined: it has no network and starts no programs; it reads data with load(path), pd.read_* or open(); "
    "and it writes only by relative name, such as df.to_csv('out.csv'), which is then moved to the output folder."
)


def describe(error: BaseException, namespace: dict[str, Any]) -> Message:
    message = _headline(error)
    if frames := _own_frames(error):
        message += f" (line {frames[-1].lineno})"
    if hint := _hint(error, namespace):
        message += f". {hint}"
    return {"message": message, "traceback": _traceback(error)}


def _headline(error: BaseException) -> str:
    if isinstance(error, Error):
        return error.message.rstrip(".")
    if isinstance(error, SyntaxError) and error.filename == CODE_FILE:
        return f"{type(error).__name__}: {error.msg} (line {error.lineno})"
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if len(text) > MAX_TEXT_CHARS:
        text = text[:MAX_TEXT_CHARS] + "…"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        traceback.FrameSummary(CODE_FILE, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == CODE_FILE
    ]


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _traceback(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename == CODE_FILE:
        return "".join(traceback.format_exception_only(error))
    # An exception that a library raised and caught by itself never passed through the code.
    own = [one for one in _chain(error) if one is error or _own_frames(one)][:MAX_CHAIN]
    blocks = [
        "".join(["Traceback (most recent call last):\n", *traceback.format_list(_own_frames(one)[-MAX_FRAMES:])])
        + _headline(one)
        for one in reversed(own)
    ]
    return "\n\nWhich led to:\n\n".join(blocks)


def _hint(error: BaseException, namespace: dict[str, Any]) -> str | None:
    if any(map(_denied_by_kernel, _chain(error))):
        return _CONFINED
    if isinstance(error, ModuleNotFoundError):
        return "Nothing can be installed from here; pandas, numpy, pyarrow, scipy and matplotlib are present."
    if isinstance(error, MemoryError):
        return "Work on fewer rows or columns at a time, as with load(path, columns=[...])."
    if isinstance(error, TypeError | ValueError) and _ABOUT_GAPS.search(str(error)):
        return (
            "Integer and boolean columns with missing values are Int64 and boolean, which keep values exact. "
            "Use df[c].astype(float) to get NaN in place of pd.NA, or fillna(...) first."
        )
    if isinstance(error, ValueError) and "Worksheet named" in str(error) and (sheets := _sheets_in_use(error)):
        return f"The sheets are {', '.join(map(repr, sheets[:MAX_LISTED_COLUMNS]))}."
    if isinstance(error, OSError) and re.search(r"\.(xls[xmb]?|ods)#", str(error)):
        return "Only df and load take book.xlsx#Sheet. Give pandas the path alone, and sheet_name."
    if isinstance(error, NameError) and error.name:
        if error.name == "df":
            return "Each call starts afresh: pass file_path to get df, or use df = load(path)."
        return _nearest([error.name], namespace) or "Each call starts afresh, with no names from earlier calls."
    if isinstance(error, KeyError | AttributeError) and (columns := _columns_in_use(error)):
        # pandas names the missing label alone, in quotes within a sentence, or after a colon.
        text = str(error.args[0]) if error.args else ""
        missing = [*re.findall(r"'([^']+)'", text), text.rpartition(": ")[2]]
        missing = [name for name in missing if name not in columns]
        if isinstance(error, AttributeError):
            return _nearest(missing[1:2], columns)
        listed = ", ".join(map(repr, columns[:MAX_LISTED_COLUMNS])) + (", …" if columns[MAX_LISTED_COLUMNS:] else "")
        return _nearest(missing, columns) or f"The columns are {listed}."
    return None


def _denied_by_kernel(error: BaseException) -> bool:
    """The gate's refusals explain themselves; the kernel's do not."""
    if isinstance(error, socket.gaierror):
        return True
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EXDEV):
        return re.search("Permission denied|Operation not permitted|cross-device", str(error.strerror)) is not None
    # As native libraries put it, and as pandas does when it cannot see the folder to write in.
    return (
        re.search("Permission denied|unable to open database|into a non-existent directory", _headline(error))
        is not None
    )


def _columns_in_use(error: BaseException) -> list[str]:
    """The columns of the frame whose method the code called, when the exception came from one."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        owner = frame.f_locals.get("self")
        owner = owner.obj if isinstance(owner, DataFrameGroupBy) else owner
        if isinstance(owner, pd.DataFrame):
            # `loc` looks a row up through `xs`.
            return [] if frame.f_code.co_name == "xs" else [str(name) for name in owner.columns]
    return []


def _sheets_in_use(error: BaseException) -> list[str]:
    """The sheets of the workbook that pandas was reading."""
    owners = (value for frame, _ in traceback.walk_tb(error.__traceback__) for value in frame.f_locals.values())
    return next((list(map(str, owner.sheet_names)) for owner in owners if isinstance(owner, pd.ExcelFile)), [])


def _nearest(missing: Iterable[str], known: Iterable[str]) -> str | None:
    by_folded = {name.strip().casefold(): name for name in known}
    for name in missing:
        if close := difflib.get_close_matches(name.strip().casefold(), by_folded, n=1, cutoff=0.7):
            return f"Did you mean {by_folded[close[0]]!r}?"
    return None
