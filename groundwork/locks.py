"""A lock between processes, which the system frees when its holder dies."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Yields at once whether we hold it. On a file system that has no locks, everybody does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        held = True
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            held = not isinstance(error, BlockingIOError | PermissionError)
        yield held
