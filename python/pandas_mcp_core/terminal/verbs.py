"""Commands derived from the registry, so that a new tool has one with no code of its own.

A tool's name, with hyphens, is its verb. Each argument is a flag, and the required ones may also be given by
position. `_PHRASINGS` says where a person would put it more briefly. Importing this module imports every tool.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pandas_mcp_core.terminal.desk import WRITTEN_VERBS, column_names, read_script
from pandas_mcp_core.tools.definition import Tool
from pandas_mcp_core.tools.registry import TOOLS
from pandas_mcp_core.tools.reply import Json
from pandas_mcp_core.workspace.settings import OPTIONS


class _Phrasing(NamedTuple):
    names: tuple[str, ...] = ()
    optional_positionals: tuple[str, ...] = ()
    makes_file: bool = False
    """Whether --output saves the file at the reply's `path`."""


_PHRASINGS = {
    "list_datasets": _Phrasing(("datasets", "list"), ("search",)),
    "query": _Phrasing(("query", "sql")),
    "find_joins": _Phrasing(("joins",), ("sources",)),
    "export_result": _Phrasing(("export",), ("source",), makes_file=True),
}
_SHORT_FLAGS = {"columns": ["-c"], "column": ["-c"], "group_by": ["--by"]}
_METAVARS = {"integer": "N", "number": "X", "object": "JSON"}
# The setting of the same name, such as --max-rows, stands for the argument.
_SETTINGS = {option.name for option in OPTIONS}


def names_columns(argument: str) -> bool:
    return argument == "group_by" or "column" in argument


@dataclass(frozen=True)
class Verb:
    tool: Tool
    phrasing: _Phrasing

    @property
    def names(self) -> list[str]:
        """The one that is shown, then its aliases."""
        return list(dict.fromkeys([*self.phrasing.names, self.tool.name.replace("_", "-"), self.tool.name]))

    @property
    def fields(self) -> dict[str, Json]:
        return {name: field for name, field in self.tool.input_schema["properties"].items() if name not in _SETTINGS}

    @property
    def required(self) -> list[str]:
        return list(self.tool.input_schema.get("required", ()))

    @property
    def positionals(self) -> list[str]:
        """A list takes all the words that are left, so nothing follows one."""
        names = [*self.required, *self.phrasing.optional_positionals]
        lists = (place for place, name in enumerate(names, 1) if self.fields[name].get("type") == "array")
        return names[: next(lists, None)]

    @property
    def _flags(self) -> dict[str, Json]:
        """A saved result would end with the command."""
        return {name: field for name, field in self.fields.items() if name != "save_as"}

    def declare(self, parser: argparse.ArgumentParser) -> None:
        positionals = self.positionals
        for name in positionals:
            field = self.fields[name]
            count: Any = "*" if field.get("type") == "array" else None if name in self.required else "?"
            action = parser.add_argument(
                f"{name} by position", nargs=count, metavar=name.upper(), help=_help(name, field)
            )
            # Its flag may stand in for it.
            action.required = False
        for name, field in self._flags.items():
            shown = f"In place of {name.upper()}." if name in positionals else _help(name, field)
            flags = *_SHORT_FLAGS.get(name, ()), "--" + name.replace("_", "-")
            parser.add_argument(*flags, dest=name, help=shown, **_how_given(name, field))

    def arguments(self, parser: argparse.ArgumentParser, given: argparse.Namespace) -> Json:
        """The tool's arguments. Exits as argparse does on bad usage."""
        arguments = {}
        for name, field in self._flags.items():
            value, placed = getattr(given, name), getattr(given, f"{name} by position", None)
            if field.get("type") == "array":
                value = [*(placed or ()), *(value or ())]
                value = column_names(value) if names_columns(name) else value
            elif placed is not None:
                if value is not None:
                    parser.error(f"{name.upper()} is given twice")
                value = placed
            if value is None and name in self.required:
                parser.error(f"the following arguments are required: {name.upper()}")
            if name in self.required or value not in (None, []):
                arguments[name] = read_script("-") if (name, value) == ("sql", "-") else value
        return arguments

    def with_format_of(self, output: Path, parser: argparse.ArgumentParser, arguments: Json) -> Json:
        """`arguments`, asking for the format that the name of `output` promises."""
        formats, suffix = self.fields["format"]["enum"], output.suffix[1:].lower()
        asked = arguments.get("format")
        if suffix in formats and asked not in (None, suffix):
            parser.error(f"--format is {asked}, but --output ends in .{suffix}")
        if suffix and suffix not in formats and not asked:
            parser.error(f"--output ends in .{suffix}, which is none of {', '.join(formats)}; give --format")
        return arguments | {"format": suffix} if suffix in formats else arguments


def _how_given(name: str, field: Json) -> Json:
    kind = field.get("type", "")
    if kind == "boolean":
        return {"action": argparse.BooleanOptionalAction}
    if "enum" in field and kind == "string":
        return {"choices": field["enum"], "type": lambda text: text.lower().replace("-", "_")}
    if kind == "array":
        return {"action": "append", "metavar": "A,B" if names_columns(name) else name.upper()}
    return {"type": {"integer": int, "number": float}.get(kind, str), "metavar": _METAVARS.get(kind, name.upper())}


def _help(name: str, field: Json) -> str:
    parts = [field.get("description", "").replace("[] for", "none for")]
    if name == "sql":
        parts.append("- reads it from standard input.")
    if field.get("default"):
        parts.append(f"Default: {field['default']}.")
    return " ".join(parts).strip().replace("%", "%%")


VERBS = tuple(
    Verb(tool, _PHRASINGS.get(tool.name, _Phrasing())) for tool in TOOLS if tool.name not in WRITTEN_VERBS.values()
)
