"""Names in SQL."""

import string

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def quoted(name: str) -> str:
    """Any text as one identifier."""
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> str:
    """Equal for the names that DuckDB takes as one. It ignores the case of ASCII letters only."""
    return name.translate(_LOWER)
