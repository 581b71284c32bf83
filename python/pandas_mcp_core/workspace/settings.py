"""Every setting, declared once: its flag, its PANDAS_MCP_* variable and its help all come from the field below.

A dataclass and argparse do this because importing pydantic takes longer than describing a small file.
"""

# ruff: noqa: RUF009 - `_setting` returns a dataclass field, not a shared default.

import argparse
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import platformdirs
import psutil

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.http import syntax

APP_NAME = "pandas-mcp-server"
PREFIX = "PANDAS_MCP_"
MB = 1 << 20
# A cut reply needs this much room to say what was cut and how to get the rest.
MIN_REPLY_CHARS = 1000

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|(b))?", re.IGNORECASE)
_SWITCH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


@dataclass(frozen=True)
class Kind:
    """How a value is written. `parse` raises ValueError or KeyError for text that is not `expected`."""

    metavar: str
    expected: str
    parse: Callable[[str], Any]
    separator: str = os.pathsep
    """Between the values of a repeatable setting in its variable."""


def _path(text: str) -> Path:
    if not text:
        raise ValueError(text)
    # Clients start servers without a shell, so nothing else would expand these.
    return Path(os.path.expandvars(text)).expanduser().absolute()


def _existing_folder(text: str) -> Path:
    if not (path := _path(text)).is_dir():
        raise ValueError(text)
    return path


def _at_least(least: float, value: float) -> float:
    if not least <= value < math.inf:
        raise ValueError(value)
    return value


def _size(least: int, bare_unit: int = 1) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not (match := _SIZE.fullmatch(text)):
            raise ValueError(text)
        number, prefix, in_bytes = match.groups()
        unit = 1024 ** ("kmgt".index(prefix.lower()) + 1) if prefix else 1 if in_bytes else bare_unit
        return _at_least(least, int(float(number) * unit))

    return parse


def _whole(least: int) -> Kind:
    return Kind("N", f"a whole number from {least}", lambda text: _at_least(least, int(text)))


def _one_of(*choices: str, **aliases: str) -> Kind:
    known = {choice.lower(): choice for choice in choices} | aliases
    return Kind("|".join(choices), f"one of {', '.join(choices)}", lambda text: known[text.lower()])


FOLDER = Kind("FOLDER", "a path", _path)
SIZE = Kind("SIZE", "a size above zero, such as 1048576, 512MB or 2GB", _size(1))
SIZE_OR_ZERO = Kind("SIZE", "a size such as 1048576, 512MB or 2GB", _size(0))
SWITCH = Kind("on|off", "on or off (or true/false, yes/no, 1/0)", lambda text: _SWITCH[text.lower()])


@dataclass(frozen=True)
class Option:
    """How one field of `Settings` is set from outside."""

    field: str
    name: str
    kind: Kind
    help: str
    default: str
    repeatable: bool

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return PREFIX + self.name.upper()

    def parse(self, texts: list[str], origin: str) -> Any:
        values = []
        for text in texts:
            try:
                values.append(self.kind.parse(text.strip()))
            except (ValueError, KeyError, OverflowError, OSError, RuntimeError):
                raise Error("invalid_argument", f"{origin} must be {self.kind.expected}, not {text!r}") from None
        return tuple(values) if self.repeatable else values[-1]


def _setting(kind: Kind, help: str, default: Any, shown: str | None = None, *, each: str | None = None) -> Any:
    """`default` may be a function. `each` makes the setting repeatable, and is the name of one of its values."""
    return field(
        default_factory=default if callable(default) else lambda: default,
        metadata={"kind": kind, "help": help, "default": shown or str(default), "each": each},
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Sizes are in bytes and times in seconds."""

    data_dirs: tuple[Path, ...] = _setting(
        Kind("FOLDER", "a folder that exists", _existing_folder),
        "Read only files inside this folder. Repeat it for several.",
        (),
        "data files in any ordinary folder",
        each="data_dir",
    )
    output_dir: Path = _setting(
        FOLDER,
        "Where new files go. It is made on first use.",
        lambda: Path.home() / "pandas-mcp-output",
        "~/pandas-mcp-output",
    )
    charts_dir: Path | None = _setting(FOLDER, "Where charts go.", None, "the output folder")
    config_dir: Path = _setting(
        FOLDER,
        "The server's own folder, which no tool may read.",
        lambda: platformdirs.user_config_path(APP_NAME, appauthor=False),
        "the user's config folder",
    )
    max_file_size: int = _setting(
        SIZE, "The largest file that is read as a table.", lambda: _core.DEFAULT_MAX_FILE_SIZE, "4GB"
    )
    max_reply_chars: int = _setting(_whole(MIN_REPLY_CHARS), "The longest reply, in characters.", 40_000)
    max_rows: int = _setting(_whole(1), "The most rows in a reply of query, aggregate or time_series.", 500)
    max_export_rows: int | None = _setting(_whole(1), "The most rows that export_result writes.", None, "no limit")
    cache_size: int = _setting(
        SIZE,
        "Memory for tables kept between calls. The latest read is kept whatever its size.",
        lambda: psutil.virtual_memory().total // 4,
        "a quarter of RAM",
    )
    max_saved_size: int = _setting(
        SIZE,
        "Memory for the results that save_as keeps.",
        lambda: psutil.virtual_memory().total // 8,
        "an eighth of RAM",
    )
    enable_code_execution: bool = _setting(SWITCH, "Whether run_pandas_code_tool runs code.", True, "on")
    enable_chart_generation: bool = _setting(SWITCH, "Whether generate_chartjs_tool writes charts.", True, "on")
    timeout: float = _setting(
        Kind("SECONDS", "a number of seconds above zero", lambda text: _at_least(0.001, float(text))),
        "How long code or a query may run.",
        50.0,
        "50",
    )
    memory_limit: int = _setting(
        SIZE, "How much memory code or a query may use.", lambda: psutil.virtual_memory().total // 2, "half of RAM"
    )
    blacklist: tuple[str, ...] = _setting(
        Kind("TEXT,TEXT", "text", lambda text: tuple(filter(None, map(str.strip, text.split(","))))),
        "Refuse code that holds any of these comma-separated fragments.",
        (),
        "none",
    )
    worker_start: Literal["auto", "fork", "spawn"] = _setting(
        _one_of("auto", "fork", "spawn"), "How the processes that run code start; auto forks on Linux.", "auto"
    )
    transport: Literal["stdio", "http"] = _setting(
        _one_of("stdio", "http", **{"streamable-http": "http"}),
        "How the server is reached. http, also written streamable-http, needs a data folder.",
        "stdio",
    )
    host: str = _setting(
        Kind("ADDRESS", "an IP address or a host name, without a port", syntax.listening_address),
        "The address that HTTP is served on.",
        "127.0.0.1",
    )
    port: int = _setting(Kind("N", "a port from 0 to 65535", syntax.port), "The HTTP port; 0 picks a free one.", 8106)
    token: str | None = _setting(
        Kind("TEXT", "ASCII letters, digits and punctuation, without spaces", syntax.token),
        "The bearer token that HTTP clients must send.",
        None,
        "generated, kept in the config folder and printed",
    )
    allowed_hosts: tuple[str, ...] = _setting(
        Kind("NAME", "a host name such as data.example.com or *.example.com", syntax.host_pattern, ","),
        "A further name by which HTTP clients reach the server. Repeat it for several.",
        (),
        "none",
        each="allowed_host",
    )
    cors_origins: tuple[str, ...] = _setting(
        Kind("ORIGIN", "one site's origin, such as https://app.example.com", syntax.origin, ","),
        "A site whose pages may call the server. Repeat it for several.",
        (),
        "none",
        each="cors_origin",
    )
    public_base_url: str | None = _setting(
        Kind("URL", "a URL such as https://example.com or https://example.com/data", syntax.base_url),
        "Where a proxy publishes the server. Download URLs start with it.",
        None,
        "the address that the client used",
    )
    log_level: str = _setting(
        _one_of("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL", warn="WARNING"), "The least that is logged.", "INFO"
    )
    log_format: Literal["text", "json"] = _setting(_one_of("text", "json"), "Plain lines or JSON lines.", "text")
    log_file: Path = _setting(
        Kind("FILE", "a path", _path),
        "The rotating log file.",
        lambda: platformdirs.user_log_path(APP_NAME, appauthor=False) / "mcp_server.log",
        "mcp_server.log in the user's log folder",
    )
    log_max_bytes: int = _setting(SIZE_OR_ZERO, "The size at which the log rotates; 0 for never.", 5 * MB, "5MB")
    log_backup_count: int = _setting(_whole(0), "How many rotated logs are kept; 0 turns rotation off.", 3)
    enable_memory_monitoring: bool = _setting(SWITCH, "Whether each call's log line gives memory use.", True, "on")
    memory_warning_threshold: int = _setting(
        Kind("MB", "a number of megabytes, or a size such as 2GB", _size(0, bare_unit=MB)),
        "Log a warning when a call takes the server's memory past this.",
        500 * MB,
        "500",
    )


OPTIONS = tuple(
    Option(
        declared.name,
        declared.metadata["each"] or declared.name,
        declared.metadata["kind"],
        declared.metadata["help"],
        declared.metadata["default"],
        repeatable=declared.metadata["each"] is not None,
    )
    for declared in fields(Settings)
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings", f"Each is also a variable: --output-dir is {PREFIX}OUTPUT_DIR.")
    for option in OPTIONS:
        group.add_argument(
            option.flag,
            dest=option.field,
            action="append",
            default=argparse.SUPPRESS,
            metavar=option.kind.metavar,
            help=f"{option.help} Default: {option.default}.",
        )


def load_settings(flags: argparse.Namespace, environment: Mapping[str, str]) -> Settings:
    """A flag wins over its variable. A blank variable counts as unset, since client forms leave them so."""
    values = {}
    for option in OPTIONS:
        if texts := getattr(flags, option.field, None):
            values[option.field] = option.parse(texts, option.flag)
        elif text := environment.get(option.variable, "").strip():
            texts = [part for part in text.split(option.kind.separator) if part.strip()] if option.repeatable else []
            values[option.field] = option.parse(texts or [text], option.variable)
    return Settings(**values)
