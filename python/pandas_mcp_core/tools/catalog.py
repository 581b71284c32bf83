"""The tool that lists datasets."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from pandas_mcp_core.tools.arguments import AtLeast
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Json, Reply, fits, most_that_fit
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.catalog import Dataset
from pandas_mcp_core.workspace.naming import key_of
from pandas_mcp_core.workspace.survey import Summary, limited

PAGE = 50
COLUMNS_LISTED = 60
PROBLEMS_LISTED = 5
# For all the reading in one call. Clients give up after a minute, and a listing should be far quicker than that.
SECONDS = 12.0

_AGAIN = "Call again to go on from there."
_NOT_LOADED = "Too large to read for a listing; read_metadata_tool describes it."


@tool(title="List datasets", read_only=True)
def list_datasets(
    workspace: Workspace,
    call: Call,
    search: Annotated[str | None, "Part of a dataset, file, folder or column name."] = None,
    offset: Annotated[int, AtLeast(0), "To continue a truncated reply: its next_offset."] = 0,
) -> Reply:
    """Lists the datasets, with row counts and column names: each file, sheet and SQLite table in the data folders
    (if there are none, the files opened so far) and each saved result. A dataset's name works as a table in SQL,
    and wherever a tool takes a path.
    """
    end = time.monotonic() + SECONDS
    notes: list[str] = []
    datasets = _all(workspace, call, notes)
    search = (search or "").strip().strip("*")
    matches = _matcher(search)
    listed = (
        _searched(workspace, call, datasets, matches, (end - time.monotonic()) * 2 / 3, notes) if search else datasets
    )
    is_complete = not notes

    page = listed[offset : offset + PAGE]
    summaries = workspace.survey.summaries(page, call, max(end - time.monotonic(), SECONDS / 6), count_rows=True)
    view = workspace.catalog.view(call, thorough=False)
    entries = [_entry(view.name_of(each), each, summaries.get(each), matches if search else None) for each in page]
    notes += view.index.problems[:PROBLEMS_LISTED]
    if not page and is_complete:
        notes.append(_why_empty(workspace, search, len(datasets), len(listed)))

    def build(shown: int, columns: int = COLUMNS_LISTED) -> Json:
        data: Json = {"status": "SUCCESS", "datasets": [_cut(entry, columns) for entry in entries[:shown]]}
        data |= {"total": len(listed), "truncated": offset + shown < len(listed) or not is_complete}
        if offset + shown < len(listed):
            data["next_offset"] = offset + shown
        return data | ({"notes": notes} if notes else {})

    limit = workspace.settings.max_reply_chars
    if (shown := most_that_fit(build, len(entries), limit)) or not entries or fits(build(1), limit):
        return Reply(build(shown))
    return Reply(build(1, most_that_fit(lambda columns: build(1, columns), COLUMNS_LISTED, limit)))


def _all(workspace: Workspace, call: Call, notes: list[str]) -> list[Dataset]:
    """In order, as far as there is time to open workbooks for their sheets' names."""
    # The folders are read under no time limit, because a part of them could give no names that hold.
    workspace.catalog.view(call)
    datasets: list[Dataset] = []
    with limited(call, SECONDS / 3) as part:
        # What was found before a time-out stays in the list.
        datasets.extend(workspace.catalog.view(part).datasets())
        workspace.survey.keep_only(datasets)
        return datasets
    notes.append(f"Not every workbook and database has been opened yet, so there are more datasets. {_AGAIN}")
    return datasets


def _matcher(search: str) -> Callable[[str], bool]:
    """Case and punctuation do not count, so `unit price` finds `Unit_Price`."""
    key, literal = key_of(search), search.casefold()
    return cache(lambda text: literal in text.casefold() or bool(key and key in key_of(text)))


def _searched(
    workspace: Workspace,
    call: Call,
    datasets: list[Dataset],
    matches: Callable[[str], bool],
    seconds: float,
    notes: list[str],
) -> list[Dataset]:
    """Those that match by name, then those that match by a column alone."""
    roots = [folder.resolve() for folder in workspace.settings.data_dirs]

    @cache
    def inside(folder: Path) -> str:
        return next((str(folder.relative_to(root)) for root in roots if folder.is_relative_to(root)), folder.name)

    def is_named(dataset: Dataset) -> bool:
        places = [f"{inside(dataset.path.parent)}/{dataset.path.name}"] if dataset.path else []
        # The longer names hold the data folder's own name, which would match everything.
        return any(map(matches, [*dataset.keys[:2], *places, dataset.sheet or ""]))

    named = dict.fromkeys(filter(is_named, datasets))
    rest = [dataset for dataset in datasets if dataset not in named]
    summaries = workspace.survey.summaries(rest, call, seconds, count_rows=False)
    if waiting := len(rest) - len(summaries):
        notes.append(f"The columns of {waiting:,} datasets have not been searched yet. {_AGAIN}")
    if too_big := [each.source for each, summary in summaries.items() if summary.too_big and summary.columns is None]:
        notes.append(
            f"The columns of {len(too_big):,} large datasets, such as {too_big[0]}, are searched only once "
            "read_metadata_tool has described them."
        )
    return [*named, *(each for each in rest if each in summaries and any(map(matches, summaries[each].columns or ())))]


def _entry(name: str, dataset: Dataset, summary: Summary | None, matches: Callable[[str], bool] | None) -> Json:
    known = summary or Summary()
    entry: Json = {
        "name": name,
        "source": str(dataset.path or "save_as"),
        "format": known.format,
        "sub_table": dataset.sheet,
        "row_count": known.row_count,
        "columns": known.columns,
    }
    where_they_apply = {
        "matching_columns": list(filter(matches, known.columns or ())) if matches else None,
        "made_by_model": dataset.path is None,
        "error": known.error,
        "note": f"There was no time to read it. {_AGAIN}" if summary is None else known.too_big and _NOT_LOADED,
    }
    return entry | {key: value for key, value in where_they_apply.items() if value}


def _cut(entry: Json, most: int) -> Json:
    if len(entry["columns"] or ()) <= most:
        return entry
    lists = {key: entry[key][:most] for key in ("columns", "matching_columns") if key in entry}
    return entry | lists | {"column_count": len(entry["columns"]), "note": "read_metadata_tool lists every column."}


def _why_empty(workspace: Workspace, search: str, datasets: int, listed: int) -> str:
    if listed:
        return f"The offset is past the end: there are {listed:,}."
    if datasets:
        return f'None of the {datasets:,} datasets has "{search[:100]}" in its name or columns. Try fewer letters.'
    if folders := workspace.settings.data_dirs:
        return f"There are no data files in {', '.join(map(str, folders))}."
    return (
        "The server has no data folder, so a file becomes a dataset once it has been opened by its full path, as with "
        "read_metadata_tool. Started with --data-dir, it lists whole folders."
    )
