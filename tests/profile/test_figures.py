"""pandas is the oracle for every figure."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc


def random_frame(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([5, 40, 700, 20_000]))
    base = random.normal(size=rows)
    frame = pd.DataFrame(
        {
            "small": random.integers(-3, 9, rows),
            "price": random.lognormal(3, 1, rows).round(2),
            "follows": (base * 3 + random.normal(size=rows)) * 10.0 ** random.integers(-9, 9),
            "base": base + 1e6,
            "label": random.choice(["a", "b", "c"], rows),
        }
    )
    for name in ("price", "base", "label"):
        frame[name] = frame[name].mask(random.random(rows) < random.choice([0, 0.2]))
    return pd.concat([frame, frame.sample(frac=0.2, random_state=seed)], ignore_index=True)


@pytest.mark.parametrize("seed", range(25))
def test_figures_equal_pandas(seed):
    frame = random_frame(seed)
    profile = pmc.profile(frame)
    assert (profile["row_count"], profile["duplicate_rows"]) == (len(frame), frame.duplicated().sum())
    for column in profile["columns"]:
        values = frame[column["name"]].dropna()
        assert (column["null_count"], column["unique_count"]) == (len(frame) - len(values), values.nunique())
        assert (column["min"], column["max"]) == (values.min(), values.max())
        counts = sorted(values.value_counts().items(), key=lambda pair: (-pair[1], pair[0]))
        assert column["top_values"] == ([list(pair) for pair in counts[:5]] if counts[0][1] > 1 else [])
        if column["type"] == "string":
            continue
        q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
        figures = [column[key] for key in ("mean", "std", "q1", "median", "q3")]
        assert figures == pytest.approx([values.mean(), values.std(), q1, median, q3], rel=1e-9, abs=0)
        assert column["skew"] == pytest.approx((values / values.std()).skew(), abs=1e-6)
        assert column["outlier_count"] == (~values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))).sum()
        histogram = column["histogram"]
        assert histogram["counts"] == np.histogram(values, histogram["edges"])[0].tolist()
        assert sum(histogram["counts"]) == len(values)
        assert len(histogram["counts"]) <= 13
    expected = frame.corr(numeric_only=True, min_periods=3)
    assert len(profile["top_correlations"]) == (expected.notna().sum().sum() - 4) // 2
    for pair in profile["top_correlations"]:
        assert pair["coefficient"] == pytest.approx(expected.loc[pair["left"], pair["right"]], abs=1e-8)
        assert pair["n"] == len(frame[[pair["left"], pair["right"]]].dropna())
    strengths = [abs(pair["coefficient"]) for pair in profile["top_correlations"]]
    assert strengths == sorted(strengths, reverse=True)


def one(values):
    profile = pmc.profile(pa.table({"v": values}))
    json.dumps(profile, allow_nan=False)
    return profile["columns"][0]


def test_constant_single_and_empty_columns():
    constant = one([0.1] * 9)
    assert (constant["std"], constant["skew"], constant["histogram"]["counts"]) == (0, None, [9])
    assert (one([5])["std"], one([5])["median"]) == (None, 5)
    for empty in (pa.array([None, None], pa.float64()), pa.array([], pa.int64())):
        assert (one(empty)["min"], one(empty)["unique_count"], one(empty).get("mean")) == (None, 0, None)


@pytest.mark.parametrize("values", [[19.99] * 100, [0.1] * 3000, [1e9 + 0.1] * 999 + [np.nextafter(1e9 + 0.1, 2e9)]])
def test_the_mean_of_equal_values_is_that_value(values):
    assert one(values)["mean"] == values[0]


def test_infinities_are_left_out_of_the_figures():
    column = one([1.0, 2.0, 6.0, np.inf, -np.inf])
    assert (column["min"], column["max"], column["mean"], column["median"]) == ("-Infinity", "Infinity", 3, 2)
    assert one([np.inf, np.inf])["unique_count"] == 1


def test_near_equal_and_huge_values():
    assert one([10**18, 10**18 + 1, 10**18 + 2, 10**18 + 1])["std"] == pytest.approx(np.std([0, 1, 2, 1], ddof=1))
    close = one([1.0, np.nextafter(1, 2), 1.0])
    assert (close["std"], sum(close["histogram"]["counts"])) == (pytest.approx(2**-52 / 3**0.5, abs=0), 3)
    huge = one([-1e308, 0.0, 1e308])
    assert (huge["std"], sum(huge["histogram"]["counts"])) == (pytest.approx(1e308), 3)


def test_other_types():
    assert one([Decimal("1.10"), Decimal("1.10"), Decimal("4.00")])["top_values"] == [[1.1, 2], [4, 1]]
    days = one(pa.array(pd.to_datetime(["2024-03-01", "2024-01-01"]).date))
    assert (days["min"], days["max"], days["range_days"]) == ("2024-01-01", "2024-03-01", 60)
    assert one([[1], [1], [2]])["top_values"] == [[[1], 2], [[2], 1]]


def test_duplicates_are_of_whole_rows_whatever_columns_are_asked_for():
    profile = pmc.profile(pa.table({"a": [1, 1, 1, None, None], "b": ["x", "y", "x", "", None]}), ["A"])
    assert ([column["name"] for column in profile["columns"]], profile["duplicate_rows"]) == (["a"], 1)
