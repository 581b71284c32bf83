"""Times one piece of work in this fresh process: `cold.py WORK LIBRARY PATH`. Imports are not timed. Prints JSON."""

import importlib
import json
import resource
import sys
import time

work, library, path = sys.argv[1:]
run = importlib.import_module(work).LIBRARIES[library]
module = importlib.import_module("pandas_mcp_core" if library == "ours" else library)
if library == "polars" and path.endswith(".xlsx"):
    importlib.import_module("fastexcel")
start = time.perf_counter()
answer = run(module, path)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"seconds": seconds, "peak": peak, "answer": answer}))
