"""One workspace for most SQL tests, since starting a sandbox takes a second. Each test finds its data folder empty."""

import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import psutil
import pytest

from harness import Answer, strict_json
from pandas_mcp_core.tools.registry import TOOLS
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.settings import Settings

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


class Database:
    def __init__(self, workspace):
        self.workspace = workspace
        (self.data,) = workspace.settings.data_dirs

    def call(self, tool, /, call=None, **arguments):
        (found,) = (each for each in TOOLS if each.name == tool)
        reply = found.run(self.workspace, call or Call(), json.loads(json.dumps(arguments, default=os.fspath)))
        assert len(reply.text) <= self.workspace.settings.max_reply_chars
        return Answer(reply.text, strict_json(reply.text), [], reply.failed)

    def ok(self, tool, /, **arguments):
        answer = self.call(tool, **arguments)
        assert not answer.is_error, answer.data
        return answer

    def query(self, sql, **arguments):
        return self.ok("query", sql=sql, **arguments)

    def rows(self, sql):
        answer = self.query(sql)
        assert not answer["truncated"]
        return answer["rows"]

    def refusal(self, sql, **arguments):
        answer = self.call("query", sql=sql, **arguments)
        assert answer.is_error, answer.data
        return answer

    def write(self, name, content):
        path = self.data / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        elif path.suffix == ".parquet":
            content.to_parquet(path, index=False)
        else:
            content.to_csv(path, index=False)
        return path

    def engines(self):
        """The processes that wait for a statement."""
        return [psutil.Process(engine.pid) for engine in self.workspace.sandbox._open()._engines._idle]


@pytest.fixture(scope="package")
def shared_workspace(home, tmp_path_factory):
    root = tmp_path_factory.mktemp("sql")
    (root / "data").mkdir()
    workspace = Workspace(Settings(data_dirs=(root / "data",), output_dir=root / "output", config_dir=root / "config"))
    yield workspace
    workspace.close()


@pytest.fixture
def db(shared_workspace):
    """`db.data` is the data folder, and `tmp_path` is outside it."""
    database = Database(shared_workspace)
    yield database
    for entry in database.data.iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()


@pytest.fixture
def make_db(make_workspace, tmp_path):
    """A workspace of its own, with any settings changed."""
    (tmp_path / "data").mkdir()
    return lambda **settings: Database(make_workspace(data_dirs=(tmp_path / "data",), **settings))


@pytest.fixture
def orders(db):
    """Saved as orders.csv. It has gaps in every column but `id`, and none of its dates is in March."""
    random, count = np.random.default_rng(4), 3000
    moments = pd.Timestamp("2023-11-20") + pd.to_timedelta(random.integers(0, 200 * 86400, count), unit="s")
    frame = pd.DataFrame(
        {
            "at": moments.where(moments.month != 3),
            "region": random.choice(["West", "east", "East", "Zürich", "North"], count),
            "product": random.choice([f"item {letter}" for letter in "qwertyuiop"], count),
            "quantity": pd.array(random.integers(-3, 20, count), "Int64"),
            "price": random.integers(1, 10_000, count) / 100,
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.05)
    frame.insert(0, "id", range(count))
    db.write("orders.csv", frame)
    return frame
