import random

import pandas as pd
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc
from harness import write_csv, write_workbook


def joins(**tables):
    return pmc.find_joins({name: pa.table(columns) for name, columns in tables.items()})


def keys(found):
    return [f"{j['left']}.{j['left_column']} > {j['right']}.{j['right_column']}" for j in found]


@pytest.mark.parametrize("seed", range(15))
def test_figures_equal_a_pandas_merge(seed):
    seeded = random.Random(seed)
    spell = seeded.choice([int, "C{}".format])
    ids = [spell(n) for n in [*range(1, 400), *range(1, seeded.choice([1, 20]))]]
    refs = [None if seeded.random() < 0.1 else spell(seeded.randint(1, 450)) for _ in range(3000)]
    (join,) = joins(customers={"id": ids}, orders={"id": range(1, 3001), "customer_id": refs})
    assert keys([join]) == ["orders.customer_id > customers.id"]
    left = pd.DataFrame({"k": [ref for ref in refs if ref is not None]})
    matched = left.k.isin(ids)
    assert (join["orphans"], join["null_keys"]) == ((~matched).sum(), refs.count(None))
    assert join["match_rate"] == pytest.approx(matched.mean())
    assert join["joined_rows"] == len(left.merge(pd.DataFrame({"k": ids})))
    repeats = len(ids) > 399
    assert (join["cardinality"], "warning" in join) == (("many-to-many", True) if repeats else ("many-to-one", False))


@pytest.mark.parametrize(
    ("one", "other"), [("id", "id"), ("order_id", "ticket_id"), ("index", "index"), ("rank", "rank")]
)
def test_unrelated_counters_are_no_join(one, other):
    assert joins(orders={one: range(1, 200)}, tickets={other: range(1, 150)}) == []


def test_amounts_that_overlap_are_no_join():
    quantities = [1, 2, 3, 4, 5] * 20
    assert joins(orders={"quantity": quantities}, products={"id": range(1, 30), "quantity": range(1, 30)}) == []


def test_distinctive_values_convince_without_names():
    codes = [f"X{n}Y" for n in range(30)]
    assert keys(joins(sales={"item": codes[:20] * 3}, stock={"article": codes})) == ["sales.item > stock.article"]
    scattered = [n * 7919 + 100_003 for n in range(50)]
    assert keys(joins(a={"buyer_no": scattered[:30] * 2}, b={"account": scattered})) == ["a.buyer_no > b.account"]


def test_a_copied_column_ranks_below_the_real_key():
    codes = [f"Z{n}" for n in range(9)]
    found = joins(customers={"id": range(9), "zip": codes}, bills={"customer_id": [*range(9)] * 2, "zip": codes * 2})
    assert [(join["left_column"], join["confidence"]) for join in found] == [("customer_id", "high"), ("zip", "medium")]


def test_one_to_one_and_keys_of_another_type():
    (join,) = joins(users={"user_id": range(9)}, settings={"user_id": [str(n) for n in range(7)]})
    assert (keys([join]), join["cardinality"]) == (["settings.user_id > users.user_id"], "one-to-one")
    assert "cast one side" in join["warning"]


async def test_the_tool_compares_every_dataset_and_lists_the_unreadable(connect, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    write_csv(folder / "orders.csv", [["sku", "n"], ["A1", 1], ["A1", 2], ["B2", 3], ["Z9", 4]])
    write_workbook(folder / "book.xlsx", {"products": [["sku"], ["A1"], ["B2"]], "notes": [["text"], ["hello"]]})
    (folder / "broken.csv").write_bytes(b"")
    async with connect(data_dirs=(folder,)) as mcp:
        reply = await mcp.call("find_joins")
        assert keys(reply["joins"]) == ["orders.sku > book_products.sku"]
        assert (reply["joins"][0]["orphans"], [item["name"] for item in reply["skipped"]]) == (1, ["broken"])
        by_path = await mcp.call("find_joins", sources=["orders", folder / "book.xlsx"])
        assert by_path["joins"][0]["right"] == f"{folder / 'book.xlsx'}#products"
        assert (await mcp.call("find_joins", sources=["orders", folder / "orders.csv"])).is_error
