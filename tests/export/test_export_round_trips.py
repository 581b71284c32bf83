"""Seeded tables of every type, written by us and read back by pandas, pyarrow and openpyxl."""

import csv
import datetime as dt
import json
import math
import random
import struct
from decimal import Decimal
from functools import partial
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.escape import unescape

read_excel = partial(pd.read_excel, engine="openpyxl")

SEEDS = range(4)
PIECES = [
    "a",
    "Zoë",
    "東京",
    "🙂",
    " ",
    ",",
    ";",
    '"',
    "'",
    "\n",
    "\r\n",
    "\t",
    "<b>&amp;",
    "\\",
    "=",
    "-",
    "7",
    "\x07",
]
EPOCH = dt.datetime(1970, 1, 1)


def any_float(rng):
    (value,) = struct.unpack("d", rng.randbytes(8))
    return rng.choice([value if 1e-300 < abs(value) < 1e300 else 0.0, rng.random(), round(rng.gauss(0, 1000), 2), 3.0])


def random_table(seed, rows, **kinds):
    """A column with gaps for each `name=(type, function of a Random)`."""
    rng = random.Random(seed)
    return pa.table(
        {
            name: pa.array([None if row and rng.random() < 0.1 else make(rng) for row in range(rows)], kind)
            for name, (kind, make) in kinds.items()
        }
    )


def milliseconds(rng, low, high):
    return dt.timedelta(milliseconds=rng.randrange(int(low * 86_400_000), int(high * 86_400_000)))


IN_EXCEL = {
    "text": (pa.large_string(), lambda rng: "x" + "".join(rng.choices(PIECES, k=rng.randrange(6)))),
    "label": (pa.dictionary(pa.int32(), pa.string()), lambda rng: rng.choice(["north", "south, far", "é"])),
    "whole": (pa.int64(), lambda rng: rng.randrange(1 - 10**15, 10**15) // 10 ** rng.randrange(15)),
    "real": (pa.float64(), any_float),
    "money": (pa.decimal128(15, 2), lambda rng: Decimal(rng.randrange(-(10**14), 10**14)).scaleb(-2)),
    "flag": (pa.bool_(), lambda rng: rng.random() < 0.5),
    "day": (pa.date32(), lambda rng: dt.date(1900, 1, 1) + dt.timedelta(rng.randrange(rng.choice([90, 2_958_000])))),
    "moment": (pa.timestamp("us"), lambda rng: EPOCH + milliseconds(rng, -25_567, 90_000)),
    "clock": (pa.time64("us"), lambda rng: (EPOCH + milliseconds(rng, 0, 1)).time()),
    "span": (pa.duration("us"), lambda rng: milliseconds(rng, 0, 400)),
}
IN_CSV = IN_EXCEL | {
    "whole": (pa.int64(), lambda rng: rng.randrange(-(2**63), 2**63)),
    "unsigned": (pa.uint64(), lambda rng: rng.randrange(2**63, 2**64)),
    "money": (pa.decimal128(38, 9), lambda rng: Decimal(f"{rng.randrange(-(10**37), 10**37)}e-9")),
    "wide": (pa.decimal256(60, 10), lambda rng: Decimal(f"{rng.randrange(-(10**59), 10**59)}e-10")),
    "day": (pa.date32(), lambda rng: dt.date.fromordinal(rng.randrange(1, 3_652_000))),
    "fine": (pa.timestamp("ns"), lambda rng: rng.randrange(-(2**62), 2**62)),
    "zoned": (pa.timestamp("us", "America/St_Johns"), lambda rng: rng.randrange(-(10**15), 2 * 10**15)),
    "span": (pa.duration("us"), lambda rng: rng.randrange(-(10**13), 10**13)),
}
NESTED = {
    "items": (pa.list_(pa.int64()), lambda rng: [rng.randrange(9) for _ in range(rng.randrange(4))]),
    "record": (pa.struct({"a": pa.string(), "b": pa.float64()}), lambda rng: {"a": rng.choice(PIECES), "b": 0.5}),
    "raw": (pa.large_binary(), lambda rng: rng.randbytes(3)),
}


def named(reply):
    return {warning.split('"')[1] for warning in reply["warnings"]}


def plain(table):
    return table.set_column(1, "label", table["label"].cast(pa.large_string()))


@pytest.mark.parametrize("seed", SEEDS)
def test_parquet_keeps_every_type_and_value(export, seed):
    pairs = (pa.map_(pa.string(), pa.int64()), lambda rng: [("k", rng.randrange(9))])
    table = random_table(seed, 500, **IN_CSV, **NESTED, pairs=pairs)
    reply = export(table, "parquet")
    assert pq.read_table(reply["path"]).equals(plain(table))
    assert named(reply) == {"span"}
    frame = pd.read_parquet(reply["path"])
    for name in ("whole", "unsigned", "flag"):
        assert [None if pd.isna(cell) else cell for cell in frame[name]] == table[name].to_pylist()


def test_parquet_gives_other_readers_real_timestamps_for_whole_seconds(export):
    moment = dt.datetime(2024, 2, 29, 1, 2, 3)
    seconds = pa.timestamp("s")
    reply = export({"at": pa.array([moment], seconds), "all": pa.array([[moment]], pa.list_(seconds))}, "parquet")
    assert duckdb.read_parquet(reply["path"]).fetchall() == [(moment, [moment])]


def test_parquet_writes_a_type_that_it_lacks_as_text(export):
    months = pa.array([[pa.MonthDayNano([1, 2, 0])]], pa.list_(pa.month_day_nano_interval()))
    reply = export({"gaps": months, "none": pa.array([{}], pa.struct([]))}, "parquet")
    assert pq.read_table(reply["path"]).to_pylist() == [{"gaps": '["1 mons 2 days"]', "none": "{}"}]
    assert named(reply) == {"gaps", "none"}


@pytest.mark.parametrize("seed", SEEDS)
def test_csv_reads_back_exactly(export, seed):
    table = plain(random_table(seed, 500, **IN_CSV))
    reply = export(table, "csv")
    # pyarrow parses no durations, no decimals this wide, and no offsets that have seconds.
    as_text = ["span", "zoned", "wide"]
    types = {field.name: field.type for field in table.schema} | dict.fromkeys(as_text, pa.string())
    read = pyarrow.csv.read_csv(
        reply["path"],
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True),
    )
    assert read.drop(as_text).equals(table.drop(as_text))
    assert [text and Decimal(text) for text in read["wide"].to_pylist()] == table["wide"].to_pylist()
    assert pa.array(pd.to_timedelta(read["span"].to_pandas()), pa.duration("us")).equals(table["span"].chunk(0))
    assert read["zoned"].to_pylist() == [at and at.isoformat(" ", "microseconds") for at in table["zoned"].to_pylist()]
    assert named(reply) == {"whole", "unsigned", "money", "wide", "zoned", "span"}


def test_pandas_infers_the_same_frame_from_csv(export):
    kinds = {name: IN_EXCEL[name] for name in ("text", "label", "whole", "real", "flag", "moment")}
    table = plain(random_table(9, 300, **kinds)).drop_null()
    reply = export(table, "csv")
    frame = pd.read_csv(reply["path"], parse_dates=["moment"])
    pd.testing.assert_frame_equal(frame, table.to_pandas(), check_exact=True)
    assert reply["warnings"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_xlsx_keeps_what_excel_can_hold(export, seed):
    table = random_table(seed, 300, **IN_EXCEL)
    reply = export(table, "xlsx")
    names, *rows = openpyxl.load_workbook(reply["path"]).active.values
    assert list(names) == table.column_names
    restore = {"text": unescape, "money": lambda number: Decimal(repr(number)), "day": dt.datetime.date}
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        read = [restore[name](cell) if name in restore and cell is not None else cell for cell in cells]
        assert read == table[name].to_pylist(), name
    assert reply["warnings"] == []


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("xlsx", read_excel)])
def test_nested_values_and_bytes_become_text_and_are_named(export, format, read):
    table = random_table(1, 50, **NESTED).drop_null()
    reply = export(table, format)
    frame = read(reply["path"], dtype=str)
    for name, restore in {"items": json.loads, "record": json.loads, "raw": bytes.fromhex}.items():
        assert list(map(restore, frame[name])) == table[name].to_pylist()
    assert named(reply) == set(NESTED)


def test_rows_keep_their_order_across_blocks_and_row_groups(export):
    rows = 1_100_000
    table = pa.table({"n": pa.arange(0, rows)})
    reply = export(table, "csv")
    assert pyarrow.csv.read_csv(reply["path"]).equals(table)
    assert reply["warnings"] == ["The file holds all 1,100,000 rows, but Excel would open only the first 1,048,575."]
    stored = pq.ParquetFile(export(table, "parquet")["path"])
    assert stored.num_row_groups == 2
    assert stored.read().equals(table)


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("xlsx", read_excel), ("parquet", pd.read_parquet)])
def test_a_result_with_no_rows_keeps_its_names(export, format, read):
    table = random_table(0, 0, **IN_CSV, **NESTED)
    frame = read(export(table, format)["path"])
    assert (list(frame), len(frame)) == (table.column_names, 0)


def test_csv_loses_no_row_of_a_single_column(export):
    path = export({"a": ["x", None, " ", "", "y"]}, "csv")["path"]
    assert pd.read_csv(path, keep_default_na=False)["a"].tolist() == ["x", "", " ", "", "y"]


def test_csv_tells_empty_text_from_a_missing_value_and_keeps_infinities(export):
    reply = export({"a": ["", None], "b": [math.inf, -math.inf]}, "csv")
    with Path(reply["path"]).open(newline="") as file:
        assert file.read() == 'a,b\n"",inf\n,-inf\n'
    assert named(reply) == {"b"}


@pytest.mark.parametrize(
    ("data", "start"),
    [({"a": ["e"]}, "a"), ({"a": ["é"]}, "\ufeffa"), ({"é": [1]}, "\ufeffé"), ({"a": [["é"]]}, "\ufeffa")],
)
def test_csv_has_a_byte_order_mark_only_where_excel_needs_it(export, data, start):
    with Path(export(data, "csv")["path"]).open(encoding="utf-8") as file:
        assert next(csv.reader(file)) == [start]


def test_parquet_splits_long_texts_into_row_groups_that_read_as_one(export):
    table = pa.table({"n": range(3000), "body": pa.array([f"{n} " * 2000 for n in range(3000)], pa.large_string())})
    stored = pq.ParquetFile(export(table, "parquet")["path"])
    assert stored.num_row_groups > 2
    assert stored.read().equals(table)
