"""Sources, file names, limits, replies and failures of export_result."""

import errno
import os
import threading
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from harness import write_csv, write_workbook
from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.tools.export import export_result
from pandas_mcp_core.workspace.call import Call

READERS = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl"), "parquet": pd.read_parquet}
WRITERS = [*READERS, "report_rows"]


@pytest.fixture
def sales(tmp_path):
    (folder := tmp_path / "data").mkdir()
    return write_csv(folder / "sales.csv", [["n", "region"], *([n, "NS"[n % 2]] for n in range(1200))])


@pytest.fixture
def run(workspace):
    return lambda **arguments: export_result.run(workspace, Call(), arguments).data


async def test_a_statement_is_exported_whole_not_just_its_first_page(connect, sales):
    async with connect(data_dirs=(sales.parent,)) as mcp:
        reply = await mcp.call(
            "export_result", sql="SELECT n, -n AS minus FROM sales WHERE region = 'N' ORDER BY n DESC"
        )
    assert (reply["format"], reply["rows_written"], reply["truncated"]) == ("csv", 600, False)
    assert pd.read_csv(reply["path"]).to_numpy().tolist() == [[n, -n] for n in range(1198, -1, -2)]


@pytest.mark.parametrize("format", READERS)
def test_the_owners_limit_cuts_the_file_and_says_so(make_workspace, sales, format):
    arguments = {"source": str(sales), "format": format}
    reply = export_result.run(make_workspace(max_export_rows=7), Call(), arguments).data
    assert READERS[format](reply["path"]).equals(pd.read_csv(sales, nrows=7))
    assert (reply["rows_written"], reply["row_count"], reply["truncated"]) == (7, 1200, True)
    assert "--max-export-rows" in reply["warnings"][0]
    assert export_result.run(make_workspace(max_export_rows=1200), Call(), arguments).data["truncated"] is False


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({}, "sales_export.csv"),
        ({"format": "html"}, "sales_export.html"),
        ({"filename": "Q1 totals"}, "Q1 totals.csv"),
        ({"filename": "totals.XLSX"}, "totals.XLSX"),
        ({"filename": "v1.2", "format": "parquet"}, "v1.2.parquet"),
        ({"filename": "run.sh"}, "run.sh.csv"),
    ],
)
def test_the_name_and_the_format_agree(run, sales, workspace, arguments, name):
    reply = run(source=str(sales), **arguments)
    assert (Path(reply["path"]), reply["format"]) == (workspace.outputs.folder / name, name.split(".")[-1].lower())


def test_a_sheet_gives_its_name_to_the_file(run, tmp_path):
    book = write_workbook(tmp_path / "book.xlsx", {"One": [["a"], [1]], "Q1 (new)": [["b"], [2]]})
    path = Path(run(source=f"{book}#Q1 (new)")["path"])
    assert (path.name, path.read_text()) == ("book_Q1_new_export.csv", "b\n2\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *(
            ({"filename": name}, "bare name")
            for name in ("../a.csv", "sub/a", "..\\a", "C:a", "..", ".env", "a\0", "a\nb")
        ),
        ({"filename": "a" * 300}, "longer than"),
        ({"filename": "a.csv", "format": "xlsx"}, "the format is xlsx"),
        ({"filename": "a.json"}, "the formats are csv, xlsx, parquet, html"),
        ({"format": "pdf"}, "must be one of"),
        ({"sql": "SELECT 1"}, "not both"),
        ({"source": None}, "either source"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(run, sales, tmp_path, arguments, cause):
    assert cause in run(**{"source": str(sales)} | arguments)["message"]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [sales]


def test_a_file_outside_the_data_folders_is_not_exported(make_workspace, sales, tmp_path):
    outside = write_csv(tmp_path / "private.csv", [["a"], [1]])
    reply = export_result.run(make_workspace(data_dirs=(sales.parent,)), Call(), {"source": str(outside)})
    assert reply.data["error_type"] == "INVALID_FILE_PATH"


def test_not_even_the_source_is_replaced(make_workspace, sales):
    before = sales.read_bytes()
    arguments = {"source": str(sales), "filename": "sales.csv"}
    reply = export_result.run(make_workspace(output_dir=sales.parent), Call(), arguments).data
    assert (Path(reply["path"]).name, sales.read_bytes()) == ("sales_2.csv", before)


def test_what_the_reader_took_off_or_set_aside_is_said(run, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["item", "price", "price"], ["tea", "$1.50", 1], ["jam", "$2.00", 2]])
    warnings = "\n".join(run(source=str(path))["warnings"])
    assert 'Column "price": numbers are written without their unit, $.' in warnings
    assert "price_2" in warnings


@pytest.mark.parametrize("format", ["csv", "html"])
def test_a_long_reply_does_not_pass_for_a_cut_file(make_workspace, tmp_path, format):
    path = write_csv(tmp_path / "wide.csv", [[f"column {at}" for at in range(99)], *[["=" + "x" * 50] * 99] * 20])
    reply = export_result.run(make_workspace(max_reply_chars=1000), Call(), {"source": str(path), "format": format})
    assert (reply.data["truncated"], reply.data["rows_written"]) == (False, 20)
    assert format == "html" or reply.data["warnings"][-1].endswith("more warnings do not fit in the reply.")


def test_the_preview_is_markdown_in_which_cells_stay_text(export):
    texts = ["a|b", "![x](y.png)", "<b>two\nlines</b>", "_snake_case_ `$5`", None, *"abcdefg"]
    assert export({"the_name": texts, "n": range(12)}, "html")["preview"].splitlines() == [
        "| the_name | n |",
        "| --- | ---: |",
        r"| a\|b | 0 |",
        r"| !\[x\](y.png) | 1 |",
        r"| \<b\>two lines\</b\> | 2 |",
        r"| \_snake_case\_ \`\$5\` | 3 |",
        "|  | 4 |",
        *(f"| {letter} | {n} |" for n, letter in enumerate("abcde", 5)),
        "",
        "The first 10 of 12 rows.",
    ]


@pytest.mark.parametrize("format", WRITERS)
def test_a_writer_stops_once_it_is_cancelled(format):
    """The pipe is read only after the cancellation, so the writer cannot have finished before it."""
    columns = _core.Columns.from_arrow(pa.table({"n": pa.arange(0, 3_000_000)}))
    progress, (reading, writing) = _core.Progress(), os.pipe()

    def cancel_then_drain():
        with os.fdopen(reading, "rb") as pipe:
            pipe.read(1)
            progress.cancel()
            pipe.read()

    (watcher := threading.Thread(target=cancel_then_drain)).start()
    try:
        with pytest.raises(Error) as failure:
            _core.write_table(columns, 3_000_000, format, writing, progress)
    finally:
        os.close(writing)
        watcher.join()
    assert failure.value.kind == "cancelled"
    assert progress.done < progress.total


def test_a_cancelled_call_leaves_no_file(workspace, sales, monkeypatch):
    call, write = Call(), _core.write_table
    monkeypatch.setattr(_core, "write_table", lambda *arguments: call.cancel() or write(*arguments))
    assert export_result.run(workspace, call, {"source": str(sales)}).data["error_type"] == "CANCELLED"
    assert list(workspace.outputs.folder.iterdir()) == []


@pytest.mark.parametrize("rows", [1, 50_000])
@pytest.mark.parametrize("format", WRITERS)
def test_a_file_that_takes_no_bytes_fails_with_the_systems_reason(format, rows, sales):
    columns = _core.Columns.from_arrow(pa.table({"n": pa.arange(0, rows)}))
    with sales.open("rb") as read_only, pytest.raises(OSError, match=os.strerror(errno.EBADF)):
        _core.write_table(columns, rows, format, read_only.fileno(), _core.Progress())


def test_what_the_reader_set_aside_is_said_of_a_statement_too(run, tmp_path):
    (path := tmp_path / "costs.csv").write_text("item,n\na,1\nb,2\nTotal,3\n")
    reply = run(sql=f"FROM '{path}'")
    assert (reply["rows_written"], "Set aside row 4" in reply["warnings"][0]) == (2, True)
