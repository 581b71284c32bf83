"""One tool call's cancellation and progress, shared by the thread that works and the front that watches."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error


class Step(NamedTuple):
    """How far the work has come, in any unit. `total` is None while it is unknown."""

    done: float
    total: float | None
    message: str


class Call:
    """Thread-safe. Reporting only stores a value; fronts look at `step` as often as they like."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._callbacks: list[Callable[[], object]] = []
        self._step: Callable[[], Step | None] = lambda: None

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()

    def on_cancel(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Run `callback`, which must not block, on cancellation (now, if that has happened). Returns its undoing."""
        with self._lock:
            cancelled = self._cancelled
            if not cancelled:
                self._callbacks.append(callback)
        if cancelled:
            callback()

        def forget() -> None:
            with self._lock, suppress(ValueError):
                self._callbacks.remove(callback)

        return forget

    def raise_if_cancelled(self) -> None:
        if self._cancelled:
            raise Error("cancelled", "The call was cancelled.")

    @property
    def step(self) -> Step | None:
        return self._step()

    def report(self, done: float, total: float | None, message: str) -> None:
        self._step = lambda: Step(done, total, message)

    @contextmanager
    def following(self, progress: _core.Progress, message: str) -> Iterator[None]:
        """Show a read in Rust as this call's progress, and stop that read if the call is cancelled."""
        before = self._step
        self._step = lambda: Step(progress.done, progress.total or None, message)
        forget = self.on_cancel(progress.cancel)
        try:
            yield
        finally:
            forget()
            self._step = before
