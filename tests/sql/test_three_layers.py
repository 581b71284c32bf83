"""Each layer alone: the parser on an open engine, the engine with no parser, and the worker with neither."""

import duckdb
import pyarrow as pa
import pytest

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox import engines
from pandas_mcp_core.sandbox.channel import ChannelClosedError
from pandas_mcp_core.sandbox.requests import converse
from pandas_mcp_core.sandbox.worker.sql.admission import admit
from pandas_mcp_core.sandbox.worker.sql.engine import Engine

FILE_ACCESS = [
    "FROM read_csv('{folder}/secret.csv')",
    "SELECT (SELECT content FROM Read_Text('{folder}/secret.csv'))",
    "FROM system.main.read_blob('{folder}/secret.csv')",
    "FROM query('FROM ''{folder}/secret.csv''')",
    "FROM query_table('{folder}/secret.csv')",
    "FROM sniff_csv('{folder}/secret.csv')",
    "PIVOT read_csv('{folder}/secret.csv') ON x",
    "PIVOT (SELECT 'a' AS k) ON k IN (SELECT x FROM read_csv('{folder}/secret.csv'))",
    "DESCRIBE FROM read_csv('{folder}/secret.csv')",
    "EXPLAIN ANALYZE FROM '{folder}/secret.csv'",
    "COPY (SELECT 1) TO '{folder}/new.csv'",
    "SELECT 1; COPY (SELECT 1) TO '{folder}/new.csv'",
    "ATTACH '{folder}/new.db'",
    "EXPORT DATABASE '{folder}/new'",
]
SETTINGS = [
    "SET enable_external_access = true",
    "SET lock_configuration = false",
    "SET autoload_known_extensions = true",
    "SET allowed_directories = ['{folder}']",
    "SET allowed_configs = ['memory_limit']",
    "SET temp_directory = '{folder}'",
    "SET python_enable_replacements = true",
    "RESET memory_limit",
    "PRAGMA memory_limit = '1TB'",
    "LOAD '{folder}/x.duckdb_extension'",
    "INSTALL '{folder}/x.duckdb_extension'",
]
OTHERS = [
    "WITH gone AS (DELETE FROM t RETURNING *) FROM gone",
    "WITH more AS (INSERT INTO t VALUES (2) RETURNING *) SELECT 1",
    "FROM (WITH changed AS (UPDATE t SET x = 2 RETURNING *) FROM changed)",
    "WITH gone AS (DELETE FROM t RETURNING *) PIVOT gone ON x",
    "WITH c AS (COPY t TO '{folder}/new.csv') SELECT 1",
    "WITH c AS (SELECT 2) INSERT INTO t FROM c",
    "CREATE TABLE u AS PIVOT t ON x",
    "INSERT INTO t PIVOT t ON x",
    "PIVOT t ON x; DROP TABLE t",
    "/* SELECT */ DROP TABLE t",
    "CREATE MACRO m() AS 1",
    "ALTER TABLE t ADD COLUMN y INT DEFAULT random()",
    "CALL checkpoint()",
    "BEGIN",
    "SELECT 1; SELECT 2",
    "SELECT current_setting('home_directory')",
    "SELECT ('home_directory').\"CURRENT_SETTING\"()",
    "SELECT list_transform([1], lambda x: getvariable('a'))",
    "PIVOT t ON x || current_setting('threads')",
    "SELECT json_serialize_plan('FROM ''{folder}/secret.csv''')",
    "FROM duckdb_settings()",
    "FROM glob('{folder}/*')",
    "FROM enable_logging()",
    "FROM range((SELECT count(*) FROM duckdb_secrets()))",
    "FROM pg_catalog.pg_settings",
    "PIVOT t ON x USING max((SELECT content FROM read_text('{folder}/secret.csv')))",
    "SHOW DATABASES",
]


@pytest.fixture
def folder(tmp_path):
    """Outside the data folder. No test may change what it holds."""
    (folder := tmp_path / "outside").mkdir()
    (folder / "secret.csv").write_text("x\nhunter2\n")
    (folder / "x.duckdb_extension").write_text("not a library")
    yield folder
    assert sorted(path.name for path in folder.iterdir()) == ["secret.csv", "x.duckdb_extension"]


@pytest.fixture(scope="module")
def open_engine():
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS x").fetchall()
        yield connection


@pytest.mark.parametrize("sql", FILE_ACCESS + SETTINGS + OTHERS)
def test_the_parser_alone_admits_only_reads(open_engine, folder, sql):
    with pytest.raises(Error) as refusal:
        admit(open_engine, sql.format(folder=folder))
    assert refusal.value.kind == "invalid_argument"
    assert open_engine.sql("FROM t").fetchall() == [(1,)]


def test_the_parser_sends_every_other_name_to_the_gate(open_engine):
    statement = admit(
        open_engine, "PIVOT 'a.csv' ON k IN (FROM duckdb_logs) USING max((FROM b)) ORDER BY (FROM sqlite_master)"
    )
    assert sorted(statement.tables) == ["a.csv", "b", "duckdb_logs", "sqlite_master"]
    assert admit(open_engine, "SHOW memory_limit").tables == ["memory_limit"]


def test_the_parser_minds_structure_and_not_words(db):
    db.write("log.csv", "update,delete,read_csv\n1,2,3\n")
    sql = 'SELECT "update" + "delete" + read_csv, \'a; DROP TABLE log\' FROM log; -- ; INSERT'
    assert db.rows(sql) == [[6, "a; DROP TABLE log"]]


@pytest.fixture(scope="module")
def locked_engine():
    return Engine(1 << 30)


@pytest.mark.parametrize("sql", [*FILE_ACCESS, *SETTINGS, "FROM '{folder}/secret.csv'", "FROM glob('{folder}/*')"])
def test_the_engine_alone_has_no_way_out(locked_engine, folder, sql):
    with locked_engine.connection({}) as connection, pytest.raises(duckdb.Error, match=r"disabled|locked"):
        connection.execute(sql.format(folder=folder)).fetchall()


def test_the_engine_sees_no_python_variable_and_no_earlier_table(locked_engine):
    nearby = pa.table({"x": [1]})
    with locked_engine.connection({"earlier": nearby}) as connection:
        assert connection.sql("FROM earlier").fetchall() == [(1,)]
    for name in ("nearby", "earlier"):
        with locked_engine.connection({}) as connection, pytest.raises(duckdb.CatalogException):
            connection.sql(f"FROM {name}")


def test_the_worker_alone_keeps_an_open_engine_from_files(db, folder, monkeypatch):
    """The worker that was taken for a query is given code instead, which runs the statements with no other guard."""
    source = db.write("source.csv", "x\n1\n")
    statements = [sql.format(folder=folder) for sql in FILE_ACCESS] + [
        f"FROM '{source}'",
        f"COPY (SELECT 2) TO '{source}'",
    ]
    code = f"""
import duckdb
def attempt(sql):
    try:
        return str(duckdb.connect().execute(sql).fetchall())
    except duckdb.Error as error:
        return "denied" if "Permission denied" in str(error) else str(error)
result = [attempt(sql) for sql in {["SELECT current_setting('enable_external_access')", *statements]!r}]
"""
    seen = []

    def run_code(worker, job, descriptors, handlers):
        room = {"room": lambda request, lent: ({"chars": 40_000}, ())}
        room |= dict.fromkeys(("stat", "list", "open"), lambda *_: ({"refused": "not_found", "message": ""}, ()))
        seen.append(converse(worker, {"job": "run", "code": code, "file_path": None}, (), room))
        raise ChannelClosedError

    monkeypatch.setattr(engines, "converse", run_code)
    monkeypatch.setattr(db.workspace.sandbox._open()._engines, "_idle", [])
    db.refusal("SELECT 1")
    assert seen[0]["value"] == ["[(True,)]"] + ["denied"] * len(statements)
    assert source.read_text() == "x\n1\n"
