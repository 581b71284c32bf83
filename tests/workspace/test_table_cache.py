import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import psutil
import pytest

from harness import write_workbook
from pandas_mcp_core import Error, _core
from pandas_mcp_core.workspace.cache import ENTRY_OVERHEAD
from pandas_mcp_core.workspace.call import Call


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    return tmp_path / "a.csv"


def test_a_file_is_parsed_once_under_any_name(workspace, path, parses):
    (link := path.with_name("link.csv")).symlink_to(path)
    assert workspace.gate.table(path) is workspace.gate.table(link) is workspace.gate.table(f"{path.parent}/./a.csv")
    assert len(parses.seen) == 1


def test_quick_rewrites_of_the_same_size_and_time_are_seen(workspace, path):
    before = path.stat()
    for digit in range(10):
        path.write_text(f"n\n{digit}\n")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert workspace.gate.table(path).rows(1) == [[digit]]
    assert workspace.gate.cache.size < 3 * ENTRY_OVERHEAD


def test_replaced_and_deleted_files_are_seen(workspace, path):
    workspace.gate.table(path)
    (new := path.with_name("new.csv")).write_text("n\n2\n")
    new.replace(path)
    assert workspace.gate.table(path).rows(1) == [[2]]
    path.unlink()
    with pytest.raises(Error, match="does not exist"):
        workspace.gate.table(path)


def test_a_commit_to_a_write_ahead_log_is_a_change(workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.sqlite", isolation_level=None)) as database:
        database.executescript("pragma journal_mode=wal; create table t(n integer); insert into t values (1);")
        assert workspace.gate.table(tmp_path / "a.sqlite").row_count == 1
        database.execute("insert into t values (2)")
        assert workspace.gate.table(tmp_path / "a.sqlite").row_count == 2


def test_a_file_changed_during_the_read_is_an_error_and_is_not_kept(workspace, path, parses):
    parses.before = lambda progress: path.write_text("n\n7\n")
    with pytest.raises(Error, match="changed while"):
        workspace.gate.table(path)
    parses.before = None
    assert workspace.gate.table(path).rows(1) == [[7]]


def test_least_recently_used_goes_first(make_workspace, workspace, tmp_path, parses):
    a, b, c = paths = [tmp_path / f"{name}.csv" for name in "abc"]
    for each in paths:
        each.write_text("n\n" + "".join(f"{n}\n" for n in range(5000)))
    workspace.gate.table(a)
    limit = workspace.gate.cache.size * 2
    gate = make_workspace(cache_size=limit).gate
    parses.seen.clear()
    for each in (a, b, a, c, a, b):
        gate.table(each)
        assert gate.cache.size <= limit
    assert len(parses.seen) == 4


def test_the_latest_table_is_kept_even_past_the_bound(make_workspace, path):
    gate = make_workspace(cache_size=1).gate
    assert gate.table(path) is gate.table(path)


def test_simultaneous_first_calls_parse_once(workspace, path, parses):
    together = threading.Barrier(8)
    parses.before = lambda progress: threading.Event().wait(0.2)

    def ask(_):
        together.wait()
        return workspace.gate.table(path)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(map(id, list(pool.map(ask, range(8)))))) == 1
    assert len(parses.seen) == 1


@pytest.mark.parametrize("cancelled", ["reader", "waiter"])
def test_cancelling_one_caller_leaves_the_other_its_table(workspace, path, parses, cancelled):
    calls = {"reader": Call(), "waiter": Call()}
    with ThreadPoolExecutor(2) as pool, parses.held() as (started, release):
        futures = {"reader": pool.submit(workspace.gate.table, path, call=calls["reader"])}
        assert started.wait(10)
        futures["waiter"] = pool.submit(workspace.gate.table, path, call=calls["waiter"])
        calls[cancelled].cancel()
        if cancelled == "reader":
            release.set()
        assert futures.pop(cancelled).exception(10).kind == "cancelled"
    (other,) = futures.values()
    assert other.result().rows(1) == [[1]]


def test_only_missing_sheets_are_parsed(workspace, tmp_path, parses):
    book = write_workbook(tmp_path / "book.xlsx", {name: [["n"], [1]] for name in "ABC"})
    second = workspace.gate.table(book, "B")
    assert workspace.gate.read(book, every_sheet=True).tables[1] is second is workspace.gate.table(book, 1)
    assert parses.seen == [["B"], ["A", "C"]]


def test_hash_may_be_in_file_and_sheet_names(workspace, tmp_path):
    book = write_workbook(tmp_path / "plan #2.xlsx", {"First": [["n"], [1]], "Lot #7": [["n"], [7]]})
    assert workspace.gate.table(book).rows(1) == [[1]]
    assert workspace.gate.table(f"{book}#Lot #7").rows(1) == [[7]]
    with pytest.raises(Error, match="names the sheet 'Lot #7'"):
        workspace.gate.table(f"{book}#Lot #7", "First")
    with pytest.raises(Error, match=r"gone\.xlsx does not exist"):
        workspace.gate.table(f"{tmp_path}/gone.xlsx#First")


def test_no_file_stays_open(workspace, path, tmp_path):
    book = write_workbook(tmp_path / "book.xlsx", {"A": [["n"], [1]]})
    workspace.gate.table(path)
    workspace.gate.table(book)
    assert not {str(path), str(book)} & {file.path for file in psutil.Process().open_files()}


def test_a_workbook_is_opened_once_for_simultaneous_and_later_calls(workspace, tmp_path, monkeypatch):
    book = write_workbook(tmp_path / "book.xlsx", {name: [["n"], [1]] for name in "AB"})
    opened, source = [], _core.Source

    def open_slowly(path, **options):
        opened.append(path)
        threading.Event().wait(0.1)
        return source(path, **options)

    monkeypatch.setattr(_core, "Source", open_slowly)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: workspace.gate.read(book, every_sheet=True), range(4)))
    for sheet in (None, 0, "A", "B"):
        workspace.gate.table(book, sheet)
    assert opened == [book]


def test_a_folder_of_parquet_parts_is_one_table(workspace, tmp_path):
    folder = tmp_path / "events"
    pd.DataFrame({"year": [2023, 2024], "n": [1, 2]}).to_parquet(folder, partition_cols=["year"])
    (folder / "_SUCCESS").touch()
    assert workspace.gate.table(folder) is workspace.gate.table(folder)
    assert workspace.gate.table(folder).shape == (2, 2)
    pd.DataFrame({"n": [3]}).to_parquet(folder / "year=2024" / "more.parquet")
    assert workspace.gate.table(folder).shape == (3, 2)
    (folder / "other.csv").write_text("n\n1\n")
    with pytest.raises(Error, match=r"is a folder; name a file in it.*other\.csv"):
        workspace.gate.table(folder)


def test_each_part_of_a_folder_passes_the_policy(make_workspace, tmp_path):
    pd.DataFrame({"key": ["a", "b"], "n": [1, 2]}).to_parquet(tmp_path / "events", partition_cols=["key"])
    with pytest.raises(Error, match="config folder"):
        make_workspace(config_dir=tmp_path / "events" / "key=b").gate.table(tmp_path / "events")
