"""Collectives: blocking, among neighbours, and nonblocking."""

from tracer.monitor.calls.call import DATA, Call
from tracer.trace import EventClass, State


def _collective(name: str, parameters: str, given: str, got: str) -> Call:
    root = "root" if "int root" in parameters else "MPI_PROC_NULL"
    op = "op" if "MPI_Op" in parameters else "MPI_OP_NULL"
    before = f"rl_collective(&call, {root}, {op}, {given}, {got});"
    return Call(name, State.COLLECTIVE, EventClass.COLLECTIVE, f"{parameters}, MPI_Comm comm", before)


def _at_root(data: str) -> str:
    return f"rl_is_root(&call, root) ? {data} : RL_NO_DATA"


def _served(data: str) -> str:
    return f"rl_is_served(&call, root) ? {data} : RL_NO_DATA"


def _in_place(buffer: str, data: str, otherwise: str) -> str:
    return f"({buffer} == MPI_IN_PLACE ? {data} : {otherwise})"


def _each(data: str) -> str:
    return f"rl_times(call.on->peers, {data})"


_GIVE = "const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype"
_GET = ", void *recvbuf, COUNT recvcount, MPI_Datatype recvtype"
_GIVE_V = "const void *sendbuf, const COUNT *sendcounts, const OFFSET *sendoffsets, MPI_Datatype sendtype"
_GET_V = ", void *recvbuf, const COUNT *recvcounts, const OFFSET *recvoffsets, MPI_Datatype recvtype"
_REDUCE = "const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype type, MPI_Op op"
_ROOT = ", int root"

_GIVEN, _GOT = "rl_data_of(sendcount, sendtype)", "rl_data_of(recvcount, recvtype)"
_GIVEN_V = "rl_all_data(call.on->peers, RL_COUNTS(sendcounts), sendtype)"
_GOT_V = "rl_all_data(call.on->peers, RL_COUNTS(recvcounts), recvtype)"
_GIVEN_W = "rl_mixed_data(call.on->peers, RL_COUNTS(sendcounts), sendtype)"
_GOT_W = "rl_mixed_data(call.on->peers, RL_COUNTS(recvcounts), recvtype)"
_BLOCK = _in_place("sendbuf", _GOT, _GIVEN)
_BLOCK_V = _in_place("sendbuf", "rl_own_data(&call, RL_COUNTS(recvcounts), recvtype)", _GIVEN)
_SHARE_V = _in_place("recvbuf", "rl_own_data(&call, RL_COUNTS(sendcounts), sendtype)", _GOT)

_BLOCKING = [
    Call("MPI_Barrier", State.COLLECTIVE, EventClass.SYNCHRONISATION, "MPI_Comm comm", "rl_meet(&call);"),
    _collective(
        "MPI_Bcast",
        "void *buf, COUNT count, MPI_Datatype type" + _ROOT,
        _at_root(DATA),
        f"rl_is_root(&call, root) ? RL_NO_DATA : {_served(DATA)}",
    ),
    _collective("MPI_Reduce", _REDUCE + _ROOT, _served(DATA), _at_root(DATA)),
    _collective("MPI_Allreduce", _REDUCE, DATA, DATA),
    _collective("MPI_Scan", _REDUCE, DATA, DATA),
    _collective("MPI_Exscan", _REDUCE, DATA, f"call.on->rank ? {DATA} : RL_NO_DATA"),
    _collective("MPI_Reduce_scatter_block", _REDUCE, f"rl_times(call.on->size, {DATA})", DATA),
    _collective(
        "MPI_Reduce_scatter",
        _REDUCE.replace("COUNT count", "const COUNT *counts"),
        "rl_all_data(call.on->size, RL_COUNTS(counts), type)",
        "rl_own_data(&call, RL_COUNTS(counts), type)",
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


def _among_neighbours(name: str, parameters: str, given: str, got: str) -> Call:
    return _collective(name, parameters, given.replace("peers", "targets"), got.replace("peers", "sources"))


_NEIGHBOURS = [
    _among_neighbours("MPI_Neighbor_allgather", _GIVE + _GET, _GIVEN, _each(_GOT)),
    _among_neighbours("MPI_Neighbor_allgatherv", _GIVE + _GET_V, _GIVEN, _GOT_V),
    _among_neighbours("MPI_Neighbor_alltoall", _GIVE + _GET, _each(_GIVEN), _each(_GOT)),
    _among_neighbours("MPI_Neighbor_alltoallv", _GIVE_V + _GET_V, _GIVEN_V, _GOT_V),
    _among_neighbours(
        "MPI_Neighbor_alltoallw",
        (_GIVE_V + _GET_V).replace("MPI_Datatype ", "const MPI_Datatype *").replace("OFFSET", "MPI_Aint"),
        _GIVEN_W,
        _GOT_W,
    ),
]

CALLS = [twin for call in (*_BLOCKING, *_NEIGHBOURS) for twin in (call, call.nonblocking())]
