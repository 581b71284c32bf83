"""A worker's life: confine itself, load the libraries, do one job and end.

This module imports no library at its top, because libraries start threads and only a single thread can be confined.
"""

import functools
import io
import os
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import NoReturn

from pandas_mcp_core import _core
from pandas_mcp_core.sandbox.channel import Channel, ChannelClosedError, Message
from pandas_mcp_core.sandbox.worker.files import FileRoute
from pandas_mcp_core.sandbox.worker.link import Link

Job = Callable[[Link, Message, list[int]], Message]

# A worker that is not wanted within this time is not part of a burst of calls, and has time to get ready.
IDLE_SECONDS = 0.04


def spawned() -> NoReturn:
    """The entry point of a spawned worker. Its channel is its standard input."""
    live(take_standard_input(), Libraries())


def take_standard_input() -> int:
    """Move the channel out of the way, so that `input()` sees an empty stream."""
    descriptor = os.dup(0)
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    return descriptor


class Libraries:
    """The libraries that jobs need, loaded once: by the warm parent before it forks, or else by the worker."""

    def __init__(self) -> None:
        # Some libraries keep their own reference to `open`, so the route goes in before they are imported.
        self.files = FileRoute()
        self.files.install()

    @functools.cached_property
    def jobs(self) -> dict[str, Job]:
        from pandas_mcp_core.sandbox.worker import execute, readers

        route = readers.ReaderRoute(self.files)
        route.install()
        return {"run": functools.partial(execute.run, route), "parse": route.parse_for_cache, "sql": self._serve_sql}

    def _serve_sql(self, link: Link, job: Message, descriptors: list[int]) -> Message:
        """The server gives such a worker tables, never files. No other worker pays for importing DuckDB."""
        self.files.disconnect()
        from pandas_mcp_core.sandbox.worker.sql.session import serve

        serve(link, job["memory_limit"])

    def rehearse(self) -> None:
        from pandas_mcp_core.sandbox.worker.rehearsal import rehearse

        rehearse()


def live(descriptor: int, libraries: Libraries) -> NoReturn:
    status = 1
    try:
        _serve(Channel(socket.socket(fileno=descriptor), trusted=True), libraries)
        status = 0
    except ChannelClosedError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _serve(channel: Channel, libraries: Libraries) -> None:
    setup, _ = channel.receive()
    os.chdir(setup["work"])
    os.environ.update(setup["environment"])
    tempfile.tempdir = None
    try:
        _core.confine(**setup["grants"])
    except OSError as reason:
        _greet(channel, {"unconfined": str(reason)})
        return
    sys.stdout, sys.stderr = _unbuffered(1), _unbuffered(2)
    jobs = libraries.jobs
    _reseed()
    link = Link(channel)
    libraries.files.connect(link, setup)
    if not channel.has_message(IDLE_SECONDS):
        libraries.rehearse()
    _greet(channel, {"ready": True})
    job, descriptors = channel.receive()
    link.finish(jobs[job["job"]](link, job, descriptors))


def _greet(channel: Channel, greeting: Message) -> None:
    """Only once asked, so that the greeting also shows that this worker did not die while it waited."""
    channel.receive()
    channel.send(greeting)


def _unbuffered(descriptor: int) -> io.TextIOWrapper:
    """What was printed before a crash or a time-out has then already left the process."""
    raw = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)


def _reseed() -> None:
    """Every fork inherits numpy's generator, and would draw the same sample. `random` reseeds itself."""
    import numpy as np

    np.random.seed(np.frombuffer(os.urandom(16), np.uint32))
