import pyarrow as pa
import pytest

import pandas_mcp_core as pmc


class Read:
    """A table with its values at hand."""

    def __init__(self, table):
        self.table = table
        self.data = pa.table(table).to_pydict()
        self.types = dict(zip(table.columns, table.column_types, strict=True))
        self.info = table.info
        self.said = " ".join(table.warnings)
        self.aside = {item["reason"]: item["rows"] for item in self.info.get("set_aside", [])}


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a CSV file."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(pmc.read_table(path, **options))

    return read


@pytest.fixture(params=["csv", "xlsx"])
def read_rows(request, tmp_path):
    """Read the same rows from a text file and from a sheet, since both have one layout."""
    from harness import write_csv, write_workbook

    def read_rows(rows, **options):
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            write_csv(path, rows)
        else:
            write_workbook(path, {"Sheet": rows})
        return Read(pmc.read_table(path, **options))

    return read_rows
