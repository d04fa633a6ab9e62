"""What a file or folder is that was given to the window, where its name does not tell."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from codegen.storage.files import load_drawing
from groundwork.errors import UserError
from ide.workflows.own_code.selecting import is_code
from ide.workflows.own_code.source_files import Sources, list_sources
from tracer.formats.registry import Found, find_trace


def contents_of(paths: Sequence[Path], trace_first: bool = False) -> Sources | Found | None:
    """Sources, another tool's trace, or None for a drawing. A folder that holds both stands for its sources."""
    if trace_first:
        return find_trace(paths[0])
    if code := [path for path in paths if path.is_dir() or is_code(path)]:
        try:
            return list_sources(code)
        except UserError as no_sources:
            try:
                return find_trace(paths[0])
            except UserError as no_trace:
                raise (no_sources if no_trace.findings[0].kind == "unknown_format" else no_trace) from None
    try:
        return find_trace(paths[0])
    except UserError:
        with suppress(UserError):
            load_drawing(paths[0])
            return None
        raise
