"""Writes a seeded table unless it is there: `tables.py FOLDER NAME SEED`. Another seed gives other cardinalities."""

import sys
from pathlib import Path

import numpy as np
import polars as pl


def _vocabulary(random: np.random.Generator, size: int) -> pl.Series:
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    return pl.Series(["".join(random.choice(letters, random.integers(3, 10))) for _ in range(size)])


def _sales(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """Twelve columns of mixed types, as a shop exports them."""
    products = _vocabulary(random, int(random.integers(3_000, 9_000)))
    ordered = pl.from_epoch(pl.Series(1_680_000_000 + random.integers(0, 10**8, rows)))
    return pl.DataFrame(
        {
            "order_id": 20_000_000 + np.arange(rows),
            "ordered_at": ordered,
            "ship_date": (ordered.dt.date().cast(pl.Int32) + random.integers(0, 10, rows)).cast(pl.Date),
            "region": random.choice(["Nord", "Süd", "Ost", "West", "Mitte"], rows),
            "status": random.choice(["delivered"] * 17 + ["returned"] * 2 + ["cancelled"], rows),
            "product": products.gather(random.zipf(1.3, rows) % len(products)),
            "account_id": random.integers(1, rows // 7 + 2, rows),
            "quantity": random.integers(1, 25, rows),
            "unit_price": random.lognormal(3, 1, rows).round(2),
            "discount": pl.Series(random.choice([0, 0, 0.05, 0.1, 0.2, 0.3, np.nan], rows), nan_to_null=True),
            "margin": random.normal(0.25, 0.1, rows).round(6),
            "is_gift": random.random(rows) < 0.15,
        }
    )


def _sensors(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """Two hundred columns of floats, nearly all different."""
    return pl.DataFrame({f"probe_{n}": random.normal(n, random.uniform(1, 8), rows).round(5) for n in range(200)})


def _reviews(random: np.random.Generator, rows: int) -> pl.DataFrame:
    """Long text with commas, quotes, line breaks and accents."""
    words = pl.concat([_vocabulary(random, 5_000), pl.Series(["well,", '"naïve"', "schön\n", "déjà,"] * 75)])
    picks = pl.DataFrame({str(n): words.gather(random.integers(0, len(words), rows)) for n in range(45)})
    text = picks.select(pl.concat_str(pl.all(), separator=" ")).to_series()
    return pl.DataFrame(
        {
            "key": [f"K{n:016x}" for n in random.integers(0, 2**63, rows)],
            "stars": random.integers(1, 6, rows),
            "topic": _vocabulary(random, 50).gather(random.integers(0, 50, rows)),
            "body": text.str.head(pl.Series(random.integers(30, 330, rows))),
        }
    )


def _write(frame: pl.DataFrame, path: Path) -> None:
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    elif path.suffix == ".xlsx":
        frame.write_excel(path)
    elif path.stem.endswith("_de"):
        german = {"date_format": "%d.%m.%Y", "datetime_format": "%d.%m.%Y %H:%M:%S", "decimal_comma": True}
        path.write_bytes(frame.write_csv(separator=";", line_terminator="\r\n", **german).encode("cp1252"))
    else:
        frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


TABLES = {
    "small.csv": (_sales, 1_000),
    "sales.csv": (_sales, 1_000_000),
    "sales_de.csv": (_sales, 1_000_000),
    "sensors.csv": (_sensors, 50_000),
    "reviews.csv": (_reviews, 400_000),
    "sales.parquet": (_sales, 1_000_000),
    "sales.xlsx": (_sales, 100_000),
}


if __name__ == "__main__":
    folder, name, seed = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    if not (folder / name).exists():
        build, rows = TABLES[name]
        folder.mkdir(parents=True, exist_ok=True)
        _write(build(np.random.default_rng(seed), rows), folder / name)
