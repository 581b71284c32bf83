import argparse

import pytest

from pandas_mcp_core import Error
from pandas_mcp_core.workspace.settings import load_settings


@pytest.fixture(scope="module")
def routes(served):
    """A request that succeeds, for each route."""
    (url,) = served.call("run_pandas_code_tool", code="open('a.txt', 'w').write('a')")["download_urls"]
    return [("POST", "/mcp"), ("GET", "/api/health"), ("GET", url)]


def status(server, method, target, **headers):
    return server.request(method, target, **server.rpc("tools/list", headers)).status


def test_health_needs_no_token_and_tells_nothing(served):
    response = served.request("GET", "/api/health")
    assert (response.status, response.body) == (200, b'{"status":"ok"}')


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"])
def test_nothing_else_answers_without_the_token(served, method):
    targets = ["/", "/mcp", "/mcp/", "//mcp", "/sse", f"/mcp?access_token={served.token}", "/api/files", "/files/"]
    targets += ["/api/health/", "/api/health/../../mcp", "/files/../../mcp", "/files/a/..%2F..%2Fmcp"]
    targets += ["/.well-known/oauth-protected-resource"]
    targets += [] if method in ("GET", "HEAD") else ["/api/health", "/files/a/b"]
    for target in targets:
        response = served.request(method, target)
        assert (response.status, response.getheader("WWW-Authenticate")) == (401, "Bearer"), target


def test_only_the_whole_token_opens(served):
    token = served.token
    for wrong in (
        "",
        "Bearer",
        "Bearer ",
        token,
        f"Basic {token}",
        f"Bearer {token[:-1]}",
        f"Bearer {token}0",
        "Bearer é",
    ):
        assert status(served, "POST", "/mcp", Authorization=wrong) == 401, wrong
    assert status(served, "POST", "/mcp", Authorization=f"bearer {token}") == 200


def test_host_is_checked_on_every_route(served, routes):
    strangers = ["other.example", f"other.example:{served.port}", "localhost.other.example", "", "localhost:x"]
    strangers += ["localhost@other.example", "other.example@localhost", "localhost/other.example", "192.0.2.1"]
    for route in routes:
        for host in ("localhost", f"LOCALHOST:{served.port}", f"[::1]:{served.port}", "localhost.:9000"):
            assert status(served, *route, Host=host) == 200, host
        for host in strangers:
            # The HTTP parser refuses some by itself.
            assert status(served, *route, Host=host, **{"X-Forwarded-Host": "localhost"}) in (400, 421), host
    assert b"--allowed-host" in served.request("GET", "/", {"Host": "other.example"}).body


def test_origin_is_checked_on_every_route(served, routes):
    strangers = ["https://other.example", "null", "", "http://127.0.0.1", "http://localhost:3000"]
    for route in routes:
        assert status(served, *route, Origin=served.url) == 200
        for origin in [*strangers, f"{served.url}.other.example", f"{served.url}@other.example"]:
            assert status(served, *route, Origin=origin) == 403, origin


def test_refusals_are_logged_once_and_quote_nothing(served):
    for _ in range(3):
        served.request("GET", "/", {"Host": "other.example"})
    assert (served.log.count("host_not_allowed"), "other.example" in served.log) == (1, False)


def test_the_owner_can_allow_hosts(proxied):
    for host in ("box.example", "box.example:443", "a.tail.example", "a.b.tail.example", "public.example", "localhost"):
        assert status(proxied, "POST", "/mcp", Host=host) == 200, host
    for host in ("a.box.example", "tail.example", "cocktail.example", "app.example"):
        assert status(proxied, "POST", "/mcp", Host=host) == 421, host
    assert status(proxied, "POST", "/mcp", Origin="https://public.example") == 200
    assert status(proxied, "POST", "/mcp", Host="a.tail.example", Origin="https://a.tail.example") == 200
    assert status(proxied, "POST", "/mcp", Host="a.tail.example", Origin="https://b.tail.example") == 403


def test_an_allowed_site_passes_preflight_and_still_needs_the_token(proxied, served):
    site = {"Origin": "https://app.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,mcp-method"}
    preflight = proxied.request("OPTIONS", "/mcp", site | asking)
    assert (preflight.status, preflight.getheader("Access-Control-Allow-Headers")) == (200, "authorization,mcp-method")
    for authorization, expected in (("", 401), (proxied.bearer["Authorization"], 200)):
        response = proxied.request("POST", "/mcp", **proxied.rpc("tools/list", site | {"Authorization": authorization}))
        assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (expected, site["Origin"])
        assert response.getheader("Access-Control-Allow-Credentials") is None
    for server, origin in (
        (proxied, "http://app.example"),
        (proxied, "https://app.example:8"),
        (served, site["Origin"]),
    ):
        refused = server.request("OPTIONS", "/mcp", {"Origin": origin} | asking)
        assert (refused.status, refused.getheader("Access-Control-Allow-Origin")) == (403, None)


def from_variables(**variables):
    return load_settings(argparse.Namespace(), {f"PANDAS_MCP_{name}": value for name, value in variables.items()})


def test_defaults_and_lists_in_variables():
    settings = from_variables(
        ALLOWED_HOST="Box.example:8106, https://b.example/mcp,fd00::1",
        CORS_ORIGIN="http://localhost:6274,https://a.example:443/",
    )
    assert (settings.transport, settings.host, settings.port) == ("stdio", "127.0.0.1", 8106)
    assert settings.allowed_hosts == ("box.example", "b.example", "fd00::1")
    assert settings.cors_origins == ("http://localhost:6274", "https://a.example")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("TRANSPORT", "sse"), ("PORT", "65536"), ("HOST", "localhost:80"), ("TOKEN", "two words")],
        *[("ALLOWED_HOST", "*"), ("CORS_ORIGIN", "*"), ("CORS_ORIGIN", "null"), ("CORS_ORIGIN", "https://a.example/b")],
        *[("PUBLIC_BASE_URL", url) for url in ("a.example", "ftp://a.example", "https://a.example/?b")],
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(Error, match=f"PANDAS_MCP_{name} must be"):
        from_variables(**{name: value})
