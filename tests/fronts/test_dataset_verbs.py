import csv
import io
import json
import zipfile
from pathlib import Path
from typing import Annotated, Literal

import pytest

from harness import strict_json, write_csv, write_workbook
from pandas_mcp_core import cli
from pandas_mcp_core.terminal import verbs
from pandas_mcp_core.terminal.desk import WRITTEN_VERBS
from pandas_mcp_core.tools.definition import tool
from pandas_mcp_core.tools.registry import TOOLS
from pandas_mcp_core.tools.reply import Reply

ESCAPE = "[/b]\x1b]0;x\x07"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (data := tmp_path / "data").mkdir()
    rows = [["North", 3, "2024-01-05"], ["South", 4, "2024-03-05"], ["North", 5, "2024-03-20"]]
    write_csv(data / "sales.csv", [["region", "units, net", "day"], *rows])
    write_csv(data / "regions.csv", [["region", "head"], ["North", ESCAPE], ["South", "b"]])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PANDAS_MCP_DATA_DIR", str(data))
    monkeypatch.setenv("PANDAS_MCP_OUTPUT_DIR", str(tmp_path / "out"))
    monkeypatch.setenv("COLUMNS", "120")
    # Its handlers would outlive the captured streams.
    monkeypatch.setattr(cli.logs, "configure", lambda *arguments, **options: None)
    return tmp_path


@pytest.fixture
def piped(capsys):
    def run(*words, code=0):
        assert cli.main(list(words)) == code, capsys.readouterr()
        return strict_json(capsys.readouterr().out)

    return run


@pytest.fixture
def menu(capsys, monkeypatch):
    """The lines shown for answers, of which a tool's name stands for its number."""
    numbers = {verb.tool.name: str(number) for number, verb in enumerate(verbs.VERBS, len(WRITTEN_VERBS) + 1)}

    def run(*answers):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{numbers.get(each, each)}\n" for each in answers)))
        assert cli.main([]) == 0
        printed = capsys.readouterr()
        assert (printed.err, "\x1b]0" in printed.out) == ("", False)
        return [" ".join(line.split()) for line in printed.out.splitlines()]

    return run


def test_every_tool_has_a_verb_and_no_name_is_taken_twice():
    derived = {verb.tool.name: verb.names for verb in verbs.VERBS}
    assert {*derived, *WRITTEN_VERBS.values()} == {each.name for each in TOOLS}
    names = [*WRITTEN_VERBS, *(name for each in derived.values() for name in each)]
    parsers = cli.build_parsers()[1]
    assert sorted(parsers) == sorted(names)
    assert all("--json" in parser.format_help() for parser in parsers.values())


def test_a_new_tool_needs_no_code_for_its_verb(monkeypatch, piped):
    @tool(title="Echo", read_only=True)
    def say_back(
        workspace,
        call,
        target_column: Annotated[str, "100% needed."],
        predictor_columns: list[str],
        how: Literal["one_way", "other"] = "other",
        unmask: bool = False,
        level: float = 0.5,
    ):
        return Reply({"given": [target_column, predictor_columns, how, unmask, level]})

    monkeypatch.setattr(verbs, "VERBS", (verbs.Verb(say_back, verbs._Phrasing()),))
    assert "100% needed." in cli.build_parsers()[1]["say-back"].format_help()
    words = ["say-back", "y", "--how", "One-Way", "a,b", "--unmask", "c", "--level", "0.9"]
    assert piped(*words)["given"] == ["y", ["a", "b", "c"], "one_way", True, 0.9]


def test_datasets_profile_and_joins(piped):
    assert [each["name"] for each in piped("datasets")["datasets"]] == ["regions", "sales"]
    assert [each["name"] for each in piped("--json", "list_datasets", "units")["datasets"]] == ["sales"]
    (column,) = piped("profile", "sales", "-c", '"units, net"')["columns"]
    assert column["mean"] == 4
    assert (
        piped("joins")["joins"][0]["right"] == piped("find-joins", "sales", "regions")["joins"][0]["right"] == "regions"
    )


def test_query_from_a_word_or_standard_input(piped, monkeypatch):
    paged = piped("query", "-- the days\nSELECT day FROM sales ORDER BY 1", "--max-rows", "1", "--offset", "1")
    assert (paged["rows"], paged["row_count"]) == ([["2024-03-05"]], 3)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("SELECT 'é'".encode("utf-8-sig"))))
    assert piped("sql", "-")["rows"] == [["é"]]
    assert "sales" in piped("query", "FROM sale", code=1)["message"]


def test_arguments_by_position_or_by_flag(piped):
    measure = ["--metric", "sum", "-c", "units, net"]
    assert piped("aggregate", "sales", *measure, "region")["rows"] == [["North", 8], ["South", 4]]
    assert piped("aggregate", "--source", "sales", "--group-by", "region")["rows"] == [["North", 2], ["South", 1]]
    assert [value for _, value in piped("time-series", "sales", "day", *measure)["rows"]] == [3, 0, 9]


def test_reading_options_reach_a_source(piped, folder):
    write_workbook(folder / "data/book.xlsx", {"A": [["n"], [1]], "B": [[7], [8]]})
    assert piped("profile", "book.xlsx", "--sheet", "B", "--header-row", "0")["row_count"] == 2


def test_export_goes_to_the_output_folder_or_where_asked(piped, folder):
    assert piped("export", "sales", "-o", "sub/a.xlsx")["path"] == str(folder / "sub/a.xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile(folder / "sub/a.xlsx").namelist()
    assert not (folder / "out").exists()
    path = Path(piped("export", "--sql", "SELECT count(*) AS n FROM sales", "-o", "reply.json")["path"])
    assert path.parent == folder / "out"
    assert list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines())) == [["n"], ["3"]]
    assert json.loads((folder / "reply.json").read_text())["rows_written"] == 1


@pytest.mark.parametrize(
    ("words", "with_data_folder"),
    [
        (["export", "sales"], True),
        (["metadata", "sales"], True),
        (["query", "FROM sales"], True),
        (["export", "data/sales.csv"], False),
        (["export", "--sql", "FROM './data/sales.csv'"], False),
        (["query", 'FROM "data/sales.csv"'], False),
        (["joins", "data/regions.csv", "data/sales.csv"], False),
        (["profile", "data"], False),
    ],
)
def test_output_never_replaces_a_source(piped, folder, monkeypatch, words, with_data_folder):
    if not with_data_folder:
        monkeypatch.delenv("PANDAS_MCP_DATA_DIR")
    before = (folder / "data/sales.csv").read_bytes()
    assert "would be lost" in piped(*words, "-o", "data/sales.csv", code=1)["message"]
    assert (folder / "data/sales.csv").read_bytes() == before


def test_output_never_replaces_an_input_named_from_its_data_folder(piped, folder):
    write_csv(folder / "data/notes.unusual", [["a"], [1]])
    assert "would be lost" in piped("profile", "notes.unusual", "-o", "data/notes.unusual", code=1)["message"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["query"], "required: SQL"),
        (["time-series", "sales"], "required: DATE_COLUMN"),
        (["profile", "sales", "--source", "regions"], "given twice"),
        (["aggregate", "sales", "--metric", "mode"], "invalid choice"),
        (["export", "--sql", "FROM sales", "--sheet", "A"], "need SOURCE"),
        (["export", "sales", "--format", "csv", "-o", "a.xlsx"], "ends in .xlsx"),
        (["export", "sales", "-o", "a.pdf"], "give --format"),
    ],
)
def test_bad_usage_is_named(capsys, words, complaint):
    with pytest.raises(SystemExit, match="2"):
        cli.main(words)
    assert complaint in capsys.readouterr().err


def test_the_menu_shows_each_reply_as_a_table(menu, folder):
    shown = menu(
        *("list_datasets", ""),
        *("profile", "regions", ""),
        *("find_joins", ""),
        *("query", "FROM regions", "kept"),
        *("aggregate", "sales", "1", "sum", "units, net"),
        *("time_series", "", "day", "quarter", "", ""),
        *("export_result", "kept", "2", "heads"),
        *("export_result", "-", "FROM sales WHERE false", "", ""),
    )
    assert {
        "sales csv 3 region, units, net, day",
        "profile 2 rows · 2 columns · 0 duplicate rows",
        r"North [/b]\x1b]0;x\x07",
        "North 8",
        "2024-01-01 3",
        f"saved: {folder}/out/heads.xlsx",
        "0 rows",
    } - set(shown) == set()
    assert any(line.startswith("sales.region regions.region 100.0% many-to-one 0 ") for line in shown)


def test_a_reply_cut_to_the_bone_is_still_shown(folder, monkeypatch, capsys):
    names = [f"a long name for column {number}" for number in range(60)]
    write_csv(folder / "data/wide.csv", [names, *([row * -999] * 60 for row in range(9))])
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for words in (["datasets"], ["profile", "wide"], ["query", "FROM wide"]):
        assert cli.main([*words, "--max-reply-chars", "1000"]) == 0
        printed = capsys.readouterr()
        assert (printed.err, "cut short" in printed.out or "--offset" in printed.out) == ("", True), printed.out
