"""What our HTML files have in common: their look, and no right to fetch or run anything but their own code."""

import base64
import hashlib
import html
import json
from importlib import resources
from string import Template


def read_text(package: str, path: str) -> str:
    return resources.files(f"pandas_mcp_core.{package}").joinpath(path).read_text(encoding="utf-8")


def head(title: str, style: str, *scripts: str) -> str:
    """The first elements of a page that may run these scripts alone. `style` adds to the theme."""
    style = f"{read_text('page', 'theme.css')}\n{style}"
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hash, scripts))}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return Template(read_text("page", "head.html").strip()).substitute(
        policy=policy, title=html.escape(title), style=style
    )


def embedded_json(value: object) -> str:
    """With no "<" in it, no text can close the script element that holds it."""
    return json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def to_bytes(markup: str) -> bytes:
    # JSON can carry half of a surrogate pair into a title; UTF-8 cannot.
    return markup.encode(errors="xmlcharrefreplace")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
