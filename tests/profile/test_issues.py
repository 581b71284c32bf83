import datetime as dt

import pyarrow as pa
import pytest

import pandas_mcp_core as pmc

USUAL = [12, 15, 11, 19, 14, 17, 13, 15, 16, 12] * 3
DAYS = [dt.date(2024, 1, day) for day in USUAL]


def issues(values):
    found = pmc.profile(pa.table({"v": values, "row": range(len(values))}), ["v"])["issues"]
    return {issue["kind"]: issue for issue in found}


@pytest.mark.parametrize(
    ("values", "kind", "count", "rows"),
    [
        ([*USUAL, None, None], "missing_values", 2, [30, 31]),
        ([*USUAL, 60, 400], "outliers", 2, [31, 30]),
        ([*USUAL, -999, -999], "sentinel_values", 2, [30, 31]),
        ([*map(float, USUAL), 9999.0], "sentinel_values", 1, [30]),
        ([*USUAL, -1, -1], "sentinel_values", 2, [30, 31]),
        ([*DAYS, dt.date(1900, 1, 1)], "sentinel_values", 1, [30]),
        ([*map(float, USUAL), float("inf")], "infinite_values", 1, [30]),
        (["x"] * 5, "constant_column", 5, [0, 1, 2]),
        ([f"A-{n}" for n in range(12)], "identifier", 12, [0, 1, 2]),
        (["New York"] * 3 + ["new york", "NEW-YORK ", "Köln", "Köln", "Koln"], "inconsistent_spelling", 3, [4, 3, 7]),
        ([*map(str, USUAL), "unknown"], "numbers_as_text", 30, [30, 0, 1]),
    ],
)
def test_each_issue_points_to_its_rows(values, kind, count, rows):
    issue = issues(values)[kind]
    assert (issue["column"], issue["count"], issue["example_rows"]) == ("v", count, rows)


@pytest.mark.parametrize(
    "values",
    [
        USUAL,
        DAYS,
        [-1, 0, 1, 1, 0, -1] * 4,
        [*range(0, 1000, 37), 999, 999],
        [*range(-1200, 0, 50), -999, -999],
        ["A+", "A-", "A", "C#", "C++", "1.5 l", "15 l"] * 2,
        ["01234", "00567", "98765"] * 2,
    ],
)
def test_ordinary_columns_have_none(values):
    assert issues(values) == {}


def test_a_key_has_no_outliers_and_no_correlations():
    profile = pmc.profile(pa.table({"order_id": [*USUAL, 90_000], "n": [*USUAL, 12], "row": range(31)}))
    assert ([issue["column"] for issue in profile["issues"]], profile["top_correlations"]) == (["row"], [])


def test_the_most_serious_come_first():
    table = pa.table({"same": [1] * 32, "gappy": [None, *USUAL, 12], "coded": [-999, -999, *USUAL]})
    found = pmc.profile(table)["issues"]
    assert [issue["severity"] for issue in found] == sorted((i["severity"] for i in found), key="high medium low".index)
    assert [found[0]["kind"], found[-1]["kind"]] == ["sentinel_values", "constant_column"]


async def test_the_tool_gives_the_librarys_answer_and_names_a_slip(mcp, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("amount,k\n" + "".join(f"{value},a\n" for value in USUAL))
    assert (await mcp.call("profile", source=path)).data == {"status": "SUCCESS", **pmc.profile(path)}
    slip = await mcp.call("profile", source=path, columns=["amuont"])
    assert slip.is_error
    assert 'did you mean "amount"' in slip["message"]


async def test_a_wide_table_is_cut_with_its_totals(mcp, tmp_path):
    path = tmp_path / "wide.csv"
    rows = [[f"c{n}" for n in range(600)], *([f"{(row * n) % 17 + row}.5" for n in range(600)] for row in range(9))]
    path.write_text("\n".join(map(",".join, rows)))
    reply = await mcp.call("profile", source=path)
    assert (reply["truncated"], reply["total_columns"]) == (True, 600)
    assert len(reply.text) <= 40_000
    assert "first 500" in reply["warnings"][0]
