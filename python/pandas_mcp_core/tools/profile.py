"""The tools that look at data as a whole: one table's profile, and the keys between tables."""

from itertools import islice
from typing import Annotated

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table, joins_among
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Json, Reply, most_that_fit
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call

# Every pair of tables is compared, with all of them in memory.
MAX_JOIN_SOURCES = 40


@tool(title="Profile a table", read_only=True)
def profile(
    workspace: Workspace,
    call: Call,
    source: Annotated[str, "A dataset name or file path."],
    columns: Annotated[list[str] | None, "Default: all."] = None,
) -> Reply:
    """Checks data quality and summarises columns, exactly, over all rows: mean, std, quartiles, skew, histogram, top
    values, date ranges, strongest correlations and duplicate rows. issues come most serious first (missing values,
    outliers, sentinels such as -999, mixed spellings, numbers as text), with example_rows as df.iloc positions.
    """
    whole = {"status": "SUCCESS", **workspace.gate.table(source, call=call).profile(columns or None)}
    lists = [key for key in ("issues", "columns", "warnings") if key in whole]

    def first(count: int) -> Json:
        if all(len(whole[key]) <= count for key in lists):
            return whole
        totals = {f"total_{key}": len(whole[key]) for key in lists}
        note = "Cut to fit the reply limit. Pass columns to profile the others; read_metadata_tool lists them."
        return whole | {key: whole[key][:count] for key in lists} | {"truncated": True, **totals, "note": note}

    longest = max(len(whole[key]) for key in lists)
    return Reply(first(most_that_fit(first, longest, workspace.settings.max_reply_chars)))


@tool(title="Find joins", read_only=True)
def find_joins(
    workspace: Workspace,
    call: Call,
    sources: Annotated[
        list[str] | None, "Dataset names or file paths; a workbook means all its sheets. Default: all."
    ] = None,
) -> Reply:
    """Finds the likely keys between datasets from names and values. Use it before a join. match_rate is the share of
    left rows with a key that match, orphans are those that do not, and a warning marks a join that multiplies rows.
    """
    tables, skipped = (_named(workspace, call, sources), []) if sources else _every_dataset(workspace, call)
    if len(tables) < 2 and not skipped:
        raise Error("invalid_argument", "A join needs two datasets. Name them in sources; list_datasets shows them.")
    joins = joins_among(tables)

    def first(count: int) -> Json:
        reply: Json = {"status": "SUCCESS", "joins": joins[:count], "compared": list(tables)}
        note = "Cut to fit the reply limit. Pass fewer sources for the rest."
        cut = {"truncated": True, "total_joins": len(joins), "note": note} if count < len(joins) else {}
        return reply | ({"skipped": skipped} if skipped else {}) | cut

    return Reply(first(most_that_fit(first, len(joins), workspace.settings.max_reply_chars)))


def _check_count(count: int) -> None:
    if count > MAX_JOIN_SOURCES:
        raise Error(
            "invalid_argument",
            f"At most {MAX_JOIN_SOURCES} datasets can be compared. Name some in sources; list_datasets shows them.",
        )


def _named(workspace: Workspace, call: Call, sources: list[str]) -> dict[str, Table]:
    _check_count(len(sources))
    tables: dict[str, Table] = {}
    for source in sources:
        reading = workspace.gate.read(source, call=call, every_sheet=True)
        for sheet, table in zip(reading.sheets, reading.tables, strict=True):
            # The cache gives one object for one table, however it is named.
            if not any(table is known for known in tables.values()):
                tables[source if len(reading.tables) == 1 else f"{source}#{sheet}"] = table
        _check_count(len(tables))
    return tables


def _every_dataset(workspace: Workspace, call: Call) -> tuple[dict[str, Table], list[Json]]:
    """Also gives those that cannot be read, each with its reason."""
    view = workspace.catalog.view(call)
    names = [view.name_of(dataset) for dataset in islice(view.datasets(), MAX_JOIN_SOURCES + 1)]
    _check_count(len(names))
    tables, skipped = {}, []
    for name in names:
        try:
            tables[name] = workspace.gate.table(name, call=call)
        except Error as error:
            call.raise_if_cancelled()
            skipped.append({"name": name, "error": error.message})
    return tables, skipped
