"""The table of wrapped MPI calls. The C wrappers are made from it, and the reader takes names and states from it."""

from binascii import crc_hqx
from dataclasses import dataclass

from tracer.trace import State


@dataclass(frozen=True)
class Call:
    """In `parameters`, COUNT and OFFSET stand for int, or for the wider types of the call's large (_c) variant."""

    name: str
    state: State
    parameters: str
    before: str = ""  # C, ahead of the real call
    after: str = ""  # C, if the real call took place
    cleanup: str = ""  # C, whether it did or not
    always: str = ""  # C, first of all, also where the call is not recorded

    @property
    def code(self) -> int:
        """What stands for the call in raw records. It comes from the name, so the table's order is free."""
        return crc_hqx(self.name.encode(), 0)


_OUT = "const void *buf, COUNT count, MPI_Datatype type, int dest, int tag, MPI_Comm comm"
_IN = "void *buf, COUNT count, MPI_Datatype type, int source, int tag, MPI_Comm comm"
_PROBE = "int source, int tag, MPI_Comm comm"
_MATCHED = "void *buf, COUNT count, MPI_Datatype type, MPI_Message *message"
_REQUEST, _STATUS = ", MPI_Request *request", ", MPI_Status *status"

_SEND = "rl_announce(&call, RL_SEND, dest, tag, rl_bytes(count, type));"
_POST = "uint64_t posted = rl_announce(&call, RL_POST, source, tag, 0);"
_EXCHANGE = _SEND + "uint64_t posted = rl_announce(&call, RL_POST, source, recvtag, 0);"
_LOOK = "rl_announce(&call, RL_PROBE, source, tag, 0);"
_OWN_STATUS = "status = rl_status(&call, status);"
_RECEIVED = "rl_received(&call, call.on, posted, status);"
_TAKE_PROBED = "rl_entry probed = rl_take_probed(message);"
_MODES = ("send", "bsend", "ssend", "rsend")

_POINT_TO_POINT = [
    *(Call(f"MPI_{mode.title()}", State.SEND, _OUT, _SEND) for mode in _MODES),
    *(Call(f"MPI_I{mode}", State.SEND, _OUT + _REQUEST, _SEND) for mode in _MODES),
    *(
        Call(
            f"MPI_{mode.title()}_init",
            State.MANAGEMENT,
            _OUT + _REQUEST,
            after="rl_persist(&call, *request, RL_SEND, dest, tag, rl_bytes(count, type));",
        )
        for mode in _MODES
    ),
    Call("MPI_Recv", State.RECEIVE, _IN + _STATUS, _OWN_STATUS + _POST, _RECEIVED),
    Call(
        "MPI_Irecv",
        State.RECEIVE,
        _IN + _REQUEST,
        _POST,
        "rl_expect(&call, &rl_requests, (uintptr_t)*request, posted);",
    ),
    Call(
        "MPI_Recv_init", State.MANAGEMENT, _IN + _REQUEST, after="rl_persist(&call, *request, RL_POST, source, tag, 0);"
    ),
    Call(
        "MPI_Sendrecv",
        State.RECEIVE,
        "const void *buf, COUNT count, MPI_Datatype type, int dest, int tag, void *recvbuf, COUNT recvcount, "
        "MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm" + _STATUS,
        _OWN_STATUS + _EXCHANGE,
        _RECEIVED,
    ),
    Call(
        "MPI_Sendrecv_replace",
        State.RECEIVE,
        "void *buf, COUNT count, MPI_Datatype type, int dest, int tag, int source, int recvtag, MPI_Comm comm"
        + _STATUS,
        _OWN_STATUS + _EXCHANGE,
        _RECEIVED,
    ),
    Call("MPI_Probe", State.RECEIVE, _PROBE + _STATUS, _LOOK),
    Call("MPI_Iprobe", State.RECEIVE, _PROBE + ", int *flag" + _STATUS, _LOOK),
    Call(
        "MPI_Mprobe",
        State.RECEIVE,
        _PROBE + ", MPI_Message *message" + _STATUS,
        _OWN_STATUS + _LOOK,
        "rl_probe_matched(&call, *message, status);",
    ),
    Call(
        "MPI_Improbe",
        State.RECEIVE,
        _PROBE + ", int *flag, MPI_Message *message" + _STATUS,
        _OWN_STATUS + _LOOK,
        "if (*flag) rl_probe_matched(&call, *message, status);",
    ),
    Call(
        "MPI_Mrecv",
        State.RECEIVE,
        _MATCHED + _STATUS,
        _OWN_STATUS + _TAKE_PROBED,
        "rl_received(&call, probed.communicator, probed.posted, status);",
        "rl_release(probed.communicator);",
    ),
    Call("MPI_Imrecv", State.RECEIVE, _MATCHED + _REQUEST, _TAKE_PROBED, "rl_keep_request(probed, *request);"),
]


def _on_requests(name: str, parameters: str, before: str, after: str = "", state: State = State.WAIT) -> Call:
    opening = f"rl_batch batch;rl_open_batch(&batch, {'count' if 'int count' in parameters else 1}, requests);"
    return Call(name, state, parameters, opening + before, after, "rl_close_batch(&batch, requests);")


_ONE, _MANY = "MPI_Request *requests", "int count, MPI_Request *requests"
_STATUSES = ", MPI_Status *statuses"
_OWN_STATUSES = "statuses = rl_statuses(&batch, statuses);"
_ONE_DONE = "rl_completed(&call, &batch, 0, status);"
_ANY_DONE = "rl_completed(&call, &batch, *index, status);"
_ALL_DONE = "rl_completed_many(&call, &batch, count, NULL, statuses, result);"
_SOME_DONE = "rl_completed_many(&call, &batch, *done, indices, statuses, result);"
_START = "rl_start_requests(&call, batch.count, batch.entries);"

_REQUESTS = [
    _on_requests("MPI_Wait", _ONE + _STATUS, _OWN_STATUS, _ONE_DONE),
    _on_requests("MPI_Test", _ONE + ", int *flag" + _STATUS, _OWN_STATUS, "if (*flag) " + _ONE_DONE),
    _on_requests("MPI_Waitany", _MANY + ", int *index" + _STATUS, _OWN_STATUS, _ANY_DONE),
    _on_requests("MPI_Testany", _MANY + ", int *index, int *flag" + _STATUS, _OWN_STATUS, "if (*flag) " + _ANY_DONE),
    _on_requests("MPI_Waitall", _MANY + _STATUSES, _OWN_STATUSES, _ALL_DONE),
    _on_requests("MPI_Testall", _MANY + ", int *flag" + _STATUSES, _OWN_STATUSES, "if (*flag) " + _ALL_DONE),
    _on_requests("MPI_Waitsome", _MANY + ", int *done, int *indices" + _STATUSES, _OWN_STATUSES, _SOME_DONE),
    _on_requests("MPI_Testsome", _MANY + ", int *done, int *indices" + _STATUSES, _OWN_STATUSES, _SOME_DONE),
    _on_requests("MPI_Start", _ONE, _START, state=State.SEND),
    _on_requests("MPI_Startall", _MANY, _START, state=State.SEND),
    Call("MPI_Cancel", State.MANAGEMENT, "MPI_Request *request"),
    Call("MPI_Request_free", State.MANAGEMENT, "MPI_Request *request", always="rl_forget_request(request);"),
]


def _collective(name: str, parameters: str, sent: str, received: str) -> Call:
    root = "root" if "int root" in parameters else "MPI_PROC_NULL"
    before = f"rl_collective(&call, {root}, {sent}, {received});"
    return Call(name, State.COLLECTIVE, f"{parameters}, MPI_Comm comm".removeprefix(", "), before)


def _at_root(size: str) -> str:
    return f"rl_is_root(&call, root) ? {size} : 0"


def _served(size: str) -> str:
    return f"rl_is_served(&call, root) ? {size} : 0"


def _in_place(buffer: str, size: str, otherwise: str) -> str:
    return f"({buffer} == MPI_IN_PLACE ? {size} : {otherwise})"


def _each(size: str) -> str:
    return f"call.on->peers * {size}"


_GIVE = "const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype"
_GET = ", void *recvbuf, COUNT recvcount, MPI_Datatype recvtype"
_GIVE_V = "const void *sendbuf, const COUNT *sendcounts, const OFFSET *sendoffsets, MPI_Datatype sendtype"
_GET_V = ", void *recvbuf, const COUNT *recvcounts, const OFFSET *recvoffsets, MPI_Datatype recvtype"
_REDUCE = "const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype type, MPI_Op op"
_ROOT = ", int root"

_DATA, _GIVEN, _GOT = "rl_bytes(count, type)", "rl_bytes(sendcount, sendtype)", "rl_bytes(recvcount, recvtype)"
_GIVEN_V = "rl_sum_bytes(call.on->peers, RL_COUNTS(sendcounts), sendtype)"
_GOT_V = "rl_sum_bytes(call.on->peers, RL_COUNTS(recvcounts), recvtype)"
_GIVEN_W = "rl_sum_mixed_bytes(call.on->peers, RL_COUNTS(sendcounts), sendtype)"
_GOT_W = "rl_sum_mixed_bytes(call.on->peers, RL_COUNTS(recvcounts), recvtype)"
_BLOCK = _in_place("sendbuf", _GOT, _GIVEN)
_BLOCK_V = _in_place("sendbuf", "rl_own_bytes(&call, RL_COUNTS(recvcounts), recvtype)", _GIVEN)
_SHARE_V = _in_place("recvbuf", "rl_own_bytes(&call, RL_COUNTS(sendcounts), sendtype)", _GOT)

_COLLECTIVES = [
    _collective("MPI_Barrier", "", "0", "0"),
    _collective(
        "MPI_Bcast",
        "void *buf, COUNT count, MPI_Datatype type" + _ROOT,
        _at_root(_DATA),
        f"rl_is_root(&call, root) ? 0 : {_served(_DATA)}",
    ),
    _collective("MPI_Reduce", _REDUCE + _ROOT, _served(_DATA), _at_root(_DATA)),
    _collective("MPI_Allreduce", _REDUCE, _DATA, _DATA),
    _collective("MPI_Scan", _REDUCE, _DATA, _DATA),
    _collective("MPI_Exscan", _REDUCE, _DATA, f"call.on->rank ? {_DATA} : 0"),
    _collective("MPI_Reduce_scatter_block", _REDUCE, f"call.on->size * {_DATA}", _DATA),
    _collective(
        "MPI_Reduce_scatter",
        _REDUCE.replace("COUNT count", "const COUNT *counts"),
        "rl_sum_bytes(call.on->size, RL_COUNTS(counts), type)",
        "rl_own_bytes(&call, RL_COUNTS(counts), type)",
    ),
    _collective("MPI_Gather", _GIVE + _GET + _ROOT, _served(_BLOCK), _at_root(_each(_GOT))),
    _collective("MPI_Gatherv", _GIVE + _GET_V + _ROOT, _served(_BLOCK_V), _at_root(_GOT_V)),
    _collective(
        "MPI_Scatter", _GIVE + _GET + _ROOT, _at_root(_each(_GIVEN)), _served(_in_place("recvbuf", _GIVEN, _GOT))
    ),
    _collective("MPI_Scatterv", _GIVE_V + _GET + _ROOT, _at_root(_GIVEN_V), _served(_SHARE_V)),
    _collective("MPI_Allgather", _GIVE + _GET, _BLOCK, _each(_GOT)),
    _collective("MPI_Allgatherv", _GIVE + _GET_V, _BLOCK_V, _GOT_V),
    _collective("MPI_Alltoall", _GIVE + _GET, _each(_BLOCK), _each(_GOT)),
    _collective("MPI_Alltoallv", _GIVE_V + _GET_V, _in_place("sendbuf", _GOT_V, _GIVEN_V), _GOT_V),
    _collective(
        "MPI_Alltoallw",
        (_GIVE_V + _GET_V).replace("MPI_Datatype ", "const MPI_Datatype *"),
        _in_place("sendbuf", _GOT_W, _GIVEN_W),
        _GOT_W,
    ),
]


def _creation(name: str, *parameters: str, parent: str = "call.on") -> Call:
    listed = ", ".join(("MPI_Comm comm", *parameters, "MPI_Comm *made"))
    return Call(name, State.MANAGEMENT, listed, after=f"rl_define(call.stream, *made, *made, {parent});")


_FLUSH = "rl_enter(&call);rl_port_flush();"

_MANAGEMENT = [
    _creation("MPI_Comm_dup"),
    _creation("MPI_Comm_dup_with_info", "MPI_Info info"),
    _creation("MPI_Comm_split", "int color, int key"),
    _creation("MPI_Comm_split_type", "int kind, int key, MPI_Info info"),
    _creation("MPI_Comm_create", "MPI_Group group"),
    _creation("MPI_Comm_create_group", "MPI_Group group, int tag"),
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
    _creation("MPI_Intercomm_create", "int leader, MPI_Comm bridge, int remote, int tag", parent="NULL"),
    _creation("MPI_Intercomm_merge", "int high"),
    Call(
        "MPI_Comm_idup",
        State.MANAGEMENT,
        "MPI_Comm comm, MPI_Comm *made" + _REQUEST,
        after="rl_define(call.stream, *made, comm, call.on);",
    ),
    Call("MPI_Comm_free", State.MANAGEMENT, "MPI_Comm *freed", always="rl_forget_communicator(freed);"),
    Call("MPI_Comm_disconnect", State.MANAGEMENT, "MPI_Comm *freed", always="rl_forget_communicator(freed);"),
    # MPICH's returns, and the process is killed a little later. The call is left open all the same.
    Call("MPI_Abort", State.MANAGEMENT, "MPI_Comm aborted, int code", _FLUSH, cleanup="return result;"),
]

CALLS = (*_POINT_TO_POINT, *_REQUESTS, *_COLLECTIVES, *_MANAGEMENT)
