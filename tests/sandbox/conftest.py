"""Sandboxes for the tests. Starting one takes a second, so most tests share one and each gets a folder in it.

Spawned workers take half a second each, so only the tests of `any_box` use both ways of starting one.
`SANDBOX_TEST_START=spawn` has all the others spawn too.
"""

import json
import os
import sys
import textwrap
from functools import cache

import pytest

from harness import Answer, strict_json
from pandas_mcp_core.tools.code import run_pandas_code_tool
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.settings import Settings

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]

USUAL_START = os.environ.get("SANDBOX_TEST_START", "fork")


class Box:
    """Runs code in a workspace. Keyword arguments become variables of the code, on its first line."""

    def __init__(self, workspace, data=None):
        self.workspace = workspace
        self.data = data
        self.output = workspace.settings.output_dir

    def run(self, code, file_path=None, call=None, **variables):
        assigned = "".join(f"{name} = {json.loads(json.dumps(v, default=str))!r}; " for name, v in variables.items())
        code = (f"{assigned}\n" if assigned else "") + textwrap.dedent(code).lstrip("\n")
        arguments = {"code": code, "file_path": file_path and str(file_path)}
        reply = run_pandas_code_tool.run(self.workspace, call or Call(), arguments)
        assert len(reply.text) <= self.workspace.settings.max_reply_chars
        answer = Answer(reply.text, strict_json(reply.text), list(reply.images), reply.failed)
        assert answer["isError"] is answer.is_error
        return answer

    def value(self, code, file_path=None, **variables):
        answer = self.run(code, file_path, **variables)
        assert not answer.is_error, answer.data
        (value,) = answer["content"]
        return value

    def failure(self, code, file_path=None, **variables):
        answer = self.run(code, file_path, **variables)
        assert answer.is_error, answer.data
        assert answer["content"] == []
        return answer

    def write(self, name, content):
        path = self.data / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture(scope="package")
def shared_box(home, tmp_path_factory):
    opened = []

    @cache
    def workspace(start):
        root = tmp_path_factory.mktemp(start)
        (root / "data").mkdir()
        folders = {"data_dirs": (root / "data",), "output_dir": root / "output", "config_dir": root / "config"}
        opened.append(Workspace(Settings(**folders, worker_start=start)))
        return opened[-1]

    def box(start, name):
        data = workspace(start).settings.data_dirs[0] / name
        data.mkdir()
        return Box(workspace(start), data)

    yield box
    for each in opened:
        each.close()


@pytest.fixture
def box(shared_box, tmp_path):
    """`box.data` is inside the data folder, and `tmp_path` is outside it."""
    return shared_box(USUAL_START, tmp_path.name)


@pytest.fixture(params=["fork", "spawn"])
def start(request):
    return request.param


@pytest.fixture
def any_box(shared_box, start, tmp_path):
    return shared_box(start, tmp_path.name)


@pytest.fixture
def make_box(make_workspace, tmp_path):
    """A sandbox of its own, with any settings changed."""
    return lambda **settings: Box(make_workspace(**{"worker_start": USUAL_START} | settings), tmp_path)
