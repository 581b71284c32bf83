"""Times this package beside polars, DuckDB and pandas in one run, after checking that the answers agree."""

import argparse
import asyncio
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
NAMES = ["small.csv", "sales.csv", "sales_de.csv", "sensors.csv", "reviews.csv", "sales.parquet", "sales.xlsx"]
GROUP_BY = "result = {frame}.groupby('region')['unit_price'].sum()"


def agree(a, b):
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(agree(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(agree, a, b))
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) if isinstance(a, float) and b is not None else a == b


def timed(work):
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def run_python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def ms(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.02 else 0}f} ms"


def cold(work, paths, repeats):
    print_header(f"Cold {work}", "Ours", "polars", "DuckDB", "pandas", "Against the fastest", "Peak memory, ours / its")
    for path in paths:
        # DuckDB needs an extension from the network for workbooks.
        libraries = ["ours", "polars", "pandas"] + ["duckdb"] * (path.suffix != ".xlsx")
        runs = {library: [] for library in libraries}
        for _ in range(repeats):
            for library in libraries:
                runs[library].append(json.loads(run_python(HERE / "cold.py", work, library, path)))
        for library in libraries[1:]:
            if not agree(runs["ours"][0]["answer"], runs[library][0]["answer"]):
                sys.exit(f"{library} and we disagree on {path}:\n{runs[library][0]}\n{runs['ours'][0]}")
        seconds = {library: statistics.median(run["seconds"] for run in runs[library]) for library in libraries}
        best = min(libraries[1:], key=seconds.get)
        times = [ms(seconds[name]) if name in seconds else "-" for name in ("ours", "polars", "duckdb", "pandas")]
        memory = " / ".join(f"{runs[library][0]['peak'] / 1e6:.0f}" for library in ("ours", best))
        print_row(path.name, *times, f"{seconds[best] / seconds['ours']:.1f}x", f"{memory} MB")


async def calls(path, repeats, output):
    """Whole calls over stdio, against the same code in a process that has pandas imported."""
    import duckdb
    import pandas as pd
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    def bare(code):
        namespace = {"pd": pd}
        seconds, _ = timed(lambda: exec(code, namespace))
        return seconds, namespace["result"].to_dict()

    async def call(tool, **arguments):
        start = time.perf_counter()
        reply = await client.call_tool(tool, arguments)
        return time.perf_counter() - start, json.loads(reply.content[0].text)

    async def compare(label, arguments, peer_code, *, first=False):
        ours, theirs = [], []
        for _ in range(repeats * (1 if first else 3)):
            if first:
                # A new modification time makes the server read the file again.
                path.touch()
                await asyncio.sleep(0.2)
            seconds, reply = await call("run_pandas_code_tool", **arguments)
            ours.append(seconds)
            answer = reply["content"][0]
        for _ in ours:
            seconds, expected = bare(peer_code)
            theirs.append(seconds)
        if not agree(answer, expected):
            sys.exit(f"{label}: {answer} is not {expected}")
        mine, peer = statistics.median(ours), statistics.median(theirs)
        print_row(label, ms(mine), ms(peer), f"{peer / mine:.1f}x")

    server = ["-m", "pandas_mcp_core.server", "--output-dir", output, "--log-file", f"{output}/server.log"]
    async with Client(StdioTransport(sys.executable, server, log_file=Path(output, "stderr"))) as client:
        print_header(f"MCP call on {path.name}", "Ours", "Bare pandas or DuckDB", "Ratio")
        empty = [(await call("run_pandas_code_tool", code="result = 1"))[0] for _ in range(repeats * 10)]
        print_row("`result = 1`, back to back", ms(statistics.median(empty)), "-", "-")
        plain = GROUP_BY.format(frame=f"pd.read_csv({str(path)!r})")
        arrow = GROUP_BY.format(frame=f"pd.read_csv({str(path)!r}, engine='pyarrow')")
        on_df = {"code": GROUP_BY.format(frame="df"), "file_path": str(path)}
        await compare("`pd.read_csv` and a group-by, first call", {"code": plain}, plain, first=True)
        await compare("The same, repeated", {"code": plain}, plain)
        await compare("A group-by on `df`, first call (pandas with its pyarrow reader)", on_df, arrow, first=True)
        await compare("The same, repeated", on_df, arrow)
        sql = f"SELECT region, sum(unit_price) FROM '{path}' GROUP BY 1"
        queries = [await call("query", sql=sql) for _ in range(repeats * 5)][1:]
        on_file = [timed(lambda: duckdb.sql(sql).fetchall()) for _ in range(repeats)]
        if not agree(dict(queries[-1][1]["rows"]), dict(on_file[-1][1])):
            sys.exit(f"DuckDB and we disagree on {sql}")
        mine, peer = (statistics.median(seconds for seconds, _ in runs) for runs in (queries, on_file))
        print_row(
            "A group-by through `query`, repeated (DuckDB on the file)", ms(mine), ms(peer), f"{peer / mine:.1f}x"
        )
        described = []
        for _ in range(repeats):
            path.touch()
            await asyncio.sleep(0.2)
            described.append((await call("read_metadata_tool", file_path=str(path)))[0])
        print_row("`read_metadata_tool`, first call", ms(statistics.median(described)), "-", "-")


def command_line(paths, repeats):
    print_header("Command, with the start of Python", "Time")
    commands = {
        f"pandas-mcp-cli metadata {path.name}": ["-m", "pandas_mcp_core.cli", "metadata", path] for path in paths
    }
    for label, arguments in (commands | {'python -c "import pandas"': ["-c", "import pandas"]}).items():
        print_row(
            f"`{label}`", ms(statistics.median(timed(lambda a=arguments: run_python(*a))[0] for _ in range(repeats)))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"any of {', '.join(NAMES)}; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, help="a folder with the tables; missing ones are generated")
    parser.add_argument("--repeats", type=int, default=5, help="each figure is the median of this many runs")
    parser.add_argument("--only", choices=["metadata", "profiles", "calls", "cli"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.data or Path(scratch, "tables")).resolve()
        # In a process of its own, since a child's peak memory starts at its parent's.
        for name in arguments.names:
            run_python(HERE / "tables.py", folder, name, arguments.seed)
        paths = [folder / name for name in arguments.names]
        sales = [path for path in paths if path.name in ("small.csv", "sales.csv")]
        if arguments.only in (None, "metadata"):
            cold("metadata", paths, arguments.repeats)
        if arguments.only in (None, "profiles"):
            cold("profiles", sales, arguments.repeats)
        if arguments.only in (None, "cli"):
            command_line(sales, arguments.repeats)
        if arguments.only in (None, "calls"):
            for path in sales:
                asyncio.run(calls(path, arguments.repeats, scratch))


if __name__ == "__main__":
    main()
