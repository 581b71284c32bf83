"""JSON in the shapes that programs write gives the table that they had."""

import json
import random

import pandas as pd
import pyarrow as pa
import pytest

import pandas_mcp_core as pmc

RECORDS = [{"id": 1, "name": "Zoë"}, {"id": 2, "name": None}, {"id": 3, "name": "Li"}]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        path = tmp_path / "data.json"
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return pmc.read_table(path, **options)

    return read


def records(table):
    return pa.table(table).to_pylist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, ensure_ascii=False, indent=2),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        "".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS[:2]) + "\n" + json.dumps(RECORDS[2:]),
        json.dumps([["id", "name"], *(list(record.values()) for record in RECORDS)]),
        json.dumps({"id": [1, 2, 3], "name": ["Zoë", None, "Li"]}),
    ],
    ids=["records", "lines", "joined", "pages", "rows", "columns"],
)
def test_each_spelling_of_a_table(read, text, encoding):
    table = read(text, encoding)
    assert (records(table), table.warnings) == (RECORDS, [])


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
@pytest.mark.parametrize("index", [[0, 1, 2], [7, 3, 40], ["x", "y", "z"]])
def test_the_orients_of_pandas(read, orient, index):
    table = read(pd.DataFrame(RECORDS, index=index).to_json(orient=orient))
    has_index = orient == "table" or (orient != "records" and index != [0, 1, 2])
    labelled = [{"index": label} | record for label, record in zip(index, RECORDS, strict=True)]
    assert records(table) == (labelled if has_index else RECORDS)


def test_split_keeps_repeated_names_and_the_columns_of_no_rows(read):
    assert records(read({"columns": ["a", "a"], "data": [[1, 2]]})) == [{"a": 1, "a_2": 2}]
    assert read({"columns": ["a", "b"], "index": [], "data": []}).columns == ["a", "b"]


def test_an_envelope_says_what_was_left_out(read):
    table = read({"ok": True, "result": {"total": 3, "records": RECORDS}})
    assert records(table) == RECORDS
    assert table.warnings == ['The rows are the list under "result.records"; left out "ok", "total".']


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "tags": ["a", "b"]},
        {"user": {"name": "Li"}, "address": {"city": "Oslo"}},
        {"users": RECORDS, "orders": [{"n": 1}]},
    ],
)
def test_a_single_record_is_one_row(read, record):
    assert records(read(record)) == [record]


@pytest.mark.parametrize("seed", range(20))
def test_nested_values_come_back(read, seed):
    rng = random.Random(seed)
    leaves = [lambda: rng.randrange(-(2**63), 2**63), rng.random, lambda: rng.choice(["é", "", "NA", "007", "\0"])]

    def maker(depth):
        inner = [maker(depth - 1) for _ in range(2 if depth else 0)]
        nested = [lambda: [inner[0]() for _ in range(rng.randrange(3))], lambda: {"p": inner[0](), "q": inner[1]()}]
        make = rng.choice(leaves + (nested * 2 if depth else []))
        return lambda: make() if rng.random() < 0.8 else None

    makers = {name: maker(3) for name in "abc"}
    rows = [{name: make() for name, make in makers.items()} for _ in range(30)]
    table = read(rows)
    assert records(table) == table.to_polars().to_dicts() == rows


def test_no_digit_of_an_integer_changes(read):
    table = read([{"a": 2**63 - 1, "b": 2**70, "c": 2**53 + 1}, {"a": None, "b": 1, "c": 0.5}])
    assert records(table) == [
        {"a": 2**63 - 1, "b": str(2**70), "c": str(2**53 + 1)},
        {"a": None, "b": "1", "c": "0.5"},
    ]


def test_values_of_several_shapes_are_kept_as_text(read):
    assert read([{"a": [1]}, {"a": {"b": None}}, {"a": "x"}]).rows(3) == [["[1]"], ['{"b":null}'], ["x"]]


def test_objects_whose_keys_are_data_are_kept_as_text(read):
    rows = [{"scores": {f"user {n}": n}} for n in range(10_000)]
    table = read(rows)
    assert [{"scores": json.loads(text)} for (text,) in table.rows(10_000)] == rows
    assert "JSON text" in table.warnings[0]


def test_of_a_key_given_twice_the_last_counts(read):
    table = read('[{"a": 1, "a": null}, {"a": [1], "a": 2}]')
    assert table.rows(2) == [[None], [2]]
    assert 'a key twice, such as "a"' in table.warnings[0]


def test_composed_and_separate_accents_are_one_value(read):
    rows = [{"name": "Zo\u00eb"}, {"name": "Zoe\u0308"}]
    assert pmc.value_counts(read(rows), "name")[0]["unique_values_with_counts"] == [["Zoë", 2]]
    assert records(read(rows, infer_types=False)) == rows


def test_one_line_may_be_longer_than_a_row_of_text(read):
    assert read([{"text": "x" * 2**20}] * 70).row_count == 70


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1}, {"a": "tw', "truncated"),
        ('{"a": 1}\n{"a": 2}\n{"a"', "line 3.*truncated"),
        ('[{"a": 1},]', "trailing comma"),
        ('[{"a": 1} // one\n]', "no comments"),
        ('```json\n[{"a": 1}]\n```', "code fence"),
        ("[{'a': 1}]", "key must be a string"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(pmc.Error, match=cause):
        read(text)
