"""Code that a model would write just runs."""

import pytest

SALES = "region,description,units\nN,photos,1\nS,script,2\nN,videos,4\n"


def test_functions_lambdas_classes_and_imports_see_top_level_names(any_box):
    code = """
        import math, pickle
        from dataclasses import dataclass
        from os import path
        from scipy import stats

        @dataclass
        class Point:
            x: int

        scale = 3
        def scaled(values):
            return [math.floor(v * scale) for v in values]
        doubled = pd.Series([1, 2]).apply(lambda v: v * scale + np.int64(0))
        if __name__ == "__main__":
            result = [scaled([1.5]), doubled.tolist(), pickle.loads(pickle.dumps(Point(1))), stats.norm.cdf(0)]
    """
    assert any_box.value(code) == [[4], [3, 6], {"x": 1}, 0.5]


def test_words_that_look_dangerous_are_only_words(box):
    code = """
        # import os; exec; subprocess
        photos = df.query("description != 'script'")
        result = [df.eval("units * 2").tolist(), photos.count()["description"]]
    """
    assert box.value(code, box.write("videos.csv", SALES)) == [[2, 4, 8], 2]


def test_threads_event_loops_time_zones_and_temporary_files_work(any_box):
    code = """
        import asyncio, concurrent.futures, os, tempfile, uuid, zoneinfo
        async def one():
            return 1
        with concurrent.futures.ThreadPoolExecutor(2) as pool, tempfile.TemporaryDirectory() as folder:
            squares = list(pool.map(lambda n: n * n, [2, 3]))
            pd.DataFrame({"a": [1]}).to_csv(f"{folder}/t.csv")
        with open(os.devnull, "w") as nowhere:
            print("unseen", file=nowhere)
        noon = pd.Series(pd.to_datetime(["2024-07-01 12:00Z"])).dt.tz_convert("Asia/Tokyo").dt.hour[0]
        solved = np.linalg.solve(np.eye(300) * 2, np.ones(300)).sum()
        [asyncio.run(one()), squares, noon, str(zoneinfo.ZoneInfo("Europe/Paris")), solved, len(uuid.uuid4().hex)]
    """
    answer = any_box.run(code)
    assert answer.data == {"content": [[1, [4, 9], 21, "Europe/Paris", 150, 32]], "isError": False, "output": ""}


@pytest.mark.parametrize(
    ("code", "content", "output"),
    [
        ("result = 1\n2", [1], ""),
        ("x = 20\nx + 1", [21], ""),
        ("result = None\n'last'", ["last"], ""),
        ("result = 0", [0], ""),
        ("result = False", [False], ""),
        ("print('é', end='')", [], "é"),
        ("print('a')\nresult = 2", [2], "a\n"),
        ("import sys\nprint('a')\nprint('b', file=sys.stderr)\nresult = 3\nsys.exit()\nresult = 4", [3], "a\nb\n"),
        ("import os\nos.write(1, b'raw \\xff')\nresult = 1", [1], "raw \ufffd"),
        ("import warnings\nwarnings.warn('careful')", [], "UserWarning: careful (line 2)\n"),
        ("import threading, time\nthreading.Thread(target=time.sleep, args=[99]).start()\n5", [5], ""),
    ],
)
def test_the_answer_is_result_or_the_last_expression_and_output_comes_too(box, code, content, output):
    assert box.run(code).data == {"content": content, "isError": False, "output": output}


def test_nothing_carries_over_between_calls(any_box):
    draw = "[np.random.rand(), __import__('random').random(), pd.Series(range(10**6)).sample(1).iloc[0]]"
    first = any_box.value(f"pd.options.display.max_rows = 1; pd.left = left = 1; {draw}")
    rows, left, second = any_box.value(f"[pd.options.display.max_rows, hasattr(pd, 'left') or 'left' in dir(), {draw}]")
    assert (rows, left) == (500, False)
    assert all(one != other for one, other in zip(first, second, strict=True))


def test_polars_and_duckdb_run_on_a_loaded_frame(box):
    code = """
        import duckdb, polars as pl
        {"polars": pl.from_pandas(df).select("units").sum(), "duckdb": duckdb.sql("select sum(units) s from df")}
    """
    assert box.value(code, box.write("s.csv", SALES)) == {"polars": {"units": {"0": 7}}, "duckdb": {"s": {"0": 7}}}


async def test_a_client_gets_data_images_and_the_error_flag(mcp, tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    code = "totals = df.groupby('region').units.sum(); totals.plot.bar(); result = totals"
    answer = await mcp.call("run_pandas_code_tool", code=code, file_path=path)
    assert (answer["content"], answer.is_error, len(answer.images)) == ([{"N": 5, "S": 2}], False, 1)
    assert (await mcp.call("run_pandas_code_tool", code="1 / 0")).is_error
