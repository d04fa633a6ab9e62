"""MPI-IO."""

from collections.abc import Iterator

from tracer.monitor.calls.call import DATA, STATUS, Call
from tracer.trace import EventClass, State

_MEET = "rl_meet(&call);"


def _call(name: str, parameters: str, before: str = "", after: str = "") -> Call:
    return Call(f"MPI_File_{name}", State.IO, EventClass.IO, parameters, before, after)


def _accesses(verb: str, buffer: str) -> Iterator[Call]:
    for manner in ("", "_at", "_shared", "_all", "_at_all", "_ordered"):
        together = manner.endswith(("_all", "_ordered"))
        offset = "MPI_Offset offset, " if "_at" in manner else ""
        parameters = f"MPI_File file, {offset}{buffer}, COUNT count, MPI_Datatype type"
        before = f"{_MEET if together else ''}rl_move(&call, RL_{verb.upper()}, MPI_PROC_NULL, {DATA});"
        yield (blocking := _call(verb + manner, parameters + STATUS, before))
        if manner != "_ordered":
            yield blocking.nonblocking(f"MPI_File_i{verb}{manner}")
        if together:
            yield _call(f"{verb}{manner}_begin", parameters, before)
            yield _call(f"{verb}{manner}_end", f"MPI_File file, {buffer}{STATUS}")


CALLS = [
    _call(
        "open",
        "MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *made",
        _MEET,
        "rl_define(&rl_files, (uintptr_t)*made, comm, call.on);",
    ),
    _call("close", "MPI_File *freed", "if (freed) rl_meet_to_close(&call, &rl_files, (uintptr_t)*freed);"),
    _call("delete", "const char *name, MPI_Info info"),
    _call("set_size", "MPI_File file, MPI_Offset size", _MEET),
    _call("preallocate", "MPI_File file, MPI_Offset size", _MEET),
    _call(
        "set_view",
        "MPI_File file, MPI_Offset offset, MPI_Datatype type, MPI_Datatype layout, const char *form, MPI_Info info",
        _MEET,
    ),
    _call("sync", "MPI_File file", _MEET),
    _call("seek", "MPI_File file, MPI_Offset offset, int whence"),
    _call("seek_shared", "MPI_File file, MPI_Offset offset, int whence", _MEET),
    *_accesses("read", "void *buf"),
    *_accesses("write", "const void *buf"),
]
