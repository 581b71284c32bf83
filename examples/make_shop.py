"""Writes the synthetic shop data in shop/. The seeds are fixed, so it always writes the same values.

All but orders.csv and catalog.xlsx have problems planted in them, for `profile` and `find_joins`.
"""

import csv
import datetime as dt
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "shop"
ORDERS = 1_200
REGIONS = {"North": 3, "South": 2, "East": 2, "West": 4}
PRODUCTS = [
    ("Espresso beans 1 kg", "Coffee", 18.50),
    ("Filter roast 500 g", "Coffee", 9.80),
    ("Decaf 250 g", "Coffee", 6.40),
    ("Green tea 100 g", "Tea", 7.20),
    ("Rooibos 200 g", "Tea", 5.90),
    ("Hand grinder", "Equipment", 54.00),
    ("Gooseneck kettle", "Equipment", 69.00),
    ("Paper filters", "Equipment", 3.50),
]


def sku(index):
    return f"SKU-{101 + index}"


def orders(seeded):
    # Sales grow through the year.
    days = sorted(int(366 * seeded.random() ** 0.8) for _ in range(ORDERS))
    for number, day in enumerate(days, 10_001):
        index = seeded.choices(range(len(PRODUCTS)), weights=[8, 9, 3, 5, 3, 1, 1, 4])[0]
        yield {
            "order_id": number,
            "order_date": dt.date(2024, 1, 1) + dt.timedelta(day),
            "region": seeded.choices(list(REGIONS), weights=REGIONS.values())[0],
            "sku": sku(index),
            "quantity": seeded.choices([1, 2, 3, 4, 6], weights=[10, 6, 3, 2, 1])[0],
            "unit_price": f"{PRODUCTS[index][2]:.2f}",
            "status": seeded.choices(["delivered", "returned", "cancelled"], weights=[92, 5, 3])[0],
            "rating": seeded.choices(["", 2, 3, 4, 5], weights=[6, 1, 2, 5, 7])[0],
        }


def write_catalog(path):
    book = openpyxl.Workbook()
    products = book.active
    products.title = "Products"
    products.append(["sku", "product", "category", "list_price"])
    for index, product in enumerate(PRODUCTS):
        products.append([sku(index), *product])
    # As people lay a sheet out: a title, a gap, and a total below.
    targets = book.create_sheet("Targets")
    goals = [(region, weight * 3_000) for region, weight in REGIONS.items()]
    for row in [["Revenue targets for 2024"], [], ["region", "target"], *goals, ["Total", sum(g for _, g in goals)]]:
        targets.append(row)
    book.save(path)


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def plant(seeded, rows, column, values):
    """Put each value in a row of its own."""
    for row, value in zip(seeded.sample(rows, len(values)), values, strict=True):
        row[column] = value


def write_returns(path, sold, seeded):
    """One reason in several spellings, missing refunds, returns of no known order, and rows entered twice."""
    rows = [
        {
            "order_id": order["order_id"],
            "return_date": order["order_date"] + dt.timedelta(seeded.randint(5, 25)),
            "reason": seeded.choices(["Damaged", "Wrong item", "Changed mind"], weights=[5, 2, 3])[0],
            "refund": f"{order['quantity'] * float(order['unit_price']):.2f}",
        }
        for order in sold
        if order["status"] == "returned"
    ]
    twice, once = rows[:3], rows[3:]
    plant(seeded, once, "reason", ["damaged"] * 4 + ["DAMAGED"] * 2)
    plant(seeded, once, "refund", [""] * 8)
    plant(seeded, once, "order_id", [19_001, 19_002, 19_003, 19_004])
    write_csv(path, sorted(rows + twice, key=lambda row: row["return_date"]))


def write_shipments(path, sold, seeded):
    """A scale that reports -999 when it fails, parcels that took months, missing carriers and a constant column."""
    rows = [
        {
            "order_id": order["order_id"],
            "shipped_on": order["order_date"] + dt.timedelta(seeded.randint(0, 2)),
            "carrier": seeded.choice(["Post", "Courier", "Freight"]),
            "weight_kg": round(seeded.uniform(0.3, 4.0), 2),
            "transit_days": seeded.randint(1, 6),
            "origin_country": "NL",
        }
        for order in sold
        if order["status"] != "cancelled"
    ]
    plant(seeded, rows, "weight_kg", [-999.0] * 25)
    plant(seeded, rows, "transit_days", [48, 61, 75, 90, 112])
    plant(seeded, rows, "carrier", [None] * 70)
    pq.write_table(pa.Table.from_pylist(rows), path)


def write_purchases(path, seeded):
    """Costs that are text, because a few cells hold a remark."""
    rows = [
        {
            "purchase_no": f"PO-{number}",
            "ordered_on": dt.date(2024, 1, 1) + dt.timedelta(6 * number),
            "sku": sku(index := seeded.randrange(len(PRODUCTS))),
            "units": 10 * seeded.randint(2, 12),
            "unit_cost": f"{PRODUCTS[index][2] * seeded.uniform(0.45, 0.6):.2f}",
        }
        for number in range(1, 61)
    ]
    plant(seeded, rows, "unit_cost", ["ask supplier", "see invoice"])
    book = openpyxl.Workbook()
    book.active.title = "Purchases"
    for row in [rows[0], *(row.values() for row in rows)]:
        book.active.append(list(row))
    book.save(path)


def write_warehouse(path, seeded):
    """Stock of a product that the catalog does not have."""
    sites = [(f"WH-{region[0]}", region, 400 * weight) for region, weight in REGIONS.items()]
    stock = [(site, sku(index), seeded.randint(0, 120)) for site, _, _ in sites for index in range(len(PRODUCTS))]
    stock += [(site, "SKU-099", seeded.randint(1, 20)) for site, _, _ in sites[:2]]
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE sites (site_id TEXT PRIMARY KEY, region TEXT, capacity INTEGER)")
        database.execute("CREATE TABLE stock (site_id TEXT, sku TEXT, on_hand INTEGER)")
        database.executemany("INSERT INTO sites VALUES (?, ?, ?)", sites)
        database.executemany("INSERT INTO stock VALUES (?, ?, ?)", stock)


def main(folder=FOLDER):
    folder.mkdir(exist_ok=True)
    sold = list(orders(random.Random(2024)))
    write_csv(folder / "orders.csv", sold)
    write_catalog(folder / "catalog.xlsx")
    write_returns(folder / "returns.csv", sold, random.Random(1))
    write_shipments(folder / "shipments.parquet", sold, random.Random(2))
    write_purchases(folder / "purchases.xlsx", random.Random(3))
    write_warehouse(folder / "warehouse.sqlite", random.Random(4))


if __name__ == "__main__":
    main()
