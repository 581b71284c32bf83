"""Formulas stay text, and what Excel cannot hold is kept in another form and named."""

import csv
import datetime as dt
import math
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from pandas_mcp_core.tools.export import export_result
from pandas_mcp_core.workspace.call import Call

FORMULAS = [
    "=1+1",
    "+1+1",
    "-1+1",
    "@SUM(A1)",
    '=CONCAT("a","b")',
    " =1+1",
    "\t=1+1",
    "\n=1+1",
    "＝1+1",
    "-A1",
    "+4930",
]
HARMLESS = ["-5", "-0.25", "-1,234.50", "-12%", "-", "a=b", "it's", "'=1"]

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def csv_rows(reply):
    with Path(reply["path"]).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def cells(reply):
    """The first column, below its name."""
    return openpyxl.load_workbook(reply["path"]).active["A"][1:]


@pytest.mark.parametrize("coded", [False, True])
def test_csv_guards_formulas_and_nothing_else(export, coded):
    texts = pa.array(HARMLESS + FORMULAS)
    reply = export({"note": texts.dictionary_encode() if coded else texts}, "csv")
    assert [cell for (cell,) in csv_rows(reply)] == ["note", *HARMLESS, *(f"'{text}" for text in FORMULAS)]
    (warning,) = reply["warnings"]
    assert warning.startswith('Column "note"')
    assert "(11 cells, from data row 9)" in warning


def test_csv_guards_column_names(export):
    reply = export({name: [1] for name in FORMULAS}, "csv")
    assert csv_rows(reply)[0] == [f"'{name}" for name in FORMULAS]
    assert '"=1+1"' in reply["warnings"][0]


def test_csv_leaves_negative_numbers_alone_but_not_negative_years(export):
    reply = export({"i": [-5], "f": [-1e-7], "d": [Decimal("-0.50")], "day": pa.array([-735_525], pa.date32())}, "csv")
    assert csv_rows(reply)[1] == ["-5", "-1e-7", "-0.50", "'-0044-03-15"]
    assert [warning.split('"')[1] for warning in reply["warnings"]] == ["day"]


def test_csv_quotes_what_a_spreadsheet_would_split_or_mistake(export):
    path = Path(export({"ID": ["a;=1", "b\t=1"]}, "csv")["path"])
    assert path.read_text() == '"ID"\n"a;=1"\n"b\t=1"\n'


@pytest.mark.parametrize(
    ("value", "cause"),
    [("01234", "leading zeros"), (10**15 + 1, "round to 15"), ("x" * 32_768, "longer than a cell")],
    ids=range(3),
)
def test_csv_says_what_a_spreadsheet_would_do_to_it(export, value, cause):
    reply = export({"a": [value]}, "csv")
    assert csv_rows(reply)[1] == [str(value)]
    assert cause in reply["warnings"][0]


def test_xlsx_keeps_formulas_as_unchanged_text(export):
    texts = [*FORMULAS, *HARMLESS, "#N/A", "007", "TRUE", "{=1}"]
    reply = export({"=name": texts, "n": [-5] * len(texts)}, "xlsx")
    sheet = openpyxl.load_workbook(reply["path"]).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=name", *texts]]
    assert all(cell.quotePrefix for cell in sheet["A"][: len(FORMULAS) + 1])
    assert (repr(sheet["B2"].value), sheet["B2"].data_type) == ("-5", "n")
    with zipfile.ZipFile(reply["path"]) as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")
    assert reply["warnings"] == []


@pytest.mark.parametrize(
    ("values", "expected", "cause"),
    [
        ([-999_999_999_999_999, 10**15 + 1, -(2**63)], [-999_999_999_999_999, "1000000000000001", str(-(2**63))], "15"),
        (pa.array([1, 2**64 - 1], pa.uint64()), [1, "18446744073709551615"], "15 digits"),
        (
            pa.array([Decimal("12.5"), Decimal("0.1234567890123456"), Decimal(10**15)], pa.decimal128(38, 18)),
            [12.5, "0.123456789012345600", "1000000000000000.000000000000000000"],
            "15 digits",
        ),
        ([1.5, math.inf, -math.inf], [1.5, "inf", "-inf"], "no infinity"),
        ([1.5, 5e-324], [1.5, "5e-324"], "near zero"),
        ([dt.date(1900, 1, 1), dt.date(1899, 12, 31)], [dt.datetime(1900, 1, 1), "1899-12-31"], "before 1900"),
        (pa.array([2_932_896, 2_932_897], pa.date32()), [dt.datetime(9999, 12, 31), "+10000-01-01"], "after 9999"),
        ([dt.datetime(1815, 6, 18, 11, 30)], ["1815-06-18 11:30:00"], "before 1900"),
        (
            [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, microsecond=1)],
            ["2024-01-01 00:00:00.000000", "2024-01-01 00:00:00.000001"],
            "finer than a millisecond",
        ),
        ([dt.timedelta(hours=30), dt.timedelta(minutes=-90)], [dt.timedelta(hours=30), "-01:30:00"], "negative"),
        (["", "a"], [None, "a"], "empty text"),
    ],
)
def test_xlsx_never_rounds_or_drops_in_silence(export, values, expected, cause):
    reply = export({"value": values}, "xlsx")
    assert [cell.value for cell in cells(reply)] == expected
    (warning,) = reply["warnings"]
    assert warning.startswith('Column "value"')
    assert cause in warning


def test_xlsx_shows_local_times_and_keeps_the_repeated_hour_apart(export):
    instants = [dt.datetime(2024, 10, 27, hour, 30, tzinfo=dt.UTC) for hour in (0, 1, 2)]
    reply = export({"at": pa.array(instants, pa.timestamp("s", "Europe/Berlin"))}, "xlsx")
    early, late, after = cells(reply)
    assert (early.value, late.value) == ("2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00")
    assert (after.value, after.number_format) == (
        dt.datetime(2024, 10, 27, 3, 30),
        'yyyy-mm-dd hh:mm:ss "Europe/Berlin"',
    )
    assert ["Europe/Berlin" in reply["warnings"][0], "occur twice" in reply["warnings"][1]] == [True, True]


def test_xlsx_gives_text_that_no_cell_holds_in_parts(export):
    longest, longer = "é" * 32_767, "🙂" * 40_000 + "end"
    reply = export({"body": [longest, longer], "n" * 33_000: [1, 2]}, "xlsx")
    book = openpyxl.load_workbook(reply["path"])
    assert [cell.value for cell in book["Data"]["A"]] == ["body", longest, "🙂" * 16_383]
    _, *parts = book["Long text"].values
    assert [part[:2] for part in parts] == [
        ("Data!B1", 1),
        ("Data!B1", 2),
        ("Data!A3", 1),
        ("Data!A3", 2),
        ("Data!A3", 3),
    ]
    assert "".join(part[2] for part in parts) == "n" * 33_000 + longer
    assert ['"Long text"' in warning for warning in reply["warnings"]] == [True, True]


def test_xlsx_continues_on_a_second_sheet(export):
    rows = 1_048_575 + 2
    reply = export({"n": pa.arange(0, rows)}, "xlsx")
    book = CalamineWorkbook.from_path(reply["path"])
    assert book.sheet_names == ["Data", "Data 2"]
    assert book.get_sheet_by_name("Data").end == (1_048_575, 0)
    assert book.get_sheet_by_name("Data 2").to_python() == [["n"], [rows - 2], [rows - 1]]
    assert (reply["rows_written"], reply["truncated"]) == (rows, False)
    assert "2 sheets" in reply["warnings"][0]


def test_xlsx_refuses_more_columns_than_a_sheet_has(workspace, dataset, export):
    one = pa.array([1])
    widest = {f"c{at}": one for at in range(16_384)}
    assert CalamineWorkbook.from_path(export(widest, "xlsx")["path"]).get_sheet_by_index(0).end == (1, 16_383)
    reply = export_result.run(workspace, Call(), {"source": dataset(widest | {"more": one}), "format": "xlsx"})
    assert "16,384 columns, and this result has 16,385" in reply.data["message"]
    assert len(list(workspace.outputs.folder.iterdir())) == 1


def test_xlsx_is_ready_to_read(export):
    reply = export({"id": [1] * 600 + [123_456_789_012_345], "at": [dt.datetime(2024, 1, 1)] * 601}, "xlsx")
    sheet = openpyxl.load_workbook(reply["path"]).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].font.bold) == ("A2", "A1:B602", True)
    assert sheet["A602"].number_format == "0"
    assert sheet.column_dimensions["A"].width > 15
    assert sheet.column_dimensions["B"].width > 19


def test_xlsx_keeps_control_characters_and_text_that_looks_like_their_escapes(export):
    texts = ["a\x00b", "a\rb", "_x0041_", " padded "]
    sheet = CalamineWorkbook.from_path(export({"a": texts}, "xlsx")["path"]).get_sheet_by_index(0)
    assert [text for (text,) in sheet.to_python()] == ["a", *texts]
