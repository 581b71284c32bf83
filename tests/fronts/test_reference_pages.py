import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

from harness import write_csv
from pandas_mcp_core.cli import build_parsers
from pandas_mcp_core.tools.definition import ERROR_TYPES

DOCS = Path(__file__).parents[2] / "docs"


def test_generated_parts_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"


def test_every_error_type_is_listed():
    page = (DOCS / "tools.md").read_text(encoding="utf-8")
    assert [name for name in ERROR_TYPES.values() if f"| `{name}` |" not in page] == []


def test_every_command_and_option_is_listed():
    page = (DOCS / "cli.md").read_text(encoding="utf-8")
    verbs = {verb.get_default("verb"): verb for verb in build_parsers()[1].values()}
    flags = {flag for verb in verbs.values() for action in verb._actions for flag in action.option_strings}
    assert {word for word in {*verbs, *flags} if not re.search(f"`{word}[ `]", page)} == {"-h", "--help"}


def test_the_command_line_examples_run(tmp_path):
    write_csv(tmp_path / "sales.csv", [["region", "product", "units", "day"], ["North", "tea", 3, "2024-01-05"]])
    columns = [{"name": "a", "type": "string", "examples": ["x"]}, {"name": "n", "type": "number", "examples": [1]}]
    (tmp_path / "chart.json").write_text(json.dumps({"columns": columns}))
    (script,) = re.findall(r"```sh\n(.*?)```", (DOCS / "cli.md").read_text(encoding="utf-8"), re.DOTALL)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert (tmp_path / "units.html").exists()
    assert (tmp_path / "north.xlsx").exists()
