"""Making and freeing communicators and topologies, and the other calls of management."""

from dataclasses import replace

from tracer.monitor.calls.call import Call
from tracer.trace import EventClass, State

_CLASS = EventClass.MANAGEMENT


def _defined(alike: str = "*made", parent: str = "call.on") -> str:
    return f"rl_define(&rl_communicators, (uintptr_t)*made, {alike}, {parent});"


def _creation(name: str, *parameters: str) -> Call:
    listed = ", ".join(("MPI_Comm comm", *parameters, "MPI_Comm *made"))
    return Call(name, State.MANAGEMENT, _CLASS, listed, "rl_meet(&call);", _defined())


def _nonblocking(name: str, *parameters: str, since: int = 3) -> Call:
    call = _creation(name, *parameters).nonblocking(name)
    return replace(call, after=call.after + _defined("comm"), since=since)


def _freeing(name: str) -> Call:
    forget = "if (freed) rl_forget(&rl_communicators, (uintptr_t)*freed);"
    return Call(name, State.MANAGEMENT, _CLASS, "MPI_Comm *freed", always=forget)


CALLS = [
    _creation("MPI_Comm_dup"),
    _creation("MPI_Comm_dup_with_info", "MPI_Info info"),
    _creation("MPI_Comm_split", "int color, int key"),
    _creation("MPI_Comm_split_type", "int kind, int key, MPI_Info info"),
    _creation("MPI_Comm_create", "MPI_Group group"),
    replace(_creation("MPI_Comm_create_group", "MPI_Group group, int tag"), before=""),  # only the group calls it
    _creation("MPI_Cart_create", "int ndims, const int *dims, const int *periods, int reorder"),
    _creation("MPI_Cart_sub", "const int *remain"),
    _creation("MPI_Graph_create", "int nodes, const int *index, const int *edges, int reorder"),
    _creation(
        "MPI_Dist_graph_create",
        "int n, const int *sources, const int *degrees, const int *targets, const int *weights",
        "MPI_Info info, int reorder",
    ),
    _creation(
        "MPI_Dist_graph_create_adjacent",
        "int indegree, const int *sources, const int *inweights",
        "int outdegree, const int *targets, const int *outweights, MPI_Info info, int reorder",
    ),
    # Its two sides start from different communicators.
    replace(
        _creation("MPI_Intercomm_create", "int leader, MPI_Comm bridge, int remote, int tag"),
        after=_defined(parent="NULL"),
    ),
    _creation("MPI_Intercomm_merge", "int high"),
    _nonblocking("MPI_Comm_idup"),
    _nonblocking("MPI_Comm_idup_with_info", "MPI_Info info", since=4),
    _freeing("MPI_Comm_free"),
    _freeing("MPI_Comm_disconnect"),
    Call("MPI_Buffer_detach", State.WAIT, _CLASS, "void *address, COUNT *size"),
    Call(
        "MPI_Type_free", State.MANAGEMENT, _CLASS, "MPI_Datatype *freed", always="rl_forget_types();", is_recorded=False
    ),
    # MPICH's returns, and the process is killed a little later. The call is left open all the same.
    Call(
        "MPI_Abort",
        State.MANAGEMENT,
        None,
        "MPI_Comm aborted, int code",
        "rl_enter(&call);rl_flush();",
        cleanup="call.entered = 0, rl_port.recording = 0;",
    ),
]
