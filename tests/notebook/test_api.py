import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc
from harness import write_workbook

ROOT = Path(__file__).parents[2]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("Region,units,day\nWest,1,2024-01-31\nEast,,2024-02-01\nWest,3,\n<b>,3,2024-02-01\n")
    return path


def python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE, text=True, **options)


def test_reading_loads_no_server_and_no_frame_library(path):
    code = "import sys, pandas_mcp_core as p; p.read_metadata(sys.argv[1]); print(*sys.modules)"
    loaded = set(python(code, path).communicate()[0].split())
    assert "pandas_mcp_core" in loaded
    assert not loaded & {"fastmcp", "pandas", "polars", "pyarrow", "numpy"}


def test_conversions(path):
    table = pmc.read_table(path)
    assert table.to_polars().schema == {"Region": pl.String, "units": pl.Int64, "day": pl.Date}
    assert pa.table(table)["units"].to_pylist() == [1, None, 3, 3]
    frame = table.to_pandas()
    frame.loc[0, "units"] = 9
    assert (frame["units"].sum(), frame["day"].dt.month.max(), table.rows(1)) == (15, 2, [["West", 1, "2024-01-31"]])


def test_the_repr_is_a_short_table_and_cells_stay_text(path):
    table = pmc.read_table(path)
    assert repr(table).splitlines()[:4] == [
        "Table: 4 rows × 3 columns",
        "Region  units  day",
        "string  int64  date",
        "West    1      2024-01-31",
    ]
    assert "&lt;b&gt;" in table._repr_html_()
    assert "<b>" not in table._repr_html_()


@pytest.mark.parametrize("convert", [str, pmc.read_table, pd.read_csv, pl.read_csv, lambda p: pa.table(pl.read_csv(p))])
def test_value_counts_of_any_source(path, convert):
    (counted,) = pmc.value_counts(convert(path), [" region"])
    assert counted["column_name"] == "Region"
    assert counted["unique_values_with_counts"] == [["West", 2], ["<b>", 1], ["East", 1]]


def test_value_counts_of_awkward_pandas_columns():
    frame = pd.DataFrame({0: [1, "a", "a", None], "p": pd.period_range("2024-01", periods=4, freq="M")})
    mixed, periods = pmc.value_counts(frame, [0, "p"], limit=1)
    assert (mixed["unique_values_with_counts"], mixed["null_count"]) == ([["a", 2]], 1)
    assert (periods["unique_values_with_counts"], periods["patterns"]) == ([["2024-01", 1]], ["date_like"])


@pytest.mark.parametrize(
    ("values", "patterns"),
    [
        (["DE", "FR", "DE"], ["code"]),
        (["00123", "45678", "45678"], ["code", "numeric_text"]),
        (["1.5", "2"], ["numeric_text"]),
        (["01/02/2024", "Q1 2024"], ["date_like"]),
        ([f"SKU-{n}" for n in range(20)], ["code", "identifier"]),
        (list(range(100, 120)), ["identifier"]),
        ([n * n for n in range(20)], []),
        (["red", "deep blue"], []),
    ],
)
def test_patterns(values, patterns):
    assert pmc.value_counts(pa.table({"v": values}), "v")[0]["patterns"] == patterns


def test_sheets_by_name_index_or_hash(tmp_path):
    book = write_workbook(tmp_path / "b#1.xlsx", {"First": [["a"], [1]], "Sheet 2": [["b"], [2]]})
    for table in [pmc.read_table(book, 1), pmc.read_table(book, "sheet2"), pmc.read_table(f"{book}#Sheet 2")]:
        assert (table.columns, table.info["sheet"]) == (["b"], "Sheet 2")
    with pytest.raises(pmc.Error, match='The sheets are "First", "Sheet 2"'):
        pmc.read_table(book, "Frist")


def test_a_blank_first_sheet_is_passed_over(tmp_path):
    book = write_workbook(tmp_path / "b.xlsx", {"Sheet1": [], "Data": [["a"], [1]]})
    assert (pmc.read_table(book).info["sheet"], pmc.read_table(book, 0).shape) == ("Data", (0, 0))


def test_mistakes_are_named(path):
    with pytest.raises(pmc.Error, match=r'sales\.csv: no column "Regoin"; did you mean "Region"'):
        pmc.value_counts(path, "Regoin")
    with pytest.raises(pmc.Error, match=r"nope\.csv: no such file"):
        pmc.read_table(path.with_name("nope.csv"))
    with pytest.raises(pmc.Error, match="not list"):
        pmc.value_counts([1], "a")


@pytest.fixture
def endless(tmp_path):
    """A database whose view never gives a row and never ends."""
    with closing(sqlite3.connect(tmp_path / "endless.db")) as database:
        counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
        database.execute(f"CREATE VIEW v AS {counting} SELECT i FROM n WHERE i < 0")
    return tmp_path / "endless.db"


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_other_threads_run_during_a_read_and_ctrl_c_ends_it(endless):
    code = """if True:
        import sys, threading, pandas_mcp_core as p
        threading.Timer(0.3, lambda: print("ran meanwhile", flush=True)).start()
        try:
            p.read_table(sys.argv[1])
        except KeyboardInterrupt:
            print("interrupted")
    """
    process = python(code, endless)
    watchdog = threading.Timer(30, process.kill)
    watchdog.start()
    assert process.stdout.readline() == "ran meanwhile\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate()[0] == "interrupted\n"
    watchdog.cancel()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_reading_works_in_a_forked_child(path):
    code = """if True:
        import os, sys, pandas_mcp_core as p
        p.read_table(sys.argv[1])
        if os.fork() == 0:
            print(len(p.read_table(sys.argv[1])))
        else:
            os.wait()
    """
    assert python(code, path).communicate(timeout=30)[0] == "4\n"


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(example, namespace)
    assert namespace["frame"].shape == (1200, 8)


def test_the_demo_goes_from_metadata_to_a_chart(tmp_path):
    shown = subprocess.check_output([sys.executable, ROOT / "examples/demo.py", "--output-dir", tmp_path], text=True)
    orders = pd.read_csv(ROOT / "examples/shop/orders.csv").query("status == 'delivered' and region == 'West'")
    assert f"{(orders.quantity * orders.unit_price).sum():,.2f} of 12,000" in shown
    assert len(list(tmp_path.glob("bar_chart_*.html"))) == 1
