"""Pages, values, warnings and errors."""

from decimal import Decimal

import pandas as pd
import pytest

from pandas_mcp_core.tools.sql import run
from pandas_mcp_core.workspace.call import Call


@pytest.mark.parametrize("total", [0, 1, 500, 501, 8192, 8193, 31_000, 3_000_000])
def test_the_row_count_is_the_whole_results(db, total):
    answer = db.query(f"FROM range({total})")
    assert answer["rows"] == [[number] for number in range(min(total, 500))]
    assert (answer["row_count"], answer["truncated"]) == (total, total > 500)
    assert answer.data.get("next_offset") == (500 if total > 500 else None)


@pytest.mark.parametrize(
    ("offset", "max_rows"), [(0, 0), (3, 4), (8190, 5), (8192, 1), (70_000, 9999), (99_998, 5), (10**5, 5), (10**30, 5)]
)
def test_offset_and_max_rows(db, offset, max_rows):
    answer = db.query("FROM range(100000)", offset=offset, max_rows=max_rows)
    assert answer["rows"] == [[number] for number in range(100_000)[offset : offset + min(max_rows, 500)]]
    assert answer["row_count"] == 100_000
    assert ("past the end" in answer.text) == (offset >= 100_000)


def test_pages_of_an_unordered_result_hold_each_row_once(db):
    rows, offset = [], 0
    while offset is not None:
        answer = db.query("SELECT i, repeat('é', 200) FROM range(1200) t(i) ORDER BY random()", offset=offset)
        rows += answer["rows"]
        offset = answer.data.get("next_offset")
        assert offset is None or "40,000 characters" in answer["note"]
    assert sorted(row[0] for row in rows) == list(range(1200))
    assert {len(row[1]) for row in rows} == {200}


def test_a_row_too_long_for_a_reply_is_shortened_and_passed(db):
    answer = db.query("SELECT i, repeat('x', 100000) FROM range(3) t(i)")
    ((number, text),) = answer["rows"]
    assert (number, text[-2:], answer["truncated"], answer["next_offset"]) == (0, "x…", True, 1)


def test_the_caps_are_settings(make_db):
    db = make_db(max_rows=7, max_reply_chars=1000)
    assert len(db.query("FROM range(100)", max_rows=50)["rows"]) == 7
    assert 0 < len(db.query("SELECT repeat('x', 200) FROM range(100)")["rows"]) < 5
    assert run(db.workspace, Call(), "FROM range(200000)").rows.rows(1, 199_999) == [[199_999]]


@pytest.mark.parametrize(
    ("expression", "kind", "value"),
    [
        ("sum(i)", "int64", 3),
        ("sum(i) FILTER (false)", "int64", None),
        ("sum(i * 1.25)", "decimal", 3.75),
        ("9007199254740993", "int64", "9007199254740993"),
        ("sum(9223372036854775807)", "decimal", "27670116110564327421"),
        (f"{2**127 - 1}", "decimal", str(2**127 - 1)),
        (f"{2**128 - 1}::UHUGEINT", "decimal", str(2**128 - 1)),
        (f"'{10**50 + 1}'::BIGNUM", "string", str(10**50 + 1)),
        ("0.12345678901234567891", "decimal", "0.12345678901234567891"),
        ("0.1::FLOAT", "float64", 0.1),
        ("'nan'::DOUBLE", "float64", None),
        ("'-inf'::DOUBLE", "float64", "-Infinity"),
        ("'007'", "string", "007"),
        ("DATE '2024-02-29'", "date", "2024-02-29"),
        ("TIMESTAMPTZ '2024-01-01 12:00:00+02'", "datetime", "2024-01-01T10:00:00Z"),
        ("TIMETZ '10:00:00+02'", "string", "10:00:00+02"),
        ("INTERVAL 90 MINUTE", "duration", "PT1H30M"),
        ("{'a': [1, NULL], 'b': sum(i)}", "struct", {"a": [1, None], "b": 3}),
        ("['101'::BIT]", "string", "[101]"),
    ],
)
def test_values(db, expression, kind, value):
    answer = db.query(f'SELECT DISTINCT {expression} AS "a ""b""" FROM range(3) t(i)')
    assert (answer["columns"], answer["column_types"], answer["rows"]) == (['a "b"'], [kind], [[value]])
    assert type(answer["rows"][0][0]) is type(value)


def test_decimals_wider_than_the_engines(db):
    db.write("wide.parquet", pd.DataFrame({"id": [1], "x": [Decimal(10**45 + 1)]}))
    assert db.rows("FROM wide") == [[1, str(10**45 + 1)]]


def test_days_begin_in_the_zone_of_the_data(db):
    for zone in ("Asia/Tokyo", "+09:00"):
        db.write("zoned.parquet", pd.DataFrame({"t": [pd.Timestamp("2024-03-01 00:30", tz=zone)]}))
        assert db.rows("SELECT t, t::DATE FROM zoned") == [["2024-03-01T00:30:00+09:00", "2024-03-01"]]
    assert db.rows("SELECT TIMESTAMPTZ '2024-01-01'") == [["2024-01-01T00:00:00Z"]]


def test_warnings_are_those_of_the_columns_used(db):
    db.write("visits.csv", "day,n\n01/02/2024,1\n03/04/2024,2\n")
    (warning,) = db.workspace.gate.table("visits").warnings
    for sql in ("SELECT max(DAY) FROM visits", "FROM visits", "SELECT 1 FROM visits JOIN visits b USING (day)"):
        assert db.query(sql)["warnings"] == [f"visits: {warning}"]
    assert "warnings" not in db.query("SELECT sum(n), count(*) FROM visits")


def test_rows_set_aside_are_always_mentioned(db):
    db.write("report.csv", "name,n\na,1\nb,2\nc,4\nd,8\nTotal,15\n")
    answer = db.query("SELECT count(*) FROM report")
    assert answer["rows"] == [[4]]
    assert answer["warnings"] == [f"report: {text}" for text in db.workspace.gate.table("report").layout_warnings] != []


def test_columns_that_differ_only_in_case(db):
    db.write("twins.csv", "n,N\n1,2\n")
    assert "SQL ignores case" in db.query('SELECT "N" FROM twins')["warnings"][0]
    assert db.rows("FROM twins") == [[1, 2]]


@pytest.mark.parametrize(
    ("sql", "error_type", "words"),
    [
        ("FROM slaes", "INVALID_FILE_PATH", "Did you mean sales?"),
        ("FROM sales.csv", "INVALID_INPUT", "FROM 'sales.csv'"),
        ("SELECT regoin FROM sales", "INVALID_COLUMN_NAMES", 'Did you mean "Region"?'),
        ("SELECT s.regoin FROM sales s", "INVALID_COLUMN_NAMES", 'Did you mean "Region"?'),
        ("SELECT sum(unit_price) FROM sales", "INVALID_COLUMN_NAMES", 'Did you mean "Unit Price"?'),
        ("SELECT * EXCLUDE (regoin) FROM sales", "INVALID_COLUMN_NAMES", 'Did you mean "Region"?'),
        ("FROM sales a JOIN sales b USING (regoin)", "INVALID_COLUMN_NAMES", 'Did you mean "Region"?'),
        ("SELECT totl FROM (SELECT 1 AS total)", "INVALID_COLUMN_NAMES", 'Did you mean "total"?'),
        ('FROM sales WHERE region = "West"', "INVALID_COLUMN_NAMES", "Text goes in single quotes"),
        ("SELECT uper(region) FROM sales", "INVALID_INPUT", '"upper"'),
        ("SELECT sum(region) FROM sales", "INVALID_INPUT", "TRY_CAST"),
        ("SELECT region::INT FROM sales", "INVALID_INPUT", "'West'"),
        ("SELECT 1 FORM sales", "INVALID_INPUT", "syntax error"),
        ("SELECT if(i < 20000, 1, error('late')) FROM range(25000) t(i)", "INVALID_INPUT", "late"),
        ("PIVOT sales ON region IN ('West' AS w), \"Unit Price\"", "INVALID_INPUT", "needs a list of values"),
        ("SELECT ?", "INVALID_INPUT", "parameter"),
        (" -- nothing", "INVALID_INPUT", "empty"),
        ("SELECT 1\0; DROP TABLE sales", "INVALID_INPUT", "NUL"),
        ("SELECT '\ud800'", "INVALID_INPUT", "surrogate"),
        ("SELECT " + "1," * 60_000, "INVALID_INPUT", "100,000"),
        ("SELECT " + "(" * 20_000 + "1" + "+1)" * 20_000, "INVALID_INPUT", "depth"),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_errors_name_the_way_out(db, sql, error_type, words):
    db.write("sales.csv", "Region,Unit Price\nWest,2\n")
    answer = db.refusal(sql)
    assert answer["error_type"] == error_type
    assert words in answer["message"]
    assert len(answer["message"]) < 1600
    assert "SET " not in answer["message"]
    assert db.rows("SELECT 1") == [[1]]
