"""The top left corner of a table, short enough for a chat."""

import json
import re

from pandas_mcp_core.table import Table

COLUMNS = 20
CELL_CHARS = 60
_NUMBERS = ("int64", "float64", "decimal")
# Whatever could start emphasis, code, a link, an image, a tag, an entity, mathematics or the next cell.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def first_rows(table: Table, rows: int) -> list[list[str]]:
    """The names and then the rows, each cell on one line. A last column of dots stands for those left out."""
    names = table.columns[:COLUMNS]
    more = ["…"] * (len(table.columns) > COLUMNS)
    return [[*map(_shown, line), *more] for line in [names, *table.select(names).rows(rows)]]


def markdown(table: Table, rows: int, written: int) -> str:
    """A table of the first `rows` rows in which cells are only ever text, and a line on what it leaves out."""
    names, *lines = ([_MARKUP.sub(r"\\\g<0>", cell) for cell in line] for line in first_rows(table, rows))
    rule = ["---:" if kind in _NUMBERS else "---" for kind in table.column_types[: len(names)]]
    text = "\n".join(f"| {' | '.join(line)} |" for line in [names, rule, *lines])
    parts = [(rows, written, "rows"), (COLUMNS, len(table.columns), "columns")]
    cuts = [f"{shown:,} of {total:,} {noun}" for shown, total, noun in parts if shown < total]
    return f"{text}\n\nThe first {' and '.join(cuts)}." if cuts else text


def _shown(cell: object) -> str:
    text = "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    text = " ".join(text.split())
    return text if len(text) <= CELL_CHARS else text[: CELL_CHARS - 1] + "…"
