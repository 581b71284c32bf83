"""Every usual way to read a file or look at a folder goes through the gate and works."""

import bz2
import datetime as dt
import decimal
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pandas_mcp_core.sandbox import sharing

FRAME = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
CSV = "a,b\n1,3\n2,4\n"


def write_book(path):
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="First", index=False)
        (FRAME * 10).to_excel(book, sheet_name="Sheet 2", index=False)
    return path


def test_readers_of_pandas_numpy_and_python(any_box):
    any_box.write("t.csv", CSV)
    any_box.write("t.csv.gz", gzip.compress(CSV.encode()))
    any_box.write("t.csv.bz2", bz2.compress(CSV.encode()))
    any_box.write("t.txt", "a b\n1 3\n2 4\n")
    FRAME.to_csv(any_box.data / "t.zip", index=False)
    FRAME.to_csv(any_box.data / "t.tar", index=False)
    FRAME.to_parquet(any_box.data / "t.parquet")
    FRAME.to_feather(any_box.data / "t.feather")
    FRAME.to_json(any_box.data / "t.json")
    write_book(any_box.data / "t.xlsx")
    code = """
        import csv, json, openpyxl, pathlib, pyarrow.parquet as pq
        d = pathlib.Path(folder)
        frames = [pd.read_csv(d / name) for name in ["t.csv", "t.csv.gz", "t.csv.bz2", "t.zip", "t.tar"]] + [
            pd.read_csv(filepath_or_buffer=f"{d.name}/t.csv"), pd.read_csv(d / "t.csv", engine="pyarrow"),
            pd.read_csv(d / "t.csv", memory_map=True), pd.read_table(d / "t.csv", sep=","), pd.read_fwf(d / "t.txt"),
            pd.read_parquet(d / "t.parquet"), pq.read_table(open(d / "t.parquet", "rb")).to_pandas(),
            pd.read_feather(d / "t.feather"), pd.read_json(str(d / "t.json")), pd.read_excel(d / "t.xlsx"),
            pd.read_excel(d / "t.xlsx", engine="openpyxl"), pd.ExcelFile(d / "t.xlsx").parse("First"),
            pd.concat(read_csv_chunked(d / "t.csv", 1)), pd.concat(read_excel_chunked(d / "t.xlsx", 1)),
        ]
        one, other = open(d / "t.csv"), open(d / "t.csv")
        {
            "sums": {int(frame.b.sum()) for frame in frames},
            "engine": pd.ExcelFile(d / "t.xlsx").engine,
            "sheets": openpyxl.load_workbook(d / "t.xlsx").sheetnames,
            "numpy": np.loadtxt(d / "t.csv", delimiter=",", skiprows=1),
            "lines": [one.read(), next(csv.reader(other)), (d / "t.csv").read_text(), one.name == str(d / "t.csv")],
        }
    """
    assert any_box.value(code, folder=any_box.data) == {
        "sums": [7],
        "engine": "calamine",
        "sheets": ["First", "Sheet 2"],
        "numpy": [[1, 3], [2, 4]],
        "lines": [CSV, ["a", "b"], CSV, True],
    }


def test_chunks_have_ten_thousand_rows(box):
    path = box.write("long.csv", "n\n" + "1\n" * 25_000)
    assert box.value("[len(chunk) for chunk in read_csv_chunked(path)]", path=path) == [10_000, 10_000, 5000]


def test_listings_show_what_the_policy_shows(any_box, tmp_path):
    path = any_box.write("a.csv", CSV)
    any_box.write("2024/b.csv", CSV)
    any_box.write(".hidden.csv", CSV)
    (outside := tmp_path / "outside.csv").write_text(CSV)
    (any_box.data / "link.csv").symlink_to(outside)
    code = """
        import glob, os, pathlib
        d = pathlib.Path(folder)
        relative = lambda paths: sorted(os.path.relpath(path, d) for path in paths)
        {
            "listdir": [os.listdir(d), relative(d.iterdir()), d.name in os.listdir(), os.listdir(bytes(d))],
            "glob": [relative(glob.glob(f"{d}/**/*.csv", recursive=True)), relative(d.rglob("*.csv"))],
            "walk": [files for _, _, files in os.walk(d)],
            "exists": [os.path.exists(p) for p in [d, d / "a.csv", d / "no.csv", d / "link.csv", outside]],
            "kinds": [d.is_dir(), (d / "a.csv").is_file(), pathlib.Path(outside).exists(), glob.glob(outside)],
            "access": [os.access(d / "a.csv", os.R_OK), os.access(d / "a.csv", os.W_OK)],
            "facts": [os.path.getsize(d / "a.csv"), os.path.getmtime(d / "a.csv"), (d / "a.csv").resolve()],
        }
    """
    assert any_box.value(code, folder=any_box.data, outside=outside) == {
        "listdir": [["2024", "a.csv"], ["2024", "a.csv"], True, ["2024", "a.csv"]],
        "glob": [["2024/b.csv", "a.csv"]] * 2,
        "walk": [["a.csv"], ["b.csv"]],
        "exists": [True, True, False, False, False],
        "kinds": [True, True, False, []],
        "access": [True, False],
        "facts": [len(CSV), path.stat().st_mtime, str(path)],
    }


def test_a_relative_name_follows_the_working_folder(box):
    (box.data.parent / "same name.csv").write_text("a\n1\n")
    box.write("same name.csv", "a\n2\n")
    code = """
        import os
        read = lambda: [pd.read_csv("same name.csv").a[0], load("same name.csv").a[0]]
        result = read()
        os.chdir(folder)
        result += read() + os.listdir()
    """
    assert box.value(code, folder=box.data) == [1, 1, 2, 2, "same name.csv"]


def test_a_missing_file_is_the_usual_exception_with_a_suggestion(box):
    box.write("sales.csv", CSV)
    for code in ("pd.read_csv(path)", "open(path)", "load(path)"):
        assert "Did you mean" in box.failure(code, path=box.data / "slaes.csv")["message"]
        caught = f"try:\n    {code}\nexcept FileNotFoundError:\n    result = 'caught'"
        assert box.value(caught, path=box.data / "slaes.csv") == "caught"
    assert box.failure("1", box.data / "slaes.csv")["error_type"] == "INVALID_FILE_PATH"


def test_load_takes_sheets_columns_and_read_options(box):
    book = write_book(box.data / "book.xlsx")
    code = """
        [df, load(book, sheet=1), load(book, "Sheet 2", ["B", "a"]), load(book, columns="b"),
         load(plain, infer_types=False), load(plain, header_row=0).shape]
    """
    got = box.value(code, f"{book}#Sheet 2", book=book, plain=box.write("plain.csv", CSV))
    tens = {"a": {"0": 10, "1": 20}, "b": {"0": 30, "1": 40}}
    as_text = {"a": {"0": "1", "1": "2"}, "b": {"0": "3", "1": "4"}}
    assert got == [tens, tens, tens, {"b": {"0": 3, "1": 4}}, as_text, [3, 2]]
    assert list(got[2]) == ["b", "a"]
    assert "Sheet 2" in box.failure("load(book, sheet='Third')", book=book)["message"]
    assert "zzz" in box.failure("load(book, columns=['zzz'])", book=book)["message"]


def test_read_options_held_for_a_file_reach_the_code(box):
    path = box.write("held.csv", CSV)
    box.workspace.gate.read(path, options={"infer_types": False}, hold_options=True)
    assert box.value("[df.a[0], load(file_path).a[0]]", path) == ["1", "1"]


def every_type(rows):
    columns = {
        "int": [1, 2**62],
        "small": pa.array([1, 127], pa.int8()),
        "float": [0.5, 1.5],
        "flag": [True, False],
        "text": ["é", ""],
        "date": [dt.date(2024, 2, 29), dt.date(1, 1, 1)],
        "moment": [dt.datetime(2024, 1, 1, 12), dt.datetime(1970, 1, 1)],
        "zoned": pa.array([0, 1], pa.timestamp("us", "Europe/Paris")),
        "time": [dt.time(1), dt.time(2)],
        "duration": [dt.timedelta(1), dt.timedelta(0)],
        "decimal": [decimal.Decimal("1.10"), decimal.Decimal("2.25")],
        "bytes": [b"a", b"\xff"],
    }
    whole = pa.table(columns).take(np.arange(rows) % 2)
    gaps = pa.table(columns).take(pa.array([None, 1] * (rows // 2), pa.int64()))
    return pa.table(whole.columns + gaps.columns, whole.column_names + [f"{name} with gaps" for name in columns])


@pytest.mark.parametrize("rows", [0, 4, 100_000])
def test_df_equals_to_pandas_and_edits_stay_in_the_call(any_box, monkeypatch, rows):
    monkeypatch.setattr(sharing, "PART_BYTES", 4 << 20)
    pq.write_table(every_type(rows), path := any_box.data / "types.parquet")
    any_box.workspace.gate.table(path).to_pandas().to_pickle(expected := any_box.data / "expected.pkl")
    code = """
        expected = pd.read_pickle(expected)
        pd.testing.assert_frame_equal(df, expected, check_exact=True)
        if len(df):
            for name in df:
                df.loc[0, name] = df.at[1, name]
            assert df.iloc[0].equals(df.iloc[1])
            df["int"] += 1
            df.sort_values("float", inplace=True)
        pd.testing.assert_frame_equal(load(file_path), expected, check_exact=True)
        str(df["int"].dtype)
    """
    assert any_box.value(code, path, expected=expected) == "int64"


def test_small_numbers_are_still_64_bit(box):
    assert box.value("[(df.a * 10**12).sum(), str(df.x.dtype)]", box.write("n.csv", "a,x\n100,0.5\n")) == [
        10**14,
        "float64",
    ]


def test_wide_frames_and_many_loads_need_no_warning_and_no_descriptors(box):
    path = box.write("wide.csv", ",".join(f"c{n}" for n in range(200)) + "\n" + ",".join("1" * 200) + "\n")
    answer = box.run("df['new'] = 1; len([load(file_path, columns='c0') for _ in range(1100)])", path)
    assert (answer["content"], answer["output"]) == ([1100], "")


def test_df_follows_a_changed_file(box):
    assert box.value("df.a.sum()", box.write("live.csv", "a\n1\n")) == 1
    assert box.value("df.a.sum()", box.write("live.csv", "a\n2\n")) == 2


def test_a_plain_read_of_a_file_that_it_misreads_is_warned_of(box):
    path = box.write("german.csv", "name;price\nTee;1,50\nKaffee;2,75\n")
    (warning,) = box.run("pd.read_csv(path); pd.read_csv(path, nrows=1).shape", path=path)["warnings"]
    assert warning.startswith("german.csv: Plain pd.read_csv(path) misreads this file")
    assert box.failure("pd.read_csv(path)['price']", path=path)["warnings"] == [warning]
    assert "warnings" not in box.run("pd.read_csv(path, sep=';', decimal=',').price.sum()", path=path)
    assert "warnings" not in box.run("pd.read_csv(path).shape", path=box.write("clean.csv", CSV))


def test_the_warning_comes_from_the_whole_table_once_that_is_cached(box, monkeypatch):
    path = box.write("late.csv", CSV)
    monkeypatch.setattr(type(box.workspace.gate.table(path)), "plain_read_differs", ["seen late"])
    assert "seen late" in box.run("pd.read_csv(path).shape", path=path)["warnings"][0]
