"""Sends, receives and probes."""

from dataclasses import replace
from functools import partial

from tracer.monitor.calls.call import DATA, OWN_STATUS, REQUEST, STATUS, Call
from tracer.trace import EventClass, SendMode, State

_CLASS = EventClass.POINT_TO_POINT
_MODES = {
    "Send": SendMode.STANDARD,
    "Ssend": SendMode.SYNCHRONOUS,
    "Bsend": SendMode.BUFFERED,
    "Rsend": SendMode.READY,
}
_OUT = "const void *buf, COUNT count, MPI_Datatype type, int dest, int tag, MPI_Comm comm"
_IN = "void *buf, COUNT count, MPI_Datatype type, int source, int tag, MPI_Comm comm"
_PROBE = "int source, int tag, MPI_Comm comm"
_MATCHED = "void *buf, COUNT count, MPI_Datatype type, MPI_Message *message"

_LOOK = "rl_expect(&call, RL_PROBE, source, tag, RL_NO_DATA);"
_FOUND = "rl_arrived(&call, RL_FOUND, status);"
_TAKEN = "rl_probe_matched(&call, source, tag, *message, status);"
_FETCH = f"rl_batch batch;rl_open_fetch(&call, &batch, message, {DATA});rl_await(&call, &batch);"
_NO_REQUEST = "&(MPI_Request){MPI_REQUEST_NULL}"


def _mode(mode: SendMode) -> str:
    return f"(rl_strict ? {SendMode.SYNCHRONOUS} : {mode})" if mode is SendMode.STANDARD else str(mode)


def _strict(mode: SendMode, name: str) -> str:
    return name if mode is SendMode.STANDARD else ""


def _send(mode: str) -> str:
    return f"rl_send(&call, {mode}, dest, tag, {DATA});"


def _receiving(name: str, parameters: str, tag: str, room: str, sending: str = "") -> Call:
    before = f"{OWN_STATUS}{sending}rl_expect(&call, RL_POST, source, {tag}, {room});"
    return Call(name, State.RECEIVE, _CLASS, parameters + STATUS, before, "rl_arrived(&call, RL_RECEIVED, status);")


def _persistent(name: str, parameters: str, what: str, mode: str, peer: str) -> Call:
    after = f"rl_persist(&call, request, {what}, {mode}, {peer}, tag, {DATA});"
    return Call(f"MPI_{name}_init", State.MANAGEMENT, _CLASS, parameters + REQUEST, after=after)


_other = partial(Call, state=State.RECEIVE, event_class=_CLASS)

_BLOCKING = [
    *(
        Call(f"MPI_{name}", State.SEND, _CLASS, _OUT, _send(_mode(mode)), strict=_strict(mode, "MPI_Ssend"))
        for name, mode in _MODES.items()
    ),
    _receiving("MPI_Recv", _IN, "tag", DATA),
]
_EXCHANGES = [
    _receiving(
        "MPI_Sendrecv",
        "const void *buf, COUNT count, MPI_Datatype type, int dest, int tag, void *recvbuf, COUNT recvcount, "
        "MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm",
        "recvtag",
        "rl_data_of(recvcount, recvtype)",
        _send(str(SendMode.STANDARD)),
    ),
    _receiving(
        "MPI_Sendrecv_replace",
        "void *buf, COUNT count, MPI_Datatype type, int dest, int tag, int source, int recvtag, MPI_Comm comm",
        "recvtag",
        DATA,
        _send(str(SendMode.STANDARD)),
    ),
]

CALLS = [
    *_BLOCKING,
    *(call.nonblocking() for call in _BLOCKING),
    *_EXCHANGES,
    *(replace(call.nonblocking(), since=4) for call in _EXCHANGES),
    *(
        replace(_persistent(name, _OUT, "RL_SEND", _mode(mode), "dest"), strict=_strict(mode, "MPI_Ssend_init"))
        for name, mode in _MODES.items()
    ),
    _persistent("Recv", _IN, "RL_POST", "0", "source"),
    _other("MPI_Probe", parameters=_PROBE + STATUS, before=OWN_STATUS + _LOOK, after=_FOUND),
    _other(
        "MPI_Iprobe", parameters=f"{_PROBE}, int *flag{STATUS}", before=OWN_STATUS, found="*flag", after=_LOOK + _FOUND
    ),
    _other("MPI_Mprobe", parameters=f"{_PROBE}, MPI_Message *message{STATUS}", before=OWN_STATUS + _LOOK, after=_TAKEN),
    _other(
        "MPI_Improbe",
        parameters=f"{_PROBE}, int *flag, MPI_Message *message{STATUS}",
        before=OWN_STATUS,
        found="*flag",
        after=_LOOK + _TAKEN,
    ),
    _other(
        "MPI_Mrecv",
        parameters=_MATCHED + STATUS,
        before=OWN_STATUS + _FETCH,
        after="rl_completed(&call, &batch, 0, status);",
        cleanup=f"rl_close_batch(&batch, {_NO_REQUEST});",
    ),
    _other(
        "MPI_Imrecv",
        parameters=_MATCHED + REQUEST,
        before=_FETCH,
        cleanup=f"rl_close_batch(&batch, result == MPI_SUCCESS ? request : {_NO_REQUEST});",
    ),
]
