"""Results kept under a name for the life of the server. None is ever dropped to make room for another."""

import threading

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table

MAX_SAVED = 1000


class Saved:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self.tables: dict[str, Table] = {}
        """By key. It is replaced and never changed, so reading it needs no lock."""

    def put(self, key: str, table: Table) -> None:
        with self._lock:
            others = {name: each.nbytes for name, each in self.tables.items() if name != key}
            if len(others) >= MAX_SAVED:
                raise Error("too_large", f"{MAX_SAVED:,} results are saved, which is the limit. Reuse a name.")
            if table.nbytes > (free := self._limit - sum(others.values())):
                reuse = f", reuse a name such as {max(others, key=others.__getitem__)}" if others else ""
                raise Error(
                    "too_large",
                    f"The result was not saved: it takes {table.nbytes:,} bytes, and {free:,} are free for saved "
                    f"results. Keep fewer rows or columns{reuse}, or start the server with a higher --max-saved-size.",
                )
            self.tables = self.tables | {key: table}
