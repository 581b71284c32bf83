"""Tool calls for someone at a terminal: Ctrl-C cancels them, and slow ones show a progress bar."""

import csv
import json
import sys
import threading
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from pandas_mcp_core.errors import Error
from pandas_mcp_core.tools.definition import Tool
from pandas_mcp_core.tools.reading import interpret_column_data, read_metadata_tool
from pandas_mcp_core.tools.reply import Json, Reply
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

# A call that ends sooner than this gets no progress bar.
QUIET_SECONDS = 0.2
POLL_SECONDS = 0.1
# The verbs whose options are written out, and the tool behind each. `verbs` derives the rest.
WRITTEN_VERBS = {
    "metadata": "read_metadata_tool",
    "interpret": "interpret_column_data",
    "execute": "run_pandas_code_tool",
    "chart": "generate_chartjs_tool",
}


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def metadata(
        self,
        file: str,
        sheet: str | None = None,
        options: Json | None = None,
        sample_rows: int | None = None,
        offset: int | None = None,
    ) -> Reply:
        return self.run(
            read_metadata_tool,
            file_path=file,
            sheet_name=sheet,
            read_options=options,
            sample_rows=sample_rows,
            offset=offset,
        )

    def interpret(
        self, file: str, columns: list[str], sheet: str | None, limit: int | None, offset: int | None = None
    ) -> Reply:
        return self.run(
            interpret_column_data, file_path=file, column_names=columns, sheet_name=sheet, limit=limit, offset=offset
        )

    def execute(self, code: str, file: str | None) -> Reply:
        """A terminal shows no images, so figures are saved in the output folder and listed with the files."""
        from pandas_mcp_core.tools.code import run_pandas_code_tool

        reply = self.run(run_pandas_code_tool, code=code, file_path=file)
        files = list(reply.data.get("files", []))
        for png in reply.images:
            with self._workspace.outputs.create("figure.png") as saved:
                saved.write(png)
            files.append(str(saved.path))
        return Reply(reply.data | {"files": files}, failed=reply.failed) if reply.images else reply

    def chart(self, data: Any, chart_type: str, title: str | None, params: str | None = None) -> Reply:
        from pandas_mcp_core.tools.chartjs import generate_chartjs_tool

        return self.run(generate_chartjs_tool, data=data, chart_types=[chart_type], title=title, request_params=params)

    def run(self, tool: Tool, /, **arguments: Any) -> Reply:
        """Python handles Ctrl-C only in the main thread and only outside Rust, so the tool runs in another."""
        call = Call()
        replies: list[Reply] = []
        done = threading.Event()

        def work() -> None:
            try:
                replies.append(tool.run(self._workspace, call, arguments))
            finally:
                done.set()

        threading.Thread(target=work, daemon=True).start()
        try:
            if not done.wait(QUIET_SECONDS) and sys.stderr.isatty():
                _show_progress(call, done)
            while not done.wait(POLL_SECONDS):
                pass
        except KeyboardInterrupt:
            call.cancel()
            done.wait()
            raise
        return replies[0]


def _show_progress(call: Call, done: threading.Event) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from pandas_mcp_core.terminal.cells import printable

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Working", total=None)
        while True:
            if step := call.step:
                bar.update(task, completed=step.done, total=step.total, description=printable(step.message))
            bar.refresh()
            if done.wait(POLL_SECONDS):
                return


def column_names(texts: Iterable[str]) -> list[str]:
    """Each text is a line of CSV, so a name with a comma goes in quotes."""
    rows = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    return [name for row in rows for name in row if name]


def _read(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).expanduser().read_bytes()
    except (OSError, RuntimeError, ValueError) as error:
        raise Error("not_found", f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None


def read_script(name: str) -> str:
    try:
        return decode_source(_read(name))
    except (SyntaxError, UnicodeError):
        raise Error("invalid_argument", f"{name} is not text in UTF-8. Save it as UTF-8.") from None


def read_chart_data(name: str) -> Any:
    try:
        return json.loads(_read(name))
    except (ValueError, RecursionError) as error:
        raise Error("invalid_argument", f"{name} is not valid JSON: {error}.") from None
