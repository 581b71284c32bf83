"""One run of code or SQL, from the wait for a worker to the collection of what it made."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import BadMessageError, ChannelClosedError, Message
from pandas_mcp_core.sandbox.engines import Engines, Query, Result
from pandas_mcp_core.sandbox.outcome import Failure, Outcome, publish, read_table, written_files
from pandas_mcp_core.sandbox.pool import WAIT_SECONDS, Pool
from pandas_mcp_core.sandbox.processes import SharedFile, Worker, open_system
from pandas_mcp_core.sandbox.requests import Answer, DataRequests, converse
from pandas_mcp_core.sandbox.sharing import Sharing
from pandas_mcp_core.sandbox.watchdog import CODE, QUERY, Run, Watchdog, Work
from pandas_mcp_core.workspace.call import Call

if TYPE_CHECKING:
    from pandas_mcp_core.workspace import Workspace

# Even on a small machine, a few slow calls should not hold up a quick one.
MAX_RUNNING = max(4, os.cpu_count() or 1)

# How many characters the result may take, given the rest of the outcome so far and the names of the files to come.
Room = Callable[[Outcome, list[str]], int]


class Sandbox:
    """Thread-safe. Making it starts nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._supervisor: _Supervisor | None = None
        self._closed = False

    def _open(self) -> _Supervisor:
        with self._lock:
            if self._closed:
                raise Error("cancelled", "The server is shutting down.")
            if self._supervisor is None:
                try:
                    self._supervisor = _Supervisor(self._workspace)
                except OSError as error:
                    message = f"Code and SQL need a temporary folder and new processes, but: {error}. Check TMPDIR."
                    raise Error("failed", message) from None
            return self._supervisor

    def start(self) -> None:
        """Warm up in the background. Whatever goes wrong is left for the first run to report."""
        with suppress(Error, OSError):
            self._open().warm_up()

    def run(self, code: str, file_path: str | None, call: Call, room: Room, *, whole: bool = False) -> Outcome:
        """Raises `Error` if the code never began; from then on, a failure is part of the outcome.

        With `whole`, the result must be a table, and the outcome holds all of it.
        """
        return self._open().run({"job": "run", "code": code, "file_path": file_path}, call, room, whole)

    def query(self, query: Query, call: Call) -> Result:
        """Any failure is an `Error`."""
        return self._open().query(query, call)

    def close(self) -> None:
        """Stop all code. When this returns, no worker and no copy of data is left."""
        with self._lock:
            self._closed = True
            supervisor, self._supervisor = self._supervisor, None
        if supervisor is not None:
            supervisor.close()


class _Supervisor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings
        self._system = open_system(self._settings)
        self._pool = Pool(self._system)
        self._sharing = Sharing(workspace.gate, self._system, self._settings.cache_size)
        self._watchdog = Watchdog()
        self._engines = Engines(workspace, self._system, self._pool, self._sharing)
        self._places = {work: threading.Semaphore(MAX_RUNNING) for work in (CODE, QUERY)}

    def warm_up(self) -> None:
        self._pool.fill()
        self._system.prepare()
        threading.Thread(target=self._warm_up_engine, name="sandbox-engine", daemon=True).start()

    def _warm_up_engine(self) -> None:
        with suppress(Error), self._running(QUERY, Call()) as run:
            self._engines.warm_up(run)

    def close(self) -> None:
        self._watchdog.close()
        self._pool.close()
        self._sharing.close()

    @contextmanager
    def _running(self, work: Work, call: Call) -> Iterator[Run]:
        run = Run(self._settings, call, work)
        with ExitStack() as held:
            held.callback(call.on_cancel(lambda: run.stop("CANCELLED", "The call was cancelled.")))
            # Closing cancels every run that is watched, and waits for it, before it closes the pool.
            held.enter_context(self._watchdog.watching(run))
            held.enter_context(self._place(run))
            yield run

    def query(self, query: Query, call: Call) -> Result:
        with self._running(QUERY, call) as run:
            return self._engines.run(query, run)

    def run(self, job: Message, call: Call, room: Room, whole: bool) -> Outcome:
        with self._running(CODE, call) as run, ExitStack() as held:
            worker = self._pool.take(run.call)
            held.callback(self._pool.release, worker)
            with run.minding(worker):
                outcome = self._execute(worker, job, run, room, self._system.shared_file() if whole else None)
            worker.kill()
            self._collect(worker, outcome)
            return outcome

    @contextmanager
    def _place(self, run: Run) -> Iterator[None]:
        places, deadline = self._places[run.work], time.monotonic() + self._settings.timeout
        while not places.acquire(timeout=WAIT_SECONDS):
            run.call.raise_if_cancelled()
            if time.monotonic() > deadline:
                message = f"The {run.work.noun} was not run: {MAX_RUNNING} other calls are still running. Try again."
                raise Error("failed", message)
        try:
            yield
        finally:
            places.release()

    def _execute(self, worker: Worker, job: Message, run: Run, room: Room, whole: SharedFile | None) -> Outcome:
        data = DataRequests(self._workspace.gate, self._sharing, self._pool, run)
        outcome = Outcome(worker.printed, data.warnings)

        def answer_room(request: Message, lent: ExitStack) -> Answer:
            return {"chars": room(outcome, [file.name for file in written_files(worker.scratch.work)])}, ()

        try:
            if job["file_path"] is not None:
                # Read here first, so that a bad file fails as it does in every other tool.
                self._workspace.gate.table(job["file_path"], call=run.call)
            descriptors = [whole.writing()] if whole else []
            outcome.accept(converse(worker, job, descriptors, data.handlers() | {"room": answer_room}))
            if whole and not outcome.failure:
                worker.kill()
                worker.wait()
                outcome.table = read_table(whole, self._settings.memory_limit, run.call)
        except Error as error:
            if not run.stopped:
                raise
            outcome.failure = Failure("CANCELLED", error.message)
        except (BadMessageError, RecursionError):
            outcome.failure = Failure("WORKER_DIED", "The code was stopped: it disturbed its line to the server.")
        except ChannelClosedError:
            worker.kill()
            outcome.failure = Failure("WORKER_DIED", _death(worker.wait()))
        if outcome.failure and run.stopped:
            outcome.failure = Failure(*run.stopped)
        return outcome

    def _collect(self, worker: Worker, outcome: Outcome) -> None:
        work = worker.scratch.work
        try:
            if not written_files(work):
                return
            if outcome.failure:
                outcome.warnings.append("The code failed, so the files that it wrote were not kept.")
                return
            # Only once it has ended can it no longer change them.
            worker.wait()
            publish(work, self._workspace.outputs, self._settings.memory_limit, outcome.files)
        except Error as error:
            error_type = "FILE_TOO_LARGE" if error.kind == "too_large" else "TOOL_EXECUTION_ERROR"
            outcome.failure = outcome.failure or Failure(error_type, error.message)


def _death(status: int | None) -> str:
    if status is not None and status >= 0:
        how = f"exited with status {status} before it finished. Assign to result instead of ending the process"
    elif status is None or status == -signal.SIGKILL:
        how = "was killed, perhaps because the machine ran out of memory"
    else:
        how = f"crashed (signal {-status}: {signal.strsignal(-status)})"
    return f"The process running the code {how}. The next call starts afresh."
