"""The one way to user data: check the path, then load or reuse the table.

Everything here is synchronous and thread-safe, and fails with `Error`.
"""

import json
import os
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.metadata import sheets_to_describe
from pandas_mcp_core.table import ReadOptions, Table, read_tables
from pandas_mcp_core.workspace.cache import Cache
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.files import AnyPath, Files, OpenFile
from pandas_mcp_core.workspace.policy import Policy
from pandas_mcp_core.workspace.settings import Settings

Sheet = str | int | None
Options = Mapping[str, Any]


@dataclass(frozen=True)
class Outline:
    """What a `Source` says of a file, kept so that a cached file is neither parsed again nor held open."""

    type: str
    size: int
    sheets: list[tuple[str, str, bool]]


@dataclass(frozen=True)
class Reading:
    """Tables of one file, each with its sheet's real name and the read options that were in force."""

    outline: Outline
    sheets: list[str | None]
    tables: list[Table]
    options: list[Options]


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._files = Files(Policy(settings))
        self._max_file_size = settings.max_file_size
        self._lock = threading.Lock()
        # By file, then by sheet; the sheet None stands for all that have no entry. They outlive edits to the file.
        self._held_options: dict[Path, dict[str | None, Options]] = {}
        self.cache = Cache(settings.cache_size)

    def open(self, path: AnyPath) -> OpenFile:
        """The file's bytes, through a descriptor of its own. Use it in a `with` block."""
        return self._files.open(path)

    def stat(self, path: AnyPath) -> os.stat_result:
        """Of a file or folder that the policy shows."""
        return self._files.stat(path)

    def list_folder(self, path: AnyPath) -> list[tuple[str, bool]]:
        """The names that the policy shows, in order, each with whether it is a folder."""
        return self._files.list_folder(path)

    def table(
        self, source: AnyPath, sheet: Sheet = None, options: Options | None = None, call: Call | None = None
    ) -> Table:
        """One table: the same object until the file changes. `options` apply to this read alone."""
        return self.read(source, sheet, options, call).tables[0]

    def read(
        self,
        source: AnyPath,
        sheet: Sheet = None,
        options: Options | None = None,
        call: Call | None = None,
        *,
        every_sheet: bool = False,
        hold_options: bool = False,
    ) -> Reading:
        """The sheet asked for; otherwise the default one or, with `every_sheet`, all.

        `options` add to those held for the file; a None value removes one, and an empty mapping removes all. With
        `hold_options` they are held from now on, once they have worked: for the sheet if one is named, else the file.
        """
        path, named_sheet = self._files.split_sheet(source)
        if named_sheet is not None:
            if sheet not in (None, "", named_sheet):
                raise Error("invalid_argument", f"The path names the sheet {named_sheet!r} but {sheet!r} is asked for.")
            sheet = named_sheet
        sheet = None if sheet == "" else sheet
        with self.open(path) as file:
            if file.size > self._max_file_size:
                raise Error(
                    "too_large",
                    f"{file.path.name} has {file.size:,} bytes, and the limit is {self._max_file_size:,}. "
                    "Split the file, or start the server with a higher --max-file-size.",
                )
            request = _Request(self.cache, file, call or Call(), self._max_file_size)
            outline, sheets = request.find(sheet, every_sheet)
            held = self._held_options.get(file.path, {})
            in_force = [_merged(held.get(name, held.get(None, {})), options) for name in sheets]
            reading = Reading(outline, sheets, request.tables(sheets, in_force), in_force)
            if hold_options and options is not None:
                self._hold(file.path, None if sheet is None else sheets[0], options)
            return reading

    def _hold(self, path: Path, sheet: str | None, options: Options) -> None:
        with self._lock:
            held = self._held_options.get(path, {None: {}})
            changed = held if sheet is None else {sheet: held.get(sheet, held[None])}
            self._held_options[path] = held | {name: _merged(old, options) for name, old in changed.items()}


def _merged(held: Options, given: Options | None) -> Options:
    if given is None:
        return held
    return {key: value for key, value in {**held, **given}.items() if value is not None} if given else {}


class _Request:
    """One call's use of one open file. It parses only what the cache lacks, and only in its turn."""

    def __init__(self, cache: Cache, file: OpenFile, call: Call, max_file_size: int) -> None:
        self._cache = cache
        self._file = file
        self._call = call
        self._max_file_size = max_file_size
        self._found: dict[Hashable, tuple[Any, int]] = {}

    @cached_property
    def _source(self) -> _core.Source:
        return _core.Source(self._file.path, descriptor=self._file.descriptor, max_file_size=self._max_file_size)

    def find(self, sheet: Sheet, every_sheet: bool) -> tuple[Outline, list[str | None]]:
        key = ("sheets", sheet, every_sheet and sheet is None)
        found: tuple[Outline, list[str | None]] | None = self._cache.get(self._file, key)
        if found is None:
            source = self._source
            sheets = sheets_to_describe(source, sheet) if every_sheet else [source.find_sheet(sheet)]
            found = Outline(source.type, source.size, list(source.sheets)), sheets
        # Stored together with the tables, so that neither can push the other out.
        self._found[key] = found, sum(len(name) for name, _, _ in found[0].sheets)
        return found

    def tables(self, sheets: list[str | None], options: list[Options]) -> list[Table]:
        keys = [
            ("table", name, json.dumps(each, sort_keys=True, default=repr))
            for name, each in zip(sheets, options, strict=True)
        ]
        tables = {key: self._cache.get(self._file, key) for key in keys}
        if any(table is None for table in tables.values()):
            with self._cache.turn(self._file, self._call):
                tables = {key: self._cache.get(self._file, key) for key in keys}
                for spelling, each in {key[2]: each for key, each in zip(keys, options, strict=True)}.items():
                    if missing := [key for key in keys if key[2] == spelling and tables[key] is None]:
                        tables.update(zip(missing, self._parse([key[1] for key in missing], each), strict=True))
                return self._keep(tables)
        return self._keep(tables)

    def _keep(self, tables: Mapping[Any, Any]) -> list[Table]:
        self._cache.put(self._file, self._found | {key: (table, table.nbytes) for key, table in tables.items()})
        return list(tables.values())

    def _parse(self, sheets: list[str | None], options: Options) -> list[Table]:
        progress = _core.Progress()
        with self._call.following(progress, f"Reading {self._file.path.name}"):
            tables = read_tables(self._source, sheets, cast(ReadOptions, dict(options)), progress)
        if self._file.has_changed():
            raise Error("unreadable", f"{self._file.path.name} changed while it was being read. Try again.")
        return tables
