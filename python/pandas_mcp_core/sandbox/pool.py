"""Workers started ahead of time and cleared away afterwards, so that a call waits for neither."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import ChannelClosedError
from pandas_mcp_core.sandbox.processes import System, Worker, cannot_confine
from pandas_mcp_core.workspace.call import Call

# One for the code, and one to parse the file that it reads.
SPARES = 2
# Far longer than a first import from a slow disk.
START_SECONDS = 120
WAIT_SECONDS = 0.05
_SHOWN_ERROR_CHARS = 500


class Pool:
    def __init__(self, system: System) -> None:
        self._system = system
        self._lock = threading.Lock()
        self._spares: deque[Future[Worker]] = deque()
        self._live: set[Worker] = set()
        self._closed = False
        # One thread that lasts: the kernel ends a worker when the thread that started it ends.
        self._starter = ThreadPoolExecutor(1, "sandbox-start")
        self._clearer = ThreadPoolExecutor(1, "sandbox-clear")

    def fill(self) -> None:
        with self._lock:
            while not self._closed and len(self._spares) < SPARES:
                self._spares.append(self._starter.submit(self._start))

    def _start(self) -> Worker:
        try:
            worker = self._system.start_worker()
        except OSError as error:
            raise Error("failed", f"The process that runs code could not start: {error.strerror or error}.") from None
        with self._lock:
            self._live.add(worker)
        return worker

    def take(self, call: Call) -> Worker:
        """A confined worker that has run nothing. Spares may have died while they waited; a new one must work."""
        while True:
            call.raise_if_cancelled()
            with self._lock:
                is_spare = bool(self._spares)
                starting = self._spares.popleft() if is_spare else self._starter.submit(self._start)
            self._wait_for(starting, call)
            try:
                return self._when_ready(starting.result(), call)
            except Error as error:
                if not is_spare or error.kind != "failed":
                    raise

    def _wait_for(self, starting: Future[Worker], call: Call) -> None:
        for _ in range(int(START_SECONDS / WAIT_SECONDS)):
            if starting.done() or call.cancelled:
                break
            wait([starting], WAIT_SECONDS)
        if call.cancelled or not starting.done():
            with self._lock:
                self._spares.appendleft(starting)
            call.raise_if_cancelled()
            raise Error("failed", f"The process that runs code has not started after {START_SECONDS} seconds.")

    def _when_ready(self, worker: Worker, call: Call) -> Worker:
        forget = call.on_cancel(worker.kill)
        try:
            with suppress(ChannelClosedError):
                worker.send({})
            greeting = worker.receive()
        except ChannelClosedError:
            greeting = {}
        finally:
            forget()
        if greeting.get("ready") and not call.cancelled:
            return worker
        failure = self.give_up(worker, call)
        raise cannot_confine(greeting["unconfined"]) if "unconfined" in greeting else failure

    def give_up(self, worker: Worker, call: Call) -> Error:
        """Clear away a worker that never got ready, and say why it did not."""
        said = worker.printed.text(_SHOWN_ERROR_CHARS)[0].strip().rpartition("\n")[2]
        self._clear(worker)
        call.raise_if_cancelled()
        return Error("failed", f"The process that runs code could not start: {said or 'it was killed'}")

    def release(self, worker: Worker) -> None:
        """Kill it now; the rest happens in the background."""
        self._clear(worker)
        self.fill()

    def _clear(self, worker: Worker) -> None:
        worker.kill()
        with self._lock:
            if not self._closed:
                self._live.discard(worker)
                self._clearer.submit(worker.close)

    def close(self) -> None:
        """Call it once no worker is in use."""
        with self._lock:
            self._closed = True
        self._system.interrupt()
        self._starter.shutdown(cancel_futures=True)
        self._clearer.shutdown()
        for worker in self._live:
            worker.close()
        self._system.close()
