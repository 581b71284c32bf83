"""How datasets are named: in lower case with underscores, so that SQL needs no quotes around them.

A dataset has a ladder of names, from the shortest up, and goes by the first that means it alone. The longer ones
work too, so a name that a collision forced stays good when the collision is gone.
"""

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

# Past this many folders, a digest tells two files apart more briefly.
FOLDERS_IN_A_NAME = 4

_WRAPPERS = ("gz", "zst", "zip")
# What DuckDB does not take as a table's name without quotes.
_RESERVED = """
    all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
    collate collation column concurrently constraint create cross default deferrable desc describe distinct do else
    end except false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is
    isnull join lambda lateral leading left like limit natural not notnull null offset on only or order outer
    overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning right select
    semi show similar some summarize symmetric table tablesample then to trailing true union unique unpack unpivot
    using variadic verbose when where window with
"""
_RESERVED_WORDS = frozenset(_RESERVED.split())


def key_of(text: str) -> str:
    """What names are compared by: the words of `text` in lower case, joined by underscores."""
    text = unicodedata.normalize("NFKC", text).lower()
    # Many scripts write their vowels as marks, which are no letters to `isalnum`.
    kept = (each if each.isalnum() or unicodedata.category(each)[0] == "M" else " " for each in text)
    return "_".join("".join(kept).split())


def spelled(key: str) -> str:
    """The name that is shown. SQL takes neither a leading digit nor a keyword, so these gain an underscore."""
    return f"_{key}" if key[0].isdigit() else f"{key}_" if key in _RESERVED_WORDS else key


def stem_and_extension(file_name: str, extensions: frozenset[str]) -> tuple[str, str]:
    """As keys: `Sales 2024.csv.gz` gives `sales_2024` and `csv_gz`."""
    stem, endings = file_name, list[str]()
    while not endings or endings[0] in _WRAPPERS:
        rest, _, ending = stem.rpartition(".")
        if not rest or ending.lower() not in extensions:
            break
        stem, endings = rest, [ending.lower(), *endings]
    return key_of(stem) or "data", "_".join(endings)


def ladder(base: str, extension: str, path: Path | None, sheet: str | None) -> Iterator[str]:
    """`sales`, `sales_csv`, `sales_csv_q1`, `sales_csv_2024_q1`, and last one that no other dataset has."""
    yield base
    yield f"{base}_{extension}"
    if path is None:
        return
    folders = [key for part in path.parts[1:-1][-FOLDERS_IN_A_NAME:] if (key := key_of(part))]
    for depth in range(1, len(folders) + 1):
        yield "_".join([base, extension, *folders[-depth:]])
    # A counter would pass from one file to another as files come and go.
    digest = hashlib.blake2s(os.fsencode(f"{path}#{sheet}"), digest_size=3).hexdigest()
    yield f"{base}_{extension}_{digest}"


def stems_of(key: str) -> Iterator[str]:
    """Every name begins with its file's stem, so only files with one of these can be meant by `key`."""
    yield from (key[:at] for at, character in enumerate(key) if character == "_")
    yield key
