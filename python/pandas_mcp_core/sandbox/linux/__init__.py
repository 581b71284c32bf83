"""Workers on Linux, started either way."""

from pandas_mcp_core.sandbox.linux.starting import Forking, Spawning

__all__ = ["Forking", "Spawning"]
