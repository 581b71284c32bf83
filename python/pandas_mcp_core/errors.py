"""The one exception that this package raises on purpose."""

from typing import Literal

ErrorKind = Literal[
    "not_found",  # no such file
    "forbidden",  # the path policy or the system refuses it
    "too_large",  # past a stated limit
    "unreadable",  # empty, binary, damaged, encrypted, or changed while being read
    "unknown_sheet",
    "unknown_column",
    "invalid_argument",
    "disabled",  # switched off by a setting
    "cancelled",
    "timeout",
    "memory",  # past the memory limit
    "died",  # the worker crashed or was killed
    "failed",  # anything else, such as a full disk
]


class Error(Exception):
    """A failure whose message names the mistake and the way out."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message
