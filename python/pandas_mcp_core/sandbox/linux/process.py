"""The supervisor's hold on one worker process, however it was started."""

import fcntl
import os
import select
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from pandas_mcp_core.sandbox.channel import Channel, Message
from pandas_mcp_core.sandbox.janitor import remove_tree
from pandas_mcp_core.sandbox.printed import Printed
from pandas_mcp_core.sandbox.processes import Scratch

Reap = Callable[[], int | None]
# Takes the worker's ends of its channel and of its output, and gives its process id and the way to reap it.
Launch = Callable[[int, int], tuple[int, Reap]]

# The most that a pipe holds by default, so one read empties it.
_PIPE_BYTES = 16 * os.sysconf("SC_PAGE_SIZE")


class Process:
    def __init__(self, launch: Launch, scratch: Scratch, printed: Printed) -> None:
        self.scratch = scratch
        self.printed = printed
        self._lock = threading.Lock()
        self._status: int | None = None
        self._reaped = self._closed = False
        with ExitStack() as held, ExitStack() as lent:
            held.callback(remove_tree, scratch.folder)
            ours, theirs = socket.socketpair()
            self._channel = Channel(held.enter_context(ours), trusted=False)
            lent.enter_context(theirs)
            self._output, their_output = os.pipe()
            held.callback(os.close, self._output)
            lent.callback(os.close, their_output)
            fcntl.fcntl(self._output, fcntl.F_SETFL, os.O_NONBLOCK)
            self.pid, self._reap = launch(theirs.fileno(), their_output)
            # Unlike its number, this never comes to mean another process.
            self._handle = os.pidfd_open(self.pid)
            held.callback(os.close, self._handle)
            self._held = held.pop_all()
        self._events = select.poll()
        self._events.register(self._channel, select.POLLIN)
        self._events.register(self._output, select.POLLIN)

    def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        self._channel.send(message, descriptors)

    def receive(self) -> Message:
        return self._channel.receive(self._read_output_while_waiting)[0]

    def _read_output_while_waiting(self) -> None:
        while True:
            ready = dict(self._events.poll())
            if self._output in ready and not self._read_output():
                self._events.unregister(self._output)
            if self._channel.fileno() in ready:
                return

    def _read_output(self) -> bool:
        """False at the end of the stream."""
        try:
            data = os.read(self._output, _PIPE_BYTES)
        except BlockingIOError:
            return True
        self.printed.add(data)
        return bool(data)

    def memory(self) -> int:
        with suppress(FileNotFoundError, ProcessLookupError):
            # Any thread gives the figure for the whole process, but one that has ended gives 0.
            for task in Path(f"/proc/{self.pid}/task").iterdir():
                with suppress(FileNotFoundError, ProcessLookupError):
                    if pages := int((task / "statm").read_text().split()[1]):
                        return pages * os.sysconf("SC_PAGE_SIZE")
        return 0

    def is_alive(self) -> bool:
        return not self._has_ended(0)

    def _has_ended(self, within_ms: int | None) -> bool:
        ended = select.poll()
        ended.register(self._handle, select.POLLIN)
        return bool(ended.poll(within_ms))

    def kill(self) -> None:
        with self._lock, suppress(ProcessLookupError):
            if not self._closed:
                signal.pidfd_send_signal(self._handle, signal.SIGKILL)

    def wait(self) -> int | None:
        if not self._reaped:
            self._has_ended(None)
            self._read_output()
            self._status, self._reaped = self._reap(), True
        return self._status

    def close(self) -> None:
        self.kill()
        self.wait()
        with self._lock:
            self._closed = True
        self._held.close()
