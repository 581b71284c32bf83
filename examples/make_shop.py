"""Writes the synthetic shop data in shop/. The seed is fixed, so it always writes the same values."""

import csv
import datetime as dt
import random
from pathlib import Path

import openpyxl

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


def main():
    FOLDER.mkdir(exist_ok=True)
    rows = list(orders(random.Random(2024)))
    with (FOLDER / "orders.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    write_catalog(FOLDER / "catalog.xlsx")


if __name__ == "__main__":
    main()
