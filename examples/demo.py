"""Asks the server about the shop data as a model would: what is there, what is wrong with it, then some answers."""

import asyncio
import json
import sys
from pathlib import Path

from fastmcp import Client
from fastmcp.client.transports import StdioTransport

SHOP = Path(__file__).parent.resolve() / "shop"
REVENUE_AND_TARGET = """
SELECT region, round(sum(quantity * unit_price), 2) AS revenue, target
FROM orders JOIN catalog_targets USING (region)
WHERE status = 'delivered'
GROUP BY ALL ORDER BY region
"""
MEAN_WEIGHT = 'result = {"as stored": df.weight_kg.mean(), "without -999": df.weight_kg[df.weight_kg != -999].mean()}'


async def explore(call):
    datasets = (await call("list_datasets"))["datasets"]
    for dataset in datasets:
        print(f"{dataset['name']:18}{dataset['format']:8}{dataset['row_count']:6,} rows ", *dataset["columns"])

    for column in (await call("read_metadata_tool", file_path="orders"))["data"]["columns"]:
        print(f"{column['name']:11}{column['type']:8}{column['stats']['min']} to {column['stats']['max']}")

    (item,) = (await call("interpret_column_data", file_path="returns", column_names=["reason"]))[
        "columns_interpretation"
    ]
    print(", ".join(f"{value} {count}" for value, count in item["unique_values_with_counts"]))


async def check(call):
    for name in ("returns", "shipments", "purchases"):
        for issue in (await call("profile", source=name))["issues"]:
            if issue["kind"] != "identifier":
                print(f"{issue['severity']:7}{name}.{issue['column'] or '*'}: {issue['detail']}")

    for join in (await call("find_joins"))["joins"]:
        if join["orphans"]:
            left, right = (f"{join[side]}.{join[f'{side}_column']}" for side in ("left", "right"))
            print(f"{left} -> {right}: {join['cardinality']}, {join['orphans']} orphans")

    (weights,) = (await call("run_pandas_code_tool", code=MEAN_WEIGHT, file_path="shipments"))["content"]
    print("Mean parcel weight:", ", ".join(f"{kg:.2f} kg {how}" for how, kg in weights.items()))


async def answer(call):
    by_carrier = await call(
        "aggregate", source="shipments", group_by=["carrier"], metric="median", column="transit_days"
    )
    print(
        "Median days in transit:", ", ".join(f"{carrier or 'unknown'} {days:g}" for carrier, days in by_carrier["rows"])
    )

    by_quarter = await call("time_series", source="orders", date_column="order_date", bucket="quarter")
    print("Orders:", ", ".join(f"{count} from {start}" for start, count in by_quarter["rows"]))

    rows = (await call("query", sql=REVENUE_AND_TARGET, save_as="revenue"))["rows"]
    for region, revenue, target in rows:
        print(f"{region:6}{revenue:10,.2f} of {target:,}")

    print("Open", (await call("export_result", source="revenue", format="html"))["path"])

    kinds = {"Region": "string", "Revenue": "number", "Target": "number"}
    columns = [
        {"name": name, "type": kind, "examples": values}
        for (name, kind), values in zip(kinds.items(), zip(*rows, strict=True), strict=True)
    ]
    title = "Revenue against target, 2024"
    chart = await call("generate_chartjs_tool", data={"columns": columns}, chart_types=["bar"], title=title)
    print("Open", chart["html_path"])


async def main():
    flags = ["--data-dir", str(SHOP), "--log-level", "WARNING", *sys.argv[1:]]
    async with Client(StdioTransport(sys.executable, ["-m", "pandas_mcp_core.server", *flags])) as client:

        async def call(tool, **arguments):
            print(f"\n> {tool}")
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)

        for part in (explore, check, answer):
            await part(call)


if __name__ == "__main__":
    asyncio.run(main())
