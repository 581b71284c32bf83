"""The tables that have been laid out for workers to map, kept between calls up to a bound."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.processes import SharedFile

# Each part holds a descriptor, and a process may have as few as 256.
MAX_PARTS_KEPT = 128
MAX_ENTRIES = 1024


@dataclass(frozen=True)
class Shared:
    """The answer to a worker's request, and the sealed files that go with it."""

    answer: Message
    parts: Sequence[SharedFile] = ()
    size: int = 0


class Shelf:
    """Least recently used out first. Entries belong to an origin: one version of a file, or one table."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[Hashable, Hashable], Shared] = OrderedDict()

    def get(self, origin: Hashable, key: Hashable) -> Shared | None:
        with self._lock:
            if (shared := self._entries.get((origin, key))) is not None:
                self._entries.move_to_end((origin, key))
            return shared

    def put(self, origin: Hashable, key: Hashable, shared: Shared, is_stale: Callable[[Hashable], bool]) -> Shared:
        """Keep `shared` even if it passes the bound alone, and drop the entries of stale origins."""
        with self._lock:
            self._entries = OrderedDict(entry for entry in self._entries.items() if not is_stale(entry[0][0]))
            self._entries[origin, key] = shared
            while len(self._entries) > 1 and self._is_over():
                self._entries.popitem(last=False)
        return shared

    def _is_over(self) -> bool:
        kept = self._entries.values()
        return (
            len(kept) > MAX_ENTRIES
            or sum(shared.size for shared in kept) > self._limit
            or sum(len(shared.parts) for shared in kept) > MAX_PARTS_KEPT
        )

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
