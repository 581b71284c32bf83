"""What the supervisor needs of an operating system. Only the modules that `open_system` imports assume Unix."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pandas_mcp_core.errors import Error

if TYPE_CHECKING:
    from pandas_mcp_core.sandbox.channel import Message
    from pandas_mcp_core.sandbox.printed import Printed
    from pandas_mcp_core.workspace.settings import Settings


@dataclass(frozen=True)
class Scratch:
    """The one folder that a worker may write in."""

    folder: Path

    @property
    def work(self) -> Path:
        """The code's working folder, whose files are collected."""
        return self.folder / "work"

    @property
    def temporary(self) -> Path:
        """For libraries' temporary files and caches, which are not."""
        return self.folder / "tmp"


class Worker(Protocol):
    """A process that confines itself, says so, and then does one kind of job. `kill` and `memory` suit any thread."""

    scratch: Scratch
    printed: Printed

    def send(self, message: Message, descriptors: Sequence[int] = ()) -> None: ...
    def receive(self) -> Message:
        """The next message, with `printed` brought up to date. Raises `ChannelClosedError` or `BadMessageError`."""

    def memory(self) -> int:
        """Resident bytes; 0 once it has ended."""

    def is_alive(self) -> bool: ...
    def kill(self) -> None: ...
    def wait(self) -> int | None:
        """Wait for its end. Gives its exit status, negative for a signal, or None if that was lost."""

    def close(self) -> None:
        """End it, and remove all that it held."""


class SharedFile(Protocol):
    """Bytes that are written once and then mapped by workers. It has no name, and goes when its last user does."""

    def writing(self) -> int:
        """The descriptor to fill it through."""

    def seal(self) -> int:
        """End the writing for good. Gives the size."""

    def reading(self) -> AbstractContextManager[int]:
        """A descriptor through which it cannot be changed."""


class System(Protocol):
    def start_worker(self) -> Worker:
        """Always called from one thread, which outlives the workers."""

    def shared_file(self) -> SharedFile: ...
    def prepare(self) -> None:
        """Begin any work that makes later workers faster."""

    def interrupt(self) -> None:
        """Make a `start_worker` that is waiting fail, and any later one."""

    def close(self) -> None: ...


def cannot_confine(reason: str) -> Error:
    return Error(
        "disabled",
        f"Nothing was run, because code and SQL cannot be confined here: {reason}. "
        "The tools that run neither still work; for these, start the server on Linux 5.13 or later.",
    )


def open_system(settings: Settings) -> System:
    if sys.platform != "linux":
        raise cannot_confine(f"confinement is not available on {sys.platform}")
    from pandas_mcp_core.sandbox import linux

    return (linux.Spawning if settings.worker_start == "spawn" else linux.Forking)(settings)
