"""What a statement does, from DuckDB's own parse tree. Nothing here binds or runs it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.identifiers import folded, quoted
from pandas_mcp_core.sandbox.worker.sql.pivots import without_discovery

Node = dict[str, Any]

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
# These make rows out of their arguments. Any other table function reads files or the engine's state, or runs SQL.
_TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "repeat", "json_each", "json_tree")
_REFUSED_FUNCTIONS = {
    *("current_setting", "getvariable", "getenv", "get_block_size", "enable_profile", "disable_profile", "write_log"),
    *("nextval", "currval", "setval", "sleep_ms", "pg_sleep", "pg_get_viewdef", "pg_get_constraintdef"),
    *("json_serialize_plan", "json_execute_serialized_sql"),
}
_TABLE_LISTS = {'"tables"', "__show_tables_expanded"}
_ONLY_READS = (
    "Only one read-only statement is allowed: SELECT, WITH, FROM, VALUES, PIVOT, UNPIVOT, DESCRIBE, SUMMARIZE or SHOW "
    "TABLES. To keep a result, pass save_as; to write a file, use export_result."
)


@dataclass
class Statement:
    """A statement that only reads."""

    sql: str
    tables: list[str] = field(default_factory=list)
    """The datasets and paths that it names, as it spells them."""
    columns: set[str] = field(default_factory=set)
    """Every name that may be a column's, folded."""
    uses_every_column: bool = False
    lists_tables: bool = False


def admit(parser: duckdb.DuckDBPyConnection, sql: str) -> Statement:
    """Raises `Error`, or DuckDB's own exception for bad syntax."""
    tree = _parse(parser, sql)
    as_written = not tree["error"]
    if not as_written:
        tree = _parse_pivots(parser, sql)
    _require_one(len(tree["statements"]))
    if tree["statements"][0].get("named_param_map"):
        raise Error("invalid_argument", "The SQL has a parameter, such as ? or $1. Write the value in its place.")
    statement = Statement(sql)
    unnamed: dict[int, str] = {}
    qualifiers: set[str] = set()
    for node, in_scope in _walk(tree["statements"][0]):
        _check(node)
        _note_columns(node, statement)
        qualifiers.update(map(folded, [*node.get("column_names", ())[:-1], node.get("relation_name", "")]))
        if node.get("show_type") == "SHOW_SPECIAL":
            statement.lists_tables = True
        elif (name := _table_name(node, in_scope)) is not None:
            statement.tables.append(name)
            if "alias" not in node:
                unnamed[node["query_location"]] = name
    if (
        statement.lists_tables
        and tree["statements"][0]["node"].get("from_table", {}).get("show_type") != "SHOW_SPECIAL"
    ):
        raise Error("invalid_argument", "SHOW TABLES works only by itself. list_datasets can search the datasets.")
    statement.tables = list(dict.fromkeys(statement.tables))
    if as_written:
        statement.sql = _with_file_aliases(sql, unnamed, qualifiers)
    return statement


def _parse(parser: duckdb.DuckDBPyConnection, sql: str) -> Node:
    ((text,),) = parser.execute("SELECT json_serialize_sql(?, skip_empty := true, skip_null := true)", [sql]).fetchall()
    tree: Node = json.loads(text)
    return tree


def _parse_pivots(parser: duckdb.DuckDBPyConnection, sql: str) -> Node:
    """Only a plain SELECT has a tree. Of all else, only a PIVOT that finds its own columns is let in."""
    statements = parser.extract_statements(sql)
    _require_one(len(statements))
    hint = ""
    if statements[0].type.name == "MULTI" and (checked := without_discovery(sql)) != sql:
        if not (tree := _parse(parser, checked))["error"]:
            return tree
        hint = " If a PIVOT renames a value, as in IN ('a' AS b), every column after ON needs a list of values."
    raise Error("invalid_argument", f"This statement was not run. {_ONLY_READS}{hint}")


def _require_one(count: int) -> None:
    if count == 0:
        raise Error("invalid_argument", "The SQL is empty. Send one statement, such as SELECT * FROM sales LIMIT 5.")
    if count > 1:
        raise Error("invalid_argument", f"The SQL holds {count} statements, and none was run. {_ONLY_READS}")


def _walk(root: Node) -> Iterator[tuple[Node, frozenset[str]]]:
    """Every node in order, with the CTEs that it can see. A CTE sees those before it, and itself only if recursive."""
    pending: list[tuple[Any, frozenset[str]]] = [(root, frozenset())]
    while pending:
        value, in_scope = pending.pop()
        inner = []
        if isinstance(value, list):
            inner = [(item, in_scope) for item in value]
        elif isinstance(value, dict):
            yield value, in_scope
            for cte in value.get("cte_map", {}).get("map", ()):
                inner.append((cte["value"], in_scope))
                in_scope |= {folded(cte["key"])}
            for key, item in value.items():
                if key == "right" and value.get("type") == "RECURSIVE_CTE_NODE":
                    inner.append((item, in_scope | {folded(value["cte_name"])}))
                elif key != "cte_map" and isinstance(item, list | dict):
                    inner.append((item, in_scope))
        pending += reversed(inner)


def _check(node: Node) -> None:
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _READING_NODES:
        raise Error("invalid_argument", f"The SQL holds {kind.partition('_')[0]}, and was not run. {_ONLY_READS}")
    if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
        raise Error(
            "invalid_argument",
            f"The table function {name} is not allowed. Name a dataset, or quote a path: FROM 'folder/sales.csv'. "
            f"The table functions allowed are {', '.join(_TABLE_FUNCTIONS)}.",
        )
    if (name := node.get("function_name", "")).lower() in _REFUSED_FUNCTIONS:
        raise Error("invalid_argument", f"The function {name} is not allowed: it works on the engine, not on data.")
    if node.get("show_type") == "SHOW_FROM" or (
        node.get("show_type") == "SHOW_SPECIAL" and node.get("table_name", "").lower() not in _TABLE_LISTS
    ):
        raise Error("invalid_argument", "SHOW takes TABLES, or the name of a dataset.")


def _note_columns(node: Node, statement: Statement) -> None:
    statement.columns.update(map(folded, [*node.get("column_names", ()), *node.get("using_columns", ())]))
    if node.get("class") in ("STAR", "POSITIONAL_REFERENCE") or node.get("ref_type") == "NATURAL":
        statement.uses_every_column = True
    if "column_name_alias" in node and node.get("type") == "BASE_TABLE":
        statement.uses_every_column = True


def _table_name(node: Node, in_scope: frozenset[str]) -> str | None:
    if node.get("type") not in ("BASE_TABLE", "SHOW_REF") or "table_name" not in node:
        return None
    path: list[str] = node["qualified_name"]["path"]
    *outer, name = path
    schema = folded(".".join(outer))
    if schema in ("", "recurring") and folded(name) in in_scope:
        return None
    if schema not in ("", "main"):
        written = ".".join([*outer, name])
        way_out = (
            f"A file's name goes in single quotes: FROM '{written}'."
            if name.lower() in _core.DATA_EXTENSIONS
            else f"A database's table or a workbook's sheet is named as in {outer[-1]}_{name}."
        )
        raise Error(
            "invalid_argument",
            f"There is no table {written}, as there are no schemas. SHOW TABLES lists the datasets, and DESCRIBE name "
            f"their columns. {way_out}",
        )
    return name


def _with_file_aliases(sql: str, unnamed: dict[int, str], qualifiers: set[str]) -> str:
    """DuckDB's users expect `FROM 'data/sales.csv'` to answer to `sales.amount`. Places are counted in bytes."""
    text = sql.encode()
    for place, name in sorted(unnamed.items(), reverse=True):
        stem = name.rpartition("/")[2].partition(".")[0]
        if stem and stem != name and folded(stem) in qualifiers and folded(name) not in qualifiers:
            text = text[:place] + f" {quoted(stem)}: ".encode() + text[place:]
    return text.decode()
