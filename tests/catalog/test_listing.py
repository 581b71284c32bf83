import time

import pytest

from harness import write_csv
from pandas_mcp_core import _core
from pandas_mcp_core.tools import catalog
from pandas_mcp_core.workspace import survey


def by_name(reply):
    return {each["name"]: each for each in reply["datasets"]}


async def test_each_dataset_is_described(data, client):
    csv, book = data.csv("orders.csv"), data.workbook("book.xlsx", "A", "B")
    shape = {"row_count": 1, "columns": ["mark", "amount"]}
    assert (await client.call("list_datasets")).data == {
        "status": "SUCCESS",
        "datasets": [
            {"name": "book_a", "source": str(book), "format": "excel", "sub_table": "A", **shape},
            {"name": "book_b", "source": str(book), "format": "excel", "sub_table": "B", **shape},
            {"name": "orders", "source": str(csv), "format": "csv", "sub_table": None, **shape},
        ],
        "total": 3,
        "truncated": False,
    }


@pytest.mark.parametrize("limit", [1000, 40_000])
async def test_pages_cover_every_dataset_once(data, connect, limit):
    names = [data.csv(f"t{number:03}.csv").stem for number in range(60)]
    seen, offset = [], 0
    async with connect(data_dirs=(data.path,), max_reply_chars=limit) as mcp:
        while offset is not None:
            reply = await mcp.call("list_datasets", offset=offset)
            seen += by_name(reply)
            offset = reply.data.get("next_offset")
            assert (reply["total"], reply["truncated"]) == (60, offset is not None)
        assert "past the end" in (await mcp.call("list_datasets", offset=60))["notes"][0]
    assert seen == names


async def test_a_wide_table_lists_some_columns_and_is_searched_in_all(data, connect):
    write_csv(data.place("wide.csv"), [[f"a_long_column_name_{n}" for n in range(500)], range(500)])
    async with connect(data_dirs=(data.path,), max_reply_chars=1000) as mcp:
        (wide,) = (await mcp.call("list_datasets", search="name_499"))["datasets"]
    assert (wide["column_count"], wide["matching_columns"]) == (500, ["a_long_column_name_499"])


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("ORDERS", ["orders"]),
        ("orders.csv", ["orders"]),
        ("unit price", ["orders"]),
        ("price", ["prices", "orders"]),
        ("archive", ["prices"]),
        ("*.xlsx", ["book_costs", "book_plan"]),
        ("plan", ["book_plan"]),
        ("€", ["prices"]),
        ("data", []),
    ],
)
async def test_search_by_file_folder_sheet_or_column(data, client, search, names):
    data.csv("orders.csv", "Unit_Price")
    data.csv("archive/prices.csv", "net €")
    data.workbook("book.xlsx", "Costs", "Plan")
    assert list(by_name(await client.call("list_datasets", search=search))) == names


async def test_listing_keeps_no_table_and_reads_each_once(data, served, client, parses):
    path = data.csv("a.csv")
    served.gate.table(data.csv("loaded.csv"))
    size = served.gate.cache.size
    for search in ("", "amount", ""):
        assert (await client.call("list_datasets", search=search))["total"] == 2
    assert (len(parses.seen), served.gate.cache.size) == (2, size)
    path.write_text("x,y\n1,2\n3,4\n")
    assert by_name(await client.call("list_datasets"))["a"]["row_count"] == 2


async def test_read_options_hold_in_the_listing(data, client):
    data.csv("a.csv")
    await client.call("list_datasets")
    await client.call("read_metadata_tool", file_path="a", read_options={"header_row": 0})
    assert by_name(await client.call("list_datasets"))["a"]["row_count"] == 2


async def test_unreadable_files_are_listed_with_their_reasons(data, connect):
    data.csv("good.csv")
    data.place("empty.csv").touch()
    data.place("scan.xlsx").write_bytes(b"%PDF-1.7")
    data.place("huge.csv").write_text("a\n" * 10_000)
    async with connect(data_dirs=(data.path,), max_file_size=10_000) as mcp:
        listed = by_name(await mcp.call("list_datasets"))
        assert listed.pop("good")["row_count"] == 1
        for name, reason in {"empty": "is empty", "scan": "PDF", "huge": "--max-file-size"}.items():
            assert reason in listed[name]["error"]
            assert reason in (await mcp.call("read_metadata_tool", file_path=name))["message"]
        data.workbook("scan.xlsx", "A")
        assert "error" not in by_name(await mcp.call("list_datasets"))["scan"]


async def test_large_files_are_not_read_to_be_listed(data, client, parses, monkeypatch):
    monkeypatch.setattr(survey, "LARGEST_COUNTED", 1)
    data.csv("text.csv")
    data.parquet("columns.parquet")
    reply = await client.call("list_datasets", search="amount")
    assert [(each["name"], each["row_count"]) for each in reply["datasets"]] == [("text", None)]
    assert "columns.parquet" in reply["notes"][0]
    assert parses.seen == []
    await client.call("read_metadata_tool", file_path="columns")
    assert by_name(await client.call("list_datasets", search="amount"))["columns"]["row_count"] == 1


async def test_a_slow_file_is_given_up_once(data, client, parses, monkeypatch):
    data.csv("slow.csv")
    time.sleep(0.03)
    monkeypatch.setattr(catalog, "SECONDS", 0.6)
    parses.before = lambda progress: time.sleep(1)
    assert "no time" in by_name(await client.call("list_datasets"))["slow"]["note"]
    assert "read_metadata_tool" in by_name(await client.call("list_datasets"))["slow"]["note"]
    assert len(parses.seen) == 1


async def test_a_search_that_runs_out_of_time_says_so_and_goes_on(data, client, monkeypatch):
    for number in range(12):
        data.workbook(f"book{number:02}.xlsx", "A")
    real = _core.Source
    monkeypatch.setattr(catalog, "SECONDS", 0.6)
    monkeypatch.setattr(_core, "Source", lambda *given, **named: time.sleep(0.04) or real(*given, **named))
    reply = await client.call("list_datasets", search="amount")
    assert reply["truncated"]
    assert "Call again" in reply["notes"][0]
    for _ in range(20):
        if not (reply := await client.call("list_datasets", search="amount"))["truncated"]:
            break
    assert (reply["total"], reply["truncated"]) == (12, False)


async def test_an_empty_listing_says_why(client, mcp):
    assert "no data files" in (await client.call("list_datasets"))["notes"][0]
    assert "--data-dir" in (await mcp.call("list_datasets"))["notes"][0]
