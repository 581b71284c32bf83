"""Answering a worker. Any request may be forged, so each is checked, and each path goes through the gate."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from pathlib import PurePath
from types import NoneType

from pandas_mcp_core.errors import Error
from pandas_mcp_core.metadata import plain_read_warning
from pandas_mcp_core.sandbox.channel import BadMessageError, ChannelClosedError, Message, field
from pandas_mcp_core.sandbox.pool import Pool
from pandas_mcp_core.sandbox.processes import Worker
from pandas_mcp_core.sandbox.sharing import SMALLEST_CACHED, Sharing
from pandas_mcp_core.sandbox.shelf import Shared
from pandas_mcp_core.sandbox.watchdog import Run
from pandas_mcp_core.workspace.files import OpenFile
from pandas_mcp_core.workspace.gate import Gate

MAX_WARNINGS = 8
_MORE_WARNINGS = "There are more warnings; read_metadata_tool shows them all."
# A file up to this size is also read by our reader when pandas reads it, to see what lies at its end.
LOOKED_THROUGH_BYTES = 2 << 20
# The arguments of a cached read are kept as its key.
MAX_ARGUMENT_CHARS = 100_000

Answer = tuple[Message, Sequence[int]]
# What it enters in the stack lasts until the answer has been sent.
Handler = Callable[[Message, ExitStack], Answer]


def converse(worker: Worker, job: Message, descriptors: Sequence[int], handlers: dict[str, Handler]) -> Message:
    """Give a worker its job and answer its requests. Returns its last message."""
    worker.send(job, descriptors)
    while (name := field(request := worker.receive(), "request", str)) != "finish":
        if name not in handlers:
            raise BadMessageError
        with ExitStack() as lent:
            try:
                answer = handlers[name](request, lent)
            except Error as refusal:
                answer = {"refused": refusal.kind, "message": refusal.message}, ()
            except OSError as error:
                answer = {"refused": "failed", "message": f"The server could not pass on the data: {error}."}, ()
            worker.send(*answer)
    return request


class DataRequests:
    """The requests for data that one run makes."""

    def __init__(self, gate: Gate, sharing: Sharing, pool: Pool, run: Run) -> None:
        self._gate = gate
        self._sharing = sharing
        self._pool = pool
        self._run = run
        self.warnings: list[str] = []

    def handlers(self) -> dict[str, Handler]:
        listings = {"list": self._list, "here": self._here}
        return {"open": self._open, "stat": self._stat, "load": self._load, "read": self._read, **listings}

    def _file(self, request: Message, lent: ExitStack) -> OpenFile:
        """The only way in which a worker comes by a file's own bytes."""
        return lent.enter_context(self._gate.open(field(request, "path", str)))

    def _open(self, request: Message, lent: ExitStack) -> Answer:
        return {}, [self._file(request, lent).descriptor]

    def _stat(self, request: Message, lent: ExitStack) -> Answer:
        status = self._gate.stat(field(request, "path", str))
        times = [f"st_{moment}time{unit}" for moment in "amc" for unit in ("", "_ns")]
        return {"fields": list(status), "times": {name: getattr(status, name) for name in times}}, ()

    def _list(self, request: Message, lent: ExitStack) -> Answer:
        return {"entries": self._gate.list_folder(field(request, "path", str))}, ()

    def _here(self, request: Message, lent: ExitStack) -> Answer:
        return {"entries": self._gate.list_bare_names()}, ()

    def _load(self, request: Message, lent: ExitStack) -> Answer:
        columns = field(request, "columns", list, NoneType)
        if not all(isinstance(name, str) for name in columns or ()):
            raise BadMessageError
        source, sheet = field(request, "source", str), field(request, "sheet", str, int, NoneType)
        # No options means those that hold for the file; an empty mapping would set them aside.
        table = self._gate.table(source, sheet, field(request, "options", dict) or None, self._run.call)
        shared = self._sharing.table(table, columns)
        for warning in (table if columns is None else table.select(columns)).warnings:
            self._warn(f"{PurePath(source).name}: {warning}")
        return lend(shared, lent)

    def _read(self, request: Message, lent: ExitStack) -> Answer:
        file = self._file(request, lent)
        read = {"reader": field(request, "reader", str), "path": request["path"]}
        if read["reader"] not in SMALLEST_CACHED:
            raise BadMessageError
        arguments = field(request, "arguments", list, NoneType)
        read["arguments"] = arguments if len(str(arguments)) <= MAX_ARGUMENT_CHARS else None
        is_plain, sheet = field(request, "plain", bool), field(request, "sheet", str, int, NoneType)
        if field(request, "to_the_end", bool) and file.size <= LOOKED_THROUGH_BYTES:
            self._warn_of_totals(file, sheet, unless_said=is_plain)
        if is_plain and (reasons := self._sharing.plain_read_differs(file)):
            self._warn(f"{file.path.name}: {plain_read_warning(reasons)}")
        shared = self._sharing.frames(file, read, self._run.call, lambda parts: self._parse(file, read, parts))
        return lend(shared, lent)

    def _warn_of_totals(self, file: OpenFile, sheet: str | int | None, *, unless_said: bool) -> None:
        """Whatever its other options, pandas takes a total row for data."""
        try:
            table = self._gate.table(file.path, sheet, call=self._run.call)
        except Error:
            # pandas will say what it makes of a file that we cannot read.
            return
        for item in table.info.get("set_aside", ()):
            if item["reason"] == "total" and not unless_said:
                self._warn(
                    f"{file.path.name}: pandas reads the totals in row {', '.join(map(str, item['rows'][:10]))} of the "
                    "file as data, which doubles sums. df and load(path) leave them out."
                )

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) <= MAX_WARNINGS:
            self.warnings.append(warning if len(self.warnings) < MAX_WARNINGS else _MORE_WARNINGS)

    def _parse(self, file: OpenFile, read: Message, parts: Sequence[int]) -> Message | None:
        """Code could poison the cache from its own worker, so the file is parsed in one that runs none."""
        opened: set[Hashable] = set()

        def open_and_note(request: Message, lent: ExitStack) -> Answer:
            again = self._file(request, lent)
            opened.add(again.version)
            return {}, [again.descriptor]

        worker = self._pool.take(self._run.call)
        try:
            with self._run.minding(worker):
                parsed = converse(worker, {"job": "parse", **read}, parts, {"open": open_and_note, "stat": self._stat})
        except (ChannelClosedError, BadMessageError):
            return None
        finally:
            self._pool.release(worker)
        if opened != {file.version}:
            return None
        return {key: parsed[key] for key in ("layout", "warnings") if key in parsed}


def lend(shared: Shared, lent: ExitStack) -> Answer:
    # The stack keeps the files open, should the shelf drop them meanwhile.
    lent.callback(lambda: shared)
    return shared.answer, [lent.enter_context(part.reading()) for part in shared.parts]
