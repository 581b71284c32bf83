"""The sdist and the wheel hold every file of the package, and Chart.js.

The real build backend, build.rs and packaging rules run on a copy of the sources in which the crate is an empty
program, so nothing of the extension is compiled.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BY_PRODUCTS = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd", "*.pdb", "*.dSYM", ".*", "node_modules")
EMPTY_CRATE = '[package]\nname = "empty"\nversion = "0.0.0"\nedition = "2024"\n[features]\npython = []\n'


def build(hook, source, environment):
    """Call a PEP 517 hook as an installer would."""
    system = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["build-system"]
    code = f"import sys; sys.path[:0] = {system['backend-path']}; import {system['build-backend']} as backend; "
    environment = environment | {
        "CARGO_TARGET_DIR": str(source / "target"),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), environment["PATH"]]),
    }
    (source / "dist").mkdir()
    subprocess.run([sys.executable, "-c", f"{code}backend.{hook}('dist')"], cwd=source, env=environment, check=True)
    (built,) = (source / "dist").iterdir()
    return built


def copy_sources(source):
    """What a fresh clone holds: no Chart.js."""
    for folder in ("python", "chartjs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=BY_PRODUCTS)
    shutil.rmtree(source / "python/pandas_mcp_core/chart/vendor", ignore_errors=True)
    for name in ("pyproject.toml", "build.rs", ".gitignore", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    # maturin takes no scripts beside a program.
    project = source / "pyproject.toml"
    project.write_bytes(project.read_bytes().replace(b"[project.scripts]", b"[tool.unused]"))
    (source / "Cargo.toml").write_text(EMPTY_CRATE)
    (source / "src").mkdir()
    (source / "src/main.rs").write_text("fn main() {}\n")
    # .gitignore counts only where the sources are tracked.
    subprocess.run(["git", "init", "--quiet"], cwd=source, check=True)
    subprocess.run(["git", "add", "."], cwd=source, check=True)
    return source


def assert_complete(wheel, source):
    package = source / "python"
    expected = {path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file()}
    assert {"pandas_mcp_core/chart/assets/page.html", "pandas_mcp_core/py.typed"} < expected
    pinned = json.loads((ROOT / "chartjs/package.json").read_bytes())["dependencies"]
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()
        library = archive.read("pandas_mcp_core/chart/vendor/chartjs.js").decode()
        licences = archive.read("pandas_mcp_core/chart/vendor/LICENSES.txt").decode()
    for name, version in pinned.items():
        assert f"{name} v{version}" in library.lower()
        assert f"{name}\n\nThe MIT License" in licences


@pytest.fixture
def source(tmp_path):
    return copy_sources(tmp_path / "source")


def test_a_wheel_from_a_clone_is_complete(source, real_environment):
    assert_complete(build("build_wheel", source, real_environment), source)


def test_a_wheel_from_the_sdist_is_complete_without_a_registry(source, tmp_path, real_environment):
    with tarfile.open(build("build_sdist", source, real_environment)) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (unpacked,) = (tmp_path / "unpacked").iterdir()
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "empty-cache")}
    assert_complete(build("build_wheel", unpacked, real_environment | offline), source)


def test_the_lock_file_pins_checksums_and_names_no_registry():
    _, *packages = json.loads((ROOT / "chartjs/package-lock.json").read_bytes())["packages"].values()
    assert packages
    assert all("integrity" in package and "resolved" not in package for package in packages)
