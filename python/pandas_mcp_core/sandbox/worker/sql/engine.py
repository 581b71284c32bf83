"""DuckDB, able to see only the tables that it is handed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import duckdb
import pyarrow as pa

# The engine's share of the memory limit. The rest is for the libraries, the mapped tables and the result.
MEMORY_SHARE = 0.75


class Engine:
    def __init__(self, memory_limit: int) -> None:
        self._database = duckdb.connect(
            config={
                "enable_external_access": False,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_community_extensions": False,
                "allow_persistent_secrets": False,
                "python_enable_replacements": False,
                # Nothing spills to disk, so no row of a user's data is ever written there.
                "temp_directory": "",
                "memory_limit": f"{int(memory_limit * MEMORY_SHARE)}B",
                "arrow_large_buffer_size": True,
                "allowed_configs": ["TimeZone"],
            }
        )
        self._database.execute(
            "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL show_behavior = 'table'; SET lock_configuration = true"
        ).fetchall()

    @contextmanager
    def connection(
        self, tables: Mapping[str, pa.Table], zone: str | None = None
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        """One for each statement, so that none finds what another left behind."""
        with self._database.cursor() as connection:
            for name, table in tables.items():
                connection.register(name, table)
            if zone:
                with suppress(duckdb.NotImplementedException):
                    connection.execute("SET TimeZone = ?", [f"GMT{zone}" if zone[0] in "+-" else zone]).fetchall()
            yield connection


def readable(table: pa.Table) -> pa.Table:
    """DuckDB refuses a whole table for one decimal of over 38 digits. One that needs them becomes exact text."""
    for place, field in enumerate(table.schema):
        if pa.types.is_decimal256(field.type):
            try:
                column = table.column(place).cast(pa.decimal128(38, min(field.type.scale, 38)))
            except pa.ArrowInvalid:
                column = table.column(place).cast(pa.large_string())
            table = table.set_column(place, field.name, column)
    return table
