import json

import jsonschema
import pytest

from harness import strict_json, write_csv, write_workbook
from pandas_mcp_core.tools.registry import TOOLS
from pandas_mcp_core.tools.reply import shrink
from pandas_mcp_core.tools.shapes import output_schema

WITH_IMAGES = {"run_pandas_code_tool"}
CHART = [{"name": "a", "type": "string", "examples": ["x"]}, {"name": "n", "type": "number", "examples": [1]}]
CALLS = [
    ("list_datasets", {}),
    *(("read_metadata_tool", {"file_path": name, "sample_rows": 2}) for name in ("odd", "book.xlsx")),
    ("interpret_column_data", {"file_path": "odd", "column_names": ["big", "x", "no such"]}),
    ("query", {"sql": "FROM odd"}),
    ("aggregate", {"source": "odd", "group_by": ["big"]}),
    ("time_series", {"source": "odd", "date_column": "day", "metric": "mean", "column": "x"}),
    ("profile", {"source": "odd"}),
    ("find_joins", {}),
    ("export_result", {"source": "odd", "format": "html"}),
    ("generate_chartjs_tool", {"data": {"columns": CHART}}),
]


@pytest.fixture
def data(tmp_path):
    """Nulls, infinities, integers that a double would change, repeated rows and a file that cannot be read."""
    (folder := tmp_path / "data").mkdir()
    rows = [[f"C{n % 9}", 2**62 + n, ["inf", "", "1.5"][n % 3], f"2024-{n % 6 * 2 + 1:02}-01"] for n in range(90)]
    write_csv(folder / "odd.csv", [["customer", "big", "x", "day"], *rows, rows[0]])
    write_workbook(folder / "book.xlsx", {"A": [["customer"], *([f"C{n}"] for n in range(9))], "Blank": []})
    (folder / "broken.parquet").write_bytes(b"PAR1 and no more")
    return folder


def declared(schema, prefix=""):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield from (prefix + name, *declared(field, f"{prefix}{name}."))


def present(value, prefix=""):
    for each in value if isinstance(value, list) else [value]:
        for name, item in each.items() if isinstance(each, dict) else ():
            yield from (prefix + name, *present(item, f"{prefix}{name}."))


async def test_the_listing_leaves_room_for_eighteen_tools(mcp):
    tools = await mcp.client.list_tools()
    listing = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(listing) < min(24_000, 1_460 * len(tools))
    assert {tool.name for tool in tools if not tool.output_schema} == WITH_IMAGES
    assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
        *("run_pandas_code_tool", "generate_chartjs_tool", "export_result")
    }


@pytest.mark.parametrize("limit", [40_000, 1000])
async def test_both_forms_are_whole_and_valid_for_answers_cuts_and_failures(connect, data, limit):
    assert {name for name, _ in CALLS} == {tool.name for tool in TOOLS} - WITH_IMAGES
    seen = {name: set() for name, _ in CALLS}
    async with connect(data_dirs=(data,), max_reply_chars=limit) as mcp:
        for name, arguments in CALLS:
            for mistake in ({}, {"no such argument " * 100: 1}):
                result = await mcp.client.call_tool_mcp(name, arguments | mistake)
                (text,) = result.content
                assert (result.is_error, result.structured_content) == (bool(mistake), strict_json(text.text))
                for reply in (result.structured_content, *(shrink(result.structured_content, n) for n in (10, 700))):
                    jsonschema.validate(reply, output_schema(name))
                seen[name] |= set(present(result.structured_content))
    if limit > 1000:
        for name, keys in seen.items():
            assert set(declared(output_schema(name))) - keys <= {"truncated", "next_offset", "download_url"}, name
        assert seen["export_result"] <= set(declared(output_schema("export_result")))


async def test_a_reply_that_may_hold_images_has_one_form(mcp):
    result = await mcp.client.call_tool_mcp("run_pandas_code_tool", {"code": "1"})
    assert (result.is_error, result.structured_content) == (False, None)
