import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from pandas_mcp_core.http import downloads

CHART = {
    "columns": [
        {"name": "region", "type": "string", "examples": ["North", "South"]},
        {"name": "units", "type": "number", "examples": [8, 4]},
    ]
}


def produce(server, name, text="content", headers=()):
    reply = server.call("run_pandas_code_tool", headers, code=f"open({name!r}, 'w').write({text!r})")
    return Path(reply["files"][0]), reply["download_urls"][0]


def test_a_link_gives_the_file_without_a_token(served):
    path, url = produce(served, 'Umsätze "50%" #1?.csv', "a,b\n1,2\n")
    assert re.fullmatch(rf"{served.url}/files/[\w-]{{43}}/[\w%.]+", url)
    response, head = served.request("GET", url), served.request("HEAD", url)
    assert (response.status, response.body) == (200, path.read_bytes())
    assert (head.status, head.getheader("Content-Length"), head.body) == (200, "8", b"")
    assert response.getheader("Content-Disposition") == f"attachment; filename*=UTF-8''{url.rpartition('/')[2]}"
    assert (response.getheader("X-Content-Type-Options"), response.getheader("Referrer-Policy")) == (
        "nosniff",
        "no-referrer",
    )
    assert url.split("/")[-2] not in served.log + served.printed


def test_a_link_opens_only_its_own_file(served):
    (_, url), _ = produce(served, "mine.txt"), produce(served, "other.txt")
    secret = url.split("/")[-2]
    for target in (f"{secret}/other.txt", f"{secret[:-1]}/mine.txt", "out/mine.txt", "../server.log"):
        assert served.request("GET", f"/files/{target}").status == 404, target
    for target in ("mine.txt", f"{secret}/", f"{secret}/../../server.log", f"{secret}/..%2Fserver.log"):
        assert served.request("GET", f"/files/{target}", served.bearer).status == 404, target


@pytest.mark.parametrize("change", ["deleted", "edited", "a link", "a pipe", "a folder"])
def test_a_link_ends_when_its_file_changes(served, change):
    path, url = produce(served, f"{change}.txt")
    if change != "edited":
        path.unlink()
    {
        "deleted": lambda: None,
        "edited": lambda: path.write_text("the owner's private notes"),
        "a link": lambda: path.symlink_to(served.folder / "data/sales.csv"),
        "a pipe": lambda: os.mkfifo(path),
        "a folder": path.mkdir,
    }[change]()
    assert served.request("GET", url).status == 404


def test_a_result_that_names_a_file_gets_no_link(served):
    path, _ = produce(served, "earlier.txt")
    reply = served.call("run_pandas_code_tool", code=f"{{'path': {str(path)!r}, 'files': [{str(path)!r}]}}")
    assert "/files/" not in json.dumps(reply)


def test_only_output_files_get_links_and_the_oldest_end(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_LINKS", 2)
    links = downloads.Downloads(workspace.settings)
    (outside := tmp_path / "source.csv").touch()
    assert links.links("", {"path": str(outside)}) == {}
    with workspace.outputs.create("a.csv") as file:
        pass
    urls = links.links("", {"files": [str(file.path)] * 3})["download_urls"]
    assert list(links._files) == [url.split("/")[2] for url in urls[1:]]


def test_links_start_with_the_address_that_the_client_used_or_the_public_one(served, proxied):
    _, url = produce(served, "b.txt", headers={"Host": "localhost:9000", "X-Forwarded-Proto": "https"})
    assert url.startswith("https://localhost:9000/files/")
    _, url = produce(proxied, "b.txt")
    assert proxied.request("GET", url.removeprefix("https://public.example/sheets")).body == b"content"


def test_links_survive_a_cut_reply_whole(proxied):
    reply = proxied.call("run_pandas_code_tool", code="open('c.txt', 'w').write('c'); list(range(5000))")
    assert len(json.dumps(reply, separators=(",", ":"), ensure_ascii=False)) <= 2000
    assert (reply["truncated"], reply["earlier_cut"][0]["total"]) == (True, 5000)
    assert proxied.request("GET", reply["download_urls"][0].partition("/sheets")[2]).body == b"c"


async def test_there_are_no_links_without_http(mcp):
    assert "download_url" not in await mcp.call("generate_chartjs_tool", data=CHART)


PROBE = """<title>waiting</title><script>
const attempt = async (action) => { try { await action(); return "open" } catch { return "closed" } };
const image = () => new Promise((ok, no) => Object.assign(new Image(), {onload: ok, onerror: no, src: "IMAGE"}));
Promise.all([() => document.cookie, () => localStorage.length, () => fetch("/api/health", {mode: "no-cors"}), image]
  .map(attempt)).then((seen) => { document.body.innerHTML = `<p>${origin} ${seen.join(" ")}</p>` });
</script><body>"""


def test_in_a_browser_pages_work_but_are_sandboxed(served):
    _, image = produce(served, "dot.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>')
    _, probe = produce(served, "probe.html", PROBE.replace("IMAGE", image))
    chart = served.call("generate_chartjs_tool", data=CHART)["download_url"]
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=found).new_page()
        page.goto(probe)
        assert page.inner_text("p") == "null closed closed closed closed"
        page.goto(image)
        assert page.evaluate("origin") == "null"
        page.goto(chart)
        assert page.evaluate("Object.values(Chart.instances)[0].data.labels.length") == 2
        with page.expect_download() as saved:
            page.click("#download")
        assert saved.value.path().read_bytes().startswith(b"\x89PNG")
