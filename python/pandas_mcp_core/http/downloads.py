"""Links to the files that tools produce, for a client that cannot see this machine's disk.

A link is a random secret that stands for one file as it was when the tool replied. No part of a URL ever becomes
part of a path. Links last as long as the process.
"""

import mimetypes
import os
import secrets
import stat
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from pandas_mcp_core.http.access import SECRET_BYTES, refusal
from pandas_mcp_core.tools.reply import Json
from pandas_mcp_core.workspace.settings import Settings

# Past this many links, the oldest stops working.
MAX_LINKS = 100_000
_CHUNK_BYTES = 1 << 20
_SHOWN_IN_A_BROWSER = ("text/html", "image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
# Model code may have written the page. Its scripts run, but in an origin of their own, with no cookies or storage,
# and they can neither fetch nor submit anything.
_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
    "X-Robots-Tag": "noindex",
}


class _File(NamedTuple):
    path: Path
    device: int
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path, status: os.stat_result) -> "_File":
        return cls(path, status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)


class Downloads:
    def __init__(self, settings: Settings) -> None:
        self._folders = {folder.absolute() for folder in (settings.output_dir, settings.charts_dir) if folder}
        self._files: OrderedDict[str, _File] = OrderedDict()
        self._lock = threading.Lock()
        # The name is there for browsers and curl -O to save the file under.
        self.route = Route("/files/{secret}/{name}", self._serve, methods=["GET"])

    def links(self, base_url: str, reply: Json) -> Json:
        """The keys to add to a reply: `download_url` for its file, and `download_urls` in the order of `files`."""
        links: Json = {}
        if (path := reply.get("path") or reply.get("html_path")) and (url := self._link(base_url, Path(path))):
            links["download_url"] = url
        if paths := reply.get("files"):
            links["download_urls"] = [self._link(base_url, Path(path)) for path in paths]
        return links

    def _link(self, base_url: str, path: Path) -> str | None:
        with suppress(OSError):
            if path.parent in self._folders and stat.S_ISREG((status := path.lstat()).st_mode):
                secret = secrets.token_urlsafe(SECRET_BYTES)
                with self._lock:
                    self._files[secret] = _File.of(path, status)
                    if len(self._files) > MAX_LINKS:
                        self._files.popitem(last=False)
                return f"{base_url}/files/{secret}/{_quoted(path)}"
        return None

    def _serve(self, request: Request) -> Response:
        linked = self._files.get(request.path_params["secret"])
        named = linked and quote(request.path_params["name"], safe="") == _quoted(linked.path)
        if not (linked and named and (file := _open_if_unchanged(linked))):
            gone = "No such file. A link ends when its file changes or the server stops; make the file again."
            return refusal(404, "not_found", gone)
        media_type, compression = mimetypes.guess_type(linked.path)
        if compression or not media_type:
            media_type = "application/octet-stream"
        disposition = "inline" if media_type in _SHOWN_IN_A_BROWSER else "attachment"
        headers = _HEADERS | {
            "Content-Length": str(linked.size),
            "Content-Disposition": f"{disposition}; filename*=UTF-8''{_quoted(linked.path)}",
        }
        if request.method == "HEAD":
            file.close()
            return Response(headers=headers, media_type=media_type)
        return StreamingResponse(_chunks(file), headers=headers, media_type=media_type)


def _quoted(path: Path) -> str:
    return quote(path.name, safe="", errors="replace")


def _open_if_unchanged(linked: _File) -> BinaryIO | None:
    """The file that is checked is the file that is sent, whatever has taken its name since."""
    with suppress(OSError):
        # Opening a pipe would otherwise wait for a writer.
        flags = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
        file = open(linked.path, "rb", opener=lambda path, usual: os.open(path, usual | flags))  # noqa: SIM115
        if _File.of(linked.path, os.fstat(file.fileno())) == linked:
            return file
        file.close()
    return None


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
