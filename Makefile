# Needs Python 3.11 or later, Rust and a C compiler. Everything else is installed into $(VENV).

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

# One build folder for every checkout, and one profile for the extension and the Rust tests.
export CARGO_TARGET_DIR ?= $(HOME)/.cache/pandas-mcp-server/target
export PYO3_BUILD_EXTENSION_MODULE := 1
export VIRTUAL_ENV := $(abspath $(VENV))
export PATH := $(BIN):$(HOME)/.cargo/bin:$(PATH)

.PHONY: help demo test lint format bench install browser

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  %-8s %s\n", $$1, $$2 }' Makefile

demo: install ## Analyse the shop data in examples/ through an MCP client
	$(BIN)/python examples/demo.py

test: install browser ## Run the Rust and Python tests
	cargo test --release --locked --features python --lib
	$(BIN)/python -m mypy.stubtest pandas_mcp_core._core
	$(BIN)/pytest -q

lint: $(VENV)/.ready ## Check formatting, lints and types
	cargo fmt --check
	cargo clippy --release --locked --features python --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

format: $(VENV)/.ready ## Format all code
	cargo fmt
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

bench: install ## Time this package beside polars, DuckDB and pandas; ARGS="--seed 2" passes options
	$(BIN)/python benches/run.py $(ARGS)

install: $(VENV)/.ready ## Build the extension and install the package in place
	@command -v cargo >/dev/null || { echo "Rust is needed: see https://rustup.rs"; exit 1; }
	$(BIN)/maturin develop --release --locked --uv

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --system-certs --requirements pyproject.toml --group dev
	touch $@

# The chart tests drive Chromium: the one on PATH, else the system's package for root, else Playwright's own.
browser: $(VENV)/.ready
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium
