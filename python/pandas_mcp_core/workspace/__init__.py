"""What tools work with: the settings, the gate to user data and its catalog, the output folder and the sandbox."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace.gate import Gate
from pandas_mcp_core.workspace.outputs import Outputs
from pandas_mcp_core.workspace.settings import Settings
from pandas_mcp_core.workspace.survey import Survey

if TYPE_CHECKING:
    from pandas_mcp_core.sandbox import Sandbox


class Workspace:
    """One per process. Making it touches no file and starts nothing."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.outputs = Outputs(settings.output_dir)
        self.gate = Gate(settings, self.outputs.made)
        self.catalog = self.gate.catalog
        self.survey = Survey(self.gate)
        self._sandbox: Sandbox | None = None
        self._closed = False
        self._lock = threading.Lock()

    @property
    def sandbox(self) -> Sandbox:
        """Made on first use, so that reading a file never pays for it."""
        with self._lock:
            if self._closed:
                raise Error("cancelled", "The server is shutting down.")
            if self._sandbox is None:
                from pandas_mcp_core.sandbox import Sandbox

                self._sandbox = Sandbox(self)
            return self._sandbox

    def close(self) -> None:
        with self._lock:
            self._closed = True
            sandbox, self._sandbox = self._sandbox, None
        if sandbox is not None:
            sandbox.close()
