"""One HTML file that draws a description, with everything it needs inside and no right to fetch anything."""

import html
from string import Template

from pandas_mcp_core import page
from pandas_mcp_core.chart.description import Description

# Joined into one module, in this order, so each may use the names of those before it.
SCRIPTS = ("text", "colours", "dates", "axes", "frame", "bar", "line", "pie", "panels", "download", "main")


def read_asset(name: str, folder: str = "assets") -> str:
    return page.read_text("chart", f"{folder}/{name}")


def render_page(chart: Description) -> bytes:
    library = f"/*\n{read_asset('LICENSES.txt', 'vendor')}*/\n{read_asset('chartjs.js', 'vendor')}"
    script = "\n".join(read_asset(f"{name}.js") for name in SCRIPTS)
    markup = Template(read_asset("page.html")).substitute(
        head=page.head(chart["title"], read_asset("page.css"), library, script),
        title=html.escape(chart["title"]),
        description=page.embedded_json(chart),
        controls=read_asset("controls.json"),
        library=library,
        script=script,
    )
    return page.to_bytes(markup)
