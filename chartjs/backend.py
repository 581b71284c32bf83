"""maturin's build backend, except that an sdist gets Chart.js too: making one does not run build.rs."""

import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    subprocess.run(["node", Path(__file__).with_name("fetch.mjs")], check=True)
    return maturin.build_sdist(sdist_directory, config_settings)


def __getattr__(hook: str) -> Any:
    return getattr(maturin, hook)
