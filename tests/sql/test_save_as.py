"""Whole results of SQL and of code, kept as datasets."""

import pytest


def save(db, code, **arguments):
    return db.call("run_pandas_code_tool", code=code, **{"save_as": "kept"} | arguments)


def test_a_query_keeps_every_row_whatever_it_shows(db, orders):
    answer = db.query("FROM orders ORDER BY id", save_as="All Orders", max_rows=2, offset=5)
    assert ([row[0] for row in answer["rows"]], answer["row_count"], answer["next_offset"]) == ([5, 6], 3000, 7)
    name = answer["saved_as"]
    assert db.rows(f"SELECT count(*) FROM (FROM {name} INTERSECT FROM orders)") == [[3000]]
    (db.data / "orders.csv").unlink()
    assert db.ok("aggregate", source=name, group_by=[])["rows"] == [[3000]]
    assert db.ok("run_pandas_code_tool", code="df['quantity'].sum()", file_path=name)["content"] == [
        orders["quantity"].sum()
    ]


def test_saving_again_replaces_and_a_failure_does_not(db):
    db.query("SELECT 1 AS x", save_as="kept")
    db.query("SELECT x + 1 AS x FROM kept", save_as="kept")
    db.refusal("SELECT 'a'::INT", save_as="kept")
    assert save(db, "result = pd.DataFrame({'x': [9]}); 1 / 0").is_error
    assert db.rows("FROM kept") == [[2]]


def test_a_files_name_is_refused_before_any_work(db, parses):
    db.write("sales.csv", "x\n1\n")
    assert "belongs to" in db.refusal("FROM sales", save_as="Sales")["message"]
    assert "belongs to" in save(db, "df", file_path="sales", save_as="sales")["message"]
    assert parses.seen == []


def test_code_keeps_every_row_of_a_result_that_is_cut(db, orders):
    answer = save(db, "df", file_path="orders")
    assert (answer["truncated"], answer["saved_as"], answer["saved_rows"]) == (True, "kept", 3000)
    assert answer["saved_columns"] == list(orders)
    assert db.rows("SELECT count(*) FROM (FROM kept INTERSECT FROM orders)") == [[3000]]


@pytest.mark.parametrize(
    ("code", "columns", "rows"),
    [
        ("df[df.v > 1]", ["k", "v"], [["b", 2], ["a", 3]]),
        ("df.groupby('k').v.sum()", ["k", "v"], [["a", 4], ["b", 2]]),
        ("df.groupby('k').size()", ["k", "value"], [["a", 2], ["b", 1]]),
        ("df.groupby('k').k.count()", ["k", "k_2"], [["a", 2], ["b", 1]]),
        ("df.groupby('k').agg({'v': ['min', 'max']})", ["k", "v_min", "v_max"], [["a", 1, 3], ["b", 2, 2]]),
        ("df.groupby(['k', 'v']).size().head(1)", ["k", "v", "value"], [["a", 1, 1]]),
        ("df[['v']].agg(['sum'])", ["index", "v"], [["sum", 6]]),
        ("pd.Series({2023: 5})", ["index", "value"], [[2023, 5]]),
        ("{'a': 1, 'b': 2}", ["index", "value"], [["a", 1], ["b", 2]]),
        ("{'a': [1, 2]}", ["a"], [[1], [2]]),
        ("df.to_dict('records')[:1]", ["k", "v"], [["a", 1]]),
        ("[4, 5]", ["value"], [[4], [5]]),
        ("df[df.v > 9]", ["k", "v"], []),
        ("df.groupby(pd.cut(df.v, [0, 9])).size()", ["v", "value"], [["(0, 9]", 3]]),
        ("import pyarrow as pa; pa.table({'a': [1]})", ["a"], [[1]]),
    ],
)
def test_shapes_of_result(db, code, columns, rows):
    db.write("t.csv", "k,v\na,1\nb,2\na,3\n")
    assert save(db, code, file_path="t")["saved_columns"] == columns
    assert db.rows("FROM kept") == rows


@pytest.mark.parametrize("code", ["5", "print(1)", "{'a': [1], 'b': [1, 2]}", "pd.DataFrame()"])
def test_a_result_that_is_no_table(db, code):
    answer = save(db, code, save_as="never")
    assert answer.is_error
    assert "Nothing was saved" in answer["message"]
    assert "never" not in db.workspace.catalog.names()


def test_code_that_forges_its_table(db):
    code = """
import os
from pandas_mcp_core.sandbox.worker import mapped
mapped.write_arrow = lambda table, file: os.write(file, b"\\xff" * 64)
result = [1]
"""
    assert save(db, code, save_as="never")["error_type"] == "WORKER_DIED"
    assert "never" not in db.workspace.catalog.names()
