"""What a tool returns, and the rules that every reply keeps: strict JSON, within a size, honest about cuts."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

Json = dict[str, Any]

_EXACT_IN_A_DOUBLE = 2**53
_LONG_INTEGER = re.compile(r"(?:^|[\[,: ])-?[0-9]{16}")
# When a reply is shrunk, text keeps this many characters for each item that a list keeps.
_CHARS_PER_ITEM = 20
_CUTS_LISTED = 5


@dataclass(frozen=True)
class Reply:
    data: Json
    images: Sequence[bytes] = ()
    """PNG files."""
    failed: bool = False

    @cached_property
    def text(self) -> str:
        return encode(self.data)


def encode(value: Any, indent: int | None = None) -> str:
    """Strict JSON, as it is sent: its length is what the size limit counts."""
    dumps = json.JSONEncoder(ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":")).encode
    text = dumps(value)
    # Walking the value is slow, and few replies hold anything that it would change.
    if "NaN" in text or "Infinity" in text or _LONG_INTEGER.search(text):
        text = dumps(_strict(value))
    # Half a surrogate pair, as in a file name that is not UTF-8, cannot be sent.
    return text.encode(errors="replace").decode()


def _strict(value: Any) -> Any:
    """NaN is null. Infinities, and integers whose digits a double would change, are text."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    if isinstance(value, int) and abs(value) > _EXACT_IN_A_DOUBLE:
        from decimal import Decimal

        exact = Decimal(value)
        return value if Decimal(repr(float(exact))) == exact else str(exact)
    return value


def fits(data: Json, limit: int) -> bool:
    return len(encode(data)) <= limit


def most_that_fit(build: Callable[[int], Json], count: int, limit: int) -> int:
    """The largest n from 0 to `count` for which `build(n)` is within `limit` characters; 0 if there is none.

    Below `count`, `build(n)` must grow with n. The search doubles upwards, so it never builds much more than fits.
    """
    high = 1
    while high < count and fits(build(high), limit):
        high *= 2
    # The whole may fit where a part does not, since a part also has to say that it is one.
    if count <= 2 * high and fits(build(count), limit):
        return count
    candidates = range(high // 2 + 1, min(high, count))
    return high // 2 + bisect_left(candidates, True, key=lambda n: not fits(build(n), limit))


def shrink(data: Json, limit: int) -> Json:
    """The last resort for a reply that its tool left too long: shorten the longest lists and texts, and say which.

    The totals in `cut` are of what the tool left. If the tool had cut already, `earlier_cut` has the true ones.
    """
    earlier = {"earlier_cut": data["cut"]} if "cut" in data else {}

    def build(items: int) -> Json:
        cuts: list[Json] = []
        kept = {key: _shortened(value, max(items, 1), key, cuts) for key, value in data.items()} | earlier
        note = "Cut to fit the reply limit. Ask for less at a time, or start the server with more --max-reply-chars."
        return kept | {"truncated": True, "cut": cuts[:_CUTS_LISTED], "cut_count": len(cuts), "cut_note": note}

    if fits(shrunk := build(most_that_fit(build, limit, limit)), limit):
        return shrunk
    flags = {key: value for key, value in data.items() if key in ("status", "error_type", "isError")}
    note = f"The reply has {len(encode(data)):,} characters, and no useful part fits in {limit:,}. Ask for less."
    return flags | {"truncated": True, "message": note}


def _shortened(value: Any, items: int, where: str, cuts: list[Json]) -> Any:
    if not isinstance(value, str | list | tuple | dict):
        return value
    # A small mapping is a record, whose keys a reader relies on.
    keep = items * _CHARS_PER_ITEM if isinstance(value, str) else max(items, 16) if isinstance(value, dict) else items
    if len(value) > keep:
        cuts.append({"at": where[:60], "shown": keep, "total": len(value)})
    if isinstance(value, str):
        return value if len(value) <= keep else value[:keep] + "…"
    if isinstance(value, dict):
        return {key: _shortened(item, items, f"{where}.{key}", cuts) for key, item in islice(value.items(), keep)}
    return [_shortened(item, items, f"{where}[{index}]", cuts) for index, item in enumerate(value[:keep])]
