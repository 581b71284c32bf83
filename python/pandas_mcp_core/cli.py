"""The `pandas-mcp-cli` command: the tools, for a person or a script.

Describing a small file takes less time than importing pandas, fastmcp or rich, so each verb imports what it needs.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pandas_mcp_core import _core, logs
from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import ReadOptions
from pandas_mcp_core.terminal.desk import WRITTEN_VERBS, Desk, column_names, read_chart_data, read_script
from pandas_mcp_core.terminal.saving import json_bytes, made_as, refuse_to_overwrite_data, save_reply
from pandas_mcp_core.tools.definition import ERROR_TYPES, content_failure, status_failure
from pandas_mcp_core.tools.reply import Json, Reply
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.settings import PREFIX, Settings, add_flags, load_settings

if TYPE_CHECKING:
    from pandas_mcp_core.terminal.verbs import Verb

PROGRAM = "pandas-mcp-cli"
FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def build_parsers(*, with_derived: bool = True) -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The program's parser, and each verb's by name. The derived verbs cost the import of every tool."""
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        usage="%(prog)s [COMMAND] [options]",
        description="Describe, query, analyse, export and chart table files. With no command, a menu guides you.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {_core.__version__}")
    json_help = "Print JSON on a terminal too."
    parser.add_argument("--json", action="store_true", help=json_help)
    verbs = parser.add_subparsers(prog=PROGRAM, dest="verb", title="commands", metavar="COMMAND")
    add_flags(parser)

    def verb(name: str, summary: str, made: str = "", derived: Verb | None = None) -> argparse.ArgumentParser:
        """`made` is the file that the verb makes, if it always makes one."""
        epilog = f"The settings that `{PROGRAM} --help` lists, such as --data-dir, work here too."
        added = verbs.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)
        added.set_defaults(verb=name, derived=derived, makes_file=bool(made), sheet=None)
        added.add_argument("--json", action="store_true", help=json_help)
        saved = f"Save {made} here or, as a .json file, the reply." if made else "Also save the JSON reply here."
        added.add_argument("-o", "--output", type=Path, metavar="PATH", help=saved)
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

    chart = verb("chart", "Draw an interactive chart.", "the page")
    chart.add_argument("input", metavar="DATA.json", help="The chart's columns, or - for standard input.")
    chart.add_argument("-t", "--type", choices=("bar", "line", "pie"), default="bar")
    chart.add_argument("--title", metavar="TEXT")
    chart.add_argument("--params", metavar="JSON", help='How the page opens, such as {"yaxis_min": 10}.')

    parsers = dict(verbs.choices)
    if with_derived:
        from pandas_mcp_core.terminal.verbs import VERBS

        for derived in VERBS:
            made = "the file" if derived.phrasing.makes_file else ""
            added = verb(derived.names[0], f"{derived.tool.title}.", made, derived)
            derived.declare(added)
            if "source" in derived.fields:
                _add_read_options(added)
            parsers |= dict.fromkeys(derived.names, added)
    return parser, parsers


def _add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "All of these are detected unless you give them.")
    group.add_argument("-s", "--sheet", "--sheet-name", metavar="SHEET", help="A name, or an index from 0.")
    group.add_argument("--delimiter", metavar="CHARACTER")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--header-row", type=int, metavar="N", help="Counts from 1; 0 means no header.")
    group.add_argument("--decimal", choices=(".", ","), metavar=".|,")
    group.add_argument("--day-first", action=argparse.BooleanOptionalAction, help="How to read 01/02/2025.")
    group.add_argument("--infer-types", action=argparse.BooleanOptionalAction, help="Or keep cells as written.")


def _parse(words: list[str]) -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    """Also gives the parser whose usage fits a later complaint."""
    verb = next((word for word in words if word != "--json"), "")
    parser, of_verbs = build_parsers(with_derived=verb not in WRITTEN_VERBS)
    if verb not in of_verbs:
        return parser, parser.parse_args(words)
    words.remove(verb)
    # Only a verb's own parser lets options stand between its positional arguments.
    return of_verbs[verb], of_verbs[verb].parse_intermixed_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    # Settings are taken out first, so that they may stand before or after the verb.
    settings_parser = argparse.ArgumentParser(prog=PROGRAM, usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    add_flags(settings_parser)
    flags, rest = settings_parser.parse_known_args(argv)
    parser, arguments = _parse(rest)
    try:
        settings = load_settings(flags, os.environ)
    except Error as error:
        parser.exit(BAD_USAGE, f"{PROGRAM}: {error}\n")
    asked_for_logs = hasattr(flags, "log_level") or os.environ.get(f"{PREFIX}LOG_LEVEL")
    logs.configure(settings, stderr_level=None if asked_for_logs else "WARNING")
    try:
        return _run_verb(parser, arguments, settings) if arguments.verb else _run_menu(arguments, settings)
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
        Menu(Desk(workspace), lambda tool, reply: _show(tool, reply, arguments.json)).run()
    return 0


def _run_verb(parser: argparse.ArgumentParser, arguments: argparse.Namespace, settings: Settings) -> int:
    output: Path | None = arguments.output
    derived: Verb | None = arguments.derived
    try:
        given = derived.arguments(parser, arguments) if derived else vars(arguments)
        if not (given.get("file") or given.get("source")) and (arguments.sheet or _read_options(arguments)):
            parser.error(f"--sheet and the reading options need {'SOURCE' if derived else '--file'}")
        if output:
            refuse_to_overwrite_data(output, given, settings)
        if output and arguments.makes_file and output.suffix.lower() != ".json":
            if derived:
                given = derived.with_format_of(output, parser, given)
            reply = made_as(output, settings, partial(_answer, arguments, given))
        else:
            reply = _answer(arguments, given, settings)
            if output:
                save_reply(output, reply)
    except Error as error:
        shape = content_failure if arguments.verb == "execute" else status_failure
        reply = Reply(shape(ERROR_TYPES[error.kind], error.message), failed=True)
    tool = derived.tool.name if derived else WRITTEN_VERBS[arguments.verb]
    _show(tool, reply, as_json=arguments.json or not sys.stdout.isatty())
    return FAILED if reply.failed else 0


def _answer(arguments: argparse.Namespace, given: Json, settings: Settings) -> Reply:
    with closing(Workspace(settings)) as workspace:
        desk = Desk(workspace)
        if arguments.verb == "chart":
            return desk.chart(read_chart_data(arguments.input), arguments.type, arguments.title, arguments.params)
        file: Any = given.get("file", given.get("source"))
        sheet, options = arguments.sheet, _read_options(arguments)
        if arguments.verb == "metadata":
            return desk.metadata(file, sheet, options, arguments.sample_rows, arguments.offset)
        # Read options reach the other tools as they do over MCP: by describing the file first.
        if options and (described := desk.metadata(file, sheet, options)).failed:
            return described
        if arguments.verb == "interpret":
            return desk.interpret(file, column_names(arguments.columns), sheet, arguments.limit, arguments.offset)
        source = f"{file}#{sheet}" if sheet else file
        if arguments.verb == "execute":
            return desk.execute(read_script(arguments.input), source)
        return desk.run(arguments.derived.tool, **given | ({"source": source} if source else {}))


def _read_options(arguments: argparse.Namespace) -> dict[str, Any] | None:
    given = {name: getattr(arguments, name, None) for name in ReadOptions.__annotations__}
    return {name: value for name, value in given.items() if value is not None} or None


def _show(tool: str, reply: Reply, as_json: bool) -> None:
    if as_json:
        # JSON is UTF-8, whatever the locale.
        sys.stdout.flush()
        sys.stdout.buffer.write(json_bytes(reply))
        sys.stdout.buffer.flush()
    else:
        from pandas_mcp_core.terminal.views import show

        show(tool, reply)


if __name__ == "__main__":
    sys.exit(main())
