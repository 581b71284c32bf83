"""The parts that views are made of."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from pandas_mcp_core.terminal.cells import cell, grid, printable, prose
from pandas_mcp_core.tools.reply import Json

View = Iterator[RenderableType]


def remarks(part: Json, subject: str = "") -> View:
    for warning in part.get("warnings", []):
        yield Text.assemble(("warning: ", "yellow"), prose(printable(subject) + warning))
    if note := part.get("note") or part.get("cut_note"):
        cuts = "".join(f"{cut['at']} shows {cut['shown']:,} of {cut['total']:,}. " for cut in part.get("cut", []))
        in_flags = re.sub(r"\boffset=", "--offset ", note).replace("sheet_name ", "--sheet ")
        yield Text.assemble(("cut short: ", "yellow"), prose(cuts + in_flags.replace("sheet_name.", "--sheet.")))


def heading(name: str, facts: Sequence[str | None]) -> Text:
    return Text.assemble(prose(printable(name), "bold cyan"), "  ", prose(" · ".join(filter(None, facts))))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def widths(headings: Sequence[Any], rows: Sequence[Sequence[Any]]) -> list[int]:
    """Of each column, with the gap that follows it."""
    return [2 + max(cell(value).cell_len for value in column) for column in zip(headings, *rows, strict=True)]


def row_grids(headings: Sequence[Any], rows: Sequence[Sequence[Any]], width: int, repeated: int = 0) -> View:
    """A table too wide for the terminal goes on in further tables, each with the first `repeated` columns."""
    needs = widths(headings, rows)
    groups: list[list[int]] = []
    for index in range(repeated, len(headings)):
        if not groups or sum(needs[each] for each in (*groups[-1], index)) > width:
            groups.append(list(range(repeated)))
        groups[-1].append(index)
    for number, group in enumerate(groups):
        if number:
            yield Text()
        yield grid([headings[index] for index in group], ([row[index] for index in group] for row in rows))


def saved(path: str) -> Text:
    """Never wrapped, so that the path can be copied."""
    return Text.assemble(("saved: ", "green"), prose(printable(path)), no_wrap=True)
