import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CLI_COMMAND, strict_json, write_csv, write_workbook

CHART = {
    "columns": [
        {"name": "region", "type": "string", "examples": ["North", "South"]},
        {"name": "units", "type": "number", "examples": [8, 4]},
    ]
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PANDAS_MCP_OUTPUT_DIR", str(tmp_path / "out"))
    rows = [["Nörth", 3, "01/02/2024"], ["South", 4, "03/04/2024"], ["Nörth", 5, "01/02/2024"]]
    write_csv(tmp_path / "sales.csv", [["region", "units, net", "day"], *rows])
    (tmp_path / "chart.json").write_text(json.dumps(CHART), encoding="utf-8-sig")
    return tmp_path


def run(*arguments, command=CLI_COMMAND, input="", **options):
    return subprocess.run([*command, *arguments], input=input, capture_output=True, encoding="utf-8", **options)


def reply(*arguments, code=0, **options):
    done = run(*arguments, **options)
    assert (done.returncode, done.stderr) == (code, ""), done.stdout
    return strict_json(done.stdout)


async def test_piped_output_is_the_tools_reply_in_utf8(mcp, folder):
    printed = reply("metadata", "sales.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert printed == (await mcp.call("read_metadata_tool", file_path=folder / "sales.csv")).data


@pytest.mark.parametrize("verb", [["metadata"], ["profile"], ["interpret", "--columns", "region"]])
def test_reading_imports_nothing_heavy(verb):
    done = run(*verb, "sales.csv", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "pandas_mcp_core" in imported) == (0, True)
    assert not imported & {"fastmcp", "mcp", "pydantic", "rich", "pandas", "pyarrow", "numpy", "asyncio", "duckdb"}


def test_interpret_takes_lists_quotes_and_read_options():
    items = reply(
        "interpret", "sales.csv", "--columns", 'region, "units, net"', "-c", "day", "--day-first", "--limit", "1"
    )
    assert [item["unique_values_with_counts"] for item in items["columns_interpretation"]] == [
        [["Nörth", 2]],
        [[3, 1]],
        [["2024-02-01", 2]],
    ]


def test_execute_a_script_with_timestamps(folder):
    (folder / "a.py").write_text("result = {'é': pd.Timestamp('2024-01-02'), 'rows': len(df)}", encoding="utf-8-sig")
    assert reply("execute", "a.py", "--file", "sales.csv")["content"] == [{"é": "2024-01-02T00:00:00", "rows": 3}]


def test_execute_from_stdin_on_a_sheet_and_save_its_figure(folder):
    write_workbook(folder / "book.xlsx", {"A": [["n"], [1]], "B": [["n"], [7]]})
    printed = reply("execute", "-", "-f", "book.xlsx", "--sheet", "B", input="df.plot()\nresult = df.n.sum()")
    assert printed["content"] == [7]
    assert [Path(name).read_bytes()[:4] for name in printed["files"]] == [b"\x89PNG"]


def test_chart_goes_to_the_output_folder(folder):
    printed = reply("chart", "chart.json", "-t", "pie", "--title", "Units sold")
    assert (printed["type"], Path(printed["html_path"]).parent) == ("pie", folder / "out")
    assert "Units sold" in Path(printed["html_path"]).read_text()


def test_chart_output_is_the_page_unless_named_json(folder):
    assert reply("chart", "chart.json", "-o", "pages/a.html")["html_path"] == str(folder / "pages/a.html")
    assert (folder / "pages/a.html").read_text().lower().startswith("<!doctype html>")
    assert not (folder / "out").exists()
    assert reply("chart", "chart.json", "-o", "a.json") == json.loads((folder / "a.json").read_text())


@pytest.mark.parametrize("arguments", [["metadata", "sales.csv"], ["chart", "chart.json"]])
def test_output_never_replaces_the_input(folder, arguments):
    before = (folder / arguments[1]).read_bytes()
    assert "would be lost" in reply(*arguments, "-o", f"./{arguments[1]}", code=1)["message"]
    assert (folder / arguments[1]).read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["metadata", "sale.csv"], "Did you mean"),
        (["interpret", "sales.csv", "--columns", "regoin"], "region"),
        (["execute", "gone.py"], "gone.py cannot be read"),
        (["execute", "-"], "division by zero"),
        (["chart", "sales.csv"], "not valid JSON"),
        (["metadata", "sales.csv", "-o", "sales.csv/a.json"], "could not be written"),
        (["--max-file-size", "10", "metadata", "sales.csv"], "the limit is 10"),
        (["metadata", "sales.csv", "--max-file-size", "10"], "the limit is 10"),
    ],
)
def test_failures_exit_with_one(arguments, words):
    assert words in reply(*arguments, code=1, input="1 / 0")["message"]


@pytest.mark.parametrize(
    "arguments", [["plot"], ["interpret", "sales.csv"], ["chart", "chart.json", "-t", "donut"], ["--timeout", "soon"]]
)
def test_bad_usage_exits_with_two(arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pandas-mcp-cli" in done.stderr


def test_a_closed_pipe_is_no_crash():
    with subprocess.Popen(
        [*CLI_COMMAND, "metadata", "sales.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as cli:
        cli.stdout.close()
        assert cli.stderr.read() == b""


def test_root_script():
    command = [sys.executable, Path(__file__).parents[2] / "cli.py"]
    assert reply("metadata", "sales.csv", command=command)["data"]["rows"] == 3
    assert run("metadata", "gone.csv", command=command).returncode == 1


def test_menu_describes_counts_runs_and_charts(folder):
    answers = [
        *("99", "1", "gone.csv"),
        *("1", "'sales.csv'"),
        *("2", "", "1"),
        *("3", "", "total = df['units, net'].sum()", "total * 1000", ""),
        *("4", "", "region", "pie", ""),
        *("4", "chart.json", "", ""),
    ]
    done = run(input="\n".join(answers) + "\n")
    assert done.returncode == 0
    assert "gone.csv does not exist" in done.stderr
    for words in ("Type a number from 1 to", "3 rows · 3 columns", "66.7%", "12000"):
        assert words in done.stdout
    bar, pie = sorted((folder / "out").iterdir())
    assert (bar.name[:3], "Rows by region" in pie.read_text()) == ("bar", True)
