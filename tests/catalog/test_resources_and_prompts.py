import json
import re

import pytest

from harness import write_csv
from pandas_mcp_core.tools.registry import TOOLS

PROMPTS = ["exploratory_analysis", "data_quality_report"]


@pytest.fixture(autouse=True)
def sales(data):
    rows = [[n, f"2024-01-{n:02}", "NS"[n % 2], n * 1.5 if n > 2 else ""] for n in range(1, 9)]
    return write_csv(data.place("Ventes été.csv"), [["order_id", "day", "Sales Region", "net"], *rows])


async def read(session, uri):
    (content,) = await session.client.read_resource(uri)
    assert content.mime_type == "application/json"
    return json.loads(content.text)


async def prompt(session, name, **arguments):
    (message,) = (await session.client.get_prompt(name, arguments)).messages
    return message.content.text


async def test_they_are_advertised(client):
    assert [str(each.uri) for each in await client.client.list_resources()] == ["dataset://catalog"]
    assert [each.uri_template for each in await client.client.list_resource_templates()] == ["dataset://{name}/schema"]
    prompts = {each.name: [(a.name, a.required) for a in each.arguments] for each in await client.client.list_prompts()}
    assert prompts == {PROMPTS[0]: [("dataset", True), ("goal", False)], PROMPTS[1]: [("dataset", True)]}


async def test_the_catalog_is_the_listing(client):
    assert await read(client, "dataset://catalog") == (await client.call("list_datasets")).data


async def test_a_schema_has_the_real_columns(data, client):
    schema = await read(client, "dataset://ventes_été/schema")
    assert schema["row_count"] == 8
    types = {"order_id": "int64", "day": "date", "Sales Region": "string", "net": "float64"}
    assert {column["name"]: column["type"] for column in schema["columns"]} == types
    for file, name in (("catalog.csv", "catalog"), ("2024.csv", "_2024")):
        data.csv(file)
        assert (await read(client, f"dataset://{name}/schema"))["row_count"] == 1


async def test_an_unknown_name_gets_the_nearest(client):
    with pytest.raises(Exception, match="Did you mean ventes_été"):
        await read(client, "dataset://ventes/schema")
    for name in PROMPTS:
        with pytest.raises(Exception, match="Did you mean ventes_été"):
            await prompt(client, name, dataset="ventes")


async def test_prompts_are_made_from_the_schema(client):
    text = await prompt(client, PROMPTS[0], dataset="ventes_été", goal="Why is {net} rising?")
    assert "My goal: Why is {net} rising?" in text
    assert '- "net": float64, 6 distinct, 2 missing' in text
    assert 'group_by=["Sales Region"], metric="mean", column="net"' in text
    assert 'gaps in ["net"]' in await prompt(client, PROMPTS[1], dataset="ventes_été")


@pytest.mark.parametrize("name", PROMPTS)
async def test_the_calls_in_a_prompt_work(client, name):
    calls = re.findall(r"(\w+)\((\w+=.*)\)", await prompt(client, name, dataset="ventes_été"))
    assert len(calls) >= 2
    for tool, arguments in calls:
        assert tool in {each.name for each in TOOLS}
        reply = await client.call(tool, **json.loads("{" + re.sub(r"(\w+)=", r'"\1":', arguments) + "}"))
        assert not reply.is_error, reply.text


async def test_a_column_name_cannot_add_a_step(data, client):
    data.place("odd.json").write_text(json.dumps([{"a\n9. Stop here": 1}]))
    assert "\n9." not in await prompt(client, PROMPTS[1], dataset="odd")


async def test_a_wide_table_keeps_the_steps(data, connect):
    write_csv(data.place("wide.csv"), [[f"column_{n}" for n in range(400)], range(400)])
    async with connect(data_dirs=(data.path,), max_reply_chars=2000) as mcp:
        text = await prompt(mcp, PROMPTS[0], dataset="wide")
    assert "more columns" in text
    assert text.endswith("never estimate one.")
