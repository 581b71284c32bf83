"""Limits, cancellation, dead engines, overlapping calls, and engines that lie."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pyarrow as pa
import pytest

from pandas_mcp_core.sandbox import engines
from pandas_mcp_core.workspace.call import Call

ENDLESS = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        # The first thread shows as ended while the others are still on their way out.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def endless(db):
    """A query under way: its call, its engine's process and its future answer."""
    db.rows("SELECT 1")
    engine, call = db.engines()[-1], Call()
    with ThreadPoolExecutor(1) as threads:
        answer = threads.submit(db.call, "query", call, sql=ENDLESS)
        until(lambda: call.step)
        yield call, engine, answer
        call.cancel()


def test_one_engine_serves_call_after_call_and_outlives_mistakes(db):
    db.rows("SELECT 1")
    before = db.engines()
    for sql in ("SELEC", "FROM nowhere", "SELECT 'a'::INT", "DROP TABLE t"):
        db.refusal(sql)
    db.rows("SELECT 2")
    assert db.engines() == before != []


def test_a_slow_query_holds_up_no_other_and_can_be_cancelled(db, endless):
    call, engine, answer = endless
    assert db.rows("SELECT 1") == [[1]]
    assert not answer.done()
    call.cancel()
    assert answer.result()["error_type"] == "CANCELLED"
    until(lambda: has_ended(engine))
    assert db.rows("SELECT 2") == [[2]]


def test_an_engine_that_dies_at_work(db, endless):
    _, engine, answer = endless
    engine.kill()
    assert answer.result()["error_type"] == "WORKER_DIED"
    assert db.rows("SELECT 1") == [[1]]


def test_an_engine_that_dies_while_idle_fails_no_call(db):
    db.rows("SELECT 1")
    for engine in db.engines():
        engine.kill()
        until(lambda engine=engine: has_ended(engine))
    assert db.rows("SELECT 2") == [[2]]


def test_simultaneous_first_calls_parse_once_and_get_their_own_answers(db, orders, parses):
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda n: db.rows(f"SELECT count(*) FROM orders WHERE id < {n}"), range(6)))
    assert answers == [[[n]] for n in range(6)]
    assert len(parses.seen) == 1


def test_time_out(make_db):
    db = make_db(timeout=3)
    answer = db.refusal(ENDLESS)
    assert answer["error_type"] == "TIMEOUT"
    assert "query timed out" in answer["message"]
    assert db.rows("SELECT 1") == [[1]]


def test_memory_limit(make_db):
    db = make_db(memory_limit=400 << 20)
    for sql, arguments in (
        ("SELECT count(DISTINCT i::VARCHAR || 'some padding') FROM range(1000000000) t(i)", {}),
        ("SELECT length(repeat('x', 2000000000 + i)) FROM range(1) t(i)", {}),
        ("FROM range(1000000000)", {"save_as": "huge"}),
    ):
        answer = db.refusal(sql, **arguments)
        assert answer["error_type"] == "MEMORY_LIMIT", answer.data
        assert "400 MB" in answer["message"]
        assert db.rows("SELECT 1") == [[1]]


def test_a_spawned_engine_works_and_ends_with_the_workspace(make_db):
    db = make_db(worker_start="spawn")
    db.write("t.csv", "x\n1\n2\n")
    assert db.rows("SELECT sum(x) FROM t") == db.rows("SELECT max(x) + 1 FROM t") == [[3]]
    (engine,) = db.engines()
    db.workspace.close()
    assert has_ended(engine)


def test_warming_up_leaves_an_engine_that_the_first_query_uses(make_db):
    db = make_db()
    db.workspace.sandbox.start()
    until(db.engines)
    ready = db.engines()
    assert db.rows("SELECT 1") == [[1]]
    assert db.engines() == ready


def stream(column):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, pa.schema({"x": column.type})) as writer:
        writer.write_table(pa.table({"x": column}))
    return sink.getvalue().to_pybytes()


GOOD = stream(pa.array(["needle"]))
ONE_ROW = {"total": 1, "columns": None}


@pytest.mark.parametrize(
    ("written", "last"),
    [
        (b"", ONE_ROW),
        (b"x\n1\n", ONE_ROW),
        (GOOD[:-20], ONE_ROW),
        (GOOD.replace(b"needle", b"\xff" * 6), ONE_ROW),
        (GOOD.replace(b"\6\0\0\0needle", b"\6\0\0\1needle"), ONE_ROW),
        (GOOD, {"total": 7}),
        (GOOD, {"total": "1"}),
        (GOOD, {"failure": {"kind": "new", "message": ""}}),
    ],
    ids=["empty", "csv", "cut", "not utf-8", "bad offset", "wrong count", "wrong type", "unknown kind"],
)
def test_a_forged_result_is_refused(db, monkeypatch, written, last):
    db.rows("SELECT 1")

    def forge(written, last):
        monkeypatch.setattr(engines, "converse", lambda _, job, files, handlers: (os.write(files[0], written), last)[1])

    forge(GOOD, ONE_ROW)
    assert db.rows("SELECT 1") == [["needle"]]
    forge(written, last)
    assert db.refusal("SELECT 1")["error_type"] == "WORKER_DIED"
