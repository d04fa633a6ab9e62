"""Traces written as programs, with measured times that no machine would give."""

from collections import Counter

from tracer.trace import NONE, Collectives, Intervals, Messages, Polls, Ranks, Regions, Role, State, Threads, Trace
from viz.analysis.machines.model import Bsp, Link, Machine

L, O, GAP, G, EAGER = 5000, 700, 1000, 3, 1024  # noqa: E741
LINK = Link(L=L / 1e9, o=O / 1e9, g=GAP / 1e9, G=G / 1e9, eager_limit=EAGER, bsp=Bsp(g=4e-9, l=1e-5))
MACHINE = Machine(name="textbook", r=1e9, within=LINK)
MEASURED = 12_345  # each call

_CALLS = {"Send": State.SEND, "Isend": State.SEND, "Ssend": State.SEND, "Bsend": State.SEND, "Wait": State.WAIT}
_CALLS |= dict.fromkeys(("Recv", "Irecv", "Probe", "Iprobe"), State.RECEIVE) | {"File_write": State.IO}
_CALLS |= dict.fromkeys(("Barrier", "Bcast", "Reduce", "Allreduce", "Gather", "Scatter", "Alltoall"), State.COLLECTIVE)
_STEPS = ("work", "other work")
_NAMES = [*_STEPS, *_CALLS]


def one_way(size):
    return L + 2 * O + (size - 1) * G


def trace_of(*programs, **more):
    """Each rank's list of ("work", ns), ("Send", peer, bytes), ("Recv", peer), ("Wait",), ("Bcast", root, bytes)..."""
    rows, ends, messages, parts, polls = [], [], {}, [], []
    for rank, program in enumerate(programs):
        clock, seen, pending = 0, Counter(), []
        for name, *given in program:
            row, length = len(rows), given[0] if name in _STEPS else MEASURED
            rows.append(
                (rank, clock, clock + length, _NAMES.index(name), _NAMES.index(name) if name in _STEPS else NONE)
            )
            clock += length
            if name.lower().endswith(("send", "recv")) or name == "Probe":
                pair = (rank, given[0]) if "end" in name else (given[0], rank)
                message = messages.setdefault((*pair, seen[pair]), {"sender": pair[0], "receiver": pair[1]})
                seen[pair] += name != "Probe"
                begin, finish = ("send", "send_done") if "end" in name else ("post", "receive")
                message |= {"probe": row} if name == "Probe" else {begin: row, finish: row}
                if "end" in name:
                    message |= {"bytes": given[1], "mode": {"Ssend": 1, "Bsend": 2}.get(name, 0)}
                pending += [(message, finish)] * name.startswith("I")
            elif name == "Wait":
                while pending:
                    message, finish = pending.pop()
                    message[finish] = row
            elif name == "Iprobe":
                polls.append(row)
            elif _CALLS.get(name) == State.COLLECTIVE:
                parts.append((seen["collectives"], row, *(given or (NONE, 0))))
                seen["collectives"] += 1
        ends.append(clock)

    def columns(names, table):
        return dict(zip(names.split(), zip(*table, strict=True), strict=False))

    keys = "sender receiver send send_done post receive probe bytes mode"
    table = [[*(message.get(key, NONE) for key in keys.split()), 0, 0] for message in messages.values()]
    return Trace(
        Ranks.of(host=["here"] * len(programs)),
        Threads.of(rank=range(len(programs)), start=[0] * len(programs), end=ends),
        Regions.of(
            name=[*_STEPS, *(f"MPI_{name}" for name in _CALLS)],
            state=[State.COMPUTE] * len(_STEPS) + list(_CALLS.values()),
            role=[Role.STEP] * len(_STEPS) + [Role.CALL] * len(_CALLS),
        ),
        Intervals.of(**columns("thread start end region step", rows)),
        Messages.of(**columns(f"{keys} send_time receive_time", table)),
        Collectives.of(**columns("operation call root bytes_sent done", [(*part, part[1]) for part in parts])),
        polls=Polls.of(call=polls, count=[1000] * len(polls)),
        **more,
    )


def ping_pong(size, rounds=10, **more):
    return trace_of([("Send", 1, size), ("Recv", 1)] * rounds, [("Recv", 0), ("Send", 0, size)] * rounds, **more)
