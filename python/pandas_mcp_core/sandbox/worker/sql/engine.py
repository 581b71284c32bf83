"""DuckDB, able to see only the tables that it is handed."""

from collections.abc import Iterable, Iterator, Mapping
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
    def connection(self, tables: Mapping[str, pa.Table]) -> Iterator[duckdb.DuckDBPyConnection]:
        """One for each statement, so that none finds what another left behind."""
        with self._database.cursor() as connection:
            for name, table in tables.items():
                connection.register(name, table)
            if zone := _common_zone(tables.values()):
                with suppress(duckdb.NotImplementedException):
                    connection.execute("SET TimeZone = ?", [zone]).fetchall()
            yield connection


def _common_zone(tables: Iterable[pa.Table]) -> str | None:
    """DuckDB keeps one zone for all columns. If the data agree on one, their days begin at its midnight."""
    zones = {kind.tz for table in tables for kind in table.schema.types if pa.types.is_timestamp(kind) and kind.tz}
    if len(zones) != 1:
        return None
    zone: str = zones.pop()
    if zone[0] in "+-" and zone.endswith(":00"):
        # These names count hours westward.
        return f"Etc/GMT{-int(zone[:-3]):+}"
    return zone
