"""aggregate and time_series, against pandas."""

from decimal import Decimal

import pandas as pd
import pytest

METRICS = {name: name for name in ("count", "sum", "mean", "median", "min", "max")} | {"distinct_count": "nunique"}
FREQUENCIES = {"hour": "h", "day": "D", "week": "W-MON", "month": "MS", "quarter": "QS", "year": "YS"}


def cell(value):
    return None if pd.isna(value) else value


def every_row(db, tool, **arguments):
    rows, offset = [], 0
    while offset is not None:
        answer = db.ok(tool, offset=offset, **arguments)
        rows += answer["rows"]
        offset = answer.data.get("next_offset")
    assert answer["row_count"] == len(rows)
    return rows


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("column", ["quantity", "price"])
def test_aggregate(db, orders, metric, column):
    answer = db.ok("aggregate", source="orders", group_by=["region", "PRODUCT"], metric=metric, column=column)
    expected = orders.groupby(["region", "product"], dropna=False)[column].agg(METRICS[metric])
    assert answer["columns"] == ["region", "product", f"{metric}_{column}"]
    assert {(a, b): value for a, b, value in answer["rows"]} == pytest.approx(
        {(cell(a), cell(b)): value for (a, b), value in expected.items()}
    )
    values = [row[-1] for row in answer["rows"]]
    assert values == sorted(values, reverse=True)


def test_aggregate_counts_rows_by_default(db, orders):
    counts = orders["region"].value_counts(dropna=False)
    assert dict(db.ok("aggregate", source="orders", group_by="region")["rows"]) == {
        cell(key): count for key, count in counts.items()
    }
    assert db.ok("aggregate", source=db.data / "orders.csv", group_by=[])["rows"] == [[3000]]
    assert every_row(db, "aggregate", source="orders", group_by=["id"]) == [[number, 1] for number in range(3000)]


@pytest.mark.parametrize(
    ("bucket", "metric"), [*((bucket, "sum") for bucket in FREQUENCIES), *(("week", metric) for metric in METRICS)]
)
def test_time_series(db, orders, bucket, metric):
    rows = every_row(db, "time_series", source="orders", date_column="at", bucket=bucket, metric=metric, column="price")
    prices = orders.dropna(subset="at").set_index("at")["price"]
    expected = prices.resample(FREQUENCIES[bucket], label="left", closed="left").agg(METRICS[metric])
    assert [row[0] for row in rows] == list(expected.index.strftime("%FT%T" if bucket == "hour" else "%F"))
    # pandas takes a sum of missing values for 0.
    assert [value or 0 if metric == "sum" else value for _, value in rows] == pytest.approx(list(map(cell, expected)))


def test_time_series_shows_empty_periods_and_counts_undated_rows(db):
    db.write("t.csv", "day,x\n2024-01-31,1\n,2\n2024-04-01,\n")
    answer = db.ok("time_series", source="t", date_column="day")
    assert answer["columns"] == ["period", "value"]
    assert answer["rows"] == [["2024-01-01", 1], ["2024-02-01", 0], ["2024-03-01", 0], ["2024-04-01", 1]]
    assert "1 of 3 rows" in answer["warnings"][0]
    sums = db.ok("time_series", source="t", date_column="day", metric="sum", column="x")["rows"]
    assert [value for _, value in sums] == [1, 0, 0, None]


@pytest.mark.parametrize("bucket", ["hour", "day"])
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2024-10-26"),
        ("America/New_York", "2024-03-09"),
        ("Asia/Kolkata", "2024-01-01"),
        ("+05:30", "2024-01-01"),
        ("-03:00", "2024-01-01"),
        (None, "1969-12-30"),
    ],
)
def test_time_series_follows_the_columns_clock(db, zone, start, bucket):
    moments = pd.date_range(start, periods=100, freq="37min", tz=zone, unit="ns")
    other = pd.Timestamp("2024-01-01", tz="Asia/Tokyo")
    db.write("t.parquet", pd.DataFrame({"at": moments, "other": other}))
    expected = pd.Series(1, moments).resample(FREQUENCIES[bucket]).count()
    rows = db.ok("time_series", source="t", date_column="at", bucket=bucket)["rows"]
    assert rows == [[(at if bucket == "hour" else at.date()).isoformat(), count] for at, count in expected.items()]


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("day", ["2024-12-31", "1960-12-31"])
def test_the_last_nanosecond_stays_in_its_period(db, day, zone):
    db.write("t.parquet", pd.DataFrame({"at": [pd.Timestamp(f"{day} 23:59:59.999999999", tz=zone)]}))
    for bucket, start in (("hour", f"{day}T23:00:00"), ("day", day), ("year", f"{day[:4]}-01-01")):
        ((period, _),) = db.ok("time_series", source="t", date_column="at", bucket=bucket)["rows"]
        assert period.removesuffix("+01:00") == start


def test_float_sums_gather_no_noise_and_keep_infinities(db):
    db.write("t.parquet", pd.DataFrame({"k": ["a"] * 1000 + ["b"] * 2, "x": [0.1] * 1000 + [float("inf"), 1]}))
    for metric, figure in (("sum", 100), ("mean", 0.1)):
        answer = db.ok("aggregate", source="t", group_by="k", metric=metric, column="x")
        assert answer["rows"] == [["b", "Infinity"], ["a", figure]]


def test_no_rows(db):
    db.write("t.parquet", pd.DataFrame({"at": pd.to_datetime([]), "x": pd.array([], "int64")}))
    assert db.ok("time_series", source="t", date_column="at")["rows"] == []
    assert db.ok("aggregate", source="t", group_by="x")["rows"] == []


@pytest.mark.parametrize(
    ("column", "figures"),
    [
        ([Decimal("1.1"), Decimal("1.2")], [2.3, 1.15, 1.15]),
        ([True, False], [1, 0.5, 0.5]),
        (pd.to_timedelta(["1h", "2h"]), ["PT3H", "PT1H30M", "PT1H30M"]),
        ([2**62 + 1, 2**62 + 2], [str(2**63 + 3), 2.0**62, 2.0**62]),
    ],
)
def test_other_kinds_of_number(db, column, figures):
    db.write("t.parquet", pd.DataFrame({"at": pd.Timestamp("2024-01-01"), "x": column}))
    for metric, figure in zip(("sum", "mean", "median"), figures, strict=True):
        assert db.ok("aggregate", source="t", group_by=[], metric=metric, column="x")["rows"] == [[figure]]
        assert db.ok("time_series", source="t", date_column="at", metric=metric, column="x")["rows"][0][1] == figure


@pytest.mark.parametrize(
    "name", ['a"; DROP TABLE source; --', "it's", "select", "period", "value", "#1", "*", "N", "?"]
)
def test_names_stay_text(db, name):
    days = pd.to_datetime(["2024-01-01"] * 2)
    path = db.write("it's; --.parquet", pd.DataFrame({"n": [7, 8], name: [1, 1], f"{name} at": days}))
    answer = db.ok("aggregate", source=path, group_by=[name], metric="sum", column=name)
    assert (answer["columns"], answer["rows"]) == ([name, f"sum_{name}"], [[1, 2]])
    answer = db.ok("time_series", source=path, date_column=f"{name} at", metric="sum", column=name)
    assert answer["rows"] == [["2024-01-01", 2]]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("aggregate", {"group_by": ["regoin"]}, 'did you mean "region"'),
        ("aggregate", {"group_by": [], "metric": "sum"}, 'needs a column. These would do: "x".'),
        ("aggregate", {"group_by": [], "metric": "mean", "column": "region"}, '"region" is string'),
        ("aggregate", {"group_by": [], "metric": "sum(x)); --", "column": "x"}, "distinct_count"),
        ("time_series", {"date_column": "x"}, 'These would do: "day", "at".'),
        ("time_series", {"date_column": "day", "bucket": "hour"}, '"day" is date'),
        ("time_series", {"date_column": "day", "bucket": "decade"}, "quarter"),
        ("time_series", {"date_column": "at", "bucket": "hour"}, "9999-12-31"),
    ],
)
def test_arguments_are_checked_against_the_table(db, tool, arguments, words):
    db.write("t.csv", "region,x,day,at\nW,1,2024-01-01,2024-01-01 10:00:00\nE,2,2024-01-02,9999-12-31 10:00:00\n")
    answer = db.call(tool, source="t", **arguments)
    assert answer.is_error
    assert words in answer["message"]


def test_warnings_are_those_of_the_columns_used(db):
    db.write("visits.csv", "day,n\n01/02/2024,1\n03/04/2024,2\n")
    warnings = db.workspace.gate.table("visits").warnings
    assert warnings[0] in db.call("time_series", source="visits", date_column="day")["message"]
    assert db.ok("aggregate", source="visits", group_by="day")["warnings"] == warnings
    assert "warnings" not in db.ok("aggregate", source="visits", group_by="n")
