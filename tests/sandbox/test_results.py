"""Results come back as exact data, within the reply's limit."""

import random

import pytest

from pandas_mcp_core.sandbox.printed import Printed
from pandas_mcp_core.sandbox.worker.encoding import encode
from pandas_mcp_core.tools import reply

SHAPES = {
    "pd.DataFrame({'a': [1, 2], 3: ['x', None]})": {"a": {"0": 1, "1": 2}, "3": {"0": "x", "1": None}},
    "pd.DataFrame({'i': [2**62 + 1], 'f': [0.5]})": {"i": {"0": "4611686018427387905"}, "f": {"0": 0.5}},
    "pd.DataFrame({'a': []})": {"a": {}},
    "pd.Series([1.5, np.nan], ['a', 'b'])": {"a": 1.5, "b": None},
    "pd.Series([1], pd.MultiIndex.from_tuples([(1, 'female')]))": {"1,female": 1},
    "pd.DataFrame({'k': [1], 'F': [2]}).groupby('k').agg({'F': ['max']})": {"F,max": {"1": 2}},
    "pd.Series([1, 2], pd.to_datetime(['2014-09-01', None]))": {"2014-09-01T00:00:00": 1, "null": 2},
    "pd.Series([1], pd.PeriodIndex(['2021-01'], freq='M'))": {"2021-01": 1},
    "pd.cut(pd.Series([20]), [17, 30]).value_counts()": {"(17, 30]": 1},
    "pd.Series([1, 2], ['a', 'a'], name='n')": {"columns": ["n"], "index": ["a", "a"], "rows": [[1], [2]]},
    "pd.DataFrame([[1, 2]], columns=['a', 'a'])": {"columns": ["a", "a"], "index": ["0"], "rows": [[1, 2]]},
    "pd.DataFrame({'a': [1, 2]}, [0, 0])": {"columns": ["a"], "index": ["0", "0"], "rows": [[1], [2]]},
    "{1: 'int', '1': 'text'}": {"columns": ["value"], "index": ["1", "1"], "rows": [["int"], ["text"]]},
    "{'f': pd.DataFrame({'a': [[1]]}), 'm': np.eye(2, dtype=int)}": {"f": {"a": {"0": [1]}}, "m": [[1, 0], [0, 1]]},
    "(158, np.int8(1), np.bool_(True), np.float32(0.1), np.array(2), np.str_('s'))": [158, 1, True, 0.1, 2, "s"],
    "pd.Series([0.1, None], dtype='float32')": {"0": 0.1, "1": None},
    "pd.Series([0.1, None], dtype='Float32')": {"0": 0.1, "1": None},
    "[pd.NA, pd.NaT, np.nan, np.datetime64('NaT'), np.inf, -np.inf]": [None] * 4 + ["Infinity", "-Infinity"],
    "[2**53, 2**53 + 1, np.uint64(2**64 - 1)]": [2**53, "9007199254740993", "18446744073709551615"],
    "10**5000 + 1": "1" + "0" * 4999 + "1",
    "[Decimal('1.10'), Decimal('0.12345678901234567890'), Decimal('NaN')]": [1.1, "0.12345678901234567890", None],
    "list(pd.to_timedelta(['1h', '0s', '-36h', '400d', '1ns']))": [
        "PT1H",
        "PT0S",
        "-P1DT12H",
        "P400D",
        "PT0.000000001S",
    ],
    "[dt.date(2024, 2, 29), dt.time(1, 2), np.datetime64('2024-01-02T03')]": [
        "2024-02-29",
        "01:02:00",
        "2024-01-02T03:00:00",
    ],
    "pd.Timestamp('2024-01-01 00:00:00.000000001+02:00')": "2024-01-01T00:00:00.000000001+02:00",
    "[pd.Index(['a']), pd.Categorical(['b']), {'c'}, range(1), {'k': 1}.keys()]": [["a"], ["b"], ["c"], [0], ["k"]],
    "pd.DataFrame({'a': [1], 'b': [0.5]}).dtypes": {"a": "int64", "b": "float64"},
    "[np.ma.array([1, 2], mask=[0, 1]), np.matrix([[1]]), np.rec.array([(1, 'a')])]": [[1, None], [[1]], [[1, "a"]]],
    "namedtuple('Test', 'statistic pvalue')(1, 0.5)": {"statistic": 1, "pvalue": 0.5},
    "[pa.table({'a': [2**62 + 1, None]}), pa.array([1])]": [{"a": {"0": "4611686018427387905", "1": None}}, [1]],
    "['\\ud800', b'\\xff', 1j, int]": ["?", "\\xff", "1j", "<class 'int'>"],
}


def test_shapes_and_values(box):
    imports = "import datetime as dt, pyarrow as pa\nfrom collections import namedtuple\nfrom decimal import Decimal\n"
    got = box.value(f"{imports}[{', '.join(SHAPES)}]")
    # As text, so that true is not 1.
    assert dict(zip(SHAPES, map(repr, got), strict=True)) == {code: repr(value) for code, value in SHAPES.items()}


def test_a_long_frame_is_cut_by_rows_and_gives_its_true_length(box):
    answer = box.run("pd.DataFrame({'n': np.arange(10**6), 'text': 'é\"'})")
    (frame,), (cut,) = answer["content"], answer["cut"]
    assert answer["truncated"] is True
    assert cut == {"at": "result", "of": "rows", "shown": len(frame["text"]), "total": 10**6}
    assert frame["n"] == {str(n): n for n in range(cut["shown"])}
    assert "iloc" in answer["cut_note"]
    assert len(answer.text) > 36_000


def test_small_values_beside_huge_ones_are_kept(box):
    code = """
        print("first"); print("x" * 10**6); print("last")
        {"wide": pd.DataFrame(np.ones((50, 5000))), "text": "y" * 10**7, "endless": range(10**15), "total": 42}
    """
    answer = box.run(code)
    assert answer["content"][0]["total"] == 42
    assert answer["output"].startswith("first\nxxx")
    assert answer["output"].endswith("xxx\nlast\n")
    assert {(cut["at"], cut["of"]): cut["total"] for cut in answer["cut"]}.items() >= {
        ("result['wide']", "columns"): 5000,
        ("result['text']", "characters"): 10**7,
        ("result['endless']", "items"): 10**15,
        ("output", "bytes"): 10**6 + 12,
    }.items()


def test_output_alone_may_fill_the_reply(box):
    assert box.run("print('x' * 39_000)").data == {"content": [], "isError": False, "output": "x" * 39_000 + "\n"}


def test_the_smallest_limit_still_gives_data_and_a_failure(make_box):
    box = make_box(max_reply_chars=1000)
    answer = box.run("print('é' * 5000); list(range(1000))")
    assert answer["content"][0][:3] == [0, 1, 2]
    assert [cut["total"] for cut in answer["cut"]] == [1000, 10_001]
    assert "division by zero" in box.failure("print('x' * 5000); 1 / 0")["message"]


def test_cells_past_the_cut_are_never_looked_at():
    import pandas as pd

    class Cell:
        shown = 0

        def __str__(self):
            Cell.shown += 1
            return "cell"

    encode(pd.DataFrame({"a": [Cell()] * 10**6}), 2000)
    assert 0 < Cell.shown < 10_000


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind < 3:
        return [rng.random(), rng.randrange(10**9), "".join(rng.choices('a"\\\né😀\x01', k=rng.randrange(300)))][kind]
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(20))]
    return items if kind == 3 else {f"key{number}": item for number, item in enumerate(items)}


def is_beginning_of(part, whole):
    if isinstance(whole, str):
        return whole.startswith(part.removesuffix("…"))
    if isinstance(whole, dict):
        return is_beginning_of([list(pair) for pair in part.items()], [list(pair) for pair in whole.items()])
    return all(map(is_beginning_of, part, whole)) if isinstance(whole, list) else part == whole


@pytest.mark.parametrize("seed", range(40))
def test_any_value_fits_its_room_and_is_whole_unless_it_says_otherwise(seed):
    rng = random.Random(seed)
    value, room = [random_value(rng) for _ in range(3)], rng.randrange(500, 20_000)
    encoded, cuts = encode(value, room)
    assert len(reply.encode(encoded)) <= room
    assert is_beginning_of(encoded, value)
    assert (encoded == value) == (not cuts) == (len(reply.encode(value)) <= room)


@pytest.mark.parametrize("seed", range(20))
def test_any_output_fits_its_room_and_keeps_both_ends(seed):
    rng = random.Random(seed)
    text = "<" + "".join(rng.choices('a"\né😀\x01', k=rng.randrange(10 ** rng.randrange(1, 6)))) + ">"
    printed, data, room = Printed(1000), text.encode(), rng.randrange(100, 1000)
    for start in range(0, len(data), 777):
        printed.add(data[start : start + 777])
    shown, count = printed.text(room)
    assert len(reply.encode(shown)) <= room
    assert (shown[0], shown[-1], "\ufffd" in shown) == ("<", ">", False)
    assert (shown == text) == (count == len(data)) == (len(reply.encode(text)) <= room)
