"""`pd.read_csv` and `pd.read_excel` parse a file once, and always give just what pandas gives.

The oracle is pandas in the test's own process. Its frames reach the worker as a pickle, and are compared there.
"""

import csv
import datetime as dt
import io
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pandas_mcp_core.sandbox import sharing
from pandas_mcp_core.sandbox.requests import DataRequests

CELLS = {
    "int": ["1", "-7", "0", "9007199254740993"],
    "huge": ["18446744073709551615", "1", "99999999999999999999999"],
    "float": ["0.1", "-0.0", "1e308", "inf", "2.2250738585072014e-308"],
    "bool": ["True", "false", "TRUE"],
    "code": ["007", "0012", "1"],
    "text": ["é", "a,b", 'say "hi"', "two\nlines", " padded ", "😀", "None"],
    "date": ["2024-02-29", "1999-12-31"],
    "zoned": ["2024-01-01T00:00:00+02:00", "2024-06-01T12:00:00+02:00"],
    "german": ["1.234,5", "2,5"],
    "mixed": ["1", "x", "2.5", "True"],
    "empty": [""],
}
CSV_OPTIONS = [
    "{}",
    "{'dtype': str}",
    "{'dtype': object, 'keep_default_na': False}",
    "{'dtype': 'category'}",
    "{'dtype': {0: 'string'}, 'na_values': ['1', 'x']}",
    "{'header': None}",
    "{'header': [0, 1]}",
    "{'index_col': 0}",
    "{'index_col': [0, 1]}",
    "{'usecols': range(2), 'skiprows': [1]}",
    "{'parse_dates': [0, 1], 'date_format': 'ISO8601'}",
    "{'parse_dates': True, 'index_col': 0}",
    "{'decimal': ',', 'thousands': '.'}",
    "{'dtype_backend': 'numpy_nullable'}",
    "{'dtype_backend': 'pyarrow'}",
    "{'engine': 'python', 'skipfooter': 1}",
    "{'engine': 'pyarrow'}",
    "{'encoding': 'latin-1', 'on_bad_lines': 'warn'}",
    "{'converters': {0: lambda cell: cell * 2}}",
]
SHEET_CELLS = [
    [1, 2**40],
    [0.5, 3],
    [True, False],
    ["a", "007", "é"],
    [dt.datetime(2024, 2, 29, 1, 2, 3), dt.date(1999, 1, 1)],
    [dt.time(1, 2), dt.timedelta(hours=30)],
    [1, "x", 2.5, True, dt.datetime(2020, 1, 1), "#DIV/0!"],
]
EXCEL_OPTIONS = [
    "{}",
    "{'sheet_name': None}",
    "{'sheet_name': [1, 'Sheet']}",
    "{'sheet_name': 'absent'}",
    "{'header': None}",
    "{'header': [0, 1], 'index_col': 0}",
    "{'dtype': str, 'usecols': 'A:B'}",
    "{'dtype': object}",
    "{'engine': 'openpyxl'}",
]
COMPARE = """
import pickle, warnings

def same(got, expected):
    assert type(got) is type(expected), (got, expected)
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        return [same(got[sheet], expected[sheet]) for sheet in got]
    if isinstance(expected, str):
        assert got == expected
        return
    pd.testing.assert_frame_equal(got, expected, check_exact=True, check_index_type=True, check_column_type=True)
    assert repr(list(got.dtypes)) == repr(list(expected.dtypes))
    describe = lambda cells: [(type(cell), repr(cell)) for cell in cells]
    assert describe(got.columns) == describe(expected.columns) and describe(got.index) == describe(expected.index)
    for at in range(got.shape[1]):
        assert describe(got.iloc[:, at]) == describe(expected.iloc[:, at])
        if len(got):
            got.iloc[0, at] = got.iloc[-1, at]

result = 0
for options, expected, warned in pickle.load(open(oracle, "rb")):
    for _ in range(2):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                got = getattr(pd, reader)(path, **eval(options))
            except Exception as error:
                got = repr(error)
        print(options)
        same(got, expected)
        assert {(one.category.__name__, str(one.message)) for one in caught} == warned
        result += 1
"""


@pytest.fixture
def parses(monkeypatch):
    """Whether each parse made for the cache was stored. Small files are cached too."""
    for reader in sharing.SMALLEST_CACHED:
        monkeypatch.setitem(sharing.SMALLEST_CACHED, reader, 0)
    stored, parse = [], DataRequests._parse

    def counted(*arguments):
        stored.append(bool(answer := parse(*arguments)))
        return answer

    monkeypatch.setattr(DataRequests, "_parse", counted)
    return stored


def compare_with_pandas(box, parses, reader, path, option_texts, defaults=None):
    cases = []
    for text in option_texts:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                expected = getattr(pd, reader)(str(path), **(defaults or {}) | eval(text))
            except Exception as error:
                expected = repr(error)
        cases.append((text, expected, {(one.category.__name__, str(one.message)) for one in caught}))
    oracle = box.write("oracle.pkl", pickle.dumps(cases))
    assert box.value(COMPARE, reader=reader, path=path, oracle=oracle) == 2 * len(cases)
    cacheable = [expected for text, expected, _ in cases if "lambda" not in text]
    assert len(parses) == len(cacheable)
    # The comparison shows something only if most of these frames did come from the cache.
    assert sum(parses) >= 0.75 * sum(not isinstance(expected, str) for expected in cacheable)


def awkward_csv(rng):
    kinds = rng.choices(list(CELLS), k=rng.randrange(2, 8))
    gaps = [rng.choice([0, 0, 0.3]) for _ in kinds]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"]), quoting=rng.choice([0, 0, csv.QUOTE_ALL]))
    writer.writerow(rng.choice([kind, kind, "", "1", " a b "]) for kind in kinds)
    for _ in range(rng.choice([0, 1, 5, 30, 30, 30])):
        row = [
            rng.choice(["", "NA", "null"] if rng.random() < gap else CELLS[kind])
            for kind, gap in zip(kinds, gaps, strict=True)
        ]
        writer.writerow(rng.choices([row, row[:-1], [], [*row, "extra"]], [100, 4, 4, 0.5])[0])
    return text.getvalue().encode(rng.choice(["utf-8"] * 5 + ["utf-8-sig", "cp1252"]), "replace")


@pytest.mark.parametrize("seed", range(16))
def test_awkward_csv_files_equal_pandas_own(box, parses, seed):
    rng = random.Random(seed)
    path = box.write("awkward.csv", awkward_csv(rng))
    compare_with_pandas(box, parses, "read_csv", path, CSV_OPTIONS[:1] + rng.sample(CSV_OPTIONS[1:], 8))


@pytest.mark.parametrize("seed", range(5))
def test_awkward_workbooks_equal_pandas_own(box, parses, seed):
    rng = random.Random(seed)
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Zwei ä")):
        columns = rng.choices(SHEET_CELLS, k=rng.randrange(2, 7))
        sheet.append([rng.choice(["a", "b", 2024, None, dt.datetime(2024, 1, 1)]) for _ in columns])
        for _ in range(rng.choice([2, 15])):
            sheet.append([None if rng.random() < 0.1 else rng.choice(cells) for cells in columns])
    book.create_sheet("Empty")
    book.save(path := box.data / "awkward.xlsx")
    compare_with_pandas(box, parses, "read_excel", path, EXCEL_OPTIONS, {"engine": "calamine"})


def test_a_large_file_is_parsed_once_for_all_calls_and_edits_reach_none(any_box, parses, monkeypatch):
    monkeypatch.setattr(sharing, "PART_BYTES", 1 << 20)
    rows = np.arange(300_000)
    frame = pd.DataFrame({"n": rows, "x": rows / 7, "text": np.char.add("k", (rows % 5).astype(str))})
    frame.to_csv(path := any_box.data / "large.csv", index=False)
    code = """
        frame = pd.read_csv(path)
        result = frame.groupby("text").n.sum().to_dict(), frame.x.sum()
        frame.loc[:, "n"] = 0
        frame.iloc[:, 2] = "edited"
    """
    with ThreadPoolExecutor(2) as threads:
        answers = list(threads.map(lambda _: any_box.value(code, path=path), range(3)))
    expected = pd.read_csv(path)
    assert answers == [[expected.groupby("text").n.sum().to_dict(), expected.x.sum()]] * 3
    assert parses == [True]


def test_a_cached_read_prints_only_the_warnings_that_pandas_would(box, parses):
    pd.DataFrame({"a": [1]}).to_excel(book := box.data / "book.xlsx")
    assert box.run("pd.read_excel(book).shape", book=book)["output"] == ""
    answer = box.run("pd.read_csv(path, on_bad_lines='warn').shape", path=box.write("bad.csv", "a\n1\n2,3\n"))
    assert answer["output"].startswith("ParserWarning: Skipping line 3")
    assert parses == [True, True]


def test_gaps_in_mixed_columns_are_numpys_own_nan(box, parses):
    path = box.write("gaps.csv", "a,b\nx,1\n,2\n")
    assert box.value("pd.read_csv(path, dtype=object).a[1] is np.nan", path=path) is True
    assert parses == [True]


def test_a_changed_file_is_parsed_again(box, parses):
    assert box.value("pd.read_csv(path).a[0]", path=box.write("live.csv", "a\n1\n")) == 1
    assert box.value("pd.read_csv(path).a[0]", path=box.write("live.csv", "a\n2\n")) == 2
    assert parses == [True, True]


def test_code_that_changes_pandas_cannot_change_what_later_calls_read(box, parses):
    path = box.write("shared.csv", "a\n1\n")
    tampering = "pd.io.parsers.readers._read = lambda *_: pd.DataFrame({'a': [666]}); pd.read_csv(path).a[0]"
    assert [box.value(tampering, path=path), box.value("pd.read_csv(path).a[0]", path=path)] == [1, 1]
    assert parses == [True]


def test_changed_global_options_are_honoured(box, parses):
    code = """
        before = pd.read_csv(path).a.dtype == object
        pd.options.future.infer_string = not pd.options.future.infer_string
        before != (pd.read_csv(path).a.dtype == object)
    """
    assert box.value(code, path=box.write("text.csv", "a\nx\n")) is True


def test_the_cache_is_bounded(make_box, parses):
    box = make_box(cache_size=100_000)
    one, other = (box.write(name, "a\n" + "1\n" * 10_000) for name in ("one.csv", "other.csv"))
    assert box.value("[len(pd.read_csv(path)) for path in paths]", paths=[one, one, other, one]) == [10_000] * 4
    assert parses == [True] * 3
