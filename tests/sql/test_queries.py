"""What SQL can read, and that its answers are pandas' answers."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from harness import in_memory, write_workbook


def plain(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


async def test_a_group_by_over_mcp(db, orders):
    async with in_memory(db.workspace) as mcp:
        sql = "SELECT region, sum(quantity) AS units FROM orders GROUP BY 1 ORDER BY 1"
        answer = await mcp.call("query", sql=sql)
        assert (await mcp.call("query", sql="DROP TABLE orders")).is_error
    assert answer["rows"] == plain(orders.groupby("region", dropna=False)["quantity"].sum().reset_index())
    assert (answer["columns"], answer["column_types"]) == (["region", "units"], ["string", "int64"])
    assert (answer["row_count"], answer["truncated"]) == (6, False)
    assert answer["elapsed_ms"] > 0


def test_a_join_across_formats(db):
    db.write("sales.csv", "item,shop,units\n1,10,5\n2,20,7\n1,20,1\n")
    db.write("prices.parquet", pd.DataFrame({"item": [1, 2], "price": [2.5, 4.0]}))
    db.write("notes.json", '[{"item": 1, "note": "new"}]')
    write_workbook(db.data / "book.xlsx", {"Items": [["item", "name"], [1, "pen"], [2, "ink"]], "Other": [["a"], [1]]})
    with closing(sqlite3.connect(db.data / "crm.db")) as crm:
        crm.executescript("CREATE TABLE shops(shop, city); INSERT INTO shops VALUES (10, 'Oslo'), (20, 'Lima')")
    assert db.rows(
        "SELECT city, name, note, units * price FROM sales JOIN prices USING (item) JOIN book_items USING (item) "
        "JOIN crm_shops USING (shop) LEFT JOIN notes USING (item) ORDER BY ALL"
    ) == [["Lima", "ink", None, 28], ["Lima", "pen", "new", 2.5], ["Oslo", "pen", "new", 12.5]]
    assert db.rows("FROM 'book.xlsx#Other'") == [[1]]


def test_a_window(db, orders):
    sql = "SELECT id, sum(coalesce(quantity, 0)) OVER (PARTITION BY region ORDER BY id) FROM orders ORDER BY id"
    expected = orders["quantity"].fillna(0).groupby(orders["region"], dropna=False).cumsum()
    assert [row[1] for row in db.query(sql, offset=2500)["rows"]] == expected[2500:].tolist()


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT t ON k USING sum(v) GROUP BY g ORDER BY g",
        "pivot_wider t on k using sum(v) order by g;",
        "PIVOT 't.csv' /* é ON */ ON lower(k) || '' USING sum(v) GROUP BY g ORDER BY g -- USING",
        "PIVOT t ON k IN (SELECT k FROM keys ORDER BY k) USING sum(v) GROUP BY g ORDER BY g",
        "PIVOT t ON k IN ('a', 'b') USING sum(v) GROUP BY g ORDER BY g",
        "PIVOT (SELECT t.* FROM t JOIN keys ON t.k = keys.k) ON k USING sum(v) ORDER BY g",
        "WITH c AS (FROM t), p AS (PIVOT c ON k USING sum(v)) FROM p JOIN (VALUES (1), (2)) o(n) ON g = n "
        "SELECT p.* ORDER BY g",
        "FROM t PIVOT (sum(v) FOR k IN ('a', 'b')) ORDER BY g",
        "FROM t PIVOT (sum(v) FOR k IN ('a', 'b')) p JOIN (PIVOT t ON k GROUP BY g) q ON p.g = q.g "
        "SELECT p.* ORDER BY 1",
    ],
)
def test_pivots(db, sql):
    db.write("t.csv", "g,k,v\n1,a,1\n1,b,2\n2,a,3\n2,a,4\n")
    db.write("keys.csv", "k\na\nb\n")
    answer = db.query(sql)
    assert (answer["columns"], answer["rows"]) == (["g", "a", "b"], [[1, 1, 2], [2, 7, None]])


def test_only_the_tables_named_are_read(db, parses):
    for name in "abc":
        db.write(f"{name}.csv", "x\n1\n")
    assert db.rows("SELECT x AS b, 'c' FROM a -- JOIN c") == db.rows("SELECT x, 'c' FROM A") == [[1, "c"]]
    assert len(parses.seen) == 1


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT X FROM SALES", 1),
        ('SELECT "X" FROM main."Sales"', 1),
        ("SELECT a.x + b.x FROM Sales a, sALES b", 2),
        ("WITH Broken AS (SELECT 5) FROM BROKEN", 5),
        ("WITH sales AS (SELECT x + 1 AS x FROM sales) FROM sales", 2),
        ("WITH a AS (FROM sales), sales AS (SELECT 9) FROM a", 1),
        ("SELECT (WITH sales AS (SELECT 9) FROM sales) + x FROM sales", 10),
        ("WITH sales AS (SELECT 9) FROM main.sales", 1),
        (
            "WITH RECURSIVE broken(n) AS (FROM sales UNION SELECT 4 FROM broken) SELECT max(n) FROM broken",
            4,
        ),
        ("SELECT 1 WHERE 1 IN (FROM sales) ORDER BY (FROM sales) LIMIT (FROM sales)", 1),
        ("SELECT length('é') + sales.x FROM 'sales.csv'", 2),
        ("SELECT s.x FROM 'sales.csv' s JOIN sales ON sales.x = s.x", 1),
        ("SELECT sales.x FROM 'sales.csv' s JOIN sales USING (x) WHERE x IN (FROM 'sales.csv')", 1),
        ("SELECT column_name = 'x' FROM (DESCRIBE sales)", True),
        ("SELECT count FROM (SUMMARIZE sales)", 1),
        ("SELECT count(*) FROM (" + " UNION ALL ".join(["FROM sales"] * 300) + ")", 300),
    ],
    ids=lambda value: str(value)[:60],
)
def test_names_mean_what_they_mean_in_sql(db, sql, expected):
    db.write("sales.csv", "x\n1\n")
    db.write("broken.parquet", "not Parquet")
    assert db.rows(sql) == [[expected]]


def test_show_tables_lists_every_dataset(db):
    db.write("one.csv", "x\n1\n")
    db.write("two.csv", "x\n1\n")
    assert {"one", "two"} <= {name for (name,) in db.rows("SHOW TABLES")}


def test_paths_go_through_the_gate(db, tmp_path):
    inside = db.write("""a b/it's "odd".v2.csv""", "x;y\n1,5;2\n3,5;4\n")
    assert db.rows(f"""SELECT sum(x) FROM '{str(inside).replace("'", "''")}'""") == [[5]]
    (outside := tmp_path / "secret.csv").write_text("x\nhunter2\n")
    (db.data / "link.csv").symlink_to(outside)
    db.write(".hidden.csv", "x\nhunter2\n")
    for path in (outside, "link.csv", ".hidden.csv", f"{db.data}/../../{tmp_path.name}/secret.csv", "*.csv"):
        answer = db.refusal(f"FROM '{path}'")
        assert answer["error_type"] == "INVALID_FILE_PATH"
        assert "hunter2" not in answer.text


def test_paths_that_differ_only_in_case_are_never_confused(db):
    db.write("a.csv", "x\n1\n")
    db.write("A.csv", "x\n2\n")
    assert db.rows("FROM 'a.csv'") + db.rows("FROM 'A.csv'") == [[1], [2]]
    assert "different tables" in db.refusal("FROM 'a.csv' UNION ALL FROM 'A.csv'")["message"]
    assert db.rows("FROM 'a.csv' UNION ALL FROM './A.csv'") == [[1], [2]]


def test_a_changed_or_deleted_file_is_seen_at_once(db):
    for value in range(3):
        path = db.write("live.csv", f"x\n7\n{value}\n")
        assert db.query("FROM live", max_rows=1)["rows"] == [[7]]
        db.write("live.csv", f"x\n7\n{value + 10}\n")
        assert db.query("FROM live", offset=1)["rows"] == [[value + 10]]
    path.unlink()
    assert db.refusal("FROM live")["error_type"] == "INVALID_FILE_PATH"


def test_read_options_hold_in_sql(db):
    db.write("codes.csv", "code\n1\n2\n")
    assert db.rows("FROM codes") == [[1], [2]]
    db.ok("read_metadata_tool", file_path="codes", read_options={"infer_types": False})
    assert db.rows("FROM codes") == [["1"], ["2"]]
    db.ok("read_metadata_tool", file_path="codes", read_options={})


def test_coded_text_gives_what_plain_text_gives(db, orders):
    table = db.workspace.gate.table("orders")
    coded = pa.RecordBatchReader._import_from_c_capsule(table._columns.to_stream(coded=True))
    assert pa.types.is_dictionary(coded.schema.field("region").type)
    oracle = duckdb.connect()
    oracle.register("orders", pa.table(table))
    for sql in (
        "SELECT region, count(*), count(region), min(product), max(product) FROM orders GROUP BY 1 ORDER BY 1",
        "SELECT id, region FROM orders ORDER BY region DESC NULLS FIRST, id LIMIT 300",
        "SELECT count(*) FROM orders WHERE region > 'North' OR region IS NULL",
        "SELECT count(*) FROM orders WHERE region = 'nowhere'",
        "SELECT count(*) FROM orders WHERE region IS NULL AND product <> 'item q'",
        "SELECT count(*) FROM orders WHERE region IN ('east', 'x') AND product LIKE '%q'",
        "SELECT DISTINCT upper(region), coalesce(region, 'none'), typeof(region) FROM orders ORDER BY ALL",
        "SELECT count(*), count(DISTINCT a.region) FROM orders a JOIN orders b ON a.region = b.region AND b.id < 9",
        "SELECT region FROM orders UNION SELECT product FROM orders ORDER BY 1",
        "SELECT list(region ORDER BY id) FROM orders WHERE id < 50",
        "PIVOT orders ON region USING count(*) GROUP BY product ORDER BY 1",
    ):
        assert db.rows(sql) == list(map(list, oracle.sql(sql).fetchall())), sql


def test_the_server_imports_no_engine(db):
    db.write("t.csv", "day,x\n2024-01-01,1\n")
    script = f"""
import sys
from pathlib import Path
from pandas_mcp_core.tools import code, sql, summaries
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.settings import Settings
workspace = Workspace(Settings(data_dirs=(Path({str(db.data)!r}),)))
for tool, arguments in (
    (sql.query, dict(sql="FROM t", save_as="kept")),
    (summaries.time_series, dict(source="kept", date_column="day")),
    (code.run_pandas_code_tool, dict(code="load('kept')", save_as="again")),
):
    assert not tool.run(workspace, Call(), arguments).failed
workspace.close()
print(sorted({{"duckdb", "pandas", "pyarrow", "numpy"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
