"""`export_result`: a dataset or the whole result of a statement, as a new file."""

import re
from pathlib import PurePath
from typing import Annotated, Literal, get_args

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.report.page import Report
from pandas_mcp_core.report.preview import markdown
from pandas_mcp_core.table import Table
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.reply import Json, Reply, most_that_fit
from pandas_mcp_core.tools.sql import run, warnings_of
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.outputs import OutputFile

Format = Literal["csv", "xlsx", "parquet", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)

PREVIEW_ROWS = 10
# Past this, a browser takes many seconds and gigabytes to open a report.
HEAVY_REPORT_BYTES = 200 << 20
# Of a source's name, in a file name made from it. A character may take four bytes.
STEM_CHARS = 50
# Separators, and what some system would refuse in a name or show deceptively. The file may be sent anywhere.
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


@tool(title="Export a result", read_only=False)
def export_result(
    workspace: Workspace,
    call: Call,
    source: Annotated[str | None, "A dataset name or file path."] = None,
    sql: Annotated[str | None, "In place of source: a statement as for query."] = None,
    format: Annotated[Format | None, "Default: the filename's extension, or else csv."] = None,
    filename: Annotated[str | None, "A bare name, with no folder. No file is ever replaced."] = None,
) -> Reply:
    """Write every row of a dataset or SQL result to a new file. Give the user its path and any warnings.

    xlsx suits Excel, parquet keeps types, and html is a sortable offline report that comes with a markdown preview.
    """
    if (source is None) == (sql is None):
        raise Error("invalid_argument", "Give either source (a dataset name or path) or sql, and not both.")
    label = PurePath(source).name if source else None
    format, name = _format_and_name(format, (filename or "").strip(), label)
    if source:
        table = workspace.gate.table(source, call=call)
        of_reading = table.warnings
    else:
        result = run(workspace, call, sql or "")
        table, of_reading = result.rows, warnings_of(result)
    if not table.columns:
        raise Error("invalid_argument", f"{label or 'The result'} has no columns, so there is nothing to export.")
    rows = min(table.row_count, workspace.settings.max_export_rows or table.row_count)

    warnings = []
    if rows < table.row_count:
        warnings.append(
            f"Only the first {rows:,} of {table.row_count:,} rows were written, which is the limit that "
            "--max-export-rows sets. Filter or aggregate to get fewer."
        )
    with workspace.outputs.create(name) as file:
        if format == "html":
            title = PurePath(name).stem.replace("_", " ") if filename else label or "Query result"
            report = Report(title, None if label == title else label, sql, table, rows)
            file.write(report.opening())
            warnings += _write_rows(call, table, rows, "report_rows", file) + of_reading
            file.write(report.closing(warnings))
        else:
            warnings += _write_rows(call, table, rows, format, file) + _lost_units(table) + of_reading
        call.raise_if_cancelled()
    size = file.path.stat().st_size
    if format == "html" and size > HEAVY_REPORT_BYTES:
        warnings.insert(0, f"At {size >> 20:,} MB the report is slow to open. Filter or aggregate it, or use csv.")

    reply: Json = {
        "status": "SUCCESS",
        "path": str(file.path),
        "format": format,
        "rows_written": rows,
        "row_count": table.row_count,
        "column_count": len(table.columns),
        "truncated": rows < table.row_count,
        "size_bytes": size,
    }
    return Reply(_completed(reply, warnings, table, workspace.settings.max_reply_chars))


def _format_and_name(format: Format | None, filename: str, label: str | None) -> tuple[Format, str]:
    if not filename:
        stem = "_".join(re.findall(r"[^\W_]+", _without_extension(label or "query")))[:STEM_CHARS]
        return format or "csv", f"{stem}_export.{format or 'csv'}".lstrip("_")
    if found := _NOT_IN_NAMES.search(filename) or re.match(r"\.", filename):
        raise Error(
            "invalid_argument",
            f"The filename cannot {'start with' if found[0] == '.' else 'hold'} {found[0]!r}. Give a bare name such "
            'as "sales.csv", with no folder: the file goes to the output folder.',
        )
    extension = PurePath(filename).suffix[1:].lower()
    if extension not in (*FORMATS, *_core.DATA_EXTENSIONS):
        return format or "csv", f"{filename.rstrip('.')}.{format or 'csv'}"
    for known in FORMATS:
        if extension == known and format in (None, known):
            return known, filename
    cause = f"the format is {format}" if format else f"the formats are {', '.join(FORMATS)}"
    raise Error("invalid_argument", f"The filename ends in .{extension}, but {cause}. Leave the extension out.")


def _without_extension(label: str) -> str:
    """Also where a sheet follows it."""
    return re.sub(rf"(\.({'|'.join(_core.DATA_EXTENSIONS)}))+(?=#|$)", "", label, flags=re.IGNORECASE)


def _write_rows(
    call: Call, table: Table, rows: int, format: Literal["csv", "xlsx", "parquet", "report_rows"], file: OutputFile
) -> list[str]:
    file.flush()
    progress = _core.Progress()
    with call.following(progress, f"Writing {rows:,} rows"):
        try:
            return _core.write_table(table._columns, rows, format, file.fileno(), progress)
        finally:
            call.raise_if_cancelled()


def _lost_units(table: Table) -> list[str]:
    return [f'Column "{name}": numbers are written without their unit, {unit}.' for name, unit in table.units.items()]


def _completed(reply: Json, warnings: list[str], table: Table, limit: int) -> Json:
    """Warnings take the room first, and then the preview, so that `truncated` only ever speaks of the file."""

    def warned(count: int) -> Json:
        more = [f"{len(warnings) - count:,} more warnings do not fit in the reply."] * (count < len(warnings))
        return reply | {"warnings": warnings[:count] + more}

    whole = warned(most_that_fit(warned, len(warnings), limit))
    if reply["format"] != "html":
        return whole

    def previewed(lines: int) -> Json:
        return whole | {"preview": markdown(table, lines - 1, reply["rows_written"])} if lines else whole

    return previewed(most_that_fit(previewed, min(reply["rows_written"], PREVIEW_ROWS) + 1, limit))
