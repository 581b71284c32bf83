"""Running model-written code and SQL in a confined process that must ask the gate for its data.

`supervisor` runs one call: it takes a process from the `pool`, has the `watchdog` mind it, answers its `requests`, and
checks its `outcome`. `engines` keeps the workers that run SQL. `processes` is the interface to the operating system,
and `linux` the one implementation. `worker` is what runs inside.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas_mcp_core.sandbox.supervisor import Sandbox

__all__ = ["Sandbox"]


def __getattr__(name: str) -> object:
    """Workers import this package too, and have no use for the server's half of it."""
    if name != "Sandbox":
        raise AttributeError(name)
    from pandas_mcp_core.sandbox.supervisor import Sandbox

    return Sandbox
