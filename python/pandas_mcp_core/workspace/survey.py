"""Row counts and column names for listings, learned within a time limit and remembered until a file changes."""

import threading
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.catalog import Dataset
from pandas_mcp_core.workspace.gate import Gate, Glance

# A larger file is not read just to be listed: that would take seconds, and as much memory as a real load.
LARGEST_COUNTED = 256 << 20
# A search needs no row counts, so of delimited text above this size it reads only the start.
LARGEST_SEARCHED_WHOLE = 256 << 10


@dataclass(frozen=True)
class Summary:
    """None stands for what is not known."""

    format: str | None = None
    row_count: int | None = None
    columns: Sequence[str] | None = None
    error: str | None = None
    too_big: bool = False
    """Whether a listing will learn no more until a tool has loaded the table."""

    @classmethod
    def of(cls, table: Table, format: str) -> "Summary":
        return cls(format, table.row_count, table.columns)

    def answers(self, count_rows: bool) -> bool:
        return (self.row_count if count_rows else self.columns) is not None


class _Known(NamedTuple):
    stamp: Hashable
    """If it still holds, the file need not even be opened."""
    version: Hashable
    summary: Summary


_UNKNOWN = _Known(None, None, Summary())
_Place = tuple[Path, str | None]


@contextmanager
def limited(call: Call, seconds: float) -> Iterator[Call]:
    """A call that is cancelled with `call`, or when the time is up. The latter ends the block quietly."""
    part = Call()
    timer = threading.Timer(seconds, part.cancel)
    forget = call.on_cancel(part.cancel)
    timer.start()
    try:
        yield part
    except Error:
        if not part.cancelled:
            raise
    finally:
        timer.cancel()
        forget()
    call.raise_if_cancelled()


class Survey:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._known: dict[_Place, _Known] = {}

    def keep_only(self, datasets: Sequence[Dataset]) -> None:
        present = {(dataset.path, dataset.sheet) for dataset in datasets}
        self._known = {place: known for place, known in self._known.copy().items() if place in present}

    def summaries(
        self, datasets: Sequence[Dataset], call: Call, seconds: float, *, count_rows: bool
    ) -> dict[Dataset, Summary]:
        """Of as many datasets as there is time for. Small files go first, so that a large one keeps none waiting."""
        found: dict[Dataset, Summary] = {}
        by_file: dict[Path, list[Dataset]] = {}
        for dataset in datasets:
            if dataset.made_by_model is not None:
                found[dataset] = Summary.of(dataset.made_by_model, "saved")
            elif dataset.path:
                by_file.setdefault(dataset.path, []).append(dataset)
        stamps = {path: self._gate.stamp(path) for path in by_file}
        for path, group in list(by_file.items()):
            known = [self._known.get((path, dataset.sheet), _UNKNOWN) for dataset in group]
            if all(each.stamp == stamps[path] and each.summary.answers(count_rows) for each in known):
                found |= {dataset: each.summary for dataset, each in zip(by_file.pop(path), known, strict=True)}
        with limited(call, seconds) as part:
            for done, path in enumerate(sorted(by_file, key=_size)):
                part.raise_if_cancelled()
                call.report(done, len(by_file), f"Looking at {path.name}")
                try:
                    with self._gate.glance(path, part) as file:
                        for dataset in by_file[path]:
                            place = path, dataset.sheet
                            found[dataset] = self._summary(file, place, stamps[path], part, seconds, count_rows)
                except Error as error:
                    part.raise_if_cancelled()
                    found |= dict.fromkeys(by_file[path], Summary(error=error.message))
        return found

    def _summary(
        self, file: Glance, place: _Place, stamp: Hashable, part: Call, seconds: float, count_rows: bool
    ) -> Summary:
        version, sheet = file.version(place[1]), place[1]
        known = self._known.get(place, _UNKNOWN)
        summary = known.summary if known.version == version else Summary()
        if (table := file.cached(sheet)) is not None:
            summary = Summary.of(table, file.type)
        elif not (summary.too_big or summary.answers(count_rows)):
            started = time.monotonic()
            try:
                summary = _look(file, sheet, count_rows)
            except Error as error:
                # It had most of a call to itself, and would only use up the next one too.
                if part.cancelled and time.monotonic() - started > seconds / 2:
                    self._known[place] = _Known(stamp, version, replace(summary, too_big=True))
                part.raise_if_cancelled()
                # Not remembered: the cause may pass while the file stays the same, as a lock does.
                return Summary(error=error.message)
        self._known[place] = _Known(stamp, version, summary)
        return summary


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _look(file: Glance, sheet: str | None, count_rows: bool) -> Summary:
    too_big = file.size > LARGEST_COUNTED
    if file.type == "csv" and (too_big or (not count_rows and file.size > LARGEST_SEARCHED_WHOLE)):
        return Summary(file.type, None, file.first_columns(), too_big=too_big)
    return Summary(file.type, too_big=True) if too_big else Summary.of(file.table(sheet), file.type)
