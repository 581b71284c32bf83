"""A tiny analysis of made-up rows, run ahead of the real one.

In the warm parent it has the libraries set themselves up. In a waiting fork it takes the thousand page faults that
the first use of pandas costs there. It starts no thread and leaves no trace that code could notice.
"""

import io

import pandas as pd
import pyarrow as pa

from pandas_mcp_core.frames import column_to_pandas
from pandas_mcp_core.sandbox.worker import encoding, mapped

_ROOM = 1000


def rehearse() -> None:
    parsed = pd.read_csv(io.StringIO("key,count,amount\na,1,0.5\nb,2,1.5\n"))
    table = pa.table({name: pa.array(parsed[name]) for name in parsed})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    columns = [column_to_pandas(column) for column in mapped.read_arrow(bytearray(sink.getvalue())).columns]
    frame = mapped.assemble(columns, parsed.columns, parsed.index)
    encoding.encode([frame.groupby("key")["amount"].sum(), frame[frame["count"] > 1]], _ROOM)
