"""Exports of Arrow tables, through the tool."""

import itertools

import pyarrow as pa
import pytest

from pandas_mcp_core import _core
from pandas_mcp_core.table import Table
from pandas_mcp_core.tools.export import export_result
from pandas_mcp_core.workspace.call import Call


@pytest.fixture
def dataset(workspace):
    """Keep columns, given as for `pa.table`, as a dataset, and return its name."""
    numbers = itertools.count()
    return lambda data: workspace.catalog.save(f"table{next(numbers)}", Table(_core.Columns.from_arrow(pa.table(data))))


@pytest.fixture
def export(workspace, dataset):
    """The reply for these columns in this format."""

    def run(data, format, **arguments):
        reply = export_result.run(workspace, Call(), {"source": dataset(data), "format": format} | arguments)
        assert not reply.failed, reply.data
        return reply.data

    return run
