import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import in_memory, write_csv, write_workbook


class Folder:
    """A data folder. Each table that it writes has one row, whose `mark` tells which table was read."""

    def __init__(self, path):
        self.path = path
        path.mkdir()

    def place(self, name):
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def csv(self, name, column="amount"):
        return write_csv(self.place(name), [["mark", column], [name, 1]])

    def parquet(self, name):
        pq.write_table(pa.table({"mark": [name], "amount": [1]}), path := self.place(name))
        return path

    def workbook(self, name, *sheets):
        return write_workbook(self.place(name), {each: [["mark", "amount"], [f"{name}#{each}", 1]] for each in sheets})

    def database(self, name, *tables):
        with closing(sqlite3.connect(path := self.place(name))) as database, database:
            for table in tables:
                database.execute(f'create table "{table}" as select ? as mark, 1 as amount', [f"{name}#{table}"])
        return path


@pytest.fixture
def data(tmp_path):
    return Folder(tmp_path / "data")


@pytest.fixture
def served(make_workspace, data):
    return make_workspace(data_dirs=(data.path,))


@pytest.fixture
def marks(served):
    """Each dataset's name, with the mark of the table that the name gives."""
    return lambda: {name: served.gate.table(name).rows(1)[0][0] for name in served.catalog.names()}


@pytest.fixture
async def client(served):
    async with in_memory(served) as session:
        yield session
