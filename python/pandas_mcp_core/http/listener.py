"""Starting to serve HTTP. Whatever can go wrong does so before anything is announced."""

import errno
import ipaddress
import os
import socket
import sys

from pandas_mcp_core.errors import Error
from pandas_mcp_core.http import syntax
from pandas_mcp_core.http.access import kept_token
from pandas_mcp_core.workspace import Workspace
from pandas_mcp_core.workspace.settings import PREFIX, Settings
from pandas_mcp_core.workspace.stored import Stored

# How long replies that are under way may take once the server is told to stop.
GRACE_SECONDS = 1
# Longer than proxies and clients keep an idle connection, so that none is closed just as they reuse it.
KEEP_ALIVE_SECONDS = 130
SHORT_TOKEN_CHARS = 16


class Listener:
    def __init__(self, settings: Settings) -> None:
        if not settings.data_dirs:
            raise Error(
                "invalid_argument",
                f"--transport http needs a data folder. Give --data-dir FOLDER (or {PREFIX}DATA_DIR): "
                "clients can then read the files in it, and no others.",
            )
        self._settings = settings
        self._stored = Stored(settings.config_dir)
        self._token = settings.token or kept_token(self._stored)
        self._socket = _listen(settings.host, settings.port)

    def serve(self, workspace: Workspace) -> None:
        """Until SIGINT or SIGTERM, which is raised again once the connections are closed."""
        import uvicorn

        from pandas_mcp_core.http.app import MCP_PATH, build_app

        config = uvicorn.Config(
            build_app(workspace, self._token),
            lifespan="on",
            ws="none",
            log_config=None,
            # An access log would hold the secrets in download URLs.
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        # Printed and not logged: the log file must not hold the token.
        print("\n".join(self._announcement(MCP_PATH)), file=sys.stderr, flush=True)
        uvicorn.Server(config).run([self._socket])

    def _announcement(self, path: str) -> list[str]:
        settings = self._settings
        host, port, *_ = self._socket.getsockname()
        lines = [f"Serving MCP at http://{syntax.authority_of(host, port)}{path}"]
        if settings.public_base_url:
            lines.append(f"Published at {settings.public_base_url}{path}")
        if settings.token:
            lines.append("Clients send the token that you set, as a bearer token.")
        else:
            lines += [f"Token: {self._token}", f"Clients send it as a bearer token. It is kept in {self._stored.path}"]
        if len(self._token) < SHORT_TOKEN_CHARS:
            lines.append("Warning: a token this short can be guessed. Leave it unset to have one generated.")
        if not ipaddress.ip_address(host).is_loopback:
            lines.append("Warning: other machines can connect, and HTTP is not encrypted. Use a TLS proxy or a VPN.")
        return lines


def _listen(host: str, port: int) -> socket.socket:
    try:
        # Of a name's addresses, IPv4 comes first: every client tries it.
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda a: a[0])
        listening = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else getattr(error, "strerror", error)
        flag = "--port" if number in (errno.EADDRINUSE, errno.EACCES) else "--host"
        where = syntax.authority_of(host, port)
        raise Error("failed", f"Cannot listen on {where}: {reason}. Choose another {flag}.") from None
    # Connections inherit this. Without it a reply, written in parts, waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
