"""Reading the JSON values that a caller typed, and quoting them back."""

import json
import math
import re
from collections.abc import Sequence

from pandas_mcp_core.errors import Error

# Leaves an axis room to compute its range and ticks without overflowing.
MAX_MAGNITUDE = 1e150
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_MISSING = {"", "nan", "null", "none", "<na>"}


def invalid(message: str) -> Error:
    return Error("invalid_argument", message)


def quote(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()
    return text if len(text) <= 60 else f"{text[:59]}…"


def quote_some(values: Sequence[object]) -> str:
    more = f" and {len(values) - 8} more" if len(values) > 8 else ""
    return ", ".join(map(quote, values[:8])) + more


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _MISSING
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_number(value: object) -> float | None:
    """A number, or plain numeric text, that can be drawn. None for anything else, "1,234" too: it is ambiguous."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= MAX_MAGNITUDE:
        return float(value)
    return None


def as_label(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "(missing)"
    if isinstance(value, str):
        return value if value.strip() else "(blank)"
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
