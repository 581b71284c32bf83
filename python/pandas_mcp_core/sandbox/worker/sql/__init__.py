"""SQL inside a worker. Three layers keep it to reading the gate's tables, and none relies on another.

`admission` parses a statement and lets only a single read through. `engine` is DuckDB with its way out shut and its
settings locked. The worker itself is confined. `session` joins them, `results` fetches rows, and `mistakes` words
what went wrong.
"""
