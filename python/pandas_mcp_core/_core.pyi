"""The Rust extension. Every call that does work releases the GIL; structured answers cross as JSON text."""

import os
from typing import Literal, Self, final

__all__ = [
    "DATA_EXTENSIONS",
    "DEFAULT_MAX_FILE_SIZE",
    "Columns",
    "Progress",
    "Source",
    "__version__",
    "confine",
    "folder_files",
    "write_arrow",
    "write_table",
]

__version__: str
DEFAULT_MAX_FILE_SIZE: int
DATA_EXTENSIONS: list[str]
"""Lower case, without the dot."""

def folder_files(path: str | os.PathLike[str]) -> list[str]:
    """The files that `Source` reads of a Parquet folder: no links, no hidden files, only `key=value` subfolders."""

@final
class Progress:
    """Shared between a running read and another thread that watches or cancels it."""

    def __new__(cls) -> Self: ...
    @property
    def done(self) -> int:
        """Bytes of the file dealt with so far."""
    @property
    def total(self) -> int:
        """The size of the work in bytes; 0 until it is known."""
    def cancel(self) -> None: ...

@final
class Source:
    """An open file whose format is known and whose rows are still unread."""

    def __new__(
        cls, path: str | os.PathLike[str], *, descriptor: int | None = None, max_file_size: int | None = None
    ) -> Self:
        """With `descriptor`, a duplicate of it is read in place of `path`, and the caller keeps its own."""
    @property
    def type(self) -> Literal["csv", "excel", "parquet", "sqlite", "json", "arrow"]: ...
    @property
    def size(self) -> int: ...
    @property
    def sheets(self) -> list[tuple[str, Literal["sheet", "chart", "table", "view"], bool]]:
        """Name, kind and whether it is hidden, in file order; empty for a format that holds one table."""
    def find_sheet(self, sheet: str | int | None) -> str | None:
        """The real name for a name, an index from 0 (as a number or as text) or, with None, the default sheet."""
    def read(self, sheets: list[str | None], options: str, progress: Progress | None = None) -> list[Columns]:
        """Read these sheets side by side. `options` is `ReadOptions` as JSON."""
    def first_columns(self, options: str) -> list[str]:
        """The default sheet's column names. Of delimited text only the start is read; of other formats, everything."""
    def plain_read_differs(self) -> list[str]:
        """The ways in which `pd.read_csv(path)` would misread the file, as far as its start shows."""
    def encoding(self) -> str | None:
        """A Python codec name that suits the whole of a text file; None for other formats."""

@final
class Columns:
    """Typed, immutable columns of equal length. Statistics are computed once and kept."""

    @staticmethod
    def from_arrow(stream: object) -> Columns:
        """From any object with `__arrow_c_stream__`."""
    @property
    def names(self) -> list[str]: ...
    @property
    def types(self) -> list[str]: ...
    @property
    def row_count(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def report(self) -> str:
        """JSON: `info`, `warnings`, `column_warnings`, `units` and `plain_read_differs`."""
    def find_column(self, name: str) -> int: ...
    def select(self, columns: list[int]) -> Columns: ...
    def describe(self) -> str: ...
    def value_counts(self, columns: list[int], offset: int, limit: int | None) -> str: ...
    def profile(self, columns: list[str]) -> str: ...
    @staticmethod
    def find_joins(tables: list[tuple[str, Columns]]) -> str: ...
    def rows(self, offset: int, limit: int) -> str: ...
    def smallest_types(self) -> list[str | None]: ...
    def for_polars(self) -> Columns: ...
    def to_stream(self, coded: bool) -> object:
        """An Arrow C stream capsule. With `coded`, repetitive text stays dictionary-coded."""

def confine(*, readable: list[str], listable: list[str], scratch: str, max_file_size: int) -> None:
    """Confine this single-threaded process for good, or raise `OSError` with the reason why that cannot be done."""

def write_arrow(table: object, descriptor: int) -> None:
    """Write any object with `__arrow_c_stream__` as an Arrow IPC stream. The caller keeps its descriptor."""

def write_table(
    columns: Columns,
    rows: int,
    format: Literal["csv", "xlsx", "parquet", "report_rows"],
    descriptor: int,
    progress: Progress,
) -> list[str]:
    """Write the first `rows` rows to a descriptor, which the caller keeps. Returns what the format could not hold."""
