import json

import jsonschema
import pytest

from harness import write_csv


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "a.csv", [["name", "city", "2024"], ["a", "x", 1.5], ["b", "y", 2.5]])


def nodes(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from nodes(child)


async def test_listing_suits_every_client(mcp):
    tools = await mcp.client.list_tools()
    listing = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(listing) < 24_000
    assert not any(word in listing for word in ("$ref", "$defs", "anyOf", "oneOf", "allOf"))
    assert len(mcp.client.instructions.encode()) < 2000
    for tool in tools:
        assert tool.name in mcp.client.instructions
        assert 0 < len(tool.description.encode()) < 2000
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert all("items" in node for node in nodes(tool.input_schema) if node.get("type") == "array")


async def test_arguments_are_those_of_the_python_server_and_more(mcp):
    schemas = {tool.name: tool.input_schema for tool in await mcp.client.list_tools()}
    for name, required, optional in [
        ("read_metadata_tool", ["file_path"], {"sheet_name", "sample_rows", "offset", "read_options"}),
        ("interpret_column_data", ["file_path", "column_names"], {"sheet_name", "limit", "offset"}),
        ("run_pandas_code_tool", ["code"], {"file_path"}),
        ("generate_chartjs_tool", ["data"], {"chart_types", "title", "request_params"}),
    ]:
        assert schemas[name]["required"] == required
        assert optional <= schemas[name]["properties"].keys()


@pytest.mark.parametrize(
    ("sent", "names"),
    [('["name", "city"]', ["name", "city"]), ("city", ["city"]), ([2024], ["2024"]), ("2024", ["2024"])],
)
async def test_lists_as_clients_send_them(mcp, path, sent, names):
    reply = await mcp.call("interpret_column_data", file_path=path, column_names=sent, limit="1", offset=0.0)
    assert [item["column_name"] for item in reply["columns_interpretation"]] == names
    assert reply["next_offset"] == 1


async def test_objects_as_json_text(mcp):
    columns = [{"name": "a", "type": "string", "examples": ["x"]}, {"name": "n", "type": "number", "examples": [1]}]
    reply = await mcp.call("generate_chartjs_tool", data=json.dumps({"columns": columns}), chart_types='["pie"]')
    assert reply["type"] == "pie"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_rows": "many"}, 'sample_rows must be a whole number, not "many".'),
        ({"sample_rows": True}, "sample_rows must be a whole number, not true."),
        ({"sample_rows": 1.5}, "sample_rows must be a whole number, not 1.5."),
        ({"offset": -1}, "offset must be at least 0, not -1."),
        ({"read_options": "{oops"}, 'read_options must be an object, not "{oops".'),
        ({"read_options": {"day_first": "maybe"}}, 'read_options.day_first must be true or false, not "maybe".'),
        ({"sheet": "A"}, "read_metadata_tool has no argument 'sheet'. It takes file_path, sheet_name, "),
    ],
)
async def test_mistakes_are_named(mcp, path, arguments, message):
    reply = await mcp.call("read_metadata_tool", file_path=path, **arguments)
    assert (reply.is_error, reply["error_type"]) == (True, "INVALID_INPUT")
    assert reply["message"].startswith(message)


async def test_code_tool_fails_in_its_own_shape(mcp):
    reply = await mcp.call("run_pandas_code_tool")
    assert (reply.is_error, reply["isError"], reply["content"]) == (True, True, [])
    assert "needs the argument code" in reply["message"]


async def test_a_panic_is_a_plain_failure_and_the_server_goes_on(mcp, path, parses):
    def panic(progress):
        raise BaseException("a cell's value")

    parses.before = panic
    reply = await mcp.call("read_metadata_tool", file_path=path)
    assert reply["error_type"] == "TOOL_EXECUTION_ERROR"
    assert "cell's value" not in reply.text
    parses.before = None
    assert (await mcp.call("read_metadata_tool", file_path=path))["status"] == "SUCCESS"
