"""Columns of Parquet and Arrow files keep their values in every form, and their figures match other engines'."""

import datetime as dt
import random
import uuid
from collections import Counter
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pandas_mcp_core as pmc


def moment(rng, zone=None):
    return dt.datetime(1900, 1, 1, tzinfo=zone) + dt.timedelta(seconds=rng.randrange(2**32))


def word(rng):
    return "".join(rng.choices("aZé 東0", k=rng.randrange(20)))


def some(rng, make):
    return [make(rng) if rng.random() < 0.8 else None for _ in range(rng.randrange(3))]


def large(rng):
    return rng.randrange(-(2**63), 2**63)


TYPES = [
    ("boolean", pa.bool_(), lambda rng: rng.random() < 0.5),
    ("int64", pa.int8(), lambda rng: rng.randrange(-128, 128)),
    ("int64", pa.uint32(), lambda rng: rng.randrange(2**32)),
    ("int64", pa.int64(), large),
    ("int64", pa.uint64(), lambda rng: rng.randrange(2**64)),
    ("float64", pa.float32(), lambda rng: rng.uniform(-9, 9)),
    ("float64", pa.float64(), lambda rng: rng.gauss(0, 1e9)),
    ("decimal", pa.decimal128(9, 2), lambda rng: Decimal(rng.randrange(-(10**8), 10**8)) / 100),
    ("decimal", pa.decimal128(38, 10), lambda rng: Decimal(f"{rng.randrange(10**30)}e-10")),
    ("string", pa.string(), word),
    ("string", pa.string_view(), word),
    ("string", pa.dictionary(pa.int8(), pa.string()), word),
    ("binary", pa.binary(), lambda rng: rng.randbytes(rng.randrange(4))),
    ("date", pa.date32(), lambda rng: moment(rng).date()),
    ("date", pa.date64(), lambda rng: moment(rng).date()),
    ("datetime", pa.timestamp("s"), moment),
    ("datetime", pa.timestamp("ns"), moment),
    ("datetime", pa.timestamp("us", "Europe/Berlin"), lambda rng: moment(rng, dt.UTC)),
    ("datetime", pa.timestamp("ms", "+05:30"), lambda rng: moment(rng, dt.UTC)),
    ("time", pa.time32("s"), lambda rng: moment(rng).time()),
    ("time", pa.time64("ns"), lambda rng: moment(rng).time()),
    ("duration", pa.duration("ms"), lambda rng: dt.timedelta(milliseconds=rng.randrange(-(10**9), 10**9))),
    ("list", pa.list_(pa.int64()), lambda rng: some(rng, large)),
    ("list", pa.list_view(pa.int64()), lambda rng: some(rng, large)),
    ("struct", pa.struct({"n": pa.int64(), "s": pa.string()}), lambda rng: {"n": large(rng), "s": word(rng)}),
]


def write_arrow(table, path, new=pa.ipc.new_file, compression=None):
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=37)


WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=37),
    "plain parquet": lambda table, path: pq.write_table(table, path, use_dictionary=False, compression="zstd"),
    "feather": lambda table, path: write_arrow(table, path, compression="lz4"),
    "stream": lambda table, path: write_arrow(table, path, pa.ipc.new_stream, "zstd"),
}


@pytest.fixture
def read(tmp_path):
    def read(array, write=write_arrow, **options):
        write(pa.table({"x": array}), path := tmp_path / "data.bin", **options)
        return pmc.read_table(path)

    return read


@pytest.fixture
def read_sql(tmp_path):
    def read(*expressions):
        duckdb.sql(f"SELECT unnest([{', '.join(expressions)}]) AS x").write_parquet(str(path := tmp_path / "d.parquet"))
        return pmc.read_table(path)

    return read


def from_pandas(value, type_name):
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if pd.isna(value) else value.date() if type_name == "date" else value


def shown(array, value):
    """How replies show one value of `array`."""
    frame = pa.table({"x": pa.array([value], array.type)})
    return pmc.value_counts(frame, "x")[0]["unique_values_with_counts"][0][0]


@pytest.mark.parametrize(("type_name", "arrow_type", "make"), TYPES, ids=[str(each[1]) for each in TYPES])
@pytest.mark.parametrize("writer", WRITERS)
def test_values_and_figures(read, writer, type_name, arrow_type, make):
    rng = random.Random(f"{writer} {arrow_type}")
    pool = [make(rng) for _ in range(25)] + [None] * rng.choice([0, 5])
    array = pa.array(rng.choices(pool, k=130), arrow_type).slice(11)
    expected = array.to_pylist()
    table = read(array, WRITERS[writer])
    assert (table.column_types, table.warnings) == ([type_name], [])
    assert pa.table(table)["x"].to_pylist() == expected
    assert table.to_polars()["x"].to_list() == expected
    assert [from_pandas(value, type_name) for value in table.to_pandas()["x"].tolist()] == expected

    present = [value for value in expected if value is not None]
    values = {repr(value): value for value in present}
    counts = [[shown(array, values[key]), count] for key, count in Counter(map(repr, present)).items()]
    counted = table.value_counts(["x"])[0]["unique_values_with_counts"]
    assert sorted(counted, key=repr) == sorted(counts, key=repr)
    assert [count for _, count in counted] == sorted((count for _, count in counts), reverse=True)

    stats = table.describe()[0]["stats"]
    assert (stats["null_count"], stats["unique_count"]) == (array.null_count, len(values))
    if type_name not in ("binary", "list", "struct"):
        assert (stats["min"], stats["max"]) == (shown(array, min(present)), shown(array, max(present)))
    if type_name in ("int64", "float64", "decimal"):
        ((mean,),) = duckdb.from_arrow(pa.table({"x": array})).aggregate("avg(x)").fetchall()
        assert stats["mean"] == pytest.approx(mean, rel=1e-12)


@pytest.mark.parametrize("writer", WRITERS)
def test_no_rows_keep_their_types(tmp_path, writer):
    WRITERS[writer](pa.schema([(str(each[1]), each[1]) for each in TYPES]).empty_table(), path := tmp_path / "data.bin")
    table = pmc.read_table(path)
    assert table.column_types == [each[0] for each in TYPES]
    assert table.to_pandas().shape == table.to_polars().shape == (0, len(table.describe()))


@pytest.mark.parametrize(
    ("array", "cells"),
    [
        (pa.array([1.5, float("nan"), float("-inf")]), [1.5, None, "-Infinity"]),
        (pa.array([2**64 - 1, 2**53], pa.uint64()), ["18446744073709551615", 2**53]),
        (pa.array([Decimal("12.50"), Decimal("12345678901234567.89")]), [12.5, "12345678901234567.89"]),
        (pa.array([Decimal("1" * 45)], pa.decimal256(50, 0)), ["1" * 45]),
        (pa.array([Decimal(1200)], pa.decimal128(5, -2)), [1200]),
        (pa.array([1], pa.timestamp("ns", "Europe/Berlin")), ["1970-01-01T01:00:00.000000001+01:00"]),
        (pa.array([1], pa.timestamp("s", "Mars/Olympus")), ["1970-01-01T00:00:01Z"]),
        (pa.array([1], pa.time64("ns")), ["00:00:00.000000001"]),
        (pa.array([90], pa.duration("s")), ["PT1M30S"]),
        (pa.array([pa.MonthDayNano([0, 2, 1000])]), ["P2DT0.000001S"]),
        (pa.array([b"\0\xff"]), ["00ff"]),
        (pa.nulls(1), [None]),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), [[{"key": "k", "value": 1}]]),
        (pa.array([[7, None]], pa.list_(pa.dictionary(pa.int8(), pa.int64()))), [[7, None]]),
        (pa.DictionaryArray.from_arrays([0, 1, 2], ["a", None, "a"]), ["a", None, "a"]),
        (pa.RunEndEncodedArray.from_arrays([2, 3], [5, None]), [5, 5, None]),
        (
            pa.UnionArray.from_sparse(pa.array([0, 1, 0], "int8"), [pa.array([1, 2, None]), pa.array([*"abc"])]),
            ["1", "b", None],
        ),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_unusual_types_show_exactly_and_convert(read, array, cells):
    table = read(array)
    assert [cell for (cell,) in table.rows(9)] == cells
    missing = [cell is None for cell in cells]
    assert table.to_pandas()["x"].isna().tolist() == table.to_polars()["x"].is_null().to_list() == missing


@pytest.mark.parametrize(
    "moments",
    [[dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), None], [pd.Timestamp("2024-01-01 00:00:00.000000001")]],
)
def test_timestamps_in_the_old_form_that_spark_writes(read, moments):
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    table = read(pa.array(moments, pa.timestamp("us" if None in moments else "ns")), pq.write_table, **options)
    assert pa.table(table)["x"].to_pylist() == moments


def test_such_timestamps_inside_lists(read):
    lists = [[dt.datetime(9999, 12, 31)]]
    table = read(pa.array(lists), pq.write_table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert pa.table(table)["x"].to_pylist() == lists


def test_intervals_keep_their_months(read_sql):
    assert read_sql("INTERVAL '2 days 3 seconds'").to_pandas()["x"].tolist() == [dt.timedelta(2, 3)]
    table = read_sql("INTERVAL '14 months 2 days'", "INTERVAL '1 hour'", "NULL")
    assert table.rows(3) == [["P14M2D"], ["PT1H"], [None]]
    assert "count months" in table.warnings[0]
    with pytest.raises(pmc.Error, match="intervals inside lists"):
        read_sql("[INTERVAL '1 month']")


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP"])
def test_infinity_is_no_date(read_sql, kind):
    table = read_sql(f"{kind} 'infinity'", f"{kind} '9999-12-31'", f"{kind} '-infinity'")
    assert [from_pandas(value, "date") for value in table.to_pandas()["x"]] == [None, dt.date(9999, 12, 31), None]
    assert "2 dates at infinity" in table.warnings[0]


def test_uuids_are_text(read, read_sql):
    one = uuid.UUID(int=2**127 + 5)
    assert read_sql(f"UUID '{one}'").rows(1) == read(pa.array([one.bytes], pa.uuid())).rows(1) == [[str(one)]]


@pytest.mark.parametrize("frequency", ["D", "M", "Q", "Y"])
def test_periods_are_their_first_days(tmp_path, frequency):
    periods = pd.period_range("1969-12-31", periods=5, freq=frequency)
    pd.DataFrame({"x": periods}).to_parquet(path := tmp_path / "data.parquet")
    assert pmc.read_table(path).to_pandas()["x"].tolist() == periods.start_time.tolist()


def test_other_periods_say_how_to_get_them_back(read):
    table = read(pa.array(pd.Series(pd.period_range("2024-01-01", periods=2, freq="W"))))
    assert 'from_ordinals(values, freq="W-SUN")' in table.warnings[0]


@pytest.mark.parametrize("years", [[2020, 2021, 2022], [2030, 2020, 2010], [1999, 2020, 2021]])
@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_a_named_index_is_a_column(tmp_path, write, years):
    frame = pd.DataFrame({"n": [5, 6, 7], "year": years})
    write(frame.set_index("year"), path := tmp_path / "data.bin")
    pd.testing.assert_frame_equal(pmc.read_table(path).to_pandas(), frame)


def test_text_has_one_pandas_type_however_much_is_missing(read):
    dtypes = [read(pa.array(cells, pa.string())).to_pandas()["x"].dtype for cells in (["a"], ["a", None], [None])]
    assert dtypes == [pd.Series(["a"]).dtype] * 3
