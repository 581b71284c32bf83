"""The routes, and the order of the checks before them."""

from functools import partial

from fastmcp.server.dependencies import get_http_request
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from pandas_mcp_core.http.access import HostAndOriginCheck, TokenCheck
from pandas_mcp_core.http.downloads import Downloads
from pandas_mcp_core.mcp_front import build_server
from pandas_mcp_core.tools.definition import Links
from pandas_mcp_core.workspace import Workspace

MCP_PATH = "/mcp"


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"}, headers={"Cache-Control": "no-store"})


def build_app(workspace: Workspace, token: str) -> ASGIApp:
    settings = workspace.settings
    downloads = Downloads(settings)

    def links() -> Links:
        # The request's Host has passed the check.
        return partial(downloads.links, settings.public_base_url or str(get_http_request().base_url).rstrip("/"))

    server = build_server(workspace, warm_up=settings.enable_code_execution, links=links)
    routes = server.http_app(MCP_PATH, stateless_http=True, host_origin_protection=False)
    open_routes = [Route("/api/health", _health, methods=["GET"]), downloads.route]
    routes.router.routes.extend(open_routes)

    # The checks wrap the whole application, so a route added later is behind them too.
    app: ASGIApp = TokenCheck(routes, token, open_routes)
    if settings.cors_origins:
        # Outside the token check, since a browser sends no token with its preflight.
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Content-Disposition", "MCP-Protocol-Version", "WWW-Authenticate"],
        )
    return HostAndOriginCheck(app, settings)
