"""The one way to user data: look up the name or check the path, then load or reuse the table.

Everything here is synchronous and thread-safe, and fails with `Error`.
"""

import json
import os
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

from pandas_mcp_core import _core
from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import ReadOptions, Table, read_tables
from pandas_mcp_core.workspace.cache import Cache
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.catalog import Catalog, Sheets
from pandas_mcp_core.workspace.default_sheet import DefaultSheet, others_warning
from pandas_mcp_core.workspace.files import AnyPath, Files, OpenFile, ParquetFolder, stamp
from pandas_mcp_core.workspace.folders import Folders
from pandas_mcp_core.workspace.naming import key_of
from pandas_mcp_core.workspace.policy import Policy
from pandas_mcp_core.workspace.settings import Settings

Sheet = str | int | None
Options = Mapping[str, Any]

_SHEET_BYTES = 256


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


_OPTION_NAMES = {_letters(name): name for name in ReadOptions.__annotations__}


@dataclass(frozen=True)
class Outline:
    """What a `Source` says of a file, kept so that a cached file is neither parsed again nor held open."""

    type: str
    size: int
    sheets: list[tuple[str, str, bool]]
    real_names: dict[Sheet, str | None]
    """What the source answered for each way of asking for a sheet."""


@dataclass(frozen=True)
class Reading:
    """Tables of one file, each with its sheet's real name and the read options that were in force."""

    outline: Outline
    sheets: list[str | None]
    tables: list[Table]
    options: list[Options]
    unnamed: str | None = None
    """A warning, if no sheet was named and the file has others."""


class Gate:
    def __init__(self, settings: Settings, made: Mapping[Path, str]) -> None:
        policy = Policy(settings, made)
        self._files = Files(policy)
        self._folders = Folders(self._files, policy.data_dirs)
        self._max_file_size = settings.max_file_size
        self._lock = threading.Lock()
        # By file, then by sheet; the sheet None stands for all that have no entry. They outlive edits to the file.
        self._held_options: dict[Path, dict[str | None, Options]] = {}
        self._option_changes = 0
        self._default_sheets: WeakKeyDictionary[Table, Table] = WeakKeyDictionary()
        self.cache = Cache(settings.cache_size)
        self.catalog = Catalog(self._folders, self._sheets_of, self._only_filled_sheet, settings.max_saved_size)

    def open(self, path: AnyPath) -> OpenFile:
        """The file's bytes, through a descriptor of its own. Use it in a `with` block."""
        file = self._files.open(path)
        self._folders.note_opened(file.path)
        return file

    def stat(self, path: AnyPath) -> os.stat_result:
        """Of a file or folder that the policy shows."""
        return self._files.stat(path)

    def list_folder(self, path: AnyPath) -> list[tuple[str, bool]]:
        """The names that the policy shows, in order, each with whether it is a folder."""
        return self._files.list_folder(path)

    def list_bare_names(self) -> list[tuple[str, bool]]:
        """The same, of all the data folders together."""
        return self._files.list_bare_names()

    def table(
        self, source: AnyPath, sheet: Sheet = None, options: Options | None = None, call: Call | None = None
    ) -> Table:
        """One table, by dataset name or path: the same object until the file changes. `options` are for this read."""
        reading = self.read(source, sheet, options, call)
        table = reading.tables[0]
        if not reading.unnamed:
            return table
        with self._lock:
            return self._default_sheets.setdefault(table, DefaultSheet(table, reading.unnamed))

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
        call, sheet = call or Call(), None if sheet == "" else sheet
        place, named_sheet = self._locate(source, call, whole_file=every_sheet or sheet is not None)
        if isinstance(place, Table):
            if options or (sheet or named_sheet):
                raise Error("invalid_argument", f"{source} is a saved result, which has no sheets or read options.")
            return Reading(Outline("saved", place.nbytes, [], {}), [None], [place], [{}])
        with self._request(place, call) as request:
            sheets = request.sheets(sheet if named_sheet is None else named_sheet, every_sheet)
            if None not in (sheet, named_sheet) and request.sheets(sheet, every_sheet) != sheets:
                raise Error("invalid_argument", f"{source} names the sheet {named_sheet!r} but {sheet!r} is asked for.")
            path = request.file.path
            in_force = [_merged(self._held(path, name), options) for name in sheets]
            reading = Reading(request.outline, sheets, request.tables(sheets, in_force), in_force)
            if sheet is None and named_sheet is None and not every_sheet:
                reading = self._by_default(request, reading, options)
            if hold_options and options is not None:
                self._hold(path, None if sheet is None and named_sheet is None else sheets[0], options)
        self._folders.note_opened(path)
        return reading

    def _by_default(self, request: "_Request", reading: Reading, options: Options | None) -> Reading:
        """Blank sheets at the front are passed over."""
        path, outline = request.file.path, request.outline
        others = {name: hidden for name, kind, hidden in outline.sheets if kind != "chart"}
        for name in [name for name, hidden in others.items() if not hidden]:
            if reading.tables[0].columns:
                break
            in_force = [_merged(self._held(path, name), options)]
            reading = Reading(outline, [name], request.tables([name], in_force), in_force)
            del others[name]
        if not (unread := [name for name in others if name not in reading.sheets]):
            return reading
        noun = "table" if outline.type == "sqlite" else "sheet"
        return replace(reading, unnamed=others_warning(noun, path.name, reading.sheets[0], unread))

    def _locate(self, source: AnyPath, call: Call, *, whole_file: bool) -> tuple[AnyPath | Table, str | None]:
        """A path or a saved table, and the sheet that `source` itself names."""
        if not (named := self._files.as_name(source)):
            path, sheet = self._files.split_sheet(source)
            return self._unless_misplaced(path, call), sheet
        name, sheet = named
        if dataset := self.catalog.find(name, call, whole_file=whole_file or sheet is not None):
            if sheet and dataset.sheet and key_of(sheet) != key_of(dataset.sheet):
                raise Error("invalid_argument", f"{name} names the sheet {dataset.sheet!r} but {sheet!r} is asked for.")
            return dataset.path or cast(Table, dataset.made_by_model), dataset.sheet or sheet
        path, sheet = self._files.split_sheet(source)
        if "." not in name and not self._files.shows(path):
            raise self.catalog.unknown(name, call)
        return path, sheet

    def _unless_misplaced(self, path: str, call: Call) -> str:
        """A bare file name is not taken for a file in another folder, which may be an old copy, but points to it."""
        if Path(path).name == path and not self._files.shows(path) and (found := self.catalog.holding(path, call)):
            raise Error("not_found", f"{path} does not exist at that path. The dataset {found}.")
        return path

    @contextmanager
    def _request(self, path: AnyPath, call: Call, *, keep: bool = True) -> Iterator["_Request"]:
        with (
            closing(self._files.open_table(path)) as file,
            closing(_Request(self.cache, file, call, self._max_file_size, keep=keep)) as request,
        ):
            if file.size > self._max_file_size:
                raise Error(
                    "too_large",
                    f"{file.path.name} has {file.size:,} bytes, and the limit is {self._max_file_size:,}. "
                    "Split the file, or start the server with a higher --max-file-size.",
                )
            yield request

    @contextmanager
    def glance(self, path: Path, call: Call) -> Iterator["Glance"]:
        """Look at a file without adding to the cache, as a listing must: it would push out the tables in use."""
        with self._request(path, call, keep=False) as request:
            yield Glance(request, lambda sheet: self._held(request.file.path, sheet))

    def _sheets_of(self, path: Path, call: Call) -> Sheets:
        with self._request(path, call, keep=False) as request:
            return request.outline.sheets

    def _only_filled_sheet(self, path: Path, call: Call) -> str | None:
        """Of a workbook whose other sheets are blank, as Excel's spare ones are. It reads two filled ones at most."""
        with self._request(path, call) as request:
            names = (name for name, kind, _ in request.outline.sheets if kind == "sheet")
            filled = (name for name in names if request.tables([name], [self._held(path, name)])[0].columns)
            try:
                first, second = next(filled, None), next(filled, None)
            except Error:
                # A sheet that cannot be read is not known to be blank.
                call.raise_if_cancelled()
                return None
        return first if second is None else None

    def stamp(self, path: Path) -> Hashable:
        """Equal to an earlier one only if the file's tables are the same. It opens nothing, so it is cheap."""
        # A folder's own times say nothing of its parts.
        return object() if path.is_dir() else (stamp(path), self._option_changes)

    def _held(self, path: Path, sheet: str | None) -> Options:
        held = self._held_options.get(path, {})
        return held.get(sheet, held.get(None, {}))

    def _hold(self, path: Path, sheet: str | None, options: Options) -> None:
        with self._lock:
            held = self._held_options.get(path, {None: {}})
            changed = held if sheet is None else {sheet: held.get(sheet, held[None])}
            self._held_options[path] = held | {name: _merged(old, options) for name, old in changed.items()}
            self._option_changes += 1


def _merged(held: Options, given: Options | None) -> Options:
    if given is None:
        return held
    # The reader takes `dayfirst` for `day_first`, so the two must not be held side by side.
    given = {_OPTION_NAMES.get(_letters(key), key): value for key, value in given.items()}
    return {key: value for key, value in {**held, **given}.items() if value is not None} if given else {}


def _spelling(options: Options) -> str:
    return json.dumps(options, sort_keys=True, default=repr)


class Glance:
    """One file, with the read options that hold for it. `sheet` is a real name, or None for the default one."""

    def __init__(self, request: "_Request", held: Callable[[str | None], Options]) -> None:
        self._request = request
        self._held = held
        self.size = request.file.size

    @property
    def type(self) -> str:
        return self._request.outline.type

    def version(self, sheet: str | None) -> Hashable:
        """Changes whenever the table may have."""
        return self._request.file.version, _spelling(self._held(sheet))

    def cached(self, sheet: str | None) -> Table | None:
        return self._request.at_hand(sheet, self._held(sheet))

    def table(self, sheet: str | None) -> Table:
        return self._request.tables(self._request.sheets(sheet, every_sheet=False), [self._held(sheet)])[0]

    def first_columns(self) -> list[str]:
        """Of delimited text, from its start alone."""
        return self._request.first_columns(self._held(None))


class _Request:
    """One call's use of one file. Opening a `Source` can parse a whole workbook, so even that waits for its turn."""

    def __init__(
        self, cache: Cache, file: OpenFile | ParquetFolder, call: Call, max_file_size: int, *, keep: bool
    ) -> None:
        """Without `keep`, the cache is used but gains nothing."""
        self._keep = keep
        self._cache = cache
        self.file = file
        self._call = call
        self._max_file_size = max_file_size
        self._stack = ExitStack()
        self._has_turn = False

    def close(self) -> None:
        self._stack.close()

    def _cached(self, key: Hashable) -> Any | None:
        """On the first miss, take the turn and look again: whoever had it may have read the same thing."""
        value = self._cache.get(self.file, key)
        if value is None and not self._has_turn:
            self._stack.enter_context(self._cache.turn(self.file, self._call))
            self._has_turn = True
            return self._cache.get(self.file, key)
        return value

    @cached_property
    def _source(self) -> _core.Source:
        descriptor = self.file.descriptor if isinstance(self.file, OpenFile) else None
        with self._call.following(_core.Progress(), f"Opening {self.file.path.name}"):
            return _core.Source(self.file.path, descriptor=descriptor, max_file_size=self._max_file_size)

    @cached_property
    def outline(self) -> Outline:
        outline: Outline | None = self._cached("outline")
        if outline is None:
            source = self._source
            real_names: dict[Sheet, str | None] = {name: name for name, _, _ in source.sheets}
            real_names |= {usual: source.find_sheet(usual) for usual in (None, 0)}
            outline = Outline(source.type, source.size, list(source.sheets), real_names)
        return outline

    def sheets(self, sheet: Sheet, every_sheet: bool) -> list[str | None]:
        if every_sheet and sheet is None and self.outline.sheets:
            return [name for name, _, _ in self.outline.sheets]
        if sheet not in self.outline.real_names:
            self.outline.real_names[sheet] = self._source.find_sheet(sheet)
        return [self.outline.real_names[sheet]]

    def tables(self, sheets: list[str | None], options: list[Options]) -> list[Table]:
        spellings = list(map(_spelling, options))
        keys = [("table", name, spelling) for name, spelling in zip(sheets, spellings, strict=True)]
        tables: dict[Hashable, Any] = {key: self._cached(key) for key in keys}
        for spelling, each in dict(zip(spellings, options, strict=True)).items():
            if missing := [key for key in keys if key[2] == spelling and tables[key] is None]:
                tables.update(zip(missing, self._parse([key[1] for key in missing], each), strict=True))
        # Stored together, so that the outline and its tables cannot push each other out.
        outline: dict[Hashable, tuple[Any, int]] = {"outline": (self.outline, _SHEET_BYTES * len(self.outline.sheets))}
        if self._keep:
            self._cache.put(self.file, outline | {key: (table, table.nbytes) for key, table in tables.items()})
        return list(tables.values())

    def at_hand(self, sheet: str | None, options: Options) -> Table | None:
        return self._cache.get(self.file, ("table", sheet, _spelling(options)))

    def first_columns(self, options: Options) -> list[str]:
        return self._source.first_columns(_spelling(options))

    def _parse(self, sheets: list[str | None], options: Options) -> list[Table]:
        progress = _core.Progress()
        with self._call.following(progress, f"Reading {self.file.path.name}"):
            tables = read_tables(self._source, sheets, cast(ReadOptions, dict(options)), progress)
        if self.file.has_changed():
            raise Error("unreadable", f"{self.file.path.name} changed while it was being read. Try again.")
        return tables
