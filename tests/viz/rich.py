"""A trace with some of everything that the timeline shows."""

import numpy as np

from tests.viz.traces import MS
from tracer import trace as tables
from tracer.consistency import check_trace
from tracer.trace import NONE, Operation, Role, State

REGIONS = {
    'solve "#1"': (State.COMPUTE, Role.USER),
    "inner": (State.COMPUTE, Role.USER),
    "checkpoint": (State.COMPUTE, Role.MARK),
    "MPI_Send": (State.SEND, Role.CALL),
    "MPI_Recv": (State.RECEIVE, Role.CALL),
    "MPI_Bcast": (State.COLLECTIVE, Role.CALL),
    "MPI_Get": (State.ONE_SIDED, Role.CALL),
    "MPI_Test": (State.WAIT, Role.CALL),
}
# Thread, start, end, region, depth, site. Thread 1 is the second of rank 0.
INTERVALS = [
    (0, 0, 60, 0, 0, NONE),
    (0, 5, 30, 1, 1, NONE),
    (0, 10, 20, 3, 2, 0),
    (0, 35, 35, 2, 1, NONE),
    (0, 62, 66, 5, 0, NONE),
    (0, 90, 95, 3, 0, 0),
    (1, 40, 50, 7, 0, NONE),
    (2, 5, 30, 4, 0, 1),
    (2, 64, 80, 5, 0, NONE),
    (2, 85, 100, 4, 0, 1),
    (3, 40, 55, 6, 0, NONE),
    (3, 75, 82, 5, 0, NONE),
]
SOLVE, INNER, SEND, MARK, BCAST, LOST_SEND, POLLS, RECV, _, OPEN_RECV, GET, LAST_BCAST = range(len(INTERVALS))


def rich():
    """Rank 0 sends to rank 1, rank 2 gets from rank 1, all broadcast; then rank 1 dies waiting for the wrong tag."""
    thread, start, end, region, depth, site = np.array(INTERVALS).T
    states, roles = zip(*REGIONS.values(), strict=True)
    trace = tables.Trace(
        tables.Ranks.of(host=["a", "b", "a"]),
        tables.Threads.of(
            rank=[0, 0, 1, 2], start=[0] * 4, end=[100 * MS] * 4, open_call=[NONE, NONE, OPEN_RECV, NONE]
        ),
        tables.Regions.of(name=list(REGIONS), state=states, role=roles),
        tables.Intervals.of(thread=thread, start=start * MS, end=end * MS, region=region, depth=depth, site=site),
        tables.Messages.of(
            sender=[0, 0],
            receiver=[1, 1],
            send=[SEND, LOST_SEND],
            receive=[RECV, NONE],
            send_time=[10 * MS, 90 * MS],
            receive_time=[30 * MS, 90 * MS],
            bytes=[800, 8],
            tag=[7, 8],
            datatype=[0, 0],
        ),
        tables.Collectives.of(operation=[0] * 3, call=[4, 8, 11], done=[4, 8, 11], root=[0] * 3, bytes_sent=[16, 0, 0]),
        tables.Transfers.of(call=[GET], source=[1], target=[2], bytes=[2048]),
        tables.Counters.of(name=["State"]),
        tables.Samples.of(counter=[0, 0], thread=[0, 0], time=[MS, 2 * MS], value=[1e-9, -2.5]),
        sites=tables.Sites.of(file=["src/main.c"] * 2, line=[12, 120], function=["solve", "main"]),
        datatypes=tables.Datatypes.of(name=["MPI_DOUBLE"], size=[8]),
        polls=tables.Polls.of(call=[POLLS], count=[1234]),
        unfinished=tables.Unfinished.of(call=[OPEN_RECV], kind=[Operation.RECEIVE], peer=[0], tag=[9]),
        complete=False,
    )
    check_trace(trace)
    return trace
