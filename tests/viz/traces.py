"""Traces with known answers."""

import numpy as np

from tracer.trace import NONE, Intervals, Messages, Ranks, Regions, Role, State, Threads, Trace

MS = 1_000_000
WORK, GIVE, TAKE, SEND, RECV, BARRIER = range(6)
REGIONS = Regions.of(
    name=["work <b>& café", "send x", "receive x", "MPI_Send", "MPI_Recv", "MPI_Barrier"],
    state=[State.COMPUTE] * 3 + [State.SEND, State.RECEIVE, State.COLLECTIVE],
    role=[Role.STEP] * 3 + [Role.CALL] * 3,
    step_id=["work", "give", "take", "", "", ""],
)


def trace_of(lives, intervals=(), messages=(), processes=None, unit=MS, **more):
    """Intervals are (thread, start, end, region, depth, step); messages are (send, receive, bytes), by interval."""
    thread, start, end, region, depth, step = np.array(intervals, np.int64).reshape(-1, 6).T
    send, receive, size = np.array(messages, np.int64).reshape(-1, 3).T
    return Trace(
        Ranks.of(host=["node"] * len(lives), process=processes or [""] * len(lives)),
        Threads.of(rank=range(len(lives)), start=[0] * len(lives), end=np.array(lives, np.int64) * unit),
        REGIONS,
        Intervals.of(thread=thread, start=start * unit, end=end * unit, region=region, depth=depth, step=step),
        Messages.of(
            sender=thread[send],
            receiver=thread[receive],
            send=send,
            receive=receive,
            send_time=start[send] * unit,
            receive_time=end[receive] * unit,
            bytes=size,
        ),
        **more,
    )


def handover(messages=((2, 4, 64),), **more):
    """Of 100 ms, rank 0 computes for 90 and sends for 10; rank 1 waits for 60; rank 2 is at a barrier for 80."""
    intervals = [
        (0, 0, 40, WORK, 0, WORK),
        (0, 40, 100, GIVE, 0, GIVE),
        (0, 40, 50, SEND, 1, GIVE),
        (1, 0, 100, TAKE, 0, TAKE),
        (1, 0, 60, RECV, 1, TAKE),
        (2, 20, 100, BARRIER, 0, NONE),
    ]
    return trace_of([100] * 3, intervals, messages, ["boss", "hand", "hand"], **more)


def ring(ranks, rounds):
    """In each round of 1,000 ns every rank sends to the next for 100 ns, and receives for 200."""
    thread, turn = np.divmod(np.arange(ranks * rounds), rounds)
    calls = np.zeros((len(turn), 2, 6), np.int64)
    calls[:] = [(0, 600, 700, SEND, 0, NONE), (0, 800, 1000, RECV, 0, NONE)]
    calls[:, :, 0] = thread[:, None]
    calls[:, :, 1:3] += turn[:, None, None] * 1000
    sends, receives = 2 * np.arange(len(turn)), 2 * ((thread + 1) % ranks * rounds + turn) + 1
    return trace_of([rounds * 1000] * ranks, calls, np.stack([sends, receives, np.full(len(turn), 8)], 1), unit=1)
