"""Workbooks of every kind give the values that a spreadsheet program shows."""

import datetime as dt
import io
import random

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from msoffcrypto.format.ooxml import OOXMLFile

import pandas_mcp_core as pmc
from formats.workbooks import DIV_0, KINDS, cells, edit_member, write, write_ods

SHEET_1 = "xl/worksheets/sheet1.xml"


@pytest.fixture(params=KINDS)
def path(request, tmp_path):
    return tmp_path / f"book.{request.param}"


def values(table):
    return pa.table(table).to_pydict()


@pytest.mark.parametrize("epoch_1904", [False, True])
def test_every_type_comes_back(path, epoch_1904):
    rng = random.Random(1)

    def moment():
        return dt.datetime(1905, 1, 1) + dt.timedelta(seconds=rng.randrange(200 * 365 * 86400))

    makers = {
        "int64": lambda: rng.randrange(-(10**15), 10**15),
        "float64": lambda: rng.randrange(10**9) / 1000,
        "string": lambda: rng.choice(["Zoë", "東京", "a < b & c", "two\nlines", "😀"]),
        "boolean": lambda: rng.random() < 0.5,
        "date": lambda: moment().date(),
        "datetime": moment,
        "time": lambda: moment().time(),
        "duration": lambda: dt.timedelta(seconds=rng.randrange(5 * 86400)),
    }
    columns = {name: [make() if rng.random() < 0.9 else None for _ in range(60)] for name, make in makers.items()}
    write(path, {"Data": [list(columns), *zip(*columns.values(), strict=True)]}, epoch_1904=epoch_1904)
    table = pmc.read_table(path)
    assert (table.column_types, table.warnings) == (list(makers), [])
    assert values(table) == columns


def test_error_cells_are_missing_and_named(path):
    table = pmc.read_table(write(path, {"S": [["item", "ratio"], ["a", 0.5], ["b", DIV_0], ["c", 2]]}))
    assert values(table)["ratio"] == [0.5, None, 2]
    assert table.warnings == ["Read as missing: 1 error cell (B3) such as #DIV/0! or #N/A."]


@pytest.mark.parametrize("error", [b"#SPILL!", b"#CALC!", b"#ERROR!"])
def test_newer_errors_are_missing_too(tmp_path, error):
    path = write(tmp_path / "book.xlsx", {"S": [["ratio", "item"], [0.5, "a"], [DIV_0, "b"], [2, "c"]]})
    table = pmc.read_table(edit_member(path, SHEET_1, b"#DIV/0!", error))
    assert values(table) == {"ratio": [0.5, None, 2], "item": ["a", "b", "c"]}
    assert "1 error cell" in table.warnings[0]


def test_a_mixed_column_keeps_every_value(path):
    mixed = [1, 2.5, "soon", dt.date(2024, 3, 1), True]
    table = pmc.read_table(write(path, {"S": [["id", "note"], *enumerate(mixed)]}))
    assert values(table)["note"] == ["1", "2.5", "soon", "2024-03-01", "true"]
    assert "Kept as text" in table.warnings[0]


def test_numbers_typed_as_text_join_real_ones(path):
    table = pmc.read_table(
        write(path, {"S": [["id", "n", "zip"], [1, 10, "01234"], [2, "20", "00501"], [3, "n/a", 9]]})
    )
    assert values(table) == {"id": [1, 2, 3], "n": [10, 20, None], "zip": ["01234", "00501", "9"]}


def test_hidden_and_empty_sheets_are_listed_as_such(path):
    write(path, {"Old": [["x"], [1]], "Now & then": [["y"], [2]], "Blank": []}, hidden=["Old"])
    listed = [(each["name"], each["kind"], each["hidden"]) for each in pmc.read_metadata(path)["data"]["sheets"]]
    assert listed == [("Old", "sheet", True), ("Now & then", "sheet", False), ("Blank", "empty", False)]
    assert values(pmc.read_table(path)) == {"y": [2]}
    assert values(pmc.read_table(path, "old")) == {"x": [1]}
    with pytest.raises(pmc.Error, match="Now & then"):
        pmc.read_table(path, "Later")


def test_the_default_sheet_is_no_chart(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$A$2:$A$3"})
        book.add_chartsheet("Picture").set_chart(chart)
        book.add_worksheet("Data").write_column(0, 0, ["n", 1, 2])
    assert [sheet["kind"] for sheet in pmc.read_metadata(path)["data"]["sheets"]] == ["chart", "sheet"]
    assert values(pmc.read_table(path)) == {"n": [1, 2]}


def test_rows_keep_their_numbers_across_gaps(path):
    rows = cells([["item", "n"], ["a", 1], [], ["b", DIV_0], ["c", 3]])
    sheets = {"First": [["x"], [1]], "S": {(row + 300, column + 3): value for (row, column), value in rows.items()}}
    table = pmc.read_table(write(path, sheets), "S")
    assert values(table) == {"item": ["a", "b", "c"], "n": [1, None, 3]}
    assert (table.info["header_row"], table.info["set_aside"][0]["rows"]) == (301, [303])
    assert "(E304)" in table.warnings[0]


def test_merged_headers_name_each_column_below(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for area, text in {"A1:A2": "Region", "B1:C1": "Sales", "D1:E1": "Costs"}.items():
            sheet.merge_range(area, text)
        sheet.write_row("B2", ["Q1", "Q2", "Q1", "Q2"])
        for row, region in enumerate(["North", "South", "East"], 2):
            sheet.write_row(row, 0, [region, row, 7, 11, 13])
    assert pmc.read_table(path).columns == ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]


def test_formulas_give_their_saved_results(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["twice"])
        sheet.write_formula(1, 0, "=2*0", None, 0)
        sheet.write_formula(2, 0, "=2*4", None, 8)
    table = pmc.read_table(path)
    assert (values(table), table.warnings) == ({"twice": [0, 8]}, [])


def test_formulas_that_were_never_computed_get_a_warning(tmp_path):
    book = openpyxl.Workbook()
    for row in (rows := [["n", "twice"], [1, "=A2*2"], [2, "=A3*2"]]):
        book.active.append(row)
    book.save(no_result := tmp_path / "none.xlsx")
    assert values(pmc.read_table(no_result))["twice"] == [None, None]
    zero = write(tmp_path / "zero.xlsx", {"S": rows})
    blank = write(tmp_path / "blank.xls", {"S": [rows[0], *([n, xlwt.Formula(text[1:])] for n, text in rows[1:])]})
    ods = write(tmp_path / "none.ods", {"S": [rows[0], [1, 99], [2, 99]]})
    edit_member(ods, "content.xml", b'office:value-type="float" office:value="99"', b'table:formula="of:=1"')
    for path in no_result, zero, blank, ods:
        (warning,) = pmc.read_table(path).layout_warnings
        assert "2 formulas (B2, B3) with no saved result" in warning


def test_ods_repeats_spaces_and_comments(tmp_path):
    header = "".join(f"<table:table-cell><text:p>{name}</text:p></table:table-cell>" for name in "abc")
    text = '<text:p>x<text:s text:c="2"/><text:span>y</text:span>&#233;<text:tab/>z</text:p>'
    row = f"""
        <table:table-cell office:value-type="string">
            <office:annotation><text:p>a comment</text:p></office:annotation>{text}
        </table:table-cell>
        <table:table-cell table:number-columns-repeated="2" office:value-type="percentage" office:value="0.5">
            <text:p>50%</text:p>
        </table:table-cell>
        <table:table-cell table:number-columns-repeated="16381"/>"""
    rows = f"""<table:table-header-rows><table:table-row>{header}</table:table-row></table:table-header-rows>
        <table:table-row table:number-rows-repeated="3">{row}</table:table-row>
        <table:table-row table:number-rows-repeated="1048572"><table:table-cell/></table:table-row>"""
    table = pmc.read_table(write_ods(tmp_path / "book.ods", f'<table:table table:name="S">{rows}</table:table>'))
    assert (values(table), table.warnings) == ({"a": ["x  yé\tz"] * 3, "b": [0.5] * 3, "c": [0.5] * 3}, [])


def test_a_sheet_that_ends_too_soon_is_an_error(tmp_path):
    path = write(tmp_path / "book.ods", {"S": [["n"], [1]]})
    ending = b"</table:table></office:spreadsheet></office:body></office:document-content>"
    with pytest.raises(pmc.Error, match="damaged or truncated"):
        pmc.read_table(edit_member(path, "content.xml", ending, b""))


def test_a_password_is_named_as_the_cause(tmp_path):
    write(xlsx := tmp_path / "locked.xlsx", {"S": [[n, str(n)] for n in range(300)]})
    plain = OOXMLFile(io.BytesIO(xlsx.read_bytes()))
    with xlsx.open("wb") as locked:
        plain.encrypt("secret", locked)
    ods = write_ods(tmp_path / "locked.ods", "", manifest="<manifest:encryption-data/>")
    # The oldest scheme: a FilePass record of type 0, here in place of the record that names the writer.
    xls = write(tmp_path / "locked.xls", {"S": [["n"], [1]]})
    xls.write_bytes(xls.read_bytes().replace(b"\x5c\x00\x70\x00No", b"\x2f\x00\x70\x00\0\0"))
    for path in xlsx, ods, xls:
        with pytest.raises(pmc.Error, match="password-protected"):
            pmc.read_table(path)
