"""The sheet that a path gives when none is named, which says that the file holds others."""

from collections.abc import Sequence

from pandas_mcp_core.table import Table

OTHERS_LISTED = 5


class DefaultSheet(Table):
    """The same columns with one more warning, so that a sum over January does not pass for the year's."""

    def __init__(self, table: Table, warning: str) -> None:
        super().__init__(table._columns)
        self._warning = warning

    @property
    def layout_warnings(self) -> list[str]:
        return [self._warning, *super().layout_warnings]

    def select(self, columns: Sequence[str]) -> Table:
        return DefaultSheet(super().select(columns), self._warning)


def others_warning(noun: str, file_name: str, used: str | None, others: Sequence[str]) -> str:
    listed = ", ".join(f'"{name}"' for name in others[:OTHERS_LISTED])
    more = f" and {len(others) - OTHERS_LISTED:,} more" if others[OTHERS_LISTED:] else ""
    return (
        f'Only the {noun} "{used}" was read; the file also has {listed}{more}. '
        f"To pick one, put #{others[0]} after {file_name}."
    )
