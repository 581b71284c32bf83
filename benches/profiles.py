"""One cold profile of a CSV file by a peer, with the figures that `pmc.profile` gives.

Each function returns the duplicate rows, then for each column its nulls, distinct values and top count, and for numbers
also the mean, standard deviation, quartiles and skew; last comes the strongest correlation. Histograms, outlier counts
and minima are computed too. The checks for sentinels and spellings have no counterpart, so peers are spared them.
"""

from itertools import combinations

BINS = 12


def _correlated(numeric):
    """Keys are left out, as ours leaves them out."""
    return list(combinations([name for name in numeric if not name.endswith("_id")], 2))


def ours(pmc, path):
    profile = pmc.profile(path)
    columns = [
        [column["null_count"], column["unique_count"], (column["top_values"] or [[None, 1]])[0][1]]
        + [column[key] for key in ("mean", "std", "q1", "median", "q3", "skew") if key in column]
        for column in profile["columns"]
    ]
    return profile["duplicate_rows"], columns, max(abs(pair["coefficient"]) for pair in profile["top_correlations"])


def polars(pl, path):
    frame = pl.read_csv(path, try_parse_dates=True)
    numeric = [name for name, kind in frame.schema.items() if kind.is_numeric()]
    plans = []
    for name in frame.columns:
        column = pl.col(name)
        figures = [column.null_count(), column.drop_nulls().n_unique(), column.min(), column.max()]
        if name in numeric:
            q1, median, q3 = (column.quantile(share, "linear") for share in (0.25, 0.5, 0.75))
            outliers = (~column.is_between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))).sum()
            figures += [column.hist(bin_count=BINS).implode(), outliers]
            figures += [column.mean(), column.std(), q1, median, q3, column.skew(bias=False)]
        plans.append(frame.lazy().select(figure.alias(str(at)) for at, figure in enumerate(figures)))
        plans.append(frame.lazy().drop_nulls(name).group_by(name).len().top_k(5, by="len"))
    plans.append(frame.lazy().select(pl.corr(a, b).abs().alias(f"{a} {b}") for a, b in _correlated(numeric)))
    *results, correlations = pl.collect_all(plans)
    pairs = zip(results[::2], results[1::2], strict=True)
    columns = [[*figures.row(0)[:2], top["len"].max(), *figures.row(0)[6:]] for figures, top in pairs]
    # As we do, it looks for duplicates only if no column is a key.
    has_key = any(column[1] == frame.height for column in columns)
    return 0 if has_key else frame.height - frame.n_unique(), columns, max(correlations.row(0))


def duckdb(db, path):
    connection = db.connect()
    connection.execute(f"CREATE TABLE t AS FROM read_csv({path!r})")

    def row(sql):
        return list(connection.execute(sql).fetchall()[0])

    kinds = {name: kind for name, kind, *_ in connection.execute("DESCRIBE t").fetchall()}
    numeric = [name for name, kind in kinds.items() if kind in ("BIGINT", "DOUBLE")]
    (rows,), columns = row("SELECT count(*) FROM t"), []
    for name in kinds:
        groups = f"(SELECT {name} AS v, count(*) AS n FROM t WHERE {name} IS NOT NULL GROUP BY 1)"
        present, distinct, top, least, greatest = row(
            f"SELECT sum(n), count(*), max(n, 5), min(v), max(v) FROM {groups}"
        )
        columns.append([rows - present, distinct, top[0]])
        if name in numeric:
            moments = f"avg({name}), stddev({name}), quantile_cont({name}, [0.25, 0.5, 0.75]), skewness({name})"
            mean, std, (q1, median, q3), skew = row(f"SELECT {moments} FROM t")
            columns[-1] += [mean, std, q1, median, q3, skew]
            edges = [least + (greatest - least) * at / BINS for at in range(1, BINS + 1)]
            outside = f"{name} NOT BETWEEN {q1 - 1.5 * (q3 - q1)} AND {q3 + 1.5 * (q3 - q1)}"
            row(f"SELECT histogram({name}::DOUBLE, {edges}), count(*) FILTER ({outside}) FROM t")
    has_key = any(column[1] == rows for column in columns)
    duplicates = 0 if has_key else rows - row("SELECT count(*) FROM (SELECT DISTINCT * FROM t)")[0]
    return (
        duplicates,
        columns,
        max(row(f"SELECT {', '.join(f'abs(corr({a}, {b}))' for a, b in _correlated(numeric))} FROM t")),
    )


def pandas(pd, path):
    import numpy as np

    frame = pd.read_csv(path, engine="pyarrow")
    numeric = list(frame.select_dtypes("number"))
    columns = []
    for name, column in frame.items():
        values, counts = column.dropna(), column.value_counts()
        columns.append([len(column) - len(values), len(counts), int(counts.iloc[0])])
        values.agg(["min", "max"])
        if name in numeric:
            q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
            columns[-1] += [values.mean(), values.std(), q1, median, q3, values.skew()]
            np.histogram(values, BINS)
            values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)).sum()
    has_key = any(column[1] == len(frame) for column in columns)
    correlations = frame[numeric].corr()
    strongest = max(abs(correlations.loc[pair]) for pair in _correlated(numeric))
    return 0 if has_key else int(frame.duplicated().sum()), columns, strongest


LIBRARIES = {"ours": ours, "polars": polars, "duckdb": duckdb, "pandas": pandas}
