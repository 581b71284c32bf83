"""Fixtures for every test: a home folder that is not the user's, workspaces, and MCP clients."""

import os
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import platformdirs
import pytest

from harness import Parses, in_memory

_REAL_ENVIRONMENT = dict(os.environ)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Defaults for output, config and logs all land here, in this process and in those that it starts."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        # Installed tools that would otherwise be looked for in the new home.
        for name, installed in {
            "PLAYWRIGHT_BROWSERS_PATH": platformdirs.user_cache_path("ms-playwright", appauthor=False, opinion=False),
            "CARGO_HOME": Path.home() / ".cargo",
            "RUSTUP_HOME": Path.home() / ".rustup",
        }.items():
            patch.setenv(name, os.environ.get(name, str(installed)))
        for name in [name for name in os.environ if name.startswith(("PANDAS_MCP_", "XDG_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("USERPROFILE", str(folder))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder / "AppData" / "Local"))
        yield folder


@pytest.fixture(scope="session")
def real_environment():
    """The environment that pytest started in, for build tools that need the user's own configuration."""
    return dict(_REAL_ENVIRONMENT)


@pytest.fixture
def make_workspace(tmp_path):
    """Make a Workspace with any settings changed. Its output goes to tmp_path / "output"."""
    from pandas_mcp_core.workspace import Workspace
    from pandas_mcp_core.workspace.settings import Settings

    made = []

    def make(**settings):
        folders = {"output_dir": tmp_path / "output", "config_dir": tmp_path / "config"}
        made.append(Workspace(Settings(**folders | settings)))
        return made[-1]

    yield make
    for workspace in made:
        workspace.close()


@pytest.fixture
def workspace(make_workspace):
    return make_workspace()


@pytest.fixture
def connect(make_workspace):
    """`async with connect(timeout=1) as mcp:` gives a client of a server with those settings."""

    @asynccontextmanager
    async def connected(**settings):
        async with in_memory(make_workspace(**settings)) as session:
            yield session

    return connected


@pytest.fixture
async def mcp(workspace):
    """A client of a server on `workspace`: `reply = await mcp.call("read_metadata_tool", file_path=path)`."""
    async with in_memory(workspace) as session:
        yield session


@pytest.fixture
def parses(monkeypatch):
    """Counts, delays or disturbs the gate's reads."""
    from pandas_mcp_core.workspace import gate

    monkeypatch.setattr(gate, "read_tables", spy := Parses(gate.read_tables))
    return spy


# Not for the whole session: while it lives, Playwright's event loop keeps async tests from running.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def open_page(browser):
    """Open an HTML file. The test fails if the page asks for anything, logs anything or opens a dialog."""
    contexts, noise = [], []

    def open_file(path, width=900, **options):
        address = Path(path).as_uri()
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: noise.append(str(happened)))
        page.goto(address)
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert noise == []
