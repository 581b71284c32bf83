"""Datasets by name: the tables in the data folders, and the results that have been saved.

Nothing is looked at until a name is asked for, and then only the workbooks and databases that it could mean are
opened, for the names of their sheets. Rows are the gate's business.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from pandas_mcp_core.errors import Error
from pandas_mcp_core.table import Table
from pandas_mcp_core.workspace.call import Call
from pandas_mcp_core.workspace.files import stamp
from pandas_mcp_core.workspace.folders import DataFile, Folders, Index, Watch
from pandas_mcp_core.workspace.naming import key_of, ladder, spelled, stems_of
from pandas_mcp_core.workspace.saved import Saved

MAX_NAME_CHARS = 100
CHOICES_LISTED = 12
# When a name is unknown, this many more workbooks and databases are opened in search of the nearest one.
OPENED_FOR_A_HINT = 20

_WITH_SHEETS = frozenset(("xlsx", "xlsm", "xltx", "xlsb", "xls", "ods", "db", "db3", "sqlite", "sqlite3"))
# The rank of a name that a dataset answers to only if it is on no dataset's ladder.
_ALIAS = 100

Sheets = Sequence[tuple[str, str, bool]]


@dataclass(frozen=True)
class Dataset:
    path: Path | None
    """None for a saved result."""
    sheet: str | None
    keys: tuple[str, ...]
    """Its ladder of names."""
    aliases: tuple[str, ...] = ()
    made_by_model: Table | None = field(default=None, compare=False)
    """The table of a saved result. A model's code or SQL made it, so no file vouches for its values."""

    @property
    def source(self) -> str:
        return "a saved result" if self.path is None else f"{self.path}#{self.sheet}" if self.sheet else str(self.path)


class _Family:
    """The datasets of the files that share a stem."""

    def __init__(self, files: tuple[DataFile, ...], sheets: dict[Path, tuple[Hashable, Sheets]]) -> None:
        self.files = files
        self.sheets = sheets
        self.watch = Watch({path: taken for path, (taken, _) in sheets.items()})
        self.datasets = [each for file in files for each in _datasets(file, sheets.get(file.path, (None, ()))[1])]
        self.claims: dict[str, tuple[int, list[Dataset]]] = {}
        for dataset in self.datasets:
            ranks = dict.fromkeys(dataset.aliases, _ALIAS) | {key: rank for rank, key in enumerate(dataset.keys)}
            for key, rank in ranks.items():
                if key not in self.claims or rank < self.claims[key][0]:
                    self.claims[key] = rank, [dataset]
                elif rank == self.claims[key][0]:
                    self.claims[key][1].append(dataset)


def _datasets(file: DataFile, sheets: Sheets) -> Iterator[Dataset]:
    def names(base: str, sheet: str | None) -> tuple[str, ...]:
        return tuple(ladder(base, file.extension, file.path, sheet))

    whole = names(file.stem, None)
    tables = [(name, kind) for name, kind, _ in sheets if kind != "chart"]
    if not tables:
        yield Dataset(file.path, None, whole)
    for name, kind in tables:
        own = names(f"{file.stem}_{key_of(name) or kind}", name)
        is_the_workbook = len(tables) == 1 and kind == "sheet"
        yield Dataset(file.path, name, whole, own) if is_the_workbook else Dataset(file.path, name, own, whole)


class Catalog:
    """Thread-safe. Two calls may both open a workbook for its sheets' names; neither waits for the other."""

    def __init__(
        self,
        folders: Folders,
        sheets_of: Callable[[Path, Call], Sheets],
        only_filled_sheet: Callable[[Path, Call], str | None],
        max_saved_size: int,
    ) -> None:
        self._folders = folders
        self._sheets_of = sheets_of
        self._only_filled_sheet = only_filled_sheet
        self._saved = Saved(max_saved_size)
        self._families: dict[str, _Family] = {}
        self._index: Index | None = None

    def view(self, call: Call | None = None, *, thorough: bool = True) -> "View":
        """The catalog as it is now, for one call. Unless `thorough`, a large one may be a second old."""
        call = call or Call()
        index = self._folders.index(call, thorough=thorough)
        if index is not self._index:
            self._index = index
            self._families = {stem: each for stem, each in self._families.copy().items() if stem in index.by_stem}
        return View(index, self._saved.tables, lambda stem: self._family(index, stem, call, thorough), self._families)

    def _family(self, index: Index, stem: str, call: Call, thorough: bool) -> _Family:
        files, known = index.by_stem[stem], self._families.get(stem)
        if known and known.files == files and not known.watch.has_changed(thorough=thorough):
            return known
        sheets = dict(known.sheets) if known else {}
        with_sheets = [file.path for file in files if file.extension in _WITH_SHEETS]
        try:
            for path in with_sheets:
                if (now := stamp(path)) != sheets.get(path, (object(),))[0]:
                    sheets[path] = self._list_sheets(path, now, call)
        finally:
            # A cancelled call keeps what it learned. The rest have stamps that match nothing, so they come next.
            family = _Family(files, {path: sheets.get(path, (object(), ())) for path in with_sheets})
            self._families[stem] = family
        return family

    def _list_sheets(self, path: Path, now: Hashable, call: Call) -> tuple[Hashable, Sheets]:
        call.raise_if_cancelled()
        try:
            return now, self._sheets_of(path, call)
        except Error:
            call.raise_if_cancelled()
            # It stands as one dataset, whose reading gives the reason. The cause may pass, as a lock does.
            return object(), ()

    def names(self, call: Call | None = None) -> list[str]:
        """Of every dataset. Workbooks and databases are opened for their sheets' names; no rows are read."""
        view = self.view(call)
        return [view.name_of(dataset) for dataset in view.datasets()]

    def find(self, name: str, call: Call | None = None, *, whole_file: bool = False) -> Dataset | None:
        """None if nothing has the name. With `whole_file`, a workbook's or database's own name means all of it."""
        key = key_of(name)
        # A quick look is believed only when it finds one dataset, and that one is still there.
        for thorough in (False, True):
            view = self.view(call, thorough=thorough)
            rank, found = view.claimants(key)
            is_one_file = rank == _ALIAS and len({dataset.path for dataset in found}) == 1 < len(found)
            if whole_file and is_one_file:
                return Dataset(found[0].path, None, (key,))
            if len(found) == 1 and (thorough or found[0].path is None or found[0].path.exists()):
                return found[0]
        if not found:
            return None
        if is_one_file and (path := found[0].path) and (sheet := self._only_filled_sheet(path, call or Call())):
            return Dataset(path, sheet, (key,))
        choices = [f"{view.name_of(dataset)} ({dataset.source})" for dataset in found[:CHOICES_LISTED]]
        raise Error("not_found", f'"{name}" could be any of {_listed(choices, len(found))}. Use one of these names.')

    def holding(self, file_name: str, call: Call) -> str | None:
        """`sales is /data/old/sales.csv` for a dataset from a file of that name."""
        view = self.view(call, thorough=False)
        found = (each for each in view.claimants(key_of(file_name))[1] if each.path and each.path.name == file_name)
        return next((f"{view.name_of(dataset)} is {dataset.source}" for dataset in found), None)

    def unknown(self, name: str, call: Call | None = None) -> Error:
        """The error for a name that nothing has."""
        view = self.view(call, thorough=False)
        if nearest := view.nearest(key_of(name)):
            advice = f"Did you mean {' or '.join(nearest)}?"
        elif names := [
            view.name_of(dataset) for dataset, _ in zip(view.datasets(), range(CHOICES_LISTED), strict=False)
        ]:
            advice = (
                f"There are: {', '.join(names)}{', and list_datasets has the rest' * (len(names) == CHOICES_LISTED)}."
            )
        else:
            advice = "There are no datasets yet. Give the full path of a file."
        return Error("not_found", f'No dataset or file is named "{name[:MAX_NAME_CHARS]}". {advice}')

    def check_name(self, name: str) -> str:
        """The name that `save` would give, or its refusal: worth knowing before a long computation."""
        key = key_of(name)
        if not 0 < len(key) <= MAX_NAME_CHARS:
            raise Error(
                "invalid_argument", f"save_as needs 1 to {MAX_NAME_CHARS} letters or digits, such as top_products."
            )
        _, claimants = self.view().claimants(key)
        if taken := next((dataset for dataset in claimants if dataset.path), None):
            raise Error(
                "invalid_argument",
                f"The name {spelled(key)} belongs to {taken.source}. Save under another, such as {key}_result.",
            )
        return spelled(key)

    def save(self, name: str, table: Table) -> str:
        """Keep a table that a model made, in place of any saved under that name. Returns the name to use."""
        name = self.check_name(name)
        self._saved.put(key_of(name), table)
        return name


class View:
    """One call's picture of the catalog, in which each file is looked at once at most."""

    def __init__(
        self, index: Index, saved: dict[str, Table], family: Callable[[str], _Family], known: dict[str, _Family]
    ) -> None:
        self.index = index
        self._saved = saved
        self._load = family
        self._known = known
        self._families: dict[str, _Family] = {}

    def _family(self, stem: str) -> _Family:
        if stem not in self._families:
            self._families[stem] = self._load(stem)
        return self._families[stem]

    def _result(self, key: str) -> Dataset:
        return Dataset(None, None, tuple(ladder(key, "saved", None, None)), made_by_model=self._saved[key])

    def datasets(self) -> Iterator[Dataset]:
        """Saved results, then files by name. A workbook is opened only when its turn comes."""
        yield from map(self._result, sorted(self._saved))
        for stem in self.index.by_stem:
            yield from self._family(stem).datasets

    def claimants(self, key: str) -> tuple[int, list[Dataset]]:
        """The datasets with the best claim to a name, and its rank: how low on their ladders it is."""
        families = [self._family(stem) for stem in stems_of(key) if stem in self.index.by_stem]
        claims = [family.claims[key] for family in families if key in family.claims]
        for saved in {key, key.removesuffix("_saved")} & self._saved.keys():
            claims.append((int(saved != key), [self._result(saved)]))
        best = min((rank for rank, _ in claims), default=0)
        winners = [datasets for rank, datasets in claims if rank == best]
        return best, winners[0] if len(winners) == 1 else [dataset for each in winners for dataset in each]

    def name_of(self, dataset: Dataset) -> str:
        return spelled(next((key for key in dataset.keys if self.claimants(key)[1] == [dataset]), dataset.keys[-1]))

    def nearest(self, key: str) -> list[str]:
        """The names most like `key`, or else those that have it as a part, as `shop_orders` has `orders`."""
        stems = self.index.by_stem
        unopened = (
            stem for stem, files in stems.items() if stem not in self._known and files[0].extension in _WITH_SHEETS
        )
        likely = [*stems_of(key), *get_close_matches(key, stems, n=3, cutoff=0.5)]
        likely += [stem for stem, _ in zip(unopened, range(OPENED_FOR_A_HINT), strict=False)]
        families = self._known.copy() | {stem: self._family(stem) for stem in likely if stem in stems}
        keys = {dataset.keys[0] for family in families.values() for dataset in family.datasets} | self._saved.keys()
        wider = sorted(each for each in keys if f"_{key}_" in f"_{each}_")
        close = wider[:3] or get_close_matches(key, keys, n=1, cutoff=0.6)
        return [self.name_of(dataset) for each in close for dataset in self.claimants(each)[1][:3]]


def _listed(shown: list[str], total: int) -> str:
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")
