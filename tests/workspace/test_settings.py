import argparse
import os
from pathlib import Path

import psutil
import pytest

from pandas_mcp_core import Error
from pandas_mcp_core.workspace.settings import OPTIONS, Settings, add_flags, load_settings


def load(*flags, **variables):
    parser = argparse.ArgumentParser()
    add_flags(parser)
    environment = {f"PANDAS_MCP_{name}": str(value) for name, value in variables.items()}
    return load_settings(parser.parse_args(list(map(str, flags))), environment)


def test_defaults(home):
    settings = load()
    assert (settings.timeout, settings.max_reply_chars, settings.max_file_size) == (50, 40_000, 4 << 30)
    assert settings.memory_limit == psutil.virtual_memory().total // 2
    assert (settings.data_dirs, settings.blacklist, settings.charts_dir) == ((), (), None)
    assert settings.output_dir == home / "pandas-mcp-output"
    assert settings.config_dir.is_relative_to(home)
    assert settings.log_file.is_relative_to(home)


def test_every_variable_of_the_python_server_works(tmp_path):
    assert load(
        MAX_FILE_SIZE="104857600",
        ENABLE_CODE_EXECUTION="No",
        ENABLE_CHART_GENERATION="OFF",
        BLACKLIST="os., eval( ,",
        CHARTS_DIR=tmp_path,
        LOG_LEVEL="debug",
        LOG_FILE=tmp_path / "a.log",
        LOG_MAX_BYTES="1000",
        LOG_BACKUP_COUNT="7",
        ENABLE_MEMORY_MONITORING="0",
        MEMORY_WARNING_THRESHOLD="250",
    ) == Settings(
        max_file_size=100 << 20,
        enable_code_execution=False,
        enable_chart_generation=False,
        blacklist=("os.", "eval("),
        charts_dir=tmp_path,
        log_level="DEBUG",
        log_file=tmp_path / "a.log",
        log_max_bytes=1000,
        log_backup_count=7,
        enable_memory_monitoring=False,
        memory_warning_threshold=250 << 20,
    )


@pytest.mark.parametrize("option", OPTIONS, ids=lambda option: option.name)
def test_flag_and_variable_agree(option, tmp_path):
    metavar = option.kind.metavar
    samples = dict.fromkeys(("FOLDER", "FILE"), str(tmp_path)) | dict.fromkeys(("ORIGIN", "URL"), "https://a.example")
    text = metavar.split("|")[-1] if "|" in metavar else samples.get(metavar, "2000")
    assert load(option.flag, text) == load(**{option.name.upper(): text}) != load()


def test_flag_wins_even_over_a_bad_variable():
    assert load("--timeout", "2.5", TIMEOUT="soon").timeout == 2.5


def test_blank_variable_is_unset():
    assert load(TIMEOUT=" ", DATA_DIR="", OUTPUT_DIR="") == load()


def test_several_data_folders(tmp_path, home):
    assert load("--data-dir", tmp_path, "--data-dir", "~").data_dirs == (tmp_path, home)
    assert load(DATA_DIR=f"{tmp_path}{os.pathsep}${{HOME}}{os.pathsep}").data_dirs == (tmp_path, home)


def test_relative_folders_are_fixed_at_start():
    assert load("--output-dir", "out").output_dir == Path.cwd() / "out"


@pytest.mark.parametrize(
    ("text", "size"),
    [("512MB", 512 << 20), ("1.5 gb", 3 << 29), ("2GiB", 2 << 30), ("10k", 10240), ("77", 77), ("77B", 77)],
)
def test_sizes(text, size):
    assert load("--memory-limit", text).memory_limit == size


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("TIMEOUT", text) for text in ("soon", "0", "-1", "nan", "inf")],
        *[("MAX_FILE_SIZE", text) for text in ("big", "0", "-5MB", "1,5GB", "9" * 400)],
        ("MAX_REPLY_CHARS", "10"),
        ("ENABLE_CODE_EXECUTION", "flase"),
        ("WORKER_START", "thread"),
        ("LOG_LEVEL", "loud"),
        ("DATA_DIR", "/no/such/folder"),
        ("DATA_DIR", os.pathsep),
    ],
)
def test_bad_value_is_named(name, text):
    with pytest.raises(Error, match=f"PANDAS_MCP_{name} must be .* not '{text[:20]}"):
        load(**{name: text})


def test_blank_data_folder_flag_does_not_open_everything():
    with pytest.raises(Error, match="--data-dir must be"):
        load("--data-dir", "")
