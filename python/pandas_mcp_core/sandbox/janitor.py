"""Removing scratch folders, whatever their code left in them and however the server ends.

Run as a script, this waits for its standard input to close, which it does even when the server is killed, and then
removes the folder that it was given. It therefore imports only the standard library.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

# Workers end a moment after the server does, and may write until then.
ATTEMPTS = 20
PAUSE_SECONDS = 0.1


def remove_tree(root: Path) -> None:
    """Folders are moved up to the root and emptied there, so no depth or mode can stop this. Links are not followed."""
    pending = [root]
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                path = Path(entry)
                if entry.is_dir(follow_symlinks=False):
                    path.chmod(0o700)
                    pending.append(path if folder == root else path.rename(root / os.urandom(8).hex()))
                else:
                    path.unlink()
            if folder != root:
                folder.rmdir()
    with suppress(OSError):
        root.rmdir()


def main() -> None:
    root = Path(sys.argv[1])
    sys.stdin.buffer.read()
    for _ in range(ATTEMPTS):
        remove_tree(root)
        if not root.exists():
            return
        time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    main()
