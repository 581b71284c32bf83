"""The config file: what the server keeps between runs, in one versioned JSON object that only its owner can read.

    with Stored(settings.config_dir).editing() as kept:
        kept["token"] = ...

A change replaces the whole file at once, under a lock that other processes respect, and keeps the keys that it
does not know. A file that cannot be understood is never written over.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pandas_mcp_core.errors import Error

VERSION = 1
LOCK_SECONDS = 10
_PRIVATE = 0o600


class Stored:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "config.json"

    def read(self) -> dict[str, Any]:
        """Makes no file and takes no lock."""
        try:
            content = self.path.read_bytes()
            # A copy from a backup often comes back readable by all.
            if os.name == "posix" and self.path.stat().st_mode & 0o077:
                self.path.chmod(_PRIVATE)
        except FileNotFoundError:
            return {"version": VERSION}
        except OSError as error:
            raise self._failure("could not be read and kept private", error) from None
        try:
            kept = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise self.damaged(f"it is not JSON ({error})") from None
        if not isinstance(kept, dict) or type(kept.get("version")) is not int:
            raise self.damaged('it has no "version" number')
        if kept["version"] > VERSION:
            newer = f"{self.path} was written by a newer release (version {kept['version']} of the file)."
            raise Error("unreadable", f"{newer} Upgrade, or use another --config-dir.")
        return kept

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """The content, which is saved if the block ends well."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=LOCK_SECONDS, mode=_PRIVATE):
                yield (kept := self.read())
                self._replace(json.dumps(kept, indent=2) + "\n")
        except Timeout:
            raise Error("failed", f"Another process has held {self.path} for {LOCK_SECONDS} s. Try again.") from None
        except OSError as error:
            raise self._failure("could not be written", error) from None

    def damaged(self, reason: str) -> Error:
        return Error("unreadable", f"{self.path} is damaged: {reason}. Correct it, or delete it to start afresh.")

    def _replace(self, text: str) -> None:
        # The draft is private from its first moment.
        descriptor, draft = tempfile.mkstemp(dir=self.path.parent, prefix=".config.", suffix=".part")
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(self.path)
        finally:
            Path(draft).unlink(missing_ok=True)

    def _failure(self, what: str, error: OSError) -> Error:
        return Error("failed", f"{self.path} {what}: {error.strerror or error}. Use another --config-dir.")
