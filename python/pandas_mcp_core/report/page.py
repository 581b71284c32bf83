"""The page around a report's rows, which Rust writes."""

import html
import time
from collections.abc import Sequence
from dataclasses import dataclass
from string import Template

from pandas_mcp_core import page
from pandas_mcp_core.report.preview import first_rows
from pandas_mcp_core.table import Table

# Joined into one module, in this order, so each may use the names of those before it.
SCRIPTS = ("numbers", "order", "grid", "main")
# What a viewer that runs no scripts, such as a mail program's, shows.
STATIC_ROWS = 25


@dataclass(frozen=True)
class Report:
    title: str
    source: str | None
    sql: str | None
    table: Table
    rows: int
    """How many of the table's rows the page holds."""

    def opening(self) -> bytes:
        """Everything before the rows. The scripts are here, but only the theme's runs before the page is whole."""
        theme, script = _asset("theme.js"), "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
        units = self.table.units
        columns = zip(self.table.columns, self.table.column_types, strict=True)
        markup = Template(_asset("opening.html")).substitute(
            head=page.head(self.title, _asset("page.css"), theme, script),
            title=html.escape(self.title),
            facts="".join(f"<li>{html.escape(fact)}</li>" for fact in self._facts()),
            theme=theme,
            script=script,
            columns=page.embedded_json(
                [{"name": name, "type": kind, "unit": units.get(name)} for name, kind in columns]
            ),
            static_rows=self._static_rows(),
        )
        return page.to_bytes(markup)

    def closing(self, notes: Sequence[str]) -> bytes:
        """Everything after the rows, since writing them adds to the notes."""
        sections = []
        if self.sql:
            sections.append(f"<details><summary>SQL</summary><pre>{html.escape(self.sql.strip())}</pre></details>")
        if notes:
            items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
            sections.append(f"<details><summary>Notes ({len(notes):,})</summary><ul>{items}</ul></details>")
        return page.to_bytes(Template(_asset("closing.html")).substitute(sections="\n".join(sections)))

    def _facts(self) -> list[str]:
        rows = _count(self.table.row_count, "row")
        facts = [rows if self.rows == self.table.row_count else f"Only the first {self.rows:,} of {rows}"]
        facts.append(_count(len(self.table.columns), "column"))
        return [*facts, *filter(None, [self.source]), time.strftime("%Y-%m-%d %H:%M %Z")]

    def _static_rows(self) -> str:
        names, *rows = first_rows(self.table, min(self.rows, STATIC_ROWS))
        lines = [(names, "th"), *((row, "td") for row in rows)]
        return "".join(
            f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>" for cells, tag in lines
        )


def _asset(name: str) -> str:
    return page.read_text("report", f"assets/{name}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
