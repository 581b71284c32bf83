"""Seeded tables are written in every dialect and must come back whole, with the figures that DuckDB finds."""

import csv
import datetime as dt
import hashlib
import io
import os
import random
import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc

PIECES = ["oak", "Süd", "中文", ",", ";", "|", "\t", '"', "'", "\n", "\r\n", " ", "\\", "x"]
MAKERS = {
    "whole": lambda r: r.randint(-(2**63), 2**63 - 1) >> r.randrange(64),
    "real": lambda r: r.choice([round(r.uniform(-1e4, 1e4), 2), r.gauss(0, 1), r.uniform(1, 9) * 1e25]),
    "flag": lambda r: r.random() < 0.5,
    "day": lambda r: dt.date(1950, 1, 1) + dt.timedelta(r.randrange(40_000)),
    "moment": lambda r: dt.datetime(1990, 1, 1) + dt.timedelta(seconds=r.randrange(2 * 10**9)),
    "label": lambda r: r.choice(["red", "green", "deep blue"]),
    "text": lambda r: "t" + "".join(r.choices(PIECES, k=r.randrange(8))) + "t",
}


def random_table(seeded, rows):
    kinds = seeded.sample(sorted(MAKERS), seeded.randint(2, len(MAKERS)))
    table = {"id": list(range(rows))}
    for kind in kinds:
        gaps = seeded.choice([0, 0, 0.3])
        table[kind] = [None if row > 0 and seeded.random() < gaps else MAKERS[kind](seeded) for row in range(rows)]
    return table


def write(path, table, seeded):
    delimiter = seeded.choice(",;\t|")
    mark, day = seeded.choice([(".", "%Y-%m-%d"), (",", "%d.%m.%Y"), (".", "%m/%d/%Y"), (".", "%d %b %Y")])

    def spell(value):
        if isinstance(value, dt.date):
            return value.strftime(day + " %H:%M:%S" * isinstance(value, dt.datetime))
        return repr(value).replace(".", mark) if isinstance(value, float) else value

    text = io.StringIO(newline="")
    quoting = seeded.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
    writer.writerows([table, *([spell(value) for value in row] for row in zip(*table.values(), strict=True))])
    path.write_bytes(text.getvalue().encode(seeded.choice(["utf-8", "utf-8-sig", "utf-16"])))


@pytest.mark.parametrize("seed", range(120))
def test_tables_come_back_whole(tmp_path, seed):
    seeded = random.Random(seed)
    table = random_table(seeded, 12_000 if seed % 30 == 0 else seeded.randint(40, 300))
    write(tmp_path / "t.csv", table, seeded)
    assert pa.table(pmc.read_table(tmp_path / "t.csv")).to_pydict() == table


@pytest.mark.parametrize("seed", range(8))
def test_figures_equal_duckdbs(tmp_path, seed):
    seeded = random.Random(seed)
    table = random_table(seeded, 20_000 if seed < 2 else 500)
    write(tmp_path / "t.csv", table, seeded)
    relation = duckdb.from_arrow(pa.table(table))

    def shown(value):
        return value.isoformat() if isinstance(value, dt.date) else str(value)

    for column in pmc.read_metadata(tmp_path / "t.csv")["data"]["columns"]:
        name, stats = f'"{column["name"]}"', column["stats"]
        figures = f"count(*) - count({name}), count(DISTINCT {name}), min({name}), max({name})"
        nulls, distinct, least, greatest = relation.aggregate(figures).fetchall()[0]
        assert (stats["null_count"], stats["unique_count"]) == (nulls, distinct)
        assert (str(stats["min"]), str(stats["max"])) == (shown(least), shown(greatest))
        if column["type"] in ("int64", "float64"):
            assert stats["mean"] == pytest.approx(relation.aggregate(f"avg({name})").fetchall()[0][0], rel=1e-9)
        counts = relation.filter(f"{name} IS NOT NULL").aggregate(f"{name}, count(*) AS n").order(f"n DESC, {name}")
        (counted,) = pmc.value_counts(tmp_path / "t.csv", column["name"])
        ours = [(str(value), count) for value, count in counted["unique_values_with_counts"]]
        assert ours == [(shown(value), count) for value, count in counts.fetchall()]


def test_any_thread_count_gives_the_same_answer(tmp_path):
    seeded = random.Random(5)
    write(tmp_path / "t.csv", random_table(seeded, 60_000), seeded)
    code = "import pandas_mcp_core as p, sys; t = p.read_table(sys.argv[1]); print(t.rows(10**6), t.describe())"

    def digest(threads):
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads), "PYTHONUTF8": "1"}
        output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.csv"], env=environment)
        return hashlib.sha256(output).hexdigest()

    assert digest(1) == digest(2) == digest(7)
