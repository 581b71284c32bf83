"""A parse tree for `PIVOT t ON a USING f(x)`.

DuckDB turns it into several statements, the first of which discover the columns, and gives a tree for none of them.
`PIVOT t USING a, f(x)` is one SELECT with the same tables and expressions, so that is checked in its place. Only
keywords change, and a statement that still has no tree is refused.
"""

from itertools import pairwise

import duckdb

_PIVOTS = (b"PIVOT", b"PIVOT_WIDER")
_ENDINGS = (b"UNION", b"EXCEPT", b"INTERSECT")


def without_discovery(sql: str) -> str:
    text = sql.encode()
    tokens = [*duckdb.tokenize(sql), (len(text), None)]
    pieces = [text[start:end] for (start, _), (end, _) in pairwise(tokens)]
    words = [piece.strip().upper() for piece in pieces]
    for start in (at for at, word in enumerate(words) if word in _PIVOTS):
        clause = _same_level(words, start + 1)
        # An earlier ON belongs to a join in the source.
        ons = [at for at in clause if words[at] == b"ON"]
        if not ons or _is_standard_form(words, start):
            continue
        pieces[ons[-1]] = b"USING "
        for using in (at for at in clause if at > ons[-1] and words[at] == b"USING"):
            pieces[using] = b" " if words[using - 1] == b"," else b", "
            break
    return b"".join(pieces).decode()


def _same_level(words: list[bytes], start: int) -> list[int]:
    """The places of the words from `start` to the end of its query, without those in brackets."""
    places, depth = [], 0
    for at in range(start, len(words)):
        depth += (words[at] == b"(") - (words[at] == b")")
        if depth < 0 or (depth == 0 and words[at] in _ENDINGS):
            break
        if depth == 0:
            places.append(at)
    return places


def _is_standard_form(words: list[bytes], start: int) -> bool:
    """`t PIVOT (f(x) FOR a IN (...))` lists its columns."""
    return words[start + 1] == b"(" and any(words[at] == b"FOR" for at in _same_level(words, start + 2))
