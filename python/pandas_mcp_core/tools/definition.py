"""How a tool is declared, and the one path by which every front runs it.

    @tool(title="Count rows", read_only=True)
    def count_rows(workspace: Workspace, call: Call, file_path: Annotated[str, "Full path."]) -> Reply:
        '''The description that the model reads.'''
        return Reply({"status": "SUCCESS", "rows": workspace.gate.table(file_path, call=call).row_count})

Then list it in `registry`. `arguments` says which annotations work. A tool raises `Error` to fail, and cuts a
long reply itself where it knows how (see `reply.most_that_fit`); what is still too long is shrunk here.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pandas_mcp_core import logs
from pandas_mcp_core.errors import Error, ErrorKind
from pandas_mcp_core.tools.arguments import checked, object_schema
from pandas_mcp_core.tools.reply import Json, Reply, encode, shrink
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

ERROR_TYPES: dict[ErrorKind, str] = {
    "not_found": "INVALID_FILE_PATH",
    "forbidden": "INVALID_FILE_PATH",
    "too_large": "FILE_TOO_LARGE",
    "unreadable": "DATA_ERROR",
    "unknown_sheet": "DATA_ERROR",
    "unknown_column": "INVALID_COLUMN_NAMES",
    "invalid_argument": "INVALID_INPUT",
    "disabled": "FEATURE_DISABLED",
    "cancelled": "CANCELLED",
    "timeout": "TIMEOUT",
    "memory": "MEMORY_LIMIT",
    "died": "WORKER_DIED",
    "failed": "TOOL_EXECUTION_ERROR",
}
_ARGUMENT_ERROR_TYPES = {
    "file_path": "INVALID_FILE_PATH",
    "column_names": "INVALID_COLUMN_NAMES",
    "sheet_name": "INVALID_SHEET_NAME",
}

FailureShape = Callable[[str, str], Json]
# From a reply, the keys that tell a remote client where to fetch the files that it names.
Links = Callable[[Json], Json]


def status_failure(error_type: str, message: str) -> Json:
    return {"status": "ERROR", "error_type": error_type, "message": message}


def content_failure(error_type: str, message: str) -> Json:
    """The shape of `run_pandas_code_tool`, whose replies have no `status`."""
    return {"content": [], "isError": True, "error_type": error_type, "message": message}


class _ArgumentError(Error):
    def __init__(self, argument: str, message: str) -> None:
        super().__init__("invalid_argument", message)
        self.argument = argument


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Reply]
    title: str
    read_only: bool
    failure: FailureShape

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        """The docstring, with each paragraph on one line."""
        return "\n".join(" ".join(part.split()) for part in (self.function.__doc__ or "").strip().split("\n\n"))

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        hints = get_type_hints(self.function, include_extras=True)
        _workspace, _call, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name: parameter.replace(annotation=hints[parameter.name]) for parameter in parameters}

    @cached_property
    def input_schema(self) -> Json:
        parameters = self._parameters.values()
        required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
        schema = object_schema({parameter.name: parameter.annotation for parameter in parameters}, required)
        for parameter in parameters:
            if parameter.default not in (parameter.empty, None):
                schema["properties"][parameter.name]["default"] = parameter.default
        return schema

    def run(self, workspace: Workspace, call: Call, arguments: Mapping[str, Any], links: Links | None = None) -> Reply:
        """Check the arguments, run the tool and log the call. Every outcome is a reply within the size limit."""
        limit = workspace.settings.max_reply_chars
        with logs.logged_call(self.name, workspace.settings) as record:
            try:
                call.raise_if_cancelled()
                reply = self.function(workspace, call, **self._checked(arguments))
                linked = links(reply.data) if links and not self.read_only else {}
                reply = _within(_with_links(reply, linked, limit), limit)
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # A panic in Rust is no Exception.
                reply = _within(self.failed(error), limit)
            record["outcome"] = reply.data.get("error_type", "ERROR") if reply.failed else "ok"
            record["reply_chars"] = len(reply.text)
        return reply

    def failed(self, error: BaseException) -> Reply:
        if isinstance(error, _ArgumentError):
            error_type, message = _ARGUMENT_ERROR_TYPES.get(error.argument, ERROR_TYPES[error.kind]), error.message
        elif isinstance(error, Error):
            error_type, message = ERROR_TYPES[error.kind], error.message
        else:
            logs.unexpected(self.name, error)
            error_type = ERROR_TYPES["failed"]
            message = f"{self.name} failed unexpectedly ({type(error).__name__}). The server's log says where."
        return Reply(self.failure(error_type, message), failed=True)

    def _checked(self, arguments: Mapping[str, Any]) -> Json:
        if unknown := [name for name in arguments if name not in self._parameters]:
            known = ", ".join(self._parameters)
            raise Error("invalid_argument", f"{self.name} has no argument {unknown[0]!r}. It takes {known}.")
        values = {}
        for name, parameter in self._parameters.items():
            required = parameter.default is parameter.empty
            value = arguments.get(name)
            # Models that must fill in every argument leave the ones they do not want null or blank.
            if value is None or (value == "" and parameter.default is None):
                if required:
                    raise _ArgumentError(name, f"{self.name} needs the argument {name}.")
                continue
            try:
                values[name] = checked(value, parameter.annotation, name)
            except Error as error:
                raise _ArgumentError(name, error.message) from None
        return values


def _within(reply: Reply, limit: int) -> Reply:
    return reply if len(reply.text) <= limit else Reply(shrink(reply.data, limit), reply.images, reply.failed)


def _with_links(reply: Reply, links: Json, limit: int) -> Reply:
    """A shortened link is useless, so the rest of the reply gives way, down to half of the limit."""
    if not links:
        return reply
    rest = _within(reply, max(limit - len(encode(links)), limit // 2))
    return Reply(rest.data | links, reply.images, reply.failed)


def tool(
    *, title: str, read_only: bool, failure: FailureShape = status_failure
) -> Callable[[Callable[..., Reply]], Tool]:
    """Declare a tool. It is `read_only` if it never makes a file."""
    return lambda function: Tool(function, title, read_only, failure)
