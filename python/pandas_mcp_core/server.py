"""The `pandas-mcp-server` command: serve MCP over stdio or HTTP."""

import argparse
import logging
import os
import signal
from collections.abc import Callable, Sequence

from pandas_mcp_core import _core, logs
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.settings import APP_NAME, Settings, add_flags, load_settings

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog=APP_NAME,
        description="Serve spreadsheet tools to an MCP client. To use them yourself, run pandas-mcp-cli.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{APP_NAME} {_core.__version__}")
    add_flags(parser)
    try:
        settings = load_settings(parser.parse_args(argv), os.environ)
        serve = _transport(settings)
    except Error as error:
        parser.exit(2, f"{APP_NAME}: {error}\n")

    # Importing fastmcp would otherwise read ./.env, which is someone else's, and install its own log handlers.
    os.environ.update(FASTMCP_ENV_FILE=os.devnull, FASTMCP_LOG_ENABLED="false", FASTMCP_CHECK_FOR_UPDATES="off")
    logs.configure(settings)
    workspace = Workspace(settings)

    def close() -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        workspace.close()
        logs.event(logging.INFO, "stopped")

    def stop(number: int, frame: object) -> None:
        close()
        # An ordinary exit would wait for the thread that is blocked reading stdin.
        os._exit(128 + number)

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    logs.event(logging.INFO, f"serving over {settings.transport}", version=_core.__version__, pid=os.getpid())
    try:
        serve(workspace)
    finally:
        close()


def _transport(settings: Settings) -> Callable[[Workspace], None]:
    if settings.transport == "stdio":
        return _serve_stdio
    from pandas_mcp_core.http.listener import Listener

    return Listener(settings).serve


def _serve_stdio(workspace: Workspace) -> None:
    from pandas_mcp_core.mcp_front import build_server

    build_server(workspace, warm_up=workspace.settings.enable_code_execution).run("stdio", show_banner=False)


if __name__ == "__main__":
    main()
