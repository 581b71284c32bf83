"""Values as terminal text. Whatever a file holds stays text: it is neither markup nor an escape sequence."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

CELL_CHARS = 60
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))} | {9: "\\t", 10: "\\n", 13: "\\r"}
_CONTROLS_BUT_LAYOUT = {code: shown for code, shown in _CONTROLS.items() if chr(code) not in "\t\n"}


def printable(text: str) -> str:
    """On one line."""
    return text.translate(_CONTROLS)


def prose(text: str, style: str = "") -> Text:
    return Text(text.translate(_CONTROLS_BUT_LAYOUT).encode(errors="replace").decode(), style)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def cell(value: Any) -> Text:
    """Numbers keep every digit; only long text is shortened."""
    if isinstance(value, Text):
        return value
    if value is None:
        return Text("null", "dim")
    text = printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return prose(text if len(text) <= CELL_CHARS else text[: CELL_CHARS - 1] + "…")


def figure(number: int | float) -> Text:
    """A count or an average, rounded for reading."""
    if isinstance(number, int):
        return Text(f"{number:,}", justify="right")
    return Text(f"{number:,.2f}" if abs(number) >= 1 else f"{number:.3g}", justify="right")


def grid(headings: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Table:
    """A table whose columns of numbers are aligned right. A narrow terminal folds cells and drops nothing."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="bold")
    for index, heading in enumerate(headings):
        values = [row[index] for row in rows if row[index] not in (None, "")]
        numeric = values and all(is_number(value) or getattr(value, "justify", None) == "right" for value in values)
        table.add_column(cell(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    return table
