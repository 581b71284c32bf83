import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pandas_mcp_core import Error
from pandas_mcp_core.http.access import kept_token
from pandas_mcp_core.workspace.stored import Stored


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path)


def test_reading_makes_nothing(tmp_path):
    assert Stored(tmp_path / "config").read() == {"version": 1}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_it_is_private_and_made_so_again(tmp_path):
    token = kept_token(stored := Stored(tmp_path / "config"))
    assert [path.stat().st_mode & 0o777 for path in (stored.path.parent, stored.path)] == [0o700, 0o600]
    stored.path.chmod(0o644)
    assert (kept_token(stored), stored.path.stat().st_mode & 0o777) == (token, 0o600)


def test_other_keys_are_kept(stored):
    stored.path.write_text('{"version": 1, "sources": ["é"]}', encoding="utf-8-sig")
    token = kept_token(stored)
    assert json.loads(stored.path.read_text()) == {"version": 1, "sources": ["é"], "token": token}


def test_simultaneous_writers_lose_nothing(tmp_path):
    def write(number):
        token = kept_token(Stored(tmp_path))
        with Stored(tmp_path).editing() as kept:
            kept["numbers"] = [*kept.get("numbers", []), number]
        return token

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(write, range(16)))) == 1
    assert sorted(Stored(tmp_path).read()["numbers"]) == list(range(16))


def test_a_failed_write_leaves_the_old_file(stored, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    token = kept_token(stored)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(Error, match="No space"), stored.editing() as kept:
        kept["token"] = "another"
    assert (kept_token(stored), list(stored.path.parent.glob("*.part"))) == (token, [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *[("", "not JSON"), ("{", "not JSON"), ("[]", "version"), ('{"version": 2}', "newer release")],
        *[(json.dumps({"version": 1, "token": token}), '"token"') for token in ("", None, 5)],
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(stored, text, words):
    stored.path.write_text(text)
    with pytest.raises(Error, match=words):
        kept_token(stored)
    assert stored.path.read_text() == text
