import random

import pandas as pd
import pytest

from harness import write_csv, write_workbook

TOOL = "interpret_column_data"


@pytest.fixture
def path(tmp_path):
    rows = [["North", 1], ["South", 2], ["North", ""], ["", 2], ["North", 2]]
    return write_csv(tmp_path / "a.csv", [["Region", "Units"], *rows])


async def test_shape_and_order(mcp, path):
    reply = await mcp.call(TOOL, file_path=path, column_names=["Units", "Region"])
    assert reply["file_info"].items() >= {"type": "csv", "total_rows": 5, "total_columns": 2}.items()
    assert {"size", "encoding"} <= reply["file_info"].keys()
    assert "truncated" not in reply
    units, region = reply["columns_interpretation"]
    del units["patterns"]
    assert units == {
        "column_name": "Units",
        "data_type": "int64",
        "total_values": 5,
        "null_count": 1,
        "unique_count": 2,
        "unique_values_with_counts": [[2, 3], [1, 1]],
    }
    assert region["unique_values_with_counts"] == [["North", 3], ["South", 1]]


async def test_counts_equal_pandas(mcp, tmp_path):
    rng = random.Random(1)
    rows = [[rng.choice(["a", "b c", "é", 'q"', ""]), rng.randrange(50), rng.randrange(99) / 4] for _ in range(3000)]
    path = write_csv(tmp_path / "a.csv", [["text", "whole", "real"], *rows])
    frame = pd.read_csv(path)
    for item in (await mcp.call(TOOL, file_path=path, column_names=list(frame)))["columns_interpretation"]:
        assert dict(item["unique_values_with_counts"]) == frame[item["column_name"]].value_counts().to_dict()


async def test_workbook_defaults_to_its_first_sheet_and_says_so(mcp, tmp_path):
    book = write_workbook(tmp_path / "a.xlsx", {"One": [["a"], [1]], "Two": [["a"], [2]]})
    reply = await mcp.call(TOOL, file_path=book, column_names=["a"])
    assert reply["file_info"].items() >= {"type": "excel", "encoding": "binary", "sheet": "One"}.items()


async def test_unknown_column_is_an_item_until_all_are_unknown(mcp, path):
    reply = await mcp.call(TOOL, file_path=path, column_names=["Regoin", "units "])
    unknown, known = reply["columns_interpretation"]
    assert (reply["status"], reply.is_error, known["column_name"]) == ("SUCCESS", False, "Units")
    assert unknown["column_name"] == "Regoin"
    assert "Region" in unknown["error"]
    reply = await mcp.call(TOOL, file_path=path, column_names=["Regoin"])
    assert (reply["error_type"], reply.is_error) == ("INVALID_COLUMN_NAMES", True)
    assert reply["columns_interpretation"] == [unknown]


@pytest.mark.parametrize("names", [[], ["Region"] * 101, [None], {"a": 1}, None])
async def test_bad_column_lists(mcp, path, names):
    assert (await mcp.call(TOOL, file_path=path, column_names=names))["error_type"] == "INVALID_COLUMN_NAMES"


@pytest.mark.parametrize(
    ("limit", "offset", "values", "next_offset"),
    [
        (1, 0, ["North"], 1),
        (1, 1, ["South"], None),
        (0, 0, [], 0),
        (10**30, 0, ["North", "South"], None),
        (5, 10**30, [], None),
    ],
)
async def test_limit_and_offset(mcp, path, limit, offset, values, next_offset):
    reply = await mcp.call(TOOL, file_path=path, column_names=["Region"], limit=limit, offset=offset)
    (item,) = reply["columns_interpretation"]
    assert [value for value, _ in item["unique_values_with_counts"]] == values
    assert (item["unique_count"], reply.data.get("next_offset")) == (2, next_offset)


async def test_awkward_numbers_are_strict_and_exact(mcp, tmp_path):
    frame = pd.DataFrame({"real": [float("inf"), float("nan"), 0.1], "whole": [2**53 + 1, 2**53, 1]})
    frame.assign(moment=pd.to_datetime(["2024-01-02 03:04:05", None, None])).to_parquet(tmp_path / "a.parquet")
    reply = await mcp.call(TOOL, file_path=tmp_path / "a.parquet", column_names=["real", "whole", "moment"])
    values = [{value for value, _ in item["unique_values_with_counts"]} for item in reply["columns_interpretation"]]
    assert values == [{0.1, "Infinity"}, {1, 2**53, str(2**53 + 1)}, {"2024-01-02T03:04:05"}]
    assert not (await mcp.call("read_metadata_tool", file_path=tmp_path / "a.parquet", sample_rows=3)).is_error


async def test_units_and_warnings_of_the_columns_asked_for(mcp, tmp_path):
    rows = [["$5.50", "01/02/2024", "05/06/2024"], ["$7.25", "03/04/2024", "07/08/2024"]]
    path = write_csv(tmp_path / "a.csv", [["price", "ordered", "shipped"], *rows])
    reply = await mcp.call(TOOL, file_path=path, column_names=["price", "Ordered"])
    assert reply["columns_interpretation"][0]["unit"] == "$"
    assert any("ordered" in text and "day_first" in text for text in reply["file_info"]["warnings"])
    assert "shipped" not in reply.text
