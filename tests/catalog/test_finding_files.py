import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace import folders


def test_new_changed_and_deleted_files_show_at_once(data, served, marks):
    assert marks() == {}
    path = data.csv("new/sales.csv")
    assert marks() == {"sales": "new/sales.csv"}
    path.write_text("mark,amount\nchanged,2\n")
    assert marks() == {"sales": "changed"}
    twin = data.parquet("sales.parquet")
    with pytest.raises(Error, match="could be any of"):
        served.gate.table("sales")
    twin.unlink()
    assert served.gate.table("sales_csv") is served.gate.table("sales")
    shutil.rmtree(path.parent)
    with pytest.raises(Error, match="No dataset"):
        served.gate.table("sales")


def test_new_sheets_and_tables_show(data, served):
    data.workbook("book.xlsx", "A")
    with closing(sqlite3.connect(data.database("shop.db", "a"), isolation_level=None)) as database:
        database.execute("pragma journal_mode=wal")
        time.sleep(0.03)
        assert served.catalog.names() == ["book", "shop_a"]
        data.workbook("book.xlsx", "A", "B")
        database.execute("create table b (n)")
        assert served.catalog.names() == ["book_a", "book_b", "shop_a", "shop_b"]


def test_among_many_folders_a_new_file_is_found_at_once(data, served, monkeypatch):
    monkeypatch.setattr(folders, "ALWAYS_CHECKED", 0)
    data.csv("a/one.csv")
    served.gate.table("one")
    data.csv("a/two.csv")
    assert served.gate.table("two").row_count == 1
    (data.path / "a/two.csv").rename(data.place("b/two.csv"))
    assert served.gate.table("two").row_count == 1


def test_only_what_a_name_could_mean_is_opened(data, make_workspace, monkeypatch, parses):
    for number in range(5):
        data.workbook(f"book{number}.xlsx", "A", "B")
    data.csv("orders.csv")
    time.sleep(0.03)
    seen, real_source, real_scandir = [], _core.Source, os.scandir
    monkeypatch.setattr(_core, "Source", lambda path, **rest: seen.append(path.name) or real_source(path, **rest))
    monkeypatch.setattr(os, "scandir", lambda path: seen.append(path.name) or real_scandir(path))
    workspace = make_workspace(data_dirs=(data.path,))
    assert seen == []
    workspace.gate.table("book3_b")
    assert set(seen) == {"data", "book3.xlsx"}
    seen.clear()
    workspace.gate.table("book3_b")
    assert seen == []
    assert len(workspace.catalog.names()) == 11
    assert parses.seen == [["B"]]


def test_the_path_policy_holds(data, tmp_path, make_workspace):
    (tmp_path / "outside").mkdir()
    (secret := tmp_path / "outside" / "secret.csv").write_text("a\n1\n")
    data.place("linked.csv").symlink_to(secret)
    data.place("away").symlink_to(secret.parent)
    data.place("loop").symlink_to(data.path)
    data.place("latest.csv").symlink_to(data.csv("real.csv"))
    for name in (".hidden.csv", ".git/inner.csv", "config/kept.csv", "~$book.xlsx", "notes.md"):
        data.csv(name)
    workspace = make_workspace(data_dirs=(data.path,), config_dir=data.path / "config")
    assert workspace.catalog.names() == ["latest", "real"]
    for name in ("linked", "secret", "hidden", "inner", "kept"):
        with pytest.raises(Error, match="No dataset"):
            workspace.gate.table(name)


@pytest.mark.parametrize(
    ("files", "rows"),
    [
        (["events/y=1/a.parquet", "events/y=2/m=1/a.parquet"], {"events": 2}),
        (["events/y=1/m=1/a.parquet", "events/y=2/m=1/a.parquet", "events/README.md"], {"events": 2}),
        (["events/part-0.parquet", "events/part-1.parquet"], {"events": 2}),
        (["events.parquet/a.parquet", "events.parquet/b.parquet"], {"events": 2}),
        (["events/a.parquet", "events/b.parquet", "events/_SUCCESS"], {"events": 2}),
        (["y=1/a.parquet", "y=2/a.parquet"], {"data": 2}),
        (["store/items.parquet", "store/parts.parquet"], {"items": 1, "parts": 1}),
        (["store/part-1.parquet", "store/list.csv"], {"list": 1, "part_1": 1}),
    ],
)
def test_parquet_parts_are_one_dataset(data, served, files, rows):
    for name in files:
        (data.parquet if name.endswith(".parquet") else data.csv)(name)
    assert {name: served.gate.table(name).row_count for name in served.catalog.names()} == rows


def test_a_new_partition_shows(data, served):
    data.parquet("events/y=1/a.parquet")
    assert served.gate.table("events").row_count == 1
    data.parquet("events/y=2/a.parquet")
    assert served.gate.table("events").select(["y"]).rows(5) == [[1], [2]]


def test_without_a_data_folder_opened_files_are_datasets(data, workspace):
    sales, book, raw = data.csv("sales.csv"), data.workbook("book.xlsx", "A", "B"), data.csv("raw.csv")
    data.csv("never_opened.csv")
    assert workspace.catalog.names() == []
    table = workspace.gate.table(sales)
    workspace.gate.table(book)
    workspace.gate.open(raw).close()
    assert workspace.catalog.names() == ["book_a", "book_b", "raw", "sales"]
    assert workspace.gate.table("sales") is table
    sales.unlink()
    assert workspace.catalog.names() == ["book_a", "book_b", "raw"]


async def test_too_many_entries_are_reported(data, client, monkeypatch):
    monkeypatch.setattr(folders, "MAX_ENTRIES", 2)
    for name in ("a.csv", "b.csv", "deep/c.csv"):
        data.csv(name)
    reply = await client.call("list_datasets")
    assert [each["name"] for each in reply["datasets"]] == ["a", "b"]
    assert "narrower --data-dir" in reply["notes"][0]
