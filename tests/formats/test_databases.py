"""SQLite databases are read whole, and nothing beside them is made or changed."""

import datetime as dt
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pyarrow as pa
import pytest

import pandas_mcp_core as pmc

LOGGED = "PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2);"


def make(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@contextmanager
def open_elsewhere(path, script):
    """Another process runs `script` and keeps the database open."""
    code = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript(sys.argv[2]); print(); sys.stdin.read()"
    )
    command = [sys.executable, "-u", "-c", code, path, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield


def read_without_a_trace(path):
    def contents():
        return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.parent.iterdir()}

    before = contents(), path.parent.stat().st_mtime_ns
    table = pmc.read_table(path)
    assert (contents(), path.parent.stat().st_mtime_ns) == before
    return table.rows(10)


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_closed_database_in_a_read_only_folder(tmp_path, journal):
    path = make(tmp_path / "shop.db", LOGGED.replace("WAL", journal))
    tmp_path.chmod(0o500)
    assert read_without_a_trace(path) == [[1], [2]]


def test_committed_rows_in_the_log_of_a_running_program(tmp_path):
    with open_elsewhere(path := tmp_path / "shop.db", LOGGED + "BEGIN; INSERT INTO t VALUES (3);"):
        assert read_without_a_trace(path) == [[1], [2]]


@pytest.mark.parametrize("endings", [["", "-wal"], ["", "-wal", "-shm"]])
def test_a_copy_taken_with_its_log(tmp_path, endings):
    (copy := tmp_path / "copy").mkdir()
    with open_elsewhere(path := tmp_path / "shop.db", LOGGED):
        for ending in endings:
            shutil.copy(f"{path}{ending}", copy)
    assert read_without_a_trace(copy / "shop.db") == [[1], [2]]


def test_a_database_that_this_process_has_open(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as connection:
        connection.executescript(LOGGED)
        assert pmc.read_table(path).row_count == 2
        connection.executescript("INSERT INTO t VALUES (3)")
        assert pmc.read_table(path).row_count == 3


def test_odd_names(tmp_path):
    script = """CREATE TABLE "a ""b""; --" ("select", "é ü", ""); INSERT INTO "a ""b""; --" VALUES (1, 2, 3);
        CREATE VIEW "2024" AS SELECT 1 AS n"""
    path = make(tmp_path / "100% a?b#c.db", script)
    assert pmc.read_table(path, 'a "b"; --').columns == ["select", "é ü", "column_3"]
    assert pmc.read_table(path, "2024").rows(1) == [[1]]


def test_values_decide_the_types(tmp_path):
    script = """CREATE TABLE t (big, real, flag BOOLEAN, day, code TEXT, word, raw, mixed);
        INSERT INTO t VALUES (9223372036854775807, 1, 1, '2024-02-29', '12', 'NA', x'00ff', 1),
            (NULL, 2.5, 0, NULL, '7', '', x'', 'two'), (-1, NULL, NULL, '2024-03-01', NULL, ' null ', NULL, 2.5)"""
    assert pa.table(pmc.read_table(make(tmp_path / "t.db", script))).to_pydict() == {
        "big": [2**63 - 1, None, -1],
        "real": [1.0, 2.5, None],
        "flag": [True, False, None],
        "day": [dt.date(2024, 2, 29), None, dt.date(2024, 3, 1)],
        "code": ["12", "7", None],
        "word": ["NA", "", " null "],
        "raw": [b"\0\xff", b"", None],
        "mixed": ["1", "two", "2.5"],
    }


def test_bytes_among_text_stay_apart(tmp_path):
    script = "CREATE TABLE t (name); INSERT INTO t VALUES ('Zoë'), (CAST(x'5a6feb' AS TEXT)), (x'5a6fe9')"
    table = pmc.read_table(make(tmp_path / "t.db", script))
    assert table.rows(3) == [["Zoë"], ["Zo\\xeb"], ["Zo\\xe9"]]
    assert "2 values of raw bytes" in table.warnings[0]


def test_what_cannot_be_read_does_not_hide_the_rest(tmp_path):
    script = """CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('hello');
        CREATE TABLE gone (n); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone;
        PRAGMA writable_schema = ON;
        INSERT INTO sqlite_schema VALUES ('table', 'near', 'near', 0, 'CREATE VIRTUAL TABLE near USING vec0(v)')"""
    path = make(tmp_path / "t.db", script)
    sheets = {sheet["name"]: sheet for sheet in pmc.read_metadata(path)["data"]["sheets"] if not sheet["hidden"]}
    assert {name: sheet["rows"] for name, sheet in sheets.items()} == {"notes": 1, "near": 0, "broken": 0}
    assert "no such module: vec0" in sheets["near"]["warnings"][0]
    with pytest.raises(pmc.Error, match="no such table"):
        pmc.read_table(path, "broken")
