"""Windows, the transfers through them, and their synchronisation."""

from tracer.monitor.calls.call import DATA, Call
from tracer.trace import EventClass, State

_MEET = "rl_meet(&call);"
_TARGET = "int target, MPI_Aint place, COUNT targetcount, MPI_Datatype targettype"
_ORIGIN = "const void *buf, COUNT count, MPI_Datatype type"
_PUT, _GET = f"rl_move(&call, RL_PUT, target, {DATA});", f"rl_move(&call, RL_GET, target, {DATA});"
_ONE = "rl_data_of(1, type)"


def _creation(name: str, parameters: str) -> Call:
    after = "rl_define(&rl_windows, (uintptr_t)*made, comm, call.on);"
    return Call(name, State.MANAGEMENT, EventClass.ONE_SIDED, f"{parameters}, MPI_Win *made", _MEET, after)


def _transfer(name: str, parameters: str, before: str) -> Call:
    return Call(name, State.ONE_SIDED, EventClass.ONE_SIDED, f"{parameters}, MPI_Win win", before)


def _synchronisation(name: str, parameters: str = "", before: str = "") -> Call:
    listed = f"{parameters}, MPI_Win win".removeprefix(", ")
    return Call(f"MPI_Win_{name}", State.ONE_SIDED, EventClass.SYNCHRONISATION, listed, before)


_ALLOCATION = "MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base"
_TRANSFERS = [
    _transfer("MPI_Put", f"{_ORIGIN}, {_TARGET}", _PUT),
    _transfer("MPI_Get", f"{_ORIGIN.removeprefix('const ')}, {_TARGET}", _GET),
    _transfer("MPI_Accumulate", f"{_ORIGIN}, {_TARGET}, MPI_Op op", _PUT),
    _transfer(
        "MPI_Get_accumulate",
        f"{_ORIGIN}, void *recvbuf, COUNT recvcount, MPI_Datatype recvtype, {_TARGET}, MPI_Op op",
        f"rl_move(&call, RL_GET, target, rl_data_of(recvcount, recvtype));if (op != MPI_NO_OP) {_PUT}",
    ),
]

CALLS = [
    _creation("MPI_Win_create", "void *base, MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm"),
    _creation("MPI_Win_allocate", _ALLOCATION),
    _creation("MPI_Win_allocate_shared", _ALLOCATION),
    _creation("MPI_Win_create_dynamic", "MPI_Info info, MPI_Comm comm"),
    Call(
        "MPI_Win_free",
        State.MANAGEMENT,
        EventClass.ONE_SIDED,
        "MPI_Win *freed",
        "if (freed) rl_meet_to_close(&call, &rl_windows, (uintptr_t)*freed);",
    ),
    *_TRANSFERS,
    *(call.nonblocking(f"MPI_R{call.name[4:].lower()}") for call in _TRANSFERS),
    _transfer(
        "MPI_Fetch_and_op",
        "const void *buf, void *recvbuf, MPI_Datatype type, int target, MPI_Aint place, MPI_Op op",
        f"{_GET}if (op != MPI_NO_OP) {_PUT}".replace(DATA, _ONE),
    ),
    _transfer(
        "MPI_Compare_and_swap",
        "const void *buf, const void *expected, void *recvbuf, MPI_Datatype type, int target, MPI_Aint place",
        (_GET + _PUT).replace(DATA, _ONE),
    ),
    _synchronisation("fence", "int promises", _MEET),
    _synchronisation("lock", "int kind, int target, int promises"),
    _synchronisation("lock_all", "int promises"),
    *(_synchronisation(name, "int target") for name in ("unlock", "flush", "flush_local")),
    *(_synchronisation(name, "MPI_Group group, int promises") for name in ("post", "start")),
    *map(_synchronisation, ("unlock_all", "flush_all", "flush_local_all", "complete", "wait", "sync")),
    Call("MPI_Win_test", State.ONE_SIDED, EventClass.SYNCHRONISATION, "MPI_Win win, int *flag", found="*flag"),
]
