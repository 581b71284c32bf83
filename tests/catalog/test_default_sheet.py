import pytest

from harness import write_workbook

CALLS = {
    "query": lambda source: {"sql": f"select sum(amount) from '{source}'"},
    "aggregate": lambda source: {"source": source, "group_by": ["mark"]},
    "profile": lambda source: {"source": source, "columns": ["amount"]},
    "export_result": lambda source: {"source": source},
}


@pytest.mark.parametrize("tool", CALLS)
async def test_a_path_says_which_sheets_or_tables_it_left_out(data, client, tool):
    data.workbook("year.xlsx", "Jan", "Feb")
    data.database("year.db", "Feb", "Jan")
    data.workbook("single.xlsx", "Jan")

    async def warnings(source):
        reply = await client.call(tool, **CALLS[tool](source))
        assert not reply.is_error
        return " ".join(reply.data.get("warnings", ()))

    assert 'Only the sheet "Jan" was read; the file also has "Feb".' in await warnings("year.xlsx")
    assert 'Only the table "Feb" was read; the file also has "Jan".' in await warnings("year.db")
    assert [await warnings(each) for each in ("year.xlsx#Jan", "year_jan_xlsx", "single.xlsx")] == [""] * 3


def test_a_path_passes_over_blank_sheets(data, served):
    path = write_workbook(data.place("book.xlsx"), {"Sheet1": [], "Data": [["a", "b"], [1, 2]]})
    table = served.gate.table(path)
    assert (table.rows(5), table.warnings) == ([[1, 2]], [])
    assert served.gate.table(path, 0).columns == []


def test_the_default_sheet_is_one_object_and_one_parse(data, served, parses):
    path = data.workbook("year.xlsx", "Jan", "Feb")
    assert served.gate.table(path) is served.gate.table(path)
    assert served.gate.table(path, "Jan").rows(1) == served.gate.table(path).rows(1)
    assert parses.seen == [["Jan"]]
