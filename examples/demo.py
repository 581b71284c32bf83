"""Asks the server about the shop data as a model would: metadata, values, pandas code, then a chart."""

import asyncio
import json
import sys
from pathlib import Path

from fastmcp import Client
from fastmcp.client.transports import StdioTransport

SHOP = Path(__file__).parent.resolve() / "shop"
ORDERS, CATALOG = str(SHOP / "orders.csv"), str(SHOP / "catalog.xlsx")
REVENUE_AND_TARGET = f"""
sold = df[df.status == "delivered"]
revenue = (sold.quantity * sold.unit_price).groupby(sold.region).sum().round(2)
targets = load({CATALOG!r}, sheet="Targets").set_index("region").target
result = pd.DataFrame({{"revenue": revenue, "target": targets}})
"""


async def analyse(client):
    async def call(tool, **arguments):
        print(f"\n> {tool}")
        return json.loads((await client.call_tool(tool, arguments)).content[0].text)

    data = (await call("read_metadata_tool", file_path=ORDERS))["data"]
    print(f"orders.csv has {data['rows']:,} rows")
    for column in data["columns"]:
        stats = column["stats"]
        print(f"  {column['name']:11}{column['type']:8}{stats['min']} to {stats['max']}", *column["warnings"], sep="  ")

    for sheet in (await call("read_metadata_tool", file_path=CATALOG))["data"]["sheets"]:
        print(f"catalog.xlsx, sheet {sheet['name']}, has {sheet['rows']} rows", *sheet.get("warnings", []), sep="\n  ")

    counted = await call("interpret_column_data", file_path=ORDERS, column_names=["status", "region"])
    for item in counted["columns_interpretation"]:
        print(f"{item['column_name']}:", ", ".join(f"{v} {n:,}" for v, n in item["unique_values_with_counts"]))

    (answer,) = (await call("run_pandas_code_tool", code=REVENUE_AND_TARGET, file_path=ORDERS))["content"]
    for region, revenue in answer["revenue"].items():
        print(f"{region:6}{revenue:10,.2f} of {answer['target'][region]:,}")

    labels = {"name": "Region", "type": "string", "examples": list(answer["revenue"])}
    series = [{"name": name, "type": "number", "examples": list(values.values())} for name, values in answer.items()]
    title = "Revenue against target, 2024"
    chart = await call("generate_chartjs_tool", data={"columns": [labels, *series]}, chart_types=["bar"], title=title)
    print("Open", chart["html_path"])


async def main():
    flags = ["--data-dir", str(SHOP), "--log-level", "WARNING", *sys.argv[1:]]
    async with Client(StdioTransport(sys.executable, ["-m", "pandas_mcp_core.server", *flags])) as client:
        await analyse(client)


if __name__ == "__main__":
    asyncio.run(main())
