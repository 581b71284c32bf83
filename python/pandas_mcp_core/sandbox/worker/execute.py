"""Running one piece of code and gathering what it gave."""

import ast
import builtins
import contextlib
import gc
import linecache
import sys
import types
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.worker import encoding, failures, figures, mapped, tabular
from pandas_mcp_core.sandbox.worker.failures import CODE_FILE
from pandas_mcp_core.sandbox.worker.link import Link
from pandas_mcp_core.sandbox.worker.readers import ReaderRoute


def run(readers: ReaderRoute, link: Link, job: Message, descriptors: list[int]) -> Message:
    work = Path.cwd()
    # A real module, since dataclasses, pickle and `if __name__ == "__main__"` all look for one.
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    namespace = vars(module)
    namespace.update(readers.connect(link), pd=pd, np=np, display=print, __builtins__=builtins)
    warnings.formatwarning = _format_warning
    try:
        statements, last_expression = _compile(job["code"])
        if job["file_path"] is not None:
            namespace.update(file_path=job["file_path"], df=readers.load(job["file_path"]))
        last = _execute(statements, last_expression, namespace)
        return _gather(link, namespace, last, work, *descriptors)
    except BaseException as error:
        return {"failure": failures.describe(error, namespace)}
    finally:
        _flush()


def _compile(code: str) -> tuple[types.CodeType, types.CodeType | None]:
    """The statements, and apart from them the expression that the code ends with."""
    linecache.cache[CODE_FILE] = (len(code), None, [f"{line}\n" for line in code.split("\n")], CODE_FILE)
    tree = ast.parse(code, CODE_FILE)
    last = None
    if tree.body and isinstance(ending := tree.body[-1], ast.Expr):
        tree.body.pop()
        last = compile(ast.Expression(ending.value), CODE_FILE, "eval")
    return compile(tree, CODE_FILE, "exec"), last


def _execute(statements: types.CodeType, last_expression: types.CodeType | None, namespace: dict[str, Any]) -> Any:
    try:
        exec(statements, namespace)
        return eval(last_expression, namespace) if last_expression else None
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise
        return None


def _gather(link: Link, namespace: dict[str, Any], last: Any, work: Path, whole: int | None = None) -> Message:
    value = namespace.get("result")
    named = value is not None
    if not named:
        value = last
    if whole is not None:
        mapped.write_arrow(tabular.as_table(value), whole)
    figure = figures.figure_of(value)
    outcome: Message = {}
    wrote_files = any(work.iterdir())
    if figure is not None or wrote_files or "matplotlib.pyplot" in sys.modules:
        outcome["images"], outcome["more_images"] = figures.images(figure, work)
    # What a plotting call returns is no answer, unless the code put it in `result` beside other things.
    if value is not None and (figure is None or (named and isinstance(value, list | tuple))):
        _flush()
        outcome["value"], outcome["cuts"] = encoding.encode(value, link.ask("room")[0]["chars"])
    if wrote_files:
        # Files that the code left open are closed, as they would be at the end of a script.
        for name in reversed(list(namespace)):
            del namespace[name]
        gc.collect()
    return outcome


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The code may have closed or replaced any of them.
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[union-attr]


def _format_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, line: str | None = None
) -> str:
    place = f" (line {lineno})" if filename == CODE_FILE else ""
    return f"{category.__name__}: {message}{place}\n"
