"""Who may call: the checks that stand before every route, and the token that they ask for."""

import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from pandas_mcp_core import logs
from pandas_mcp_core.http import syntax
from pandas_mcp_core.workspace.settings import Settings
from pandas_mcp_core.workspace.stored import Stored

SECRET_BYTES = 32
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def kept_token(stored: Stored) -> str:
    """Generated on first use. Servers that start together get the same one."""
    if "token" not in (kept := stored.read()):
        with stored.editing() as kept:
            kept.setdefault("token", secrets.token_hex(SECRET_BYTES))
    try:
        return syntax.token(kept["token"])
    except (ValueError, TypeError):
        raise stored.damaged('its "token" is not ASCII text without spaces') from None


def refusal(status: int, error: str, message: str, headers: dict[str, str] | None = None) -> Response:
    """It quotes nothing from the request."""
    return JSONResponse({"error": error, "message": message}, status, headers)


class _Check:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._logged: set[int] = set()

    def refuse(self, scope: Scope, headers: Headers) -> Response | None:
        raise NotImplementedError

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else self.refuse(scope, Headers(scope=scope))
        # Once for each reason, so that strangers cannot fill the log.
        if refused and refused.status_code not in self._logged:
            self._logged.add(refused.status_code)
            logs.event(logging.WARNING, "refused a request", reply=bytes(refused.body).decode())
        await (refused or self._app)(scope, receive, send)


class HostAndOriginCheck(_Check):
    """Keeps out other sites' pages, including one whose name has been pointed at this machine (DNS rebinding).

    fastmcp's guard trusts every page served from a loopback port. Here those are other sites too.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        super().__init__(app)
        self._hosts = {*LOOPBACK_NAMES, settings.host, *settings.allowed_hosts}
        self._origins = set(settings.cors_origins)
        if settings.public_base_url:
            self._hosts.add(syntax.host_pattern(settings.public_base_url))
            self._origins.add(syntax.origin_of(settings.public_base_url))
        self._domains = tuple(host.removeprefix("*") for host in self._hosts if host.startswith("*."))

    def refuse(self, scope: Scope, headers: Headers) -> Response | None:
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not self._is_our_host(hosts[0], scope):
            return refusal(421, "host_not_allowed", "This Host is not allowed. Name it with --allowed-host.")
        if not all(self._is_allowed_origin(origin, hosts[0]) for origin in headers.getlist("origin")):
            return refusal(403, "origin_not_allowed", "This Origin is not allowed. Name it with --cors-origin.")
        return None

    def _is_our_host(self, authority: str, scope: Scope) -> bool:
        with suppress(ValueError):
            host = syntax.host_of(authority)
            # The address at which the request arrived is ours, and an address cannot be rebound.
            return host in self._hosts or host.endswith(self._domains) or host == scope["server"][0]
        return False

    def _is_allowed_origin(self, origin: str, authority: str) -> bool:
        with suppress(ValueError):
            # A proxy may have ended TLS, so our own pages have either scheme.
            own = (syntax.origin(f"{scheme}://{authority}") for scheme in ("http", "https"))
            return syntax.origin(origin) in {*self._origins, *own}
        return False


class TokenCheck(_Check):
    """Whatever is not one of `open_routes` needs the token, routes that do not exist included."""

    def __init__(self, app: ASGIApp, token: str, open_routes: Sequence[Route]) -> None:
        super().__init__(app)
        self._token = token.encode()
        self._open_routes = open_routes

    def refuse(self, scope: Scope, headers: Headers) -> Response | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self._token):
            return None
        if any(route.matches(scope)[0] is Match.FULL for route in self._open_routes):
            return None
        message = "Send the server's token in the header Authorization: Bearer TOKEN."
        challenge = 'Bearer error="invalid_token"' if scheme else "Bearer"
        return refusal(401, "invalid_token", message, {"WWW-Authenticate": challenge})
