"""Content decides a file's format, and a file that cannot be read gets an error that names the cause."""

import bz2
import gzip
import io
import json
import os
import random
import sqlite3
import subprocess
import tarfile
import threading
from contextlib import closing, suppress

import pandas as pd
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc
from formats.workbooks import KINDS, write, write_zip
from harness import CLI_COMMAND
from pandas_mcp_core.table import open_source, read_tables

ROWS = [[n, f"name {n % 7} é"] for n in range(200)]
FRAME = pd.DataFrame(ROWS, columns=["n", "name"])
CSV = FRAME.to_csv(index=False).encode()
LINES = FRAME.to_json(orient="records", lines=True).encode()


def database(path):
    with closing(sqlite3.connect(path)) as connection:
        FRAME.to_sql("t", connection, index=False)


WRITERS = {
    "csv": lambda path: path.write_bytes(CSV),
    "json": lambda path: FRAME.to_json(path, orient="records"),
    "csv.gz": lambda path: path.write_bytes(gzip.compress(CSV[:999]) + gzip.compress(CSV[999:])),
    "jsonl.zst": lambda path: path.write_bytes(b"\x50\x2a\x4d\x18\0\0\0\0" + pa.compress(LINES, "zstd", asbytes=True)),
    "zip": lambda path: write_zip(path, {"export/": b"", "export/data.csv": CSV, "__MACOSX/._data.csv": b"\0"}),
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "db": database,
} | dict.fromkeys(KINDS, lambda path: write(path, {"S": [["n", "name"], *ROWS]}))


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    WRITERS[request.param](path := tmp_path / f"data.{request.param}")
    return path


@pytest.mark.parametrize("name", ["other.csv", "other.xlsx", "other"])
def test_the_extension_does_not_matter(path, name):
    table = pmc.read_table(path.rename(path.with_name(name)))
    assert (table.columns, table.rows(999), table.warnings) == (["n", "name"], ROWS, [])


@pytest.mark.parametrize("path", ["xls", "db", "jsonl.zst", "feather"], indirect=True)
def test_the_command_line_reads_it_too(path):
    command = [*CLI_COMMAND, "interpret", path, "--columns", "name", "--json"]
    reply = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (
        dict(reply["columns_interpretation"][0]["unique_values_with_counts"]) == FRAME["name"].value_counts().to_dict()
    )


@pytest.mark.parametrize("path", [kind for kind in WRITERS if kind != "csv"], indirect=True)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.75])
def test_a_truncated_file_is_an_error(path, share):
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(pmc.Error, match="truncated"):
        pmc.read_metadata(path, 0)


def test_damage_anywhere_gives_a_table_or_an_error(path):
    rng, whole, outcomes = random.Random(path.name), path.read_bytes(), []
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(rng.choice([1, 20])):
            damaged[rng.randrange(len(whole))] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        path.write_bytes(damaged)
        try:
            outcomes.append(pmc.read_metadata(path)["status"])
        except pmc.Error as error:
            outcomes.append(error.kind)
    assert set(outcomes) <= {"SUCCESS", "unreadable", "too_large"}


def tar_of_csv():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("data.csv")
        member.size = len(CSV)
        archive.addfile(member, io.BytesIO(CSV))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (random.Random(1).randbytes(5000), "binary data"),
        (bytes(5000), "binary data"),
        (b"%PDF-1.7\n", "a PDF document"),
        (b"<html><table></table></html>", "HTML or XML"),
        (bz2.compress(CSV), "bzip2 archive; unpack it"),
        (bz2.compress(CSV, 1), "bzip2 archive; unpack it"),
        (tar_of_csv(), "unpack it first"),
        (gzip.compress(FRAME.to_parquet()), "unpack it first"),
        (write_zip(io.BytesIO(), {"a.csv": CSV, "b.csv": CSV}).getvalue(), 'several files \\("a.csv", "b.csv"\\)'),
        (write_zip(io.BytesIO(), {"[Content_Types].xml": "", "word/document.xml": ""}).getvalue(), "Word"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_holds_no_table_is_named(tmp_path, content, cause):
    (path := tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(pmc.Error, match=f"^data.csv: .*{cause}"):
        pmc.read_table(path)


@pytest.mark.parametrize("change", [100, -100])
def test_a_file_that_changes_once_it_is_open(path, change):
    source = open_source(path)
    os.truncate(path, path.stat().st_size + change)
    with pytest.raises(pmc.Error, match="changed while it was being read"):
        read_tables(source, [None], {})


def test_a_file_that_is_rewritten_during_reads_never_crashes(path):
    whole, done, seen = path.read_bytes(), threading.Event(), []

    def rewrite():
        while not done.wait(0.0005):
            path.write_bytes(whole)

    (writer := threading.Thread(target=rewrite)).start()
    try:
        for _ in range(30):
            with suppress(pmc.Error):
                seen.append(pmc.read_table(path).rows(999))
    finally:
        done.set()
        writer.join()
    assert all(rows == ROWS for rows in [*seen, pmc.read_table(path).rows(999)])
