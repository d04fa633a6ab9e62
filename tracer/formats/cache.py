"""Converted traces, kept in the user's cache folder. The cache is a convenience: a fault in it is never in the way."""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE
from groundwork.progress import Progress
from tracer.formats.registry import Found
from tracer.runs import RunFolder
from tracer.store import load_trace, save_trace
from tracer.trace import Trace

MOST_BYTES = 2048 * MEBIBYTE
MOST_TRACES = 100


def cache_folder() -> Path:
    return user_cache_path("rankloom", appauthor=False) / "imported"


def converted(found: Found, progress: Progress) -> Trace:
    key = _key(found)
    entry = cache_folder() / key
    with suppress(UserError, OSError):
        if RunFolder(entry).trace.is_dir():
            progress.report(f"Opening {found.path.name}")
            trace = load_trace(entry)
            with suppress(OSError):
                os.utime(entry, ns=(time.time_ns(),) * 2)
            return trace
    trace = found.read(progress)
    progress.raise_if_cancelled()
    if key == _key(found):  # else it is still being written
        progress.report("Keeping the converted trace", 0.98)
        try:
            save_trace(trace, entry)
        except UserError:
            shutil.rmtree(entry, ignore_errors=True)
        with suppress(OSError):
            _prune()
    return trace


def _key(found: Found) -> str:
    """It changes with the readers, and with any file that they read."""
    digest = hashlib.sha256(_readers_digest() + os.fsencode(found.path.name))
    with suppress(OSError):  # the reader will tell
        for path in (found.path, *sorted(found.reader.companions(found.path))):
            digest.update(os.fsencode(os.path.realpath(path)))
            with suppress(OSError):
                status = path.stat()
                digest.update(repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)).encode())
    return digest.hexdigest()[:32]


@cache
def _readers_digest() -> bytes:
    """Of all the tracer's Python, since the readers use its matching and its table of calls."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def _prune() -> None:
    """Those that were opened longest ago go first."""
    total = 0
    entries = sorted(cache_folder().iterdir(), key=lambda entry: -entry.stat().st_mtime_ns)
    for place, entry in enumerate(entries):
        size = sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
        if place >= MOST_TRACES or total + size > MOST_BYTES:
            shutil.rmtree(entry, ignore_errors=True)
        else:
            total += size
