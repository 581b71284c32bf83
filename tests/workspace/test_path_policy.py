import os
from pathlib import Path

import pytest

from pandas_mcp_core import Error
from pandas_mcp_core.workspace import files
from pandas_mcp_core.workspace.policy import Policy
from pandas_mcp_core.workspace.settings import Settings


def write(path, text="a\n1\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def read(gate, path):
    with gate.open(path) as file:
        return os.read(file.descriptor, 100).decode()


def failure(action, *arguments):
    with pytest.raises(Error) as caught:
        action(*arguments)
    return caught.value


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.mark.parametrize(
    "name",
    [
        *("Documents/sales.csv", "SALES.XLSX", "a..b.csv", "Q1 (final) #2.csv", "données/销售.tsv", "~$lock.xlsx"),
        *("Library/CloudStorage/OneDrive/a.csv", "Documents/Library/books.csv", "/".join(["long" * 20] * 4) + "/a.csv"),
    ],
)
def test_ordinary_files_are_read(own_home, make_workspace, name):
    assert read(make_workspace().gate, write(own_home / name)) == "a\n1\n"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".aws/keys.csv", "hidden"),
        (".settings.json", "hidden"),
        ("Documents/.git/a.csv", "hidden"),
        ("Library/Application Support/app/state.json", "application-data"),
        ("AppData/Roaming/app/state.json", "application-data"),
        ("snap/browser/cookies.sqlite", "application-data"),
        ("Documents/key.pem", "data extension"),
        ("Documents/csv", "data extension"),
    ],
)
def test_private_files_are_refused_whether_or_not_they_exist(own_home, make_workspace, name, reason):
    gate = make_workspace().gate
    absent = failure(gate.open, own_home / name)
    present = failure(gate.open, write(own_home / name))
    assert (present.kind, present.message) == ("forbidden", absent.message)
    assert reason in present.message
    assert failure(gate.stat, own_home / name).kind == "forbidden"


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        *[(f"{folder}/a.csv", False) for folder in ("/etc", "/proc/1", "/var/lib/app", "/usr/share", "/dev/shm")],
        *[(f"{folder}/a.csv", True) for folder in ("/tmp", "/var/tmp", "/mnt/share", "/run/media/usb", "/etcetera")],
    ],
)
def test_system_folders(path, allowed):
    assert (Policy(Settings()).refusal(Path(path), is_folder=False) is None) == allowed


def test_temporary_folder_may_itself_be_hidden(own_home, make_workspace, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(own_home / ".cache" / "tmp"))
    assert read(make_workspace().gate, write(own_home / ".cache" / "tmp" / "a.csv")) == "a\n1\n"


def test_links_are_judged_by_their_target(tmp_path, workspace):
    (tmp_path / "bad.csv").symlink_to(write(tmp_path / ".private" / "a.csv"))
    (tmp_path / "worse.csv").symlink_to(write(tmp_path / "key.pem"))
    (tmp_path / "good.csv").symlink_to(write(tmp_path / "real.csv"))
    assert failure(workspace.gate.open, tmp_path / "bad.csv").kind == "forbidden"
    assert failure(workspace.gate.open, tmp_path / "worse.csv").kind == "forbidden"
    with workspace.gate.open(tmp_path / "good.csv") as file:
        assert file.path == tmp_path / "real.csv"


def test_data_folders_are_a_boundary(tmp_path, make_workspace):
    data = write(tmp_path / "data" / "in.csv").parent
    outside = write(tmp_path / "data-other" / "out.csv")
    (data / "link.csv").symlink_to(outside)
    (data / "door").symlink_to(outside.parent)
    gate = make_workspace(data_dirs=(data,)).gate
    for path in (outside, data / "link.csv", data / "door/out.csv", data / "../data-other/out.csv", "link.csv"):
        error = failure(gate.open, path)
        assert error.kind == "forbidden"
        assert f"may read: {data}" in error.message
    assert read(gate, data / "../data/in.csv") == read(gate, write(data / "export")) == "a\n1\n"
    assert failure(gate.open, write(data / ".env")).kind == "forbidden"
    assert gate.list_folder(data) == [("export", False), ("in.csv", False)]
    assert failure(gate.list_folder, tmp_path).kind == "forbidden"


def test_naming_a_closed_folder_opens_it_but_naming_its_parent_does_not(own_home, make_workspace):
    hidden, library = write(own_home / ".data" / "a.csv"), write(own_home / "Library" / "app" / "a.csv")
    for path in (hidden, library):
        assert read(make_workspace(data_dirs=(path.parent,)).gate, path) == "a\n1\n"
        assert failure(make_workspace(data_dirs=(own_home,)).gate.open, path).kind == "forbidden"


@pytest.mark.parametrize("with_data_folder", [False, True])
def test_config_folder_is_never_read(tmp_path, make_workspace, with_data_folder):
    gate = make_workspace(data_dirs=(tmp_path,) if with_data_folder else ()).gate
    assert "config folder" in failure(gate.open, write(tmp_path / "config" / "config.json")).message


def test_relative_paths_are_found_in_data_folders(tmp_path, make_workspace):
    one, two = write(tmp_path / "one" / "both.csv"), write(tmp_path / "two" / "both.csv")
    write(tmp_path / "two" / "only.csv", "two")
    gate = make_workspace(data_dirs=(one.parent, two.parent)).gate
    assert read(gate, "only.csv") == "two"
    assert f"{one}, {two}" in failure(gate.open, "both.csv").message


@pytest.mark.parametrize("spelling", ["~/my data.csv", '"{path}"', " '{path}'\n", "{uri}"])
def test_pasted_paths(own_home, make_workspace, spelling):
    path = write(own_home / "my data.csv")
    assert read(make_workspace().gate, spelling.format(path=path, uri=path.as_uri())) == "a\n1\n"


@pytest.mark.parametrize(
    ("path", "words"),
    [("", "empty"), ("a\0.csv", "not a valid path"), ("x" * 5000, "limit"), ("x" * 300 + ".csv", "too long")],
    ids=["empty", "nul", "long path", "long name"],
)
def test_impossible_paths(tmp_path, monkeypatch, workspace, path, words):
    monkeypatch.chdir(tmp_path)
    assert words in failure(workspace.gate.open, path).message


def test_url_is_named_as_one(workspace):
    assert "is a URL" in failure(workspace.gate.open, "https://example.invalid/a.csv").message


def test_missing_file_suggests_only_what_may_be_read(tmp_path, workspace):
    write(tmp_path / "Sales_2024.csv")
    write(tmp_path / "secret.pem")
    assert (
        f"Did you mean {tmp_path / 'Sales_2024.csv'}?" in failure(workspace.gate.open, tmp_path / "sales.csv").message
    )
    assert failure(workspace.gate.open, tmp_path / "secret.csv").message.endswith("holds Sales_2024.csv.")
    assert "is a folder" in failure(workspace.gate.open, tmp_path).message


def test_pipe_and_link_loop_do_not_hang(tmp_path, workspace):
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "loop.csv").symlink_to(tmp_path / "loop.csv")
    for name in ("pipe.csv", "loop.csv"):
        assert "not a regular file" in failure(workspace.gate.open, tmp_path / name).message
    assert workspace.gate.list_folder(tmp_path) == []


@pytest.mark.parametrize("swapped", ["data/sub", "data/sub/a.csv"])
@pytest.mark.parametrize("portable", [False, True])
def test_link_swapped_in_after_the_check_is_not_followed(tmp_path, make_workspace, monkeypatch, swapped, portable):
    path = write(tmp_path / "data/sub/a.csv")
    write(tmp_path / "outside/sub/a.csv", "secret")
    open_exactly = files._open_exactly

    def swap_then_open(resolved):
        (tmp_path / swapped).rename(tmp_path / "moved")
        (tmp_path / swapped).symlink_to(tmp_path / swapped.replace("data", "outside"))
        return open_exactly(resolved)

    monkeypatch.setattr(files, "_open_exactly", swap_then_open)
    if portable:
        monkeypatch.delattr(os, "O_PATH", raising=False)
    with pytest.raises(Error):
        read(make_workspace(data_dirs=(tmp_path / "data",)).gate, path)


def test_descriptors_are_read_only_and_independent(tmp_path, workspace):
    path = write(tmp_path / "a.csv")
    with workspace.gate.open(path) as first, workspace.gate.open(path) as second:
        assert os.read(first.descriptor, 9) == os.read(second.descriptor, 9) == b"a\n1\n"
        assert first.version == second.version
        with pytest.raises(OSError, match="Bad file descriptor"):
            os.write(first.descriptor, b"x")
