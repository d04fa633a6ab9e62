"""Starting, testing, awaiting and giving up requests."""

from tracer.monitor.calls.call import OWN_STATUS, STATUS, Call
from tracer.trace import EventClass, State

_CLASS = EventClass.POINT_TO_POINT
_ONE, _MANY = "MPI_Request *requests", "int count, MPI_Request *requests"
_FLAG, _STATUSES, _SOME = ", int *flag", ", MPI_Status *statuses", ", int *done, int *indices, MPI_Status *statuses"
_OWN_STATUSES = "statuses = rl_statuses(&batch, statuses);"
_AWAIT = "rl_await(&call, &batch);"
_ONE_DONE = "rl_completed(&call, &batch, 0, status);"
_ANY_DONE = "rl_completed(&call, &batch, *index, status);"
_ALL_DONE = "rl_completed_many(&call, &batch, count, NULL, statuses, result);"
_SOME_DONE = "rl_completed_many(&call, &batch, *done, indices, statuses, result);"
_START = "rl_start_requests(&call, &batch);"
_FLAGGED = "*flag && batch.known"  # a null request passes every test


def _on_requests(
    name: str, parameters: str, before: str, after: str = "", found: str = "", state: State = State.WAIT
) -> Call:
    opening = f"rl_batch batch;rl_open_batch(&call, &batch, {'count' if 'int count' in parameters else 1}, requests);"
    closing = "rl_close_batch(&batch, requests);"
    return Call(name, state, _CLASS, parameters, opening + before, after, closing, found=found)


CALLS = [
    _on_requests("MPI_Wait", _ONE + STATUS, OWN_STATUS + _AWAIT, _ONE_DONE),
    _on_requests("MPI_Test", _ONE + _FLAG + STATUS, OWN_STATUS, _ONE_DONE, _FLAGGED),
    _on_requests("MPI_Waitany", f"{_MANY}, int *index{STATUS}", OWN_STATUS, _ANY_DONE),
    _on_requests("MPI_Testany", f"{_MANY}, int *index{_FLAG}{STATUS}", OWN_STATUS, _ANY_DONE, _FLAGGED),
    _on_requests("MPI_Waitall", _MANY + _STATUSES, _OWN_STATUSES + _AWAIT, _ALL_DONE),
    _on_requests("MPI_Testall", _MANY + _FLAG + _STATUSES, _OWN_STATUSES, _ALL_DONE, _FLAGGED),
    _on_requests("MPI_Waitsome", _MANY + _SOME, _OWN_STATUSES, _SOME_DONE),
    _on_requests("MPI_Testsome", _MANY + _SOME, _OWN_STATUSES, _SOME_DONE, "*done > 0"),
    _on_requests("MPI_Start", _ONE, _START, state=State.SEND),
    _on_requests("MPI_Startall", _MANY, _START, state=State.SEND),
    _on_requests("MPI_Request_free", _ONE, "", "rl_completed(&call, &batch, 0, NULL);", state=State.MANAGEMENT),
    Call("MPI_Request_get_status", State.WAIT, _CLASS, "MPI_Request asked" + _FLAG + STATUS, found="*flag"),
    Call("MPI_Cancel", State.MANAGEMENT, _CLASS, _ONE, always="rl_has_cancelled = 1;"),
]
