"""`python cli.py` does what the installed `pandas-mcp-cli` command does."""

import sys
from pathlib import Path

try:
    from pandas_mcp_core.cli import main
except ImportError as error:
    sys.exit(
        f"pandas-mcp-server is not installed for this Python ({error}). With Python 3.11 or later and Rust, run:\n"
        f'    "{sys.executable}" -m pip install "{Path(__file__).resolve().parent}"'
    )

if __name__ == "__main__":
    sys.exit(main())
