"""A statement's rows as Arrow, with no value changed, and how many there are in all."""

from contextlib import suppress
from typing import NamedTuple

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from pandas_mcp_core.sandbox.identifiers import quoted

BATCH_ROWS = 8192
WHOLE_BATCH_ROWS = 122_880
# This much is read past a page, and kept for the next pages. To count any more, a second run is faster.
ROWS_AHEAD = 30_000
BYTES_AHEAD = 16 << 20
# Arrow has no form for these that keeps their value.
_AS_TEXT = {"bignum", "bit", "geometry", "time with time zone", "variant"}
_WIDE_INTEGERS = {"hugeint", "uhugeint"}
_NESTED = {"list", "array", "struct", "tuple", "map", "union"}


class Stretch(NamedTuple):
    """Consecutive rows of a result."""

    start: int
    rows: pa.Table
    total: int

    def holds(self, offset: int, limit: int) -> bool:
        return self.start <= offset and min(offset + limit, self.total) <= self.start + len(self.rows)

    def page(self, offset: int, limit: int | None) -> pa.Table:
        skipped = min(offset - self.start, len(self.rows))
        return self.rows.slice(skipped, None if limit is None else min(limit, len(self.rows)))


def run(connection: duckdb.DuckDBPyConnection, sql: str, offset: int, limit: int | None) -> Stretch:
    """At least `limit` rows from `offset`, if there are that many."""
    relation = connection.sql(sql)
    kinds = relation.types
    casts = list(map(_cast, kinds))
    readable = relation
    if any(casts):
        columns = enumerate(zip(relation.columns, casts, strict=True), 1)
        readable = relation.project(", ".join(f"#{place}{cast} AS {quoted(name)}" for place, (name, cast) in columns))
    kept, seen, size, ended = [], 0, 0, True
    with readable.to_arrow_reader(WHOLE_BATCH_ROWS if limit is None else BATCH_ROWS) as reader:
        for batch in reader:
            if offset - seen < len(batch):
                kept.append(batch.slice(max(offset - seen, 0)))
                size += batch.get_total_buffer_size()
            seen += len(batch)
            if (
                limit is not None
                and (ahead := seen - offset - limit) > 0
                and (ahead > ROWS_AHEAD or size > BYTES_AHEAD)
            ):
                ended = False
                break
        rows = pa.Table.from_batches(kept, reader.schema)
    if not ended:
        seen = max(seen, relation.aggregate("count(*)").fetchall()[0][0])
    for place, (field, kind) in enumerate(zip(rows.schema, kinds, strict=True)):
        if kind.id in _WIDE_INTEGERS:
            rows = rows.set_column(place, field.name, _narrowest(rows.column(place)))
        elif (zone := getattr(field.type, "tz", None) or "").startswith(("GMT+", "GMT-")):
            # DuckDB's name for a fixed offset, which Arrow writes bare.
            rows = rows.set_column(place, field.name, rows.column(place).cast(pa.timestamp(field.type.unit, zone[3:])))
    return Stretch(offset, rows, seen)


def _cast(kind: DuckDBPyType) -> str:
    if kind.id == "float":
        # Widened directly, 0.1 would read 0.10000000149011612.
        return "::VARCHAR::DOUBLE"
    return "::VARCHAR" if kind.id in _WIDE_INTEGERS or _needs_text(kind) else ""


def _needs_text(kind: object) -> bool:
    if not isinstance(kind, DuckDBPyType):
        return False
    return any(_needs_text(child) for _, child in kind.children) if kind.id in _NESTED else kind.id in _AS_TEXT


def _narrowest(digits: pa.ChunkedArray) -> pa.ChunkedArray:
    """A sum of integers has 128 bits. It crosses as text, since the decimal that DuckDB would give is a digit short."""
    with suppress(pa.ArrowInvalid):
        return digits.cast(pa.int64())
    # Text that is too long for the narrower decimal wraps round in silence; a decimal does not.
    widest = digits.cast(pa.decimal256(39))
    with suppress(pa.ArrowInvalid):
        return widest.cast(pa.decimal128(38))
    return widest
