"""Running pandas code in the sandbox, and fitting what it gave into one reply."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from pandas_mcp_core.errors import Error
from pandas_mcp_core.tools.definition import ERROR_TYPES, content_failure, tool
from pandas_mcp_core.tools.reply import Json, Reply, encode, most_that_fit
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

if TYPE_CHECKING:
    from pandas_mcp_core.sandbox.outcome import Outcome

MAX_CODE_CHARS = 100_000
# When the result and the printed output do not both fit, this much of the reply goes to the output.
OUTPUT_SHARE = 0.25
SAVED_COLUMNS_CHARS = 300

_CUT_NOTE = "To see the rest, aggregate, filter, take a slice such as .iloc[100:200], or write a file with to_csv."
_NO_RESULT = (
    "The code ran but gave nothing back: the 'result' variable is unset or None. "
    "Assign the answer to result, end with an expression, or print it."
)


@tool(title="Run pandas code", read_only=False, failure=content_failure)
def run_pandas_code_tool(
    workspace: Workspace,
    call: Call,
    code: Annotated[str, "Python. Assign the answer to `result`, or end with an expression."],
    file_path: Annotated[str | None, "A dataset or file to load as `df`. book.xlsx#Sheet 2 picks a sheet."] = None,
    save_as: Annotated[str | None, "Keep the whole result, a table, as a dataset of this name."] = None,
) -> Reply:
    """Run Python on data files. Returns `result` as JSON, with printed output and any matplotlib figures.

    Ready: pd, np, df (the table at file_path) and load(path, sheet=None, columns=None). df and load have the columns
    and types that read_metadata_tool shows, with dates parsed: prefer them to pd.read_csv and pd.read_excel, which
    also work. scipy and matplotlib can be imported.

    Each call starts afresh, but files stay cached, so loading again is cheap. There is no network, and source files
    are read-only. A file written by bare name, as in df.to_csv("out.csv"), goes to the output folder and is listed
    in `files`. Long results are cut, so aggregate before returning.
    """
    settings = workspace.settings
    if not settings.enable_code_execution:
        raise Error("disabled", "Code execution is disabled on this server (PANDAS_MCP_ENABLE_CODE_EXECUTION).")
    if not code.strip():
        raise Error("invalid_argument", "The code is empty. Send Python that assigns its answer to result.")
    if len(code) > MAX_CODE_CHARS:
        raise Error(
            "invalid_argument",
            f"The code has {len(code):,} characters; the limit is {MAX_CODE_CHARS:,}. Read data from a file instead.",
        )
    for fragment in settings.blacklist:
        if fragment in code:
            raise Error("invalid_argument", f"The code holds {fragment!r}, which PANDAS_MCP_BLACKLIST forbids.")
    limit = settings.max_reply_chars
    name = None if save_as is None else workspace.catalog.check_name(save_as)

    def room(so_far: Outcome, file_names: list[str]) -> int:
        # A name that is taken gains a counter.
        files = [f"{workspace.outputs.folder / file}_000" for file in file_names]
        output, _ = so_far.printed.text(int(limit * OUTPUT_SHARE))
        rest = _data(so_far) | {"output": output, "files": files, "figures": 0}
        if name:
            rest |= _saved(name, sys.maxsize, []) | {"saved_columns": " " * (SAVED_COLUMNS_CHARS + 20)}
        return limit - len(encode(rest | _truncation([_output_cut(limit, so_far)])))

    outcome = workspace.sandbox.run(code, file_path, call, room, whole=name is not None)
    data = _data(outcome)
    if name and outcome.table is not None and not outcome.failure:
        try:
            data |= _saved(workspace.catalog.save(name, outcome.table), outcome.table.row_count, outcome.table.columns)
        except Error as error:
            data |= content_failure(ERROR_TYPES[error.kind], error.message)
    data = _with_output(data, outcome, limit)
    return Reply(data, outcome.images, failed=data["isError"])


def _saved(name: str, row_count: int, columns: list[str]) -> Json:
    """The names are given because an index has become columns. Of a wide table, only the first are."""
    shown = most_that_fit(lambda count: {"": columns[:count]}, len(columns), SAVED_COLUMNS_CHARS)
    more = [f"… {len(columns) - shown:,} more"] if shown < len(columns) else []
    return {"saved_as": name, "saved_rows": row_count, "saved_columns": columns[:shown] + more}


def _data(outcome: Outcome) -> Json:
    data: Json = {"content": outcome.content, "isError": False}
    if failure := outcome.failure:
        data = content_failure(failure.error_type, failure.message)
        if failure.traceback:
            data["traceback"] = failure.traceback
    extras = {"files": list(map(str, outcome.files)), "figures": len(outcome.images), "warnings": outcome.warnings}
    return data | {key: value for key, value in extras.items() if value}


def _with_output(data: Json, outcome: Outcome, limit: int) -> Json:
    """The printed output gets all the room that is left."""
    if not (outcome.failure or outcome.content or outcome.files or outcome.images or outcome.printed.total_bytes):
        data |= content_failure("NO_RESULT", _NO_RESULT)
    cuts = [] if outcome.failure else outcome.cuts
    output, shown = outcome.printed.text(limit - len(encode(data | {"output": ""} | _truncation(cuts))))
    if shown < outcome.printed.total_bytes:
        longest = _truncation([*cuts, _output_cut(limit, outcome)])
        output, shown = outcome.printed.text(limit - len(encode(data | {"output": ""} | longest)))
        cuts = [*cuts, _output_cut(shown, outcome)] if outcome.printed.total_bytes else cuts
    return data | {"output": output} | _truncation(cuts)


def _output_cut(shown: int, outcome: Outcome) -> Json:
    return {"at": "output", "of": "bytes", "shown": shown, "total": outcome.printed.total_bytes}


def _truncation(cuts: list[Json]) -> Json:
    return {"truncated": True, "cut": cuts, "cut_note": _CUT_NOTE} if cuts else {}
