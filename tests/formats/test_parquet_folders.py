"""A folder of Parquet parts is one table, and no part is left out in silence."""

import datetime as dt

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pandas_mcp_core as pmc


@pytest.fixture
def write(tmp_path):
    def write(parts):
        for name, columns in parts.items():
            (path := tmp_path / "events" / name).parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.table(columns), path)
        return tmp_path / "events"

    return write


def test_keys_become_typed_columns(tmp_path):
    days = [dt.date(2024, 1, day) for day in (1, 2, 3)]
    columns = {"n": [1, 2, 3], "day": days, "city": ["São Paulo", "a/b=c", None], "zip": ["01234", "NA", "99999"]}
    pq.write_to_dataset(pa.table(columns), tmp_path / "events", partition_cols=["day", "city", "zip"])
    (tmp_path / "events" / "_SUCCESS").touch()
    table = pmc.read_table(tmp_path / "events")
    assert (pa.table(table).to_pydict(), table.warnings) == (columns, [])


def test_parts_written_at_different_times(write):
    noon = dt.datetime(2024, 1, 1, 12)
    first = {"n": [1], "at": pa.array([noon], pa.timestamp("ms")), "none": pa.array([None], pa.int64())}
    second = {"at": pa.array([noon], pa.timestamp("us")), "n": [2.5], "none": first["none"], "new": ["x"]}
    table = pmc.read_table(write({"a.parquet": first, "b.parquet": second}))
    assert table.column_types == ["float64", "datetime", "int64", "string"]
    assert pa.table(table).to_pydict() == {"n": [1, 2.5], "at": [noon] * 2, "none": [None] * 2, "new": [None, "x"]}
    assert table.warnings == ['Column "new": Missing from 1 file of the folder.']


@pytest.mark.parametrize("first", ["one", 2**53 + 1])
def test_parts_that_no_one_type_holds(write, first):
    with pytest.raises(pmc.Error, match='disagree on column "n"'):
        pmc.read_table(write({"a.parquet": {"n": [first]}, "b.parquet": {"n": [0.5]}}))


def test_what_is_left_out_is_counted(write):
    folder = write({"k=1/a.parquet": {"n": [1]}, "k=1/000000_0": {"n": [2]}, "old/a.parquet": {"n": [3]}})
    table = pmc.read_table(folder)
    assert table.rows(9) == [[1, 1]]
    assert table.warnings[0].startswith("Left out 2 items")


def test_a_damaged_part_is_named(write):
    folder = write({"k=1/a.parquet": {"n": [1]}})
    (folder / "k=1" / "b.parquet").touch()
    with pytest.raises(pmc.Error, match=r"b\.parquet: the Parquet file is damaged"):
        pmc.read_table(folder)


def test_a_table_whose_log_decides_its_rows_is_refused(write):
    folder = write({"old.parquet": {"n": [1]}, "new.parquet": {"n": [1]}})
    (folder / "_delta_log").mkdir()
    with pytest.raises(pmc.Error, match="Delta Lake"):
        pmc.read_table(folder)


async def test_the_tools_follow_changes_to_any_part(mcp, write):
    folder = write({"year=2023/a.parquet": {"n": [1, 2]}, "year=2024/a.parquet": {"n": [4]}})

    async def seen():
        metadata = await mcp.call("read_metadata_tool", file_path=folder)
        code = f"result = [df['n'].sum(), load({str(folder)!r})['year'].max()]"
        return [
            metadata["data"]["rows"],
            *(await mcp.call("run_pandas_code_tool", code=code, file_path=folder))["content"][0],
        ]

    assert await seen() == [3, 7, 2024]
    write({"year=2023/a.parquet": {"n": [1, 3]}})
    assert await seen() == [3, 8, 2024]
    pd.DataFrame({"year": [2025], "n": [10]}).to_parquet(folder, partition_cols=["year"])
    assert await seen() == [4, 18, 2025]
    (folder / "year=2023" / "a.parquet").unlink()
    assert await seen() == [2, 14, 2025]
