"""Stopping a run that passes its limits. One thread minds them all, so that a call's own thread is free to block."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pandas_mcp_core.sandbox.processes import Worker
from pandas_mcp_core.workspace.call import Call

if TYPE_CHECKING:
    from pandas_mcp_core.workspace.settings import Settings

# A process gains some tens of megabytes in this time, which is how far it can overshoot.
TICK_SECONDS = 0.02
SCRATCH_TICK_SECONDS = 0.25
MAX_SCRATCH_ENTRIES = 10_000


def in_words(size: int) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size / 2**20:.0f} MB"


class Work(NamedTuple):
    """What is being run, and how to make it take less time and less memory."""

    noun: str
    faster: str
    smaller: str


CODE = Work(
    "code",
    "Prefer whole-column operations to loops, work on less data",
    "Use load(path, columns=[...]) or read_csv_chunked(path), look for a join that multiplies rows",
)
QUERY = Work(
    "query",
    "Look for a join that multiplies rows or a recursion with no end, filter earlier",
    "Look for a join that multiplies rows, select fewer columns, filter earlier",
)


class Run:
    """One piece of code or SQL on its way, with the workers and the reads that are serving it."""

    def __init__(self, settings: Settings, call: Call, work: Work) -> None:
        self._settings = settings
        self.work = work
        self._outer = call
        self.call = Call()
        """Cancelled when the run is stopped for any reason."""
        self.stopped: tuple[str, str] | None = None
        """The error type and the message, once it has been stopped."""
        self._workers: list[Worker] = []
        self._began = self._scratch_checked = 0.0

    def stop(self, error_type: str, message: str) -> None:
        self.stopped = self.stopped or (error_type, message)
        self.call.cancel()

    @contextmanager
    def minding(self, worker: Worker) -> Iterator[None]:
        """The clock starts with the first worker: the wait for it is not the code's doing."""
        if not self._began:
            self._began = self._scratch_checked = time.monotonic()
        forget = self.call.on_cancel(worker.kill)
        self._workers = [*self._workers, worker]
        try:
            yield
        finally:
            self._workers = [other for other in self._workers if other is not worker]
            forget()

    def out_of_memory(self) -> str:
        return (
            f"The {self.work.noun} was stopped at the memory limit of {in_words(self._settings.memory_limit)}. "
            f"{self.work.smaller}, or start the server with a higher --memory-limit."
        )

    def check(self) -> None:
        if not (workers := self._workers):
            return
        now, timeout, limit = time.monotonic(), self._settings.timeout, self._settings.memory_limit
        step = self.call.step
        self._outer.report(now - self._began, timeout, step.message if step else f"Running the {self.work.noun}")
        if now - self._began > timeout:
            self.stop(
                "TIMEOUT",
                f"The {self.work.noun} timed out: it was stopped at the time limit of {timeout:g} seconds. "
                f"{self.work.faster}, or start the server with a higher --timeout.",
            )
        elif any(worker.memory() > limit for worker in workers):
            self.stop("MEMORY_LIMIT", self.out_of_memory())
        elif now - self._scratch_checked > SCRATCH_TICK_SECONDS:
            self._scratch_checked = now
            if _overflows(workers[0].scratch.folder, limit):
                self.stop(
                    "FILE_TOO_LARGE",
                    f"The code was stopped for writing over {in_words(limit)} or {MAX_SCRATCH_ENTRIES:,} files.",
                )


def _overflows(root: Path, limit: int) -> bool:
    folders, entries, size = [str(root)], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    entries += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if entries > MAX_SCRATCH_ENTRIES or size > limit:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
    return False


class Watchdog:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._runs: set[Run] = set()
        self._closed = False
        threading.Thread(target=self._watch, name="sandbox-watch", daemon=True).start()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        with self._changed:
            self._runs.add(run)
            self._changed.notify_all()
            if self._closed:
                _shut_down(run)
        try:
            yield
        finally:
            with self._changed:
                self._runs.remove(run)
                if self._closed:
                    self._changed.notify_all()

    def _watch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._runs or self._closed)
                if self._closed:
                    return
            time.sleep(TICK_SECONDS)
            with self._changed:
                runs = list(self._runs)
            for run in runs:
                try:
                    run.check()
                except OSError as error:
                    run.stop("TOOL_EXECUTION_ERROR", f"The call was stopped, as it could not be watched: {error}.")

    def close(self) -> None:
        """Stop every run, and wait until their calls have let go of their workers."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            for run in self._runs:
                _shut_down(run)
            self._changed.wait_for(lambda: not self._runs)


def _shut_down(run: Run) -> None:
    run.stop("CANCELLED", "The server is shutting down.")
