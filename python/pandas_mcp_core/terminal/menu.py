"""The guided menu. It keeps one workspace, so a file is read once however many questions follow."""

import itertools
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from pandas_mcp_core.errors import Error
from pandas_mcp_core.terminal.cells import printable, prose
from pandas_mcp_core.terminal.desk import WRITTEN_VERBS, Desk, read_chart_data, read_script
from pandas_mcp_core.terminal.verbs import VERBS, Verb, names_columns
from pandas_mcp_core.tools.definition import ERROR_TYPES, status_failure
from pandas_mcp_core.tools.reply import Json, Reply

VALUES_SHOWN = 20
_QUIT = ("q", "quit", "exit", "0")


class _FailedStepError(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Menu:
    def __init__(self, desk: Desk, show: Callable[[str, Reply], None]) -> None:
        self._desk = desk
        self._show = show
        self._console = Console(highlight=False)
        self._file = ""
        self._actions: dict[str, tuple[str, str, Callable[[], Reply]]] = {
            "1": (WRITTEN_VERBS["metadata"], "Describe a file", lambda: self._desk.metadata(self._ask_file())),
            "2": (WRITTEN_VERBS["interpret"], "Count the values of columns", self._interpret),
            "3": (WRITTEN_VERBS["execute"], "Run pandas code", self._execute),
            "4": (WRITTEN_VERBS["chart"], "Draw a chart", self._chart),
        }
        for number, verb in enumerate(VERBS, len(self._actions) + 1):
            self._actions[str(number)] = (verb.tool.name, verb.tool.title, partial(self._derived, verb))

    def run(self) -> None:
        """Until the person quits or input ends. Ctrl-C in the middle of an action returns to the menu."""
        with suppress(ImportError):
            import readline  # noqa: F401 - gives `input` line editing and history
        with suppress(EOFError):
            while (choice := self._choose_action()) not in _QUIT:
                tool, _, action = self._actions[choice]
                try:
                    reply = action()
                except _FailedStepError as step:
                    reply = step.reply
                except Error as error:
                    reply = Reply(status_failure(ERROR_TYPES[error.kind], error.message), failed=True)
                except KeyboardInterrupt:
                    self._console.print("\nCancelled.")
                    continue
                self._console.print()
                self._show(tool, reply)

    def _choose_action(self) -> str:
        self._console.print("\n[bold]What would you like to do?[/]")
        for key, (_, label, _) in self._actions.items():
            self._console.print(f"  [cyan]{key:>2}[/]  {label}")
        self._console.print("  [cyan] q[/]  Quit")
        while (choice := self._ask("Choice").lower()) not in (*self._actions, *_QUIT):
            self._console.print(f"Type a number from 1 to {len(self._actions)}, or q.")
        return choice

    def _ask(self, question: str, default: str = "") -> str:
        return input(f"{question} [{printable(default)}]: " if default else f"{question}: ").strip() or default

    def _ask_file(self, question: str = "File or dataset") -> str:
        self._file = _dropped_path(self._ask(question, self._file))
        return self._file

    def _pick(self, question: str, names: Sequence[str], default: str = "") -> list[str]:
        """Names, picked by name or by number and separated by commas."""
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        entries = [Text.assemble((number, "cyan"), " ", prose(printable(name))) for number, name in numbered.items()]
        self._console.print(Columns(entries, padding=(0, 3)))
        answer = self._ask(question, default)
        parts = [answer] if answer in names else [part.strip() for part in answer.split(",") if part.strip()]
        return [part if part in names else numbered.get(part, part) for part in parts]

    def _pick_columns(self, file: str, question: str) -> tuple[str | None, list[str]]:
        sheet, names = self._pick_sheet(file)
        return sheet, self._pick(question, names)

    def _pick_sheet(self, file: str) -> tuple[str | None, list[str]]:
        """The sheet, if there is a choice, and its columns."""
        sheet = None
        described = _succeeded(self._desk.metadata(file))
        if len(described["data"].get("sheets", ())) > 1 or "total_sheets" in described:
            sheet, *_ = self._pick("Sheet", names := described["file_info"]["sheet_names"], names[0]) or names
            described = _succeeded(self._desk.metadata(file, sheet))
        table = next(iter(described["data"].get("sheets", ())), described["data"])
        names = [column["name"] for column in table.get("columns", ())] + described.get("other_column_names", [])
        return sheet, names

    def _derived(self, verb: Verb) -> Reply:
        """Asks for each of the tool's arguments in turn. A blank answer leaves one out."""
        arguments: Json = {}
        columns: list[str] = []
        # The source comes first, since its columns are what later questions offer.
        for name, field in sorted(verb.fields.items(), key=lambda item: item[0] != "source"):
            if name == "offset" or (name == "sql" and "source" in arguments):
                continue
            many = field.get("type") == "array"
            hints = ["several, with commas"] * many + ["optional"] * (name not in verb.required and "enum" not in field)
            question = name.replace("_", " ").capitalize().replace("Sql", "SQL") + f" ({'; '.join(hints)})" * bool(
                hints
            )
            if name == "source":
                if (file := self._ask_file("File or dataset" + " (- to give SQL)" * ("sql" in verb.fields))) == "-":
                    self._file = ""
                elif file or name in verb.required:
                    sheet, columns = self._pick_sheet(file)
                    arguments[name] = f"{file}#{sheet}" if sheet else file
            elif many or names_columns(name) or "enum" in field:
                choices = field.get("enum") or (columns if names_columns(name) else [])
                picked = self._pick(question, choices, field.get("default", ""))
                arguments[name] = picked if many else ", ".join(picked) or None
            else:
                arguments[name] = self._ask(question) or None
        return self._desk.run(verb.tool, **arguments)

    def _interpret(self) -> Reply:
        file = self._ask_file()
        sheet, columns = self._pick_columns(file, "Columns (names or numbers, with commas)")
        return self._desk.interpret(file, columns, sheet, VALUES_SHOWN)

    def _execute(self) -> Reply:
        file = self._ask_file("File to load as df (- for none)")
        if file == "-":
            self._file = ""
        self._console.print("Type code and end with an empty line, or give the path of a .py file.")
        first = input(">>> ")
        if (script := _dropped_path(first.strip())).endswith(".py"):
            code = read_script(script)
        else:
            more = itertools.takewhile(str.strip, iter(lambda: input("... "), None)) if first.strip() else ()
            code = "\n".join([first, *more])
        return self._desk.execute(code, self._file or None)

    def _chart(self) -> Reply:
        file = self._ask_file("A data file, or a chart's columns as .json")
        data = None
        if file.lower().endswith(".json"):
            with suppress(Error):  # It may be a data file, and is then read as one.
                data = read_chart_data(file)
        title = ""
        if not (isinstance(data, dict) and "columns" in data):
            sheet, columns = self._pick_columns(file, "The column whose values to count")
            (item,) = _succeeded(self._desk.interpret(file, columns[:1], sheet, VALUES_SHOWN))["columns_interpretation"]
            data = _counts_as_chart(item)
            title = f"Rows by {item['column_name']}" + (f" (top {VALUES_SHOWN})" if "truncated" in item else "")
        return self._desk.chart(data, self._ask("Type (bar, line or pie)", "bar"), self._ask("Title", title))


def _succeeded(reply: Reply) -> Json:
    if reply.failed:
        raise _FailedStepError(reply)
    return reply.data


def _counts_as_chart(item: Json) -> Json:
    pairs = item["unique_values_with_counts"]
    return {
        "columns": [
            {"name": item["column_name"], "type": "string", "examples": [str(value) for value, _ in pairs]},
            {"name": "Rows", "type": "number", "examples": [count for _, count in pairs]},
        ]
    }


def _dropped_path(text: str) -> str:
    """A file dragged into a terminal arrives quoted or escaped, as if for a shell."""
    if os.name == "nt" or not (text.startswith(("'", '"')) or "\\" in text):
        return text.strip('"')
    import shlex

    with suppress(ValueError):
        (text,) = shlex.split(text)
    return text
