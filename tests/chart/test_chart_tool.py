"""The tool as a client sees it: replies, files and errors."""

import json
import re
from pathlib import Path

import pytest

from pandas_mcp_core.chart.page import read_asset

TOOL = "generate_chartjs_tool"


def column(name, type_name, *values):
    return {"name": name, "type": type_name, "examples": list(values)}


REGION, SALES = column("Region", "string", "a", "b"), column("Sales", "number", 1, 2)
DATA = {"columns": [REGION, SALES]}


@pytest.mark.parametrize("chart_type", ["bar", "line", "pie"])
async def test_reply_names_the_page(mcp, tmp_path, capfd, chart_type):
    reply = await mcp.call(TOOL, data=DATA, chart_types=[chart_type])
    path = Path(reply.data.pop("html_path"))
    drawn = {"label_column": "Region", "label_count": 2, "series": ["Sales"]}
    assert reply.data == {"status": "SUCCESS", "type": chart_type, **drawn}
    assert path.parent == tmp_path / "output"
    assert re.fullmatch(rf"{chart_type}_chart_\d{{8}}_\d{{6}}\.html", path.name)
    assert "<h1>Data Visualization</h1>" in path.read_text(encoding="utf-8")
    assert capfd.readouterr().out == ""


async def test_charts_made_in_one_second_all_survive(mcp):
    replies = [await mcp.call(TOOL, data=DATA, title=f"Chart {number}") for number in range(5)]
    for number, reply in enumerate(replies):
        assert f"<h1>Chart {number}</h1>" in Path(reply["html_path"]).read_text(encoding="utf-8")


async def test_charts_dir_overrides_the_output_folder(connect, tmp_path):
    async with connect(charts_dir=tmp_path / "charts") as mcp:
        assert Path((await mcp.call(TOOL, data=DATA))["html_path"]).parent == tmp_path / "charts"


async def test_charts_can_be_switched_off(connect):
    async with connect(enable_chart_generation=False) as mcp:
        reply = await mcp.call(TOOL, data=DATA)
    assert (reply.is_error, reply["error_type"]) == (True, "FEATURE_DISABLED")


async def test_only_the_first_type_counts(mcp):
    assert (await mcp.call(TOOL, data=DATA))["type"] == "bar"
    reply = await mcp.call(TOOL, data=DATA, chart_types=["Line", "radar"])
    assert (reply["type"], reply["warnings"]) == ("line", ['One call draws one chart; not drawn: "radar".'])
    reply = await mcp.call(TOOL, data=DATA, chart_types=["radar"])
    assert reply["message"] == 'There is no chart type "radar". Use one of "bar", "line", "pie".'


@pytest.mark.parametrize(
    ("columns", "labels", "series", "warning"),
    [
        ([column("d", "date", "2024-01-01"), column("n", "int64", 1)], "d", ["n"], None),
        (
            [column("n", "float64", 1.5), column("b", "boolean", True), column("m", "decimal", "1.10")],
            "b",
            ["n", "m"],
            None,
        ),
        ([column("c", "category", "x"), column("n", "float32", 1)], "c", ["n"], None),
        ([column("t", "time", "10:00:00"), column("n", "Int64", 1)], "t", ["n"], None),
        ([{"examples": ["x"]}, {"examples": [1]}], "Column 1", ["Column 2"], None),
        ([column("d", "date", "2024-01-01", "2024-01-02"), REGION, SALES], "Region", ["Sales"], 'not drawn: "d"'),
        ([column("Year", "int64", 2023, 2024), SALES], "Year", ["Sales"], '"Year" gives the labels'),
        ([column("r", "string", "a", "a"), SALES], "r", ["Sales"], 'Labels repeat ("a")'),
        ([REGION, SALES, column("n", "number", None, None)], "Region", ["Sales", "n"], 'Every value of "n" is missing'),
    ],
)
async def test_column_types_decide_labels_and_series(mcp, columns, labels, series, warning):
    reply = await mcp.call(TOOL, data={"columns": columns})
    assert (reply["label_column"], reply["series"]) == (labels, series)
    assert warning in reply["warnings"][0] if warning else "warnings" not in reply


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ([], "data has no columns"),
        (["Region"], "data.columns[0] must be an object"),
        ([REGION, {"name": "Sales", "values": [1, 2]}], 'needs the key "examples"'),
        ([REGION, column("Sales", "number")], 'Column "Sales" is empty'),
        ([REGION], 'needs a "number" column'),
        ([SALES], "needs a column of labels"),
        ([REGION, column("Sales", "number", 1)], '"Region" has 2 and "Sales" has 1'),
        ([REGION, column("Sales", "struct", {}, {})], 'type "struct"'),
        ([REGION, column("Sales", "number", None, "NaN")], "nothing to draw"),
        *[
            ([REGION, column("Sales", "number", 1, bad)], 'at "b". A series takes plain numbers')
            for bad in ["1,234", "1_0", "ten", "Infinity", "1e999", True, [2], 1e200]
        ],
        ([REGION, *[SALES] * 51], "51 series"),
        ([column("n", "number", *[0] * 100_001)], "100,001 values"),
    ],
)
async def test_bad_data_is_named_and_writes_nothing(mcp, tmp_path, columns, cause):
    reply = await mcp.call(TOOL, data={"columns": columns})
    assert (reply.is_error, reply["status"], reply["error_type"]) == (True, "ERROR", "INVALID_INPUT")
    assert cause in reply["message"]
    assert not list(tmp_path.rglob("*.html"))


async def test_the_manual_has_a_working_example_and_every_control(mcp):
    manual = (Path(__file__).parents[2] / "docs/charts.md").read_text(encoding="utf-8")
    reply = await mcp.call(TOOL, **json.loads(re.search(r"```json(.*?)```", manual, re.DOTALL)[1]))
    assert (reply["status"], "warnings" in reply) == ("SUCCESS", False)
    assert [one["name"] for one in json.loads(read_asset("controls.json")) if f"`{one['name']}`" not in manual] == []
