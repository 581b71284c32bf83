"""Logs, to stderr and a rotating file.

A record holds names, times and sizes. Arguments, replies and the text of exceptions can all quote a cell, so
none of them is ever logged.
"""

import json
import logging
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from logging.handlers import RotatingFileHandler
from typing import Any

import psutil

from pandas_mcp_core.workspace.settings import MB, Settings

logger = logging.getLogger("pandas_mcp_core")
# The protocol libraries quote whole messages when they log at lower levels.
_LIBRARIES = ("fastmcp", "mcp", "uvicorn")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created).astimezone().isoformat(timespec="milliseconds")
        # A library's arguments may be what a client sent, so only its own words are kept.
        message = record.getMessage() if record.name.startswith(logger.name) else str(record.msg)
        fields: dict[str, Any] = getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
            fields = fields | {"exception": type(error).__name__, "frames": places}
        if self._as_json:
            return json.dumps({"time": moment, "level": record.levelname, "event": message, **fields})
        return " ".join([moment, record.levelname, message, *(f"{key}={value}" for key, value in fields.items())])


def configure(settings: Settings, *, stderr_level: str | None = None) -> None:
    """Send this process's logs to stderr and the log file. A log file that cannot be written stops nothing."""
    stderr = logging.StreamHandler(sys.stderr)
    stderr.setLevel(stderr_level or logging.NOTSET)
    handlers: list[logging.Handler] = [stderr]
    problem = None
    try:
        settings.log_file.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(
            RotatingFileHandler(
                settings.log_file,
                maxBytes=settings.log_max_bytes,
                backupCount=settings.log_backup_count,
                encoding="utf-8",
                errors="replace",
            )
        )
    except OSError as error:
        problem = error.strerror
    for handler in handlers:
        handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    level = logging.getLevelNamesMapping()[settings.log_level]
    for each in (logger, *map(logging.getLogger, _LIBRARIES)):
        each.handlers = list(handlers)
        each.propagate = False
        each.setLevel(level if each is logger else max(level, logging.WARNING))
    if problem:
        event(logging.WARNING, "logging to stderr only", log_file=str(settings.log_file), reason=problem)


def event(level: int, name: str, **fields: object) -> None:
    logger.log(level, name, extra={"fields": fields})


def unexpected(tool: str, error: BaseException) -> None:
    logger.error("unexpected failure", exc_info=error, extra={"fields": {"tool": tool}})


@contextmanager
def logged_call(tool: str, settings: Settings) -> Iterator[dict[str, object]]:
    """Log one line when the block ends, with its time, its memory and whatever it adds to the yielded fields."""
    fields: dict[str, object] = {"tool": tool, "outcome": "interrupted"}
    process = psutil.Process(os.getpid()) if settings.enable_memory_monitoring else None
    before = process.memory_info().rss if process else 0
    event(logging.DEBUG, "call started", tool=tool)
    started = time.perf_counter()
    try:
        yield fields
    finally:
        fields["elapsed_ms"] = round((time.perf_counter() - started) * 1000, 1)
        after = process.memory_info().rss if process else 0
        if process:
            fields |= {"memory_mb": round(after / MB, 1), "memory_change_mb": round((after - before) / MB, 1)}
        event(logging.INFO, "call", **fields)
        if before <= settings.memory_warning_threshold < after:
            threshold = round(settings.memory_warning_threshold / MB)
            event(logging.WARNING, "memory is high", memory_mb=fields["memory_mb"], threshold_mb=threshold)
