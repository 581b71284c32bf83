"""DuckDB's exceptions as a model can use them."""

import difflib
import re
from collections.abc import Mapping

import duckdb
import pyarrow as pa

from pandas_mcp_core.sandbox.channel import Message
from pandas_mcp_core.sandbox.identifiers import quoted

MAX_MESSAGE_CHARS = 1500
MAX_LISTED_COLUMNS = 30
_MISSING_COLUMN = re.compile(
    r'(?:Referenced column|does not have a column named|Column) "(.+?)"(?: not found|$| does not exist| in \w+ list)',
    re.MULTILINE,
)
_CANDIDATES = re.compile(r"\n+\s*Candidate bindings:.*")
# No statement may follow it.
_SETTING_ADVICE = re.compile(r' Use "?SET .*')
_OVERLOADS = re.compile(r"\n\tCandidate functions:(?:\n\t.*)*\n*")


def describe(error: Exception, tables: Mapping[str, pa.Table]) -> Message:
    text = str(error).strip()
    # Once rows are flowing, the engine's exceptions arrive through Arrow as text.
    if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or text.startswith("Out of Memory Error"):
        return {"kind": "memory", "message": ""}
    if isinstance(error, duckdb.BinderException) and (missing := _MISSING_COLUMN.search(text)):
        return {"kind": "unknown_column", "message": _missing_column(missing[1], text, tables)}
    text = _OVERLOADS.sub(" DESCRIBE shows a table's types, and TRY_CAST(x AS DOUBLE) converts text.\n\n", text)
    text = _SETTING_ADVICE.sub("", text)
    is_broken = isinstance(error, duckdb.FatalException | duckdb.InternalException)
    return {"kind": "failed" if is_broken else "invalid_argument", "message": _short(text.partition("Stack Trace")[0])}


def _short(text: str) -> str:
    return text.strip() if len(text) <= MAX_MESSAGE_CHARS else text[:MAX_MESSAGE_CHARS] + "…"


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


def _missing_column(name: str, text: str, tables: Mapping[str, pa.Table]) -> str:
    """The engine's candidates know the query's own aliases, but it gives none for `t.name`, and misses `Unit Price`."""
    known = list(dict.fromkeys(column for table in tables.values() for column in table.column_names))
    offered = re.findall(r'"([^"]+)"', candidates[0]) if (candidates := _CANDIDATES.search(text)) else []
    by_letters = {_letters(column): column for column in (*offered, *known) if column != name}
    if close := difflib.get_close_matches(_letters(name), by_letters, n=1):
        hint = f"Did you mean {quoted(by_letters[close[0]])}?"
    else:
        hint = "Text goes in single quotes, and a name with spaces in double quotes."
        if known:
            more = ", …" if known[MAX_LISTED_COLUMNS:] else "."
            hint += f" The tables' columns are {', '.join(map(quoted, known[:MAX_LISTED_COLUMNS]))}{more}"
    headline, _, place = _CANDIDATES.sub("", text).partition("\n")
    return _short(f"{headline.rstrip('!.')}. {hint}\n{place}")
