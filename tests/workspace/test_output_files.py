import errno
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pandas_mcp_core import Error


def save(outputs, name, content=b"x", folder=None):
    with outputs.create(name, folder) as file:
        file.write(content)
    return file.path


@pytest.fixture(params=["hard links", "no hard links"])
def outputs(request, workspace, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    return workspace.outputs


def test_folder_is_made_on_first_use_and_the_file_appears_whole(outputs):
    assert not outputs.folder.exists()
    with outputs.create("a.csv") as file:
        file.write(b"half")
        assert not (outputs.folder / "a.csv").exists()
    assert list(outputs.folder.iterdir()) == [file.path] == [outputs.folder / "a.csv"]
    assert file.path.read_bytes() == b"half"


@pytest.mark.parametrize(("name", "second"), [("v1.2.csv", "v1.2_2.csv"), ("a.csv.gz", "a_2.csv.gz"), ("a", "a_2")])
def test_nothing_is_replaced(outputs, name, second):
    first = save(outputs, name, b"first")
    assert save(outputs, name).name == second
    assert first.read_bytes() == b"first"


def test_a_planted_link_is_not_written_through(outputs, tmp_path):
    outputs.folder.mkdir()
    (outputs.folder / "a.csv").symlink_to(tmp_path / "target")
    assert save(outputs, "a.csv").name == "a_2.csv"
    assert not (tmp_path / "target").exists()


def test_simultaneous_writers_each_keep_their_file(outputs):
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda n: save(outputs, "a.txt", b"%d" % n), range(40)))
    assert [int(path.read_bytes()) for path in paths] == list(range(40))


def test_full_disk_is_named_and_leaves_nothing(outputs):
    with pytest.raises(Error, match=r"a\.csv could not be written .*No space"), outputs.create("a.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(outputs.folder.iterdir()) == []


@pytest.mark.parametrize("name", ["", "..", "../a.csv", "sub/a.csv", "a\0", "é" * 130])
def test_names_are_bare(workspace, tmp_path, name):
    with pytest.raises(Error) as caught:
        save(workspace.outputs, name)
    assert caught.value.kind == "invalid_argument"
    assert list(tmp_path.iterdir()) == []
