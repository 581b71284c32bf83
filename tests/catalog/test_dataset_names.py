import gzip
import os
import random
import sys

import duckdb
import pytest

from harness import write_workbook
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace.naming import spelled


def refusal(workspace, source, **arguments):
    with pytest.raises(Error) as caught:
        workspace.gate.table(source, **arguments)
    return caught.value.message


def test_a_name_is_the_stem_with_the_sheet_or_table(data, marks):
    data.csv("orders.csv")
    data.parquet("deep/down/events.parquet")
    data.workbook("single.xlsx", "Sheet1")
    data.workbook("book.xlsx", "Q1", "Q 2")
    data.database("shop.db", "stock")
    assert marks() == {
        "book_q1": "book.xlsx#Q1",
        "book_q_2": "book.xlsx#Q 2",
        "events": "deep/down/events.parquet",
        "orders": "orders.csv",
        "shop_stock": "shop.db#stock",
        "single": "single.xlsx#Sheet1",
    }


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("Sales Report (final).CSV", "sales_report_final"),
        ("2024-01.csv", "_2024_01"),
        ("order.csv", "order_"),
        ("v1.2.csv", "v1_2"),
        ("Ventes e\u0301te\u0301.csv", "ventes_été"),
        ("बिक्री.csv", "बिक्री"),
        ("売上.csv", "売上"),
        ("a#b.csv", "a_b"),
        ("€.csv", "data"),
    ],
)
def test_names_need_no_quotes_in_sql(data, marks, file, name):
    data.csv(file)
    assert list(marks()) == [name]
    assert duckdb.connect().sql(f"with {name} as (select 7 as n) select {name}.n from {name}").fetchall() == [(7,)]


def test_no_keyword_is_left_as_a_name():
    engine = duckdb.connect()
    for (keyword,) in engine.sql("select keyword_name from duckdb_keywords()").fetchall():
        assert engine.extract_statements(f"select {spelled(keyword)}.a from {spelled(keyword)} join b using (a)")


def test_a_name_may_be_typed_as_the_file_spells_it(data, served):
    data.csv("2024 Sales.csv")
    spellings = ["2024 Sales", "2024_sales", " _2024_SALES ", '"2024-sales"', "2024_sales_csv", "2024 Sales.csv"]
    assert len({id(served.gate.table(each)) for each in spellings}) == 1


def test_a_packed_file_loses_both_extensions(data, marks):
    data.place("sales.csv.gz").write_bytes(gzip.compress(b"mark,n\npacked,1\n"))
    assert marks() == {"sales": "packed"}
    data.csv("sales.csv")
    assert marks() == {"sales_csv": "sales.csv", "sales_csv_gz": "packed"}


def test_collisions_add_the_extension_and_then_the_folder(data, marks):
    data.parquet("sales.parquet")
    for folder in ("north", "2023/q1", "2024/q1"):
        data.csv(f"{folder}/sales.csv")
    assert marks() == {
        "sales_parquet": "sales.parquet",
        "sales_csv_north": "north/sales.csv",
        "sales_csv_2023_q1": "2023/q1/sales.csv",
        "sales_csv_2024_q1": "2024/q1/sales.csv",
    }


def test_a_sheet_collides_with_a_file(data, marks):
    data.workbook("sales.xlsx", "Q1", "Q2")
    data.csv("sales_q1.csv")
    assert marks() == {"sales_q1_xlsx": "sales.xlsx#Q1", "sales_q2": "sales.xlsx#Q2", "sales_q1_csv": "sales_q1.csv"}


def test_files_in_two_data_folders_collide(tmp_path, make_workspace):
    for folder in ("east", "west"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "sales.csv").write_text("a\n1\n")
    workspace = make_workspace(data_dirs=(tmp_path / "east", tmp_path / "west", tmp_path / "east"))
    assert workspace.catalog.names() == ["sales_csv_east", "sales_csv_west"]


def test_an_ambiguous_name_lists_the_choices(data, served):
    csv, parquet = data.csv("sales.csv"), data.parquet("sales.parquet")
    assert f"sales_csv ({csv}), sales_parquet ({parquet})" in refusal(served, "sales")


def test_a_workbook_s_own_name_needs_a_sheet(data, served):
    data.workbook("book.xlsx", "Q1", "Q2")
    message = refusal(served, "book")
    assert "book_q1" in message
    assert "book_q2" in message
    assert served.gate.table("book", "Q2") is served.gate.table("book#Q2") is served.gate.table("book_q2")
    assert served.gate.read("book", every_sheet=True).sheets == ["Q1", "Q2"]
    assert served.gate.read("book_q2", every_sheet=True).sheets == ["Q2"]
    assert "names the sheet 'Q2'" in refusal(served, "book_q2", sheet="Q1")
    assert "names the sheet 'Q2'" in refusal(served, "book_q2#Q1")


def test_the_only_sheet_or_table_answers_to_both_names(data, served):
    data.workbook("book.xlsx", "Data")
    data.database("shop.db", "stock")
    assert served.gate.table("book_data") is served.gate.table("book", 0)
    assert served.gate.table("shop") is served.gate.table("shop_stock")


@pytest.mark.parametrize("filled", ["Sheet1", "Sheet3"])
async def test_blank_sheets_leave_the_workbook_s_name_to_the_filled_one(data, client, parses, filled):
    sheets = {"Sheet1": [], "Sheet2": [], "Sheet3": [], filled: [["mark", "amount"], [filled, 1]]}
    write_workbook(data.place("book.xlsx"), sheets)
    for _ in range(2):
        assert (await client.call("query", sql="from book"))["rows"] == [[filled, 1]]
    assert len(parses.seen) == 3
    write_workbook(data.place("book.xlsx"), sheets | {"Sheet2": [["a header alone"]]})
    assert "book_sheet2" in (await client.call("query", sql="from book"))["message"]


def test_twins_keep_their_names_as_others_come(data, marks):
    data.csv("a b.csv")
    data.csv("a_b.csv")
    before = marks()
    data.csv("a  b.csv")
    assert len(before) == 2
    assert before.items() < marks().items()


@pytest.mark.parametrize("seed", range(8))
def test_every_table_has_a_name_that_means_it_alone(data, marks, seed):
    seeded, expected = random.Random(seed), set()
    stems, folders = ["a", "a_b", "a b", "a_csv", "a_b_csv", "a_csv_b", "a_xlsx"], ["", "b/", "csv/", "b/b/", "a/b/"]
    for stem in {seeded.choice(folders) + seeded.choice(stems) for _ in range(14)}:
        data.csv(f"{stem}.csv")
        expected.add(f"{stem}.csv")
        if sheets := seeded.sample(["b", "b!", "csv", "b csv"], seeded.randrange(3)):
            data.workbook(f"{stem}.xlsx", *sheets)
            expected |= {f"{stem}.xlsx#{sheet}" for sheet in sheets}
    assert sorted(marks().values()) == sorted(expected)


@pytest.mark.parametrize(
    ("asked", "hint"),
    [("ordres", "orders"), ("stock", "depot_stock"), ("budget_q3", "budget_q"), ("budgt_q1", "budget_q1")],
)
def test_an_unknown_name_gets_the_nearest(data, served, asked, hint):
    data.csv("orders.csv")
    data.workbook("budget.xlsx", "Q1", "Q2")
    data.database("depot.db", "stock", "sites")
    assert f'named "{asked}". Did you mean {hint}' in refusal(served, asked)


def test_a_name_like_no_other_gets_the_list(data, served, workspace):
    data.csv("orders.csv")
    assert "There are: orders." in refusal(served, "zzz")
    assert "no datasets yet" in refusal(workspace, "zzz")


def test_a_file_name_never_stands_for_another_file(data, served):
    data.csv("old/sales.csv")
    message = refusal(served, "sales.csv")
    assert "does not exist" in message
    assert "The dataset sales is " in message


async def test_names_work_in_tools(data, client):
    data.workbook("book.xlsx", "Q1", "Q2")
    described = await client.call("read_metadata_tool", file_path="book_q2")
    assert [sheet["name"] for sheet in described["data"]["sheets"]] == ["Q2"]
    counted = await client.call("interpret_column_data", file_path="book_q2", column_names=["mark"])
    assert counted["columns_interpretation"][0]["unique_values_with_counts"] == [["book.xlsx#Q2", 1]]
    ran = await client.call("run_pandas_code_tool", file_path="book_q1", code="df.mark[0] + load('book_q2').mark[0]")
    assert ran["content"] == ["book.xlsx#Q1book.xlsx#Q2"]


async def test_names_work_in_sql_and_load_only_their_own_tables(data, client, parses):
    for file in ("2024.csv", "order.csv", "été.csv", "unused.csv", "twin.csv"):
        data.csv(file)
    data.parquet("twin.parquet")
    sql = 'select _2024.mark, order_.mark, "Été".mark from _2024, order_, "Été"'
    assert (await client.call("query", sql=sql))["rows"] == [["2024.csv", "order.csv", "été.csv"]]
    assert len(parses.seen) == 3
    assert "twin_parquet" in (await client.call("query", sql="from twin"))["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
async def test_a_file_name_that_is_not_utf8(data, client):
    data.place(os.fsdecode(b"caf\xe9.csv")).write_text("a\n1\n")
    (listed,) = (await client.call("list_datasets"))["datasets"]
    assert (await client.call("read_metadata_tool", file_path=listed["name"]))["data"]["rows"] == 1
