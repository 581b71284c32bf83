import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SHOP = EXAMPLES / "shop"
PLANTED = {
    "returns": {("inconsistent_spelling", "reason", 6), ("missing_values", "refund", 8), ("duplicate_rows", None, 3)},
    "shipments": {
        ("sentinel_values", "weight_kg", 25),
        ("outliers", "transit_days", 5),
        ("missing_values", "carrier", 70),
        ("constant_column", "origin_country", 1166),
    },
    "purchases": {("numbers_as_text", "unit_cost", 58)},
}


@pytest.mark.parametrize("name", PLANTED)
async def test_profile_finds_what_was_planted(connect, name):
    async with connect(data_dirs=(SHOP,)) as mcp:
        issues = (await mcp.call("profile", source=name))["issues"]
    assert PLANTED[name] <= {(issue["kind"], issue["column"], issue["count"]) for issue in issues}


async def test_find_joins_finds_the_orphans(connect):
    async with connect(data_dirs=(SHOP,)) as mcp:
        joins = (await mcp.call("find_joins"))["joins"]
    orphans = {(join["left"], join["right"]): join["orphans"] for join in joins}
    assert (orphans["returns", "orders"], orphans["warehouse_stock", "catalog_products"]) == (4, 2)


def test_the_files_are_what_the_script_writes(tmp_path, make_workspace):
    runpy.run_path(str(EXAMPLES / "make_shop.py"))["main"](tmp_path / "shop")
    kept, fresh = (make_workspace(data_dirs=(folder,)) for folder in (SHOP, tmp_path / "shop"))
    assert kept.catalog.names() == fresh.catalog.names() != []
    for name in kept.catalog.names():
        assert kept.gate.table(name).rows(2000) == fresh.gate.table(name).rows(2000)


def test_the_demo_runs(tmp_path):
    command = [sys.executable, EXAMPLES / "demo.py", "--output-dir", tmp_path / "out"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    west = pd.read_csv(SHOP / "orders.csv").query("status == 'delivered' and region == 'West'")
    assert f"{(west.quantity * west.unit_price).sum():,.2f} of 12,000" in printed
    assert len(list((tmp_path / "out").glob("*.html"))) == 2
