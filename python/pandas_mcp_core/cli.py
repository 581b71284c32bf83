"""The `pandas-mcp-cli` command: the tools, for a person or a script.

Describing a small file takes less time than importing pandas, fastmcp or rich, so each verb imports what it needs.
"""

import argparse
import csv
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pandas_mcp_core import _core, logs
from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import ReadOptions
from pandas_mcp_core.terminal.desk import Desk, read_chart_data, read_script
from pandas_mcp_core.tools.definition import ERROR_TYPES, content_failure, status_failure
from pandas_mcp_core.tools.reply import Reply, encode
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.settings import PREFIX, Settings, add_flags, load_settings

PROGRAM = "pandas-mcp-cli"
FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Describe, count, analyse and chart table files. With no command, a menu guides you.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {_core.__version__}")
    json_help = "Print JSON on a terminal too."
    parser.add_argument("--json", action="store_true", help=json_help)
    verbs = parser.add_subparsers(dest="verb", title="commands", metavar="COMMAND")
    add_flags(parser)

    def verb(name: str, summary: str, saved: str = "the JSON reply") -> argparse.ArgumentParser:
        epilog = f"The settings that `{PROGRAM} --help` lists work here too."
        added = verbs.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)
        added.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help=json_help)
        added.add_argument("-o", "--output", type=Path, metavar="PATH", help=f"Also save {saved} here.")
        return added

    metadata = verb("metadata", "Describe a file's sheets and columns.")
    metadata.add_argument("file", metavar="FILE")
    metadata.add_argument("--sample-rows", type=int, metavar="N", help="Also show the first N rows.")
    metadata.add_argument("--offset", type=int, metavar="N", help="Continue a reply that was cut short.")

    interpret = verb("interpret", "Count the values of columns.")
    interpret.add_argument("file", metavar="FILE")
    interpret.add_argument(
        "-c", "--columns", action="append", required=True, metavar="A,B", help='Put "quotes" round a name with a comma.'
    )
    interpret.add_argument("--limit", type=int, metavar="N", help="Show at most N values of each column.")
    interpret.add_argument("--offset", type=int, metavar="N", help="Skip N values of each column.")

    execute = verb("execute", "Run a pandas script in the sandbox.")
    execute.add_argument("input", metavar="SCRIPT", help="A Python file, or - for standard input.")
    execute.add_argument("-f", "--file", metavar="FILE", help="Load this file as df.")

    for reader in (metadata, interpret, execute):
        _add_read_options(reader)

    chart = verb("chart", "Draw an interactive chart.", "the page (or, as a .json file, the reply)")
    chart.add_argument("input", metavar="DATA.json", help="The chart's columns, or - for standard input.")
    chart.add_argument("-t", "--type", choices=("bar", "line", "pie"), default="bar")
    chart.add_argument("--title", metavar="TEXT")
    chart.add_argument("--params", metavar="JSON", help='How the page opens, such as {"yaxis_min": 10}.')
    return parser


def _add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "All of these are detected unless you give them.")
    group.add_argument("-s", "--sheet", "--sheet-name", metavar="SHEET", help="A name, or an index from 0.")
    group.add_argument("--delimiter", metavar="CHARACTER")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--header-row", type=int, metavar="N", help="Counts from 1; 0 means no header.")
    group.add_argument("--decimal", choices=(".", ","), metavar=".|,")
    group.add_argument("--day-first", action=argparse.BooleanOptionalAction, help="How to read 01/02/2025.")
    group.add_argument("--infer-types", action=argparse.BooleanOptionalAction, help="Or keep cells as written.")


def main(argv: Sequence[str] | None = None) -> int:
    # Settings are taken out first, so that they may stand before or after the verb.
    settings_parser = argparse.ArgumentParser(prog=PROGRAM, usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    add_flags(settings_parser)
    flags, rest = settings_parser.parse_known_args(argv)
    parser = build_parser()
    arguments = parser.parse_args(rest)
    try:
        settings = load_settings(flags, os.environ)
    except Error as error:
        parser.exit(BAD_USAGE, f"{PROGRAM}: {error}\n")
    if arguments.verb == "execute" and not arguments.file and (arguments.sheet or _read_options(arguments)):
        parser.error("--sheet and the reading options need --file")
    asked_for_logs = hasattr(flags, "log_level") or os.environ.get(f"{PREFIX}LOG_LEVEL")
    logs.configure(settings, stderr_level=None if asked_for_logs else "WARNING")
    try:
        return _run_verb(arguments, settings) if arguments.verb else _run_menu(arguments, settings)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does; without this, Python complains again while it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run_menu(arguments: argparse.Namespace, settings: Settings) -> int:
    from pandas_mcp_core.terminal.menu import Menu

    with closing(Workspace(settings)) as workspace:
        Menu(Desk(workspace), lambda verb, reply: _show(verb, reply, arguments.json)).run()
    return 0


def _run_verb(arguments: argparse.Namespace, settings: Settings) -> int:
    output: Path | None = arguments.output
    try:
        if output:
            _refuse_to_overwrite_input(output, arguments)
        if output and arguments.verb == "chart" and output.suffix.lower() != ".json":
            reply = _chart_saved_as(output, arguments, settings)
        else:
            reply = _answer(arguments, settings)
            if output:
                _save(output, _json_bytes(reply))
    except Error as error:
        shape = content_failure if arguments.verb == "execute" else status_failure
        reply = Reply(shape(ERROR_TYPES[error.kind], error.message), failed=True)
    _show(arguments.verb, reply, as_json=arguments.json or not sys.stdout.isatty())
    return FAILED if reply.failed else 0


def _answer(arguments: argparse.Namespace, settings: Settings) -> Reply:
    with closing(Workspace(settings)) as workspace:
        desk = Desk(workspace)
        if arguments.verb == "chart":
            return desk.chart(read_chart_data(arguments.input), arguments.type, arguments.title, arguments.params)
        file, sheet, options = arguments.file, arguments.sheet, _read_options(arguments)
        if arguments.verb == "metadata":
            return desk.metadata(file, sheet, options, arguments.sample_rows, arguments.offset)
        # Read options reach the other tools as they do over MCP: by describing the file first.
        if options and (described := desk.metadata(file, sheet, options)).failed:
            return described
        if arguments.verb == "interpret":
            rows = csv.reader((text.replace("\n", " ") for text in arguments.columns), skipinitialspace=True)
            columns = [name for row in rows for name in row if name]
            return desk.interpret(file, columns, sheet, arguments.limit, arguments.offset)
        return desk.execute(read_script(arguments.input), f"{file}#{sheet}" if sheet else file)


def _read_options(arguments: argparse.Namespace) -> dict[str, Any] | None:
    given = {name: getattr(arguments, name) for name in ReadOptions.__annotations__}
    return {name: value for name, value in given.items() if value is not None} or None


def _chart_saved_as(output: Path, arguments: argparse.Namespace, settings: Settings) -> Reply:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        reply = _answer(arguments, replace(settings, charts_dir=Path(folder)))
        if reply.failed:
            return reply
        _save(output, Path(reply.data["html_path"]).read_bytes())
    return Reply(reply.data | {"html_path": str(output.absolute())})


def _refuse_to_overwrite_input(output: Path, arguments: argparse.Namespace) -> None:
    for given in filter(None, (getattr(arguments, "file", None), getattr(arguments, "input", None))):
        for name in (given, given.rpartition("#")[0]):
            if os.path.exists(name) and os.path.exists(output) and output.samefile(name):  # noqa: PTH110 - never raises
                raise Error("invalid_argument", f"--output names the input {name}, which would be lost.")


def _save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise Error("failed", f"{path} could not be written: {error.strerror}.") from None


def _json_bytes(reply: Reply) -> bytes:
    return f"{encode(reply.data, indent=2)}\n".encode()


def _show(verb: str, reply: Reply, as_json: bool) -> None:
    if as_json:
        # JSON is UTF-8, whatever the locale.
        sys.stdout.flush()
        sys.stdout.buffer.write(_json_bytes(reply))
        sys.stdout.buffer.flush()
    else:
        from pandas_mcp_core.terminal.views import show

        show(verb, reply)


if __name__ == "__main__":
    sys.exit(main())
