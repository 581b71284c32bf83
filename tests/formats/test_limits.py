"""Input past a limit is refused in little memory, and what people bring is within the limits."""

import gzip
import json
import os
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from formats.workbooks import KINDS, cells, edit_member, write, write_ods, write_zip

MIB = 2**20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]), int(sys.argv[2])))
import pandas_mcp_core as pmc
try:
    print(pmc.read_table(sys.argv[1]).shape)
except pmc.Error as error:
    print(error.kind, error)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def read_capped(path, mebibytes=500):
    """The table's shape or the error, from a process with this much address space."""
    environment = os.environ | {"RAYON_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, "-c", CAPPED, path, str(mebibytes * MIB)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_file_size(tmp_path):
    (path := tmp_path / "data.csv").write_text("n\n1\n")
    os.truncate(path, 4096 * MIB + 1)
    assert "over the limit of 4 GiB" in read_capped(path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_far_away_cell_costs_little(tmp_path, kind):
    corner = (65_535, 255) if kind == "xls" else (1_048_575, 16_383)
    sheet = cells([["item", "n"], ["a", 1], ["b", 2]]) | {corner: 5}
    assert read_capped(write(tmp_path / f"book.{kind}", dict.fromkeys("ABC", sheet))) == "(3, 3)"


@pytest.mark.parametrize("kind", ["xlsx", "json"])
def test_scattered_cells(tmp_path, kind):
    path = tmp_path / f"data.{kind}"
    if kind == "json":
        path.write_text(json.dumps([{f"key {n}": n} for n in range(16_000)]))
    else:
        write(path, {"S": {(n, n): n for n in range(16_000)}})
    assert "scattered over 256,000,000 cells" in read_capped(path)


def test_repeats_in_an_ods_sheet(tmp_path):
    cell = '<table:table-cell table:number-columns-repeated="16384" office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="1048576">{cell}</table:table-row>'
    assert "unpacks to more than" in read_capped(write_ods(tmp_path / "book.ods", f"<table:table>{row}</table:table>"))


@pytest.mark.parametrize(("start", "filler"), [(b"n\n", b"0\n"), (b"a,b\n", b"x,y\n"), (b'[{"a": 1}', b" ")])
def test_unpacked_size(tmp_path, start, filler):
    (path := tmp_path / "data.gz").write_bytes(gzip.compress(start) + gzip.compress(filler * MIB) * 2000)
    assert "unpacks to more than" in read_capped(path)


@pytest.mark.parametrize(("stated", "outcome"), [(2**32 - 2, "unpacks to more than"), (100, "damaged")])
@pytest.mark.parametrize("kind", ["xlsx", "ods", "zip"])
def test_a_zip_that_lies_about_its_sizes(tmp_path, kind, stated, outcome):
    path, rows = tmp_path / f"data.{kind}", [["n"], *([n] for n in range(999))]
    write_zip(path, {"data.csv": "n\n" + "1\n" * 999}) if kind == "zip" else write(path, {"S": rows})
    packed = bytearray(path.read_bytes())
    name = {"xlsx": b"xl/worksheets/sheet1.xml", "ods": b"content.xml", "zip": b"data.csv"}[kind]
    # The size lies 8 bytes before the name in a member's own header, and 22 before it in the directory.
    struct.pack_into("<I", packed, packed.index(name) - 8, stated)
    struct.pack_into("<I", packed, packed.rindex(name) - 22, stated)
    path.write_bytes(packed)
    assert outcome in read_capped(path)


def test_a_workbook_that_lies_about_its_strings_or_its_extent(tmp_path):
    path = write(tmp_path / "book.xlsx", {"S": [["n"], [1]]})
    edit_member(path, "xl/sharedStrings.xml", b'uniqueCount="1"', b'uniqueCount="99999999999999"')
    assert "fewer strings than it says" in read_capped(path)
    path = write(tmp_path / "book.xls", {"S": [["n"], [1]]})
    true, false = (struct.pack("<HHIIHH", 0x200, 14, 0, rows, 0, width) for rows, width in [(2, 1), (2**32 - 1, 256)])
    assert true in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(true, false))
    assert read_capped(path) == "(1, 1)"


def test_columnar_files_that_pack_to_nothing(tmp_path):
    nothing = pa.table({"x": pa.nulls(2**20)})
    with pa.ipc.new_file(arrow := tmp_path / "nulls.arrow", nothing.schema) as writer:
        for _ in range(600):
            writer.write_table(nothing)
    (folder := tmp_path / "parts").mkdir()
    pq.write_table(pa.table({"x": pa.nulls(2**22, pa.int8())}), folder / "0.parquet")
    for part in range(1, 150):
        (folder / f"{part}.parquet").hardlink_to(folder / "0.parquet")
    long_text = pa.table({"x": pa.DictionaryArray.from_arrays([0] * 5000, ["x" * MIB])})
    with pa.ipc.new_stream(coded := tmp_path / "coded.arrows", long_text.schema) as writer:
        writer.write_table(long_text)
    pq.write_table(
        long_text,
        parquet := tmp_path / "coded.parquet",
        store_schema=False,
        dictionary_pagesize_limit=2 * MIB,
        write_statistics=False,
    )
    for path in arrow, folder, coded, parquet:
        assert "over the limit of 4 GiB" in read_capped(path)


@pytest.mark.parametrize(("query", "cause"), [("n", "rows take more than"), ("max(n)", "may never end")])
def test_an_endless_view(tmp_path, query, cause):
    with closing(sqlite3.connect(path := tmp_path / "data.db")) as connection:
        endless = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)"
        connection.execute(f"CREATE VIEW v AS {endless} SELECT {query}, 1, 2, 3 FROM c")
    assert cause in read_capped(path, 800)


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize(("width", "outcome"), [(16_384, "(1, 16384)"), (100_001, "more than 100,000 columns")])
def test_columns(tmp_path, kind, width, outcome):
    row = {f"c{n}": n for n in range(width)}
    text = json.dumps([row]) if kind == "json" else f"{','.join(row)}\n{','.join(map(str, row.values()))}\n"
    (path := tmp_path / "data.txt").write_text(text)
    assert outcome in read_capped(path)


@pytest.mark.parametrize("template", ["id,text\n1,{}\n", '[{{"id": 1, "text": "{}"}}]'])
@pytest.mark.parametrize(("length", "outcome"), [(16 * MIB, "(1, 2)"), (16 * MIB + 1, "longer than 16 MiB")])
def test_cell_length(tmp_path, template, length, outcome):
    (path := tmp_path / "data.txt").write_text(template.format("x" * length))
    assert outcome in read_capped(path)


@pytest.mark.parametrize(("depth", "outcome"), [(32, "(1, 1)"), (33, "nested more"), (10**6, "nested more")])
def test_nesting_in_json(tmp_path, depth, outcome):
    (path := tmp_path / "data.json").write_text(f'[{{"a": {"[" * depth}1{"]" * depth}}}]')
    assert outcome in read_capped(path)


@pytest.mark.parametrize(("depth", "outcome"), [(32, "(0, 1)"), (33, "nested more"), (10**6, "nested more")])
def test_nesting_in_parquet(tmp_path, depth, outcome):
    """No library writes a schema this deep, so its footer is spelled out in Thrift's compact form."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    root, group, leaf = b"\x48\x01r\x15\x02\0", b"\x35\x02\x18\x01g\x15\x02\0", b"\x15\x02\x25\x02\x18\x01n\0"
    footer = b"\x15\x02\x19\xfc" + varint(depth + 2) + root + group * depth + leaf + b"\x16\0\x19\x0c\0"
    (path := tmp_path / "data.parquet").write_bytes(b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")
    assert outcome in read_capped(path)
