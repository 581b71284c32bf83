"""One exact description of a file by each library.

Each gives the row count and, for each column, nulls, distinct values, minimum, maximum and the mean of numbers.
Peers are told the dialect of the German file.
"""


def ours(pmc, path):
    data = pmc.read_metadata(path)["data"]
    table = data["sheets"][0] if "sheets" in data else data
    numbers = ("int64", "float64")
    stats = [(column["stats"], column["type"] in numbers) for column in table["columns"]]
    return table["rows"], [(s["null_count"], s["unique_count"], s["mean"] if numeric else None) for s, numeric in stats]


def polars(pl, path):
    if path.endswith("_de.csv"):
        frame = pl.read_csv(path, separator=";", decimal_comma=True, encoding="cp1252").with_columns(
            pl.col("ordered_at").str.to_datetime("%d.%m.%Y %H:%M:%S"), pl.col("ship_date").str.to_date("%d.%m.%Y")
        )
    elif path.endswith(".csv"):
        frame = pl.read_csv(path, try_parse_dates=True)
    else:
        frame = pl.read_parquet(path) if path.endswith(".parquet") else pl.read_excel(path)
    figures = []
    for name, kind in frame.schema.items():
        column = pl.col(name)
        mean = column.mean() if kind.is_numeric() else pl.lit(None)
        figures += [column.null_count(), column.n_unique(), mean, column.min(), column.max()]
    row = frame.select(figure.alias(str(at)) for at, figure in enumerate(figures)).row(0)
    # polars counts null as a value.
    return frame.height, [(row[at], row[at + 1] - bool(row[at]), row[at + 2]) for at in range(0, len(row), 5)]


def duckdb(db, path):
    german = ", delim=';', decimal_separator=',', encoding='latin-1', dateformat='%d.%m.%Y', timestampformat='%d.%m.%Y %H:%M:%S'"  # noqa: E501
    source = "read_parquet(?)" if path.endswith(".parquet") else f"read_csv(?{german if '_de.' in path else ''})"
    relation = db.sql(f"FROM {source.replace('?', repr(path))}")
    figures = ["count(*)"]
    for name, kind in zip(relation.columns, relation.types, strict=True):
        mean = f'avg("{name}")' if str(kind) in ("BIGINT", "DOUBLE") else "NULL"
        figures += [
            f'count(*) - count("{name}")',
            f'count(DISTINCT "{name}")',
            mean,
            f'min("{name}")',
            f'max("{name}")',
        ]
    rows, *row = relation.aggregate(", ".join(figures)).fetchall()[0]
    return rows, [row[at : at + 3] for at in range(0, len(row), 5)]


def pandas(pd, path):
    if path.endswith("_de.csv"):
        frame = pd.read_csv(path, sep=";", decimal=",", encoding="cp1252", engine="pyarrow")
        frame["ordered_at"] = pd.to_datetime(frame["ordered_at"], format="%d.%m.%Y %H:%M:%S")
        frame["ship_date"] = pd.to_datetime(frame["ship_date"], format="%d.%m.%Y")
    elif path.endswith("reviews.csv"):
        # The pyarrow engine cannot read line breaks in cells.
        frame = pd.read_csv(path)
    elif path.endswith(".csv"):
        frame = pd.read_csv(path, engine="pyarrow", dtype_backend="pyarrow")
    elif path.endswith(".parquet"):
        frame = pd.read_parquet(path, dtype_backend="pyarrow")
    else:
        frame = pd.read_excel(path, engine="calamine")
    figures = [
        (int(c.isna().sum()), c.nunique(), float(c.mean()) if c.dtype.kind in "if" else None, c.min(), c.max())
        for _, c in frame.items()
    ]
    return len(frame), [figure[:3] for figure in figures]


LIBRARIES = {"ours": ours, "polars": polars, "duckdb": duckdb, "pandas": pandas}
