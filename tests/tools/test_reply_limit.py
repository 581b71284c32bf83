import random

import pytest

import pandas_mcp_core as pmc
from harness import strict_json, write_csv, write_workbook
from pandas_mcp_core.tools.reply import encode, most_that_fit, shrink

METADATA, VALUES = "read_metadata_tool", "interpret_column_data"


async def pages(mcp, tool, max_chars, offset=0, **arguments):
    """Follow next_offset to the end, checking each page's size."""
    replies = []
    while offset is not None:
        reply = await mcp.call(tool, offset=offset, **arguments)
        assert not reply.is_error, reply.text
        assert len(reply.text) <= max_chars
        replies.append(reply)
        if (following := reply.data.get("next_offset")) is not None:
            assert reply["truncated"] is True
            assert following > offset
            assert f"offset={following}" in reply["note"]
        offset = following
    return replies


def wide_rows(columns):
    return [[f"c{n}" for n in range(columns)], *([row * n for n in range(columns)] for row in range(1, 5))]


async def test_two_thousand_columns(mcp, tmp_path):
    path = write_csv(tmp_path / "wide.csv", wide_rows(2000))
    replies = await pages(mcp, METADATA, 40_000, file_path=path, sample_rows=2)
    assert {reply["total_columns"] for reply in replies} == {2000}
    assert all(len(reply.text) > 39_000 for reply in replies[:-1])
    whole = pmc.read_metadata(path)["data"]["columns"]
    assert [column for reply in replies for column in reply["data"]["columns"]] == whole
    assert [cell for reply in replies for cell in reply["data"]["sample_rows"][1]] == wide_rows(2000)[2]
    first = replies[0]
    assert [column["name"] for column in first["data"]["columns"]] + first["other_column_names"] == wide_rows(2000)[0]
    assert "there are 2000" in (await mcp.call(METADATA, file_path=path, offset=2000))["message"]


@pytest.mark.parametrize("max_chars", [40_000, 4000])
async def test_two_hundred_sheets(connect, tmp_path, max_chars):
    names = [f"Branch number {n}" for n in range(200)]
    book = write_workbook(tmp_path / "many.xlsx", dict.fromkeys(names, wide_rows(4)))
    async with connect(max_reply_chars=max_chars) as mcp:
        replies = await pages(mcp, METADATA, max_chars, file_path=book)
    assert [sheet for reply in replies for sheet in reply["data"]["sheets"]] == pmc.read_metadata(book)["data"][
        "sheets"
    ]
    assert replies[0]["total_sheets"] == replies[0]["file_info"]["sheet_count"] == 200
    assert (replies[0]["file_info"]["sheet_names"] == names) != ("sheet_names lists only" in replies[0]["note"])


async def test_a_wide_sheet_among_others(mcp, tmp_path):
    book = write_workbook(tmp_path / "a.xlsx", {"A": wide_rows(2), "Wide": wide_rows(600), "Z": wide_rows(2)})
    sheets = [
        sheet for reply in await pages(mcp, METADATA, 40_000, file_path=book) for sheet in reply["data"]["sheets"]
    ]
    assert [(sheet["name"], sheet.get("total_columns")) for sheet in sheets] == [
        ("A", None),
        ("Wide", 600),
        ("Z", None),
    ]
    rest = await pages(mcp, METADATA, 40_000, sheets[1]["next_offset"], file_path=book, sheet_name="Wide")
    columns = sheets[1]["columns"] + [column for reply in rest for column in reply["data"]["sheets"][0]["columns"]]
    assert [column["name"] for column in columns] == wide_rows(600)[0]


async def test_sample_rows_give_way_to_columns(mcp, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["n", "text"], *([n, f"row {n}"] for n in range(9000))])
    (reply,) = await pages(mcp, METADATA, 40_000, file_path=path, sample_rows=10**30)
    rows = reply["data"]["sample_rows"]
    assert (reply["truncated"], reply["data"]["rows"], len(reply["data"]["columns"])) == (True, 9000, 2)
    assert 1000 < len(rows) < 9000
    assert rows[-1] == [len(rows) - 1, f"row {len(rows) - 1}"]


@pytest.mark.parametrize("seed", range(4))
async def test_pages_of_values_add_up_to_the_whole(connect, tmp_path, seed):
    rng = random.Random(seed)
    max_chars = rng.choice([2000, 9000, 40_000])
    rows = [[n, 'é"' * rng.randrange(1, 9) + str(rng.randrange(700)), rng.choice("ab")] for n in range(2500)]
    path = write_csv(tmp_path / "a.csv", [names := ["id", "text", "flag"], *rows])
    async with connect(max_reply_chars=max_chars) as mcp:
        replies = await pages(mcp, VALUES, max_chars, file_path=path, column_names=names)
    assert len(replies) > 1
    for index, whole in enumerate(pmc.read_table(path).value_counts(names)):
        items = [reply["columns_interpretation"][index] for reply in replies]
        assert [pair for item in items for pair in item["unique_values_with_counts"]] == whole[
            "unique_values_with_counts"
        ]
        assert {item["unique_count"] for item in items} == {whole["unique_count"]}


async def test_more_columns_than_fit(connect, tmp_path):
    path = write_csv(tmp_path / "a.csv", wide_rows(100))
    async with connect(max_reply_chars=2000) as mcp:
        reply = await mcp.call(VALUES, file_path=path, column_names=wide_rows(100)[0])
    assert len(reply.text) <= 2000
    assert f"first {len(reply['columns_interpretation'])} of 100 columns" in reply["note"]


async def test_a_cell_or_name_longer_than_a_reply(mcp, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["text", "n" * 50_000], ["x" * 100_000, 1], ["y", 2]])
    for tool, more in [(METADATA, {}), (VALUES, {"column_names": ["text"]})]:
        assert (await pages(mcp, tool, 40_000, file_path=path, **more))[0]["status"] == "SUCCESS"
    reply = await mcp.call(VALUES, file_path=path, column_names=["z" * 60_000])
    assert (reply["error_type"], len(reply.text) <= 40_000) == ("INVALID_COLUMN_NAMES", True)


def test_encoding_is_strict():
    values = [float("nan"), float("-inf"), 2**53, -(2**53) - 1, 10**18, 2**60, 10**400, "NaN", "\udc80", True]
    expected = [None, "-Infinity", 2**53, str(-(2**53) - 1), 10**18, str(2**60), str(10**400), "NaN", "?", True]
    for value, wanted in zip(values, expected, strict=True):
        for indent in (None, 2):
            assert strict_json(encode({"a": [value]}, indent).encode()) == {"a": [wanted]}


def test_most_that_fit_is_the_most():
    for count in range(40):
        for limit in range(5, 55):
            assert most_that_fit(lambda n: {"a": "x" * n}, count, limit) == max(min(count, limit - 8), 0)


@pytest.mark.parametrize("seed", range(20))
def test_any_reply_can_be_shrunk(seed):
    rng = random.Random(seed)

    def value(depth):
        size = rng.choice([1, 3, 25])
        if not depth:
            return rng.choice([1.5, None, '"' * size * 40])
        return (
            [value(depth - 1) for _ in range(size)]
            if rng.random() < 0.5
            else {f"k{n}": value(depth - 1) for n in range(size)}
        )

    limit = rng.choice([1000, 5000])
    shrunk = shrink({"status": "SUCCESS", "long": list(range(5000)), "data": value(3)}, limit)
    assert len(encode(shrunk)) <= limit
    assert (shrunk["status"], shrunk["truncated"]) == ("SUCCESS", True)
    if "long" in shrunk:
        assert shrunk["cut"][0] == {"at": "long", "shown": len(shrunk["long"]), "total": 5000}
