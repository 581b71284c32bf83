"""The `pandas-mcp-server` command: serve MCP over stdio."""

import argparse
import logging
import os
import signal
from collections.abc import Sequence

from pandas_mcp_core import _core, logs
from pandas_mcp_core.errors import Error
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.settings import APP_NAME, add_flags, load_settings

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog=APP_NAME,
        description="Serve spreadsheet tools to an MCP client over stdio. To use them yourself, run pandas-mcp-cli.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{APP_NAME} {_core.__version__}")
    add_flags(parser)
    try:
        settings = load_settings(parser.parse_args(argv), os.environ)
    except Error as error:
        parser.exit(2, f"{APP_NAME}: {error}\n")

    # Importing fastmcp would otherwise read ./.env, which is someone else's, and install its own log handlers.
    os.environ.update(FASTMCP_ENV_FILE=os.devnull, FASTMCP_LOG_ENABLED="false", FASTMCP_CHECK_FOR_UPDATES="off")
    from pandas_mcp_core.mcp_front import build_server

    logs.configure(settings)
    workspace = Workspace(settings)
    server = build_server(workspace, warm_up=settings.enable_code_execution)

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
    logs.event(logging.INFO, "serving over stdio", version=_core.__version__, pid=os.getpid())
    try:
        server.run("stdio", show_banner=False)
    finally:
        close()


if __name__ == "__main__":
    main()
