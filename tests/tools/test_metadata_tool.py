from datetime import date

import pytest

import pandas_mcp_core as pmc
from harness import write_csv, write_workbook

TOOL = "read_metadata_tool"


def by_name(table):
    return {column["name"]: column for column in table["columns"]}


async def test_csv_shape_with_real_types_and_figures_over_all_rows(mcp, tmp_path):
    rows = [[n, "" if n >= 400 else n + 0.1, f"city {n // 100}", f"2024-01-{n % 28 + 1:02}"] for n in range(500)]
    path = write_csv(tmp_path / "a.csv", [["id", "price", "city", "day"], *rows])
    reply = await mcp.call(TOOL, file_path=path)
    assert (reply["status"], reply.is_error, reply["data"]["rows"]) == ("SUCCESS", False, 500)
    size = f"{path.stat().st_size / 1024:.1f}KB"
    assert reply["file_info"].items() >= {"type": "csv", "size": size, "delimiter": ","}.items()
    columns = by_name(reply["data"])
    assert [column["type"] for column in columns.values()] == ["int64", "float64", "string", "date"]
    assert columns["id"]["examples"] == [0, 1, 2]
    assert columns["id"]["stats"] == {"null_count": 0, "unique_count": 500, "min": 0, "max": 499, "mean": 249.5}
    assert (columns["price"]["stats"]["null_count"], columns["city"]["stats"]["unique_count"]) == (100, 5)
    assert all({"warnings", "suggested_operations"} <= column.keys() for column in columns.values())
    assert reply.data == pmc.read_metadata(path)


async def test_rows_are_records_and_the_dialect_is_detected(mcp, tmp_path):
    text = 'sep=;\nname;note\na;"two\nlines"\n' + "b;plain\n" * 3000 + "Zoë;naïve\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    reply = await mcp.call(TOOL, file_path=tmp_path / "a.csv", sample_rows=1)
    assert (reply["data"]["rows"], reply["file_info"]["delimiter"]) == (3002, ";")
    assert reply["data"]["sample_rows"] == [["a", "two\nlines"]]
    counted = await mcp.call("interpret_column_data", file_path=tmp_path / "a.csv", column_names=["name"])
    assert ["Zoë", 1] in counted["columns_interpretation"][0]["unique_values_with_counts"]


async def test_workbook_lists_every_sheet_with_exact_values(mcp, tmp_path):
    sheets = {"Sales": [["day", "x"], [date(2024, 3, 1), 0.1], [date(2024, 3, 2), 16777217.5]], "Later": [["a", "b"]]}
    reply = await mcp.call(TOOL, file_path=write_workbook(tmp_path / "a.xlsx", sheets))
    assert reply["file_info"].items() >= {"type": "excel", "sheet_count": 2, "sheet_names": ["Sales", "Later"]}.items()
    sales, later = reply["data"]["sheets"]
    assert (sales["name"], sales["rows"], later["name"], later["rows"]) == ("Sales", 2, "Later", 0)
    assert [column["examples"] for column in sales["columns"]] == [["2024-03-01", "2024-03-02"], [0.1, 16777217.5]]
    assert list(by_name(later)) == ["a", "b"]


@pytest.mark.parametrize(("suffix", "sheet"), [("", "Two"), ("", 1), ("", "1"), ("#Two", None), ("#1", "")])
async def test_ways_to_pick_a_sheet(mcp, tmp_path, suffix, sheet):
    book = write_workbook(tmp_path / "a.xlsx", {"One": [["a"], [1]], "Two": [["b"], [2]]})
    reply = await mcp.call(TOOL, file_path=f"{book}{suffix}", sheet_name=sheet)
    assert [sheet["name"] for sheet in reply["data"]["sheets"]] == ["Two"]
    counted = await mcp.call("interpret_column_data", file_path=f"{book}{suffix}", sheet_name=sheet, column_names=["b"])
    assert counted["columns_interpretation"][0]["unique_values_with_counts"] == [[2, 1]]


async def test_every_name_shown_is_accepted_by_the_other_tools(mcp, tmp_path):
    header = [" padded ", "", "last_updated", "Price (€)", "a;b--", "twin", "twin", "kind", 2024]
    book = write_workbook(tmp_path / "a.xlsx", {"S": [header, *[[n] * len(header) for n in range(1, 6)]]})
    names = list(by_name((await mcp.call(TOOL, file_path=book))["data"]["sheets"][0]))
    assert len(names) == len(header)
    counted = await mcp.call("interpret_column_data", file_path=book, column_names=names)
    assert [(item["column_name"], item["unique_count"]) for item in counted["columns_interpretation"]] == [
        (name, 5) for name in names
    ]
    assert (await mcp.call("run_pandas_code_tool", file_path=book, code="list(df)"))["content"] == [names]


@pytest.mark.parametrize("tool", [TOOL, "interpret_column_data"])
async def test_failures_keep_their_types_and_set_is_error(connect, tmp_path, tool):
    write_workbook(tmp_path / "book.xlsx", {"Only": [["a"], [1]]})
    (tmp_path / "torn.xlsx").write_bytes((tmp_path / "book.xlsx").read_bytes()[:900])
    (tmp_path / "empty.csv").touch()
    (tmp_path / "big.csv").write_text("a\n" * 60_000)
    (tmp_path / "a.exe").write_text("a\n1\n")
    more = {} if tool == TOOL else {"column_names": ["a"]}
    async with connect(max_file_size=100_000) as mcp:
        for name, sheet, error_type, words in [
            ("gone.csv", None, "INVALID_FILE_PATH", "does not exist"),
            ("a.exe", None, "INVALID_FILE_PATH", "data extension"),
            ("big.csv", None, "FILE_TOO_LARGE", "--max-file-size"),
            ("torn.xlsx", None, "DATA_ERROR", "torn.xlsx"),
            ("empty.csv", None, "DATA_ERROR", "empty"),
            ("book.xlsx", "Other", "DATA_ERROR", "Only"),
            ("book.xlsx", 7, "DATA_ERROR", "Only"),
            ("book.xlsx", -1, "DATA_ERROR", "Only"),
            ("book.xlsx", ["Only"], "INVALID_SHEET_NAME", "sheet_name must be text"),
        ]:
            reply = await mcp.call(tool, file_path=tmp_path / name, sheet_name=sheet, **more)
            assert (reply.is_error, reply["status"], reply["error_type"]) == (True, "ERROR", error_type), reply.text
            assert words in reply["message"]
            assert "Traceback" not in reply.text
        assert not (await mcp.call(tool, file_path=tmp_path / "book.xlsx", **more)).is_error


class TestReadOptions:
    @pytest.fixture
    def path(self, tmp_path):
        return write_csv(tmp_path / "a.csv", [["day", "n"], ["01/02/2024", 1], ["03/04/2024", 2]])

    @staticmethod
    async def first_day(mcp, path):
        reply = await mcp.call("interpret_column_data", file_path=path, column_names=["day"])
        return reply["columns_interpretation"][0]["unique_values_with_counts"][0][0]

    async def test_hold_in_every_tool_and_through_edits(self, mcp, path):
        assert await self.first_day(mcp, path) == "01/02/2024"
        await mcp.call(TOOL, file_path=path, read_options={"day_first": True})
        assert await self.first_day(mcp, path) == "2024-02-01"
        months = await mcp.call("run_pandas_code_tool", file_path=path, code="df.day.dt.month.tolist()")
        assert months["content"] == [[2, 4]]
        path.write_text("day,n\n05/06/2024,1\n")
        assert await self.first_day(mcp, path) == "2024-06-05"

    async def test_add_up_are_shown_and_can_be_cleared(self, mcp, path):
        for given, in_force in [
            ({"day_first": True}, {"day_first": True}),
            ('{"decimal": "."}', {"day_first": True, "decimal": "."}),
            (None, {"day_first": True, "decimal": "."}),
            ({"dayfirst": False}, {"day_first": False, "decimal": "."}),
            ({"day_first": None}, {"decimal": "."}),
            ({}, None),
            (None, None),
        ]:
            reply = await mcp.call(TOOL, file_path=path, read_options=given)
            assert reply["file_info"].get("read_options") == in_force

    @pytest.mark.parametrize("bad", [{"encoding": "klingon"}, {"skiprows": 1}, {"header_row": -1}, {"decimal": ";"}])
    async def test_bad_ones_are_refused_and_not_held(self, mcp, path, bad):
        reply = await mcp.call(TOOL, file_path=path, read_options=bad | {"day_first": True})
        assert reply["error_type"] == "INVALID_INPUT"
        assert await self.first_day(mcp, path) == "01/02/2024"

    async def test_of_one_sheet_leave_the_others_alone(self, mcp, tmp_path):
        book = write_workbook(tmp_path / "a.xlsx", {name: [["a", "b"], ["c", "d"], [1, 2]] for name in "AB"})
        await mcp.call(TOOL, file_path=book, read_options={"header_row": 1})
        await mcp.call(TOOL, file_path=book, sheet_name="B", read_options={"header_row": 2})
        reply = await mcp.call(TOOL, file_path=book)
        assert [list(by_name(sheet)) for sheet in reply["data"]["sheets"]] == [["a", "b"], ["c", "d"]]
