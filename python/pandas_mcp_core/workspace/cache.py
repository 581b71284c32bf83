"""What has been read, kept in memory up to a bound, and whose turn it is to read a file."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pandas_mcp_core.workspace.call import Call

# Charged on top of each entry's own size, so that tiny entries are bounded in number too.
ENTRY_OVERHEAD = 4096
_WAIT_SECONDS = 0.05


class Versioned(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def version(self) -> Hashable: ...


@dataclass
class _Turn:
    call: Call
    over: threading.Event = field(default_factory=threading.Event)


class Cache:
    """Values by file and key, least recently used out first. Only one version of a file is ever held."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[Path, Hashable], tuple[Any, int]] = OrderedDict()
        self._files: dict[Path, tuple[Hashable, set[Hashable]]] = {}
        self._turns: dict[Path, _Turn] = {}
        self.size = 0

    def get(self, file: Versioned, key: Hashable) -> Any | None:
        with self._lock:
            self._drop_other_version(file)
            if (entry := self._entries.get((file.path, key))) is None:
                return None
            self._entries.move_to_end((file.path, key))
            return entry[0]

    def put(self, file: Versioned, values: Mapping[Hashable, tuple[Any, int]]) -> None:
        """Keep values with their sizes. They stay even if they pass the bound alone: the next call will want them."""
        with self._lock:
            self._drop_other_version(file)
            for key, (value, size) in values.items():
                if (file.path, key) in self._entries:
                    self._drop(file.path, key)
                self._entries[file.path, key] = value, size + ENTRY_OVERHEAD
                self._files.setdefault(file.path, (file.version, set()))[1].add(key)
                self.size += size + ENTRY_OVERHEAD
            while self.size > self._limit and len(self._entries) > len(values):
                self._drop(*next(iter(self._entries)))

    @contextmanager
    def turn(self, file: Versioned, call: Call) -> Iterator[None]:
        """Be the only call that reads this file. While another has the turn, show its progress as ours."""
        mine = _Turn(call)
        while True:
            call.raise_if_cancelled()
            with self._lock:
                current = self._turns.setdefault(file.path, mine)
            if current is mine:
                break
            if not current.over.wait(_WAIT_SECONDS) and (step := current.call.step):
                call.report(*step)
        try:
            yield
        finally:
            with self._lock:
                del self._turns[file.path]
            mine.over.set()

    def _drop_other_version(self, file: Versioned) -> None:
        version, keys = self._files.get(file.path, (file.version, set()))
        if version != file.version:
            for key in list(keys):
                self._drop(file.path, key)

    def _drop(self, path: Path, key: Hashable) -> None:
        self.size -= self._entries.pop((path, key))[1]
        _, keys = self._files[path]
        keys.remove(key)
        if not keys:
            del self._files[path]
