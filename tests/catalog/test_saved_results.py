import pyarrow as pa
import pytest

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table


def numbers(rows):
    return Table(_core.Columns.from_arrow(pa.table({"n": list(range(rows))})))


def test_a_result_is_kept_under_a_name_that_suits_sql(workspace):
    first, empty = numbers(3), numbers(0)
    assert workspace.catalog.save("Top 10", first) == "top_10"
    assert workspace.gate.table("top_10") is first
    workspace.catalog.save("top_10", empty)
    assert workspace.gate.table("Top 10") is empty
    assert workspace.catalog.names() == ["top_10"]


@pytest.mark.parametrize("name", ["sales", "SALES", "sales_csv", "book", "book_b"])
def test_a_file_s_name_is_refused(data, served, name):
    data.csv("sales.csv")
    data.workbook("book.xlsx", "A", "B")
    with pytest.raises(Error, match=r"belongs to .*\.(csv|xlsx)"):
        served.catalog.save(name, numbers(1))
    assert served.catalog.names() == ["book_a", "book_b", "sales"]


@pytest.mark.parametrize("name", ["", "?!", "x" * 101])
def test_a_name_needs_letters(workspace, name):
    with pytest.raises(Error, match="letters or digits"):
        workspace.catalog.save(name, numbers(1))


def test_a_later_file_never_takes_a_result_s_place(data, served):
    served.catalog.save("top", table := numbers(3))
    data.csv("top.csv")
    with pytest.raises(Error, match=r"top_csv .*top_saved"):
        served.gate.table("top")
    assert served.gate.table("top_saved") is table


def test_memory_is_bounded_and_nothing_is_dropped(make_workspace):
    workspace = make_workspace(max_saved_size=100_000, cache_size=1)
    workspace.catalog.save("a", numbers(8000))
    workspace.catalog.save("a", kept := numbers(8001))
    for name, rows in (("b", 8000), ("a", 20_000)):
        with pytest.raises(Error, match="--max-saved-size"):
            workspace.catalog.save(name, numbers(rows))
    assert workspace.catalog.names() == ["a"]
    assert workspace.gate.table("a") is kept


async def test_tools_take_a_result(workspace, mcp):
    workspace.catalog.save("top", numbers(3))
    (listed,) = (await mcp.call("list_datasets"))["datasets"]
    assert (listed["name"], listed["row_count"], listed["made_by_model"]) == ("top", 3, True)
    described = await mcp.call("read_metadata_tool", file_path="top", sheet_name=0)
    assert (described["file_info"]["type"], described["data"]["rows"]) == ("saved", 3)
    counted = await mcp.call("interpret_column_data", file_path="top", column_names=["n"])
    assert counted["columns_interpretation"][0]["unique_count"] == 3
    refused = await mcp.call("read_metadata_tool", file_path="top", read_options={"header_row": 2})
    assert "saved result" in refused["message"]
