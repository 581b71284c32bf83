import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc

COLUMNS = {
    "tiny": [-128, 127] * 50,
    "edge": [-1, 128] * 50,
    "wide": [0, 2**31] * 50,
    "halves": [0.5, 1024.25] * 50,
    "tenths": [0.5, 0.1] * 50,
    "label": ["north", "south"] * 50,
    "key": [f"k{n}" for n in range(100)],
}


def test_pandas():
    frame = pd.DataFrame(COLUMNS, index=range(100, 200))
    smaller = pmc.optimize_dtypes(frame)
    assert list(map(str, smaller.dtypes))[:6] == ["int8", "int16", "int64", "float32", "float64", "category"]
    assert smaller["key"].dtype == frame["key"].dtype
    assert smaller.memory_usage(deep=True).sum() < frame.memory_usage(deep=True).sum()
    pd.testing.assert_frame_equal(smaller.astype(frame.dtypes), frame, check_exact=True)


def test_polars_and_arrow():
    frame = pmc.optimize_dtypes(pl.DataFrame(COLUMNS))
    assert frame.dtypes == [pl.Int8, pl.Int16, pl.Int64, pl.Float32, pl.Float64, pl.Categorical, pl.String]
    table = pmc.optimize_dtypes(pa.table(COLUMNS))
    assert table.schema.types[:4] == [pa.int8(), pa.int16(), pa.int64(), pa.float32()]
    assert frame.to_dict(as_series=False) == table.to_pydict() == COLUMNS


def test_gaps_repeated_names_and_odd_columns_survive():
    columns = [
        pd.Series([1, None], dtype="Int64"),
        pd.Series([np.nan, np.inf]),
        pd.Series([200, 1], dtype="uint8"),
        pd.Series([1, "a"]),
        pd.Series([2**63, 1], dtype="uint64"),
    ]
    frame = pd.concat(columns, axis=1, keys=["a", "a", 3, 4, 5])
    smaller = pmc.optimize_dtypes(frame)
    assert list(map(str, smaller.dtypes)) == ["Int8", "float32", "uint8", "object", "uint64"]
    pd.testing.assert_frame_equal(smaller, frame, check_dtype=False, check_exact=True)
    assert str(frame.dtypes.iloc[0]) == "Int64"


@pytest.mark.parametrize("seed", range(20))
def test_no_value_changes(seed):
    random = np.random.default_rng(seed)
    bound = 2 ** int(random.choice([7, 15, 31, 62]))
    floats = random.normal(size=50).astype(random.choice(["float32", "float64"])).astype("float64")
    frame = pd.DataFrame({"i": bound - random.integers(0, 3, 50), "j": random.integers(-1, 2, 50) - bound, "f": floats})
    assert pmc.optimize_dtypes(frame).to_dict("list") == frame.to_dict("list")


def test_other_things_are_refused():
    with pytest.raises(pmc.Error, match="not dict"):
        pmc.optimize_dtypes({})
