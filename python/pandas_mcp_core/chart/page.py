"""One HTML file that draws a description, with everything it needs inside and no right to fetch anything."""

import base64
import hashlib
import html
import json
from importlib import resources
from string import Template

from pandas_mcp_core.chart.description import Description

# Joined into one module, in this order, so each may use the names of those before it.
SCRIPTS = ("text", "colours", "dates", "axes", "frame", "bar", "line", "pie", "panels", "download", "main")


def read_asset(name: str, folder: str = "assets") -> str:
    return (resources.files("pandas_mcp_core.chart") / folder / name).read_text(encoding="utf-8")


def render_page(chart: Description) -> bytes:
    library = f"/*\n{read_asset('LICENSES.txt', 'vendor')}*/\n{read_asset('chartjs.js', 'vendor')}"
    script = "\n".join(read_asset(f"{name}.js") for name in SCRIPTS)
    style = read_asset("page.css")
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = Template(read_asset("page.html")).substitute(
        policy=policy,
        title=html.escape(chart["title"]),
        style=style,
        # With no "<" in it, no text can close the script element.
        description=json.dumps(chart, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c"),
        controls=read_asset("controls.json"),
        library=library,
        script=script,
    )
    # JSON can carry half of a surrogate pair into the title; UTF-8 cannot.
    return page.encode(errors="xmlcharrefreplace")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
