"""One small program as each of the other tools would have recorded it. Times are microseconds.

In each round a rank works, sends to the next, receives from the one before, and meets all at a barrier.
"""

import struct
from collections import namedtuple

RANKS, ROUNDS, TAG = 3, 4, 7
DURATION = 1000 * (ROUNDS - 1) + 700

Call = namedtuple("Call", "start end rank name peer size", defaults=(None, None))


def calls(rounds=ROUNDS):
    for turn in range(rounds):
        for rank in range(RANKS):
            at, before = 1000 * turn, (rank - 1) % RANKS
            yield Call(at, at + 100 + 50 * rank, rank, "work")
            yield Call(at + 300, at + 320, rank, "Send", (rank + 1) % RANKS, 100 * turn + 8 + rank)
            yield Call(at + 400, at + 500 + 10 * rank, rank, "Recv", before, 100 * turn + 8 + before)
            yield Call(at + 600 + rank, at + 700, rank, "Barrier")


def receive_of(send):
    return send._replace(start=send.start + 100, end=send.start + 200 + 10 * send.peer, rank=send.peer)


MESSAGES = sorted(
    (each.rank, each.peer, each.size, 1000 * each.start, 1000 * receive_of(each).end)
    for each in calls()
    if each.name == "Send"
)
USEFUL = [DURATION - sum(c.end - c.start for c in calls() if c.rank == r and c.name != "work") for r in range(RANKS)]


def messages_of(trace):
    columns = ("sender", "receiver", "bytes", "send_time", "receive_time")
    return sorted(zip(*(getattr(trace.messages, name).tolist() for name in columns), strict=True))


def intervals_of(trace):
    """Thread, name, start and end in microseconds, and depth."""
    rows = trace.intervals
    columns = rows.thread, trace.regions.name[rows.region], rows.start / 1000, rows.end / 1000, rows.depth
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _in_order(timed):
    return [item for _, item in sorted(timed, key=lambda pair: pair[0])]


def _text(head, timed):
    return "".join(f"{line}\n" for line in [*head, *_in_order(timed)]).encode()


PCF = """STATES
1    Running
3    Waiting a message

EVENT_TYPE
9   50000001    MPI Point-to-point
VALUES
1   MPI_Send
2   MPI_Recv
0   Outside MPI

EVENT_TYPE
9   50000002    MPI Collective Comm
VALUES
8   MPI_Barrier

EVENT_TYPE
0   60000019    User function
VALUES
1   work

EVENT_TYPE
7  42000050 PAPI_TOT_INS [Instr completed]

EVENT_TYPE
0    70000001    Caller at level 1
0    70000002    Caller at level 2
VALUES
3 pass_on_..the_ring [pass_on_in_the_ring]

EVENT_TYPE
0    80000001    Caller line at level 1
VALUES
3 25 (ring.c, ring)
"""
ROW = "LEVEL NODE SIZE 2\nalpha\nbeta\n\nLEVEL THREAD SIZE 3\nTHREAD 1.1.1\nTHREAD 1.2.1\nTHREAD 1.3.1\n"


def paraver():
    head = [f"#Paraver (01/02/2026 at 03:04):{DURATION}000_ns:2(2,1):1:3(1:1,1:1,1:2),1", "c:1:1:3:1:2:3"]
    kinds = {
        "Send": (4, 50000001, "1:70000001:3:80000001:3"),
        "Recv": (3, 50000001, "2"),
        "Barrier": (5, 50000002, "8:50100004:1"),
        "work": (1, 60000019, "1"),
    }
    lines, free = [], [0] * RANKS
    for call in calls():
        who, start, end = f"0:1:{call.rank + 1}:1", 1000 * call.start, 1000 * call.end
        state, kind, value = kinds[call.name]
        if start > free[call.rank]:
            lines.append((free[call.rank], f"1:{who}:{free[call.rank]}:{start}:1"))
        free[call.rank] = end
        lines += [(start, f"1:{who}:{start}:{end}:{state}"), (start, f"2:{who}:{start}:{kind}:{value}")]
        lines.append((end, f"2:{who}:{end}:{kind}:0:42000050:10"))
        if call.name == "Send":
            other = receive_of(call)
            arrival = f"0:1:{other.rank + 1}:1:{other.start}000:{other.end}000"
            lines.append((start, f"3:{who}:{start}:{end}:{arrival}:{call.size}:{TAG}"))
    return _text(head, lines)


PAJE_HEAD = "".join(
    f"%EventDef Paje{name} {number}\n" + "".join(f"%  {each} string\n" for each in fields.split()) + "%EndEventDef\n"
    for number, name, fields in (
        (0, "DefineContainerType", "Alias Type Name"),
        (1, "DefineStateType", "Alias Type Name"),
        (2, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name"),
        (3, "DefineVariableType", "Alias Type Name"),
        (4, "DefineEntityValue", "Alias Type Name Color"),
        (5, "DefineEventType", "Alias Type Name"),
        (6, "CreateContainer", "Time Alias Type Container Name"),
        (7, "DestroyContainer", "Time Type Name"),
        ("set", "SetState", "Time Type Container Value"),
        ("push", "PushState", "Time Type Container Value"),
        ("pop", "PopState", "Time Type Container"),
        ("reset", "ResetState", "Time Type Container"),
        ("from", "StartLink", "Time Type Container Value StartContainer Key Size"),
        ("to", "EndLink", "Time Type Container Value EndContainer Key"),
        ("mark", "NewEvent", "Time Type Container Value"),
        ("is", "SetVariable", "Time Type Container Value"),
        ("add", "AddVariable", "Time Type Container Value"),
        ("sub", "SubVariable", "Time Type Container Value"),
    )
) + ("0 P 0 MPI\n1 S P MPI_STATE\n2 L 0 P P MPI_LINK\n3 V P load\n5 E P Event\n")


def paje(rounds=ROUNDS):
    head = ["# As SimGrid writes it", PAJE_HEAD, '4 s S PMPI_Send "0 0 1"']
    head += [f'6 0 p{rank} P 0 "rank-{rank}"' for rank in reversed(range(RANKS))]
    lines = []
    for call in calls(rounds):
        start, end, who = f"{call.start / 1e6:.6f}", f"{call.end / 1e6:.6f}", f"p{call.rank}"
        name = {"work": "work", "Send": "s"}.get(call.name, f"PMPI_{call.name}")
        lines.append((call.start, f"push {start} S {who} {name}"))
        if call.name == "Send":
            lines.append((call.start, f"from {start} L 0 PTP {who} k{call.size} {call.size}"))
        elif call.name == "Recv":
            lines.append((call.end, f"to {end} L 0 PTP {who} k{call.size}"))
        elif call.name == "work":
            lines.append((call.start, f"add {start} V {who} 1"))
        lines.append((call.end, f"pop {end} S {who}"))
    return _text(head, lines)


_MPE_STATES = {"Barrier": (11, "BARRIER"), "Recv": (155, "RECV"), "Send": (161, "SEND"), "work": (500, "work")}


def _mpe_events(rounds=ROUNDS):
    """Time, rank, type, peer and size."""
    events = []
    for call in calls(rounds):
        first = _MPE_STATES[call.name][0]
        events.append((call.start, call.rank, first, 0, 0))
        if call.peer is not None:
            time, kind = (call.start, -101) if call.name == "Send" else (call.end, -102)
            events.append((time, call.rank, kind, call.peer, call.size))
        events.append((call.end, call.rank, first + 1, 0, 0))
    return sorted(events, key=lambda event: event[0])


def alog():
    """Its clock starts late, and rolls over."""
    events, rollover = _mpe_events(), 1 << 32
    head = ["-1 0 0 0 0 0 Me", f"-2 0 0 {len(events)} 0 0", f"-3 0 0 {RANKS} 0 0", f"-11 0 0 0 0 {rollover}"]
    head += [f"-13 0 {first} {first + 1} 0 0 blue:gray {name}" for first, name in _MPE_STATES.values()]
    for time, rank, kind, peer, size in events:
        cycle, time = divmod(rollover - 1500 + time, rollover)
        head.append(f"{kind} {rank} 0 {peer} {cycle} {time} " + f"{TAG} {size}" * (kind < 0))
    return _text(head, [])


def _in_blocks(records, size, end_of_block, end_of_log):
    blocks = [b""]
    for record in records:
        if len(blocks[-1] + record + end_of_block) > size:
            blocks[-1] += end_of_block
            blocks.append(b"")
        blocks[-1] += record
    return b"".join(block.ljust(size, b"\0") for block in blocks[:-1]) + blocks[-1] + end_of_log


def clog(order=">", block=1024, rounds=ROUNDS):
    def record(time, kind, rank, layout="", *body):
        body = struct.pack(order + layout, *body)
        return struct.pack(f"{order}diiii", time / 1e6 + 5, kind, 3 + len(body) // 8, rank, 0) + body

    records = [record(0, 7, 0, "ii40s", 900, 295, b"mpe_log.c")]
    for time, rank, kind, peer, size in _mpe_events(rounds):
        records.append(record(time, 1, rank, "4i16s", kind, peer, 0, 0, f"{TAG} {size}".encode() * (kind < 0)))
    for first, name in _MPE_STATES.values():
        records.append(record(DURATION, 6, 0, "4i24s16s", 200, first, first + 1, 0, b"red", name.encode()))
    return _in_blocks(records, block, record(0, -1, 0), record(1e12, -2, 0))


def clog2(order=">"):
    """The program uses a communicator in which the ranks are reversed."""

    def record(time, kind, communicator, rank, layout="", *body):
        return struct.pack(f"{order}diiii{layout}", time / 1e6, communicator, rank, 0, kind, *body)

    def there(rank):
        return RANKS - 1 - rank

    words = ["CLOG-02.44", "is_big_endian=", "TRUE " if order == ">" else "FALSE", "is_finalzed=", "TRUE "]
    preamble = "\0".join([*words, "block_size=", "2048"]).encode().ljust(1024, b"\0")
    records = [record(0, 9, 0, rank, "4i32s", 0, 0, rank, rank, b"") for rank in range(RANKS)]
    records += [record(0, 9, 0, rank, "4i32s", 100, 4, there(rank), rank, b"") for rank in range(RANKS)]
    for time, rank, kind, peer, size in _mpe_events():
        if kind < 0:
            records.append(record(time, 7, 4, there(rank), "6i", kind, 4, there(peer), TAG, size, 0))
        else:
            records.append(record(time, 5, 4, there(rank), "2i", kind - (kind < 500), 0))
    for name, (first, _) in _MPE_STATES.items():
        first, name = (first, name) if name == "work" else (first - 1, f"MPI_{name}")
        records.append(record(DURATION, 2, 0, 0, "4i24s32s40s", 1, first, first + 1, 0, b"red", name.encode(), b""))
    return preamble + _in_blocks(records, 2048, record(0, 1, 0, 0), record(1e12, 0, 0, 0))


def picl(verbose=False):
    lines, idle = [], [0] * RANKS

    def add(time, rank, number, name, **data):
        words = "".join(f" {word}" * verbose + f" {value}" for word, value in data.items())
        head = f"{name}  clock 0 {time} node {rank}" if verbose else f"{number} 0 {time} {rank}"
        lines.append((time, head + words))

    def add_idle(time, rank):
        add(
            time, rank, 11, "compstats", **{"busy": f"0 {time - idle[rank]}"} if verbose else {}, idle=f"0 {idle[rank]}"
        )

    for rank in range(RANKS):
        add(0, rank, 1, "trace_start", event=4, compstats=4, commstats=0)
    for start, end, rank, name, peer, size in calls():
        if name == "work":
            add(start, rank, 20, "block_begin", block_type=1, location_type=0, parameter_type=0)
            add(end, rank, 21, "block_end", block_type=1, location_type=0, parameter_type=0)
            continue
        if name == "Send":
            add(start, rank, 4, "send", to=peer, type=TAG, lth=size)
        else:
            add(start, rank, *((7, "recv_blocking") if name == "Recv" else (10, "sync")))
        add_idle(start, rank)
        idle[rank] += end - start
        if name == "Recv":
            add(end, rank, 8, "recv_waking", **{"from": peer}, type=TAG, lth=size)
        add_idle(end, rank)
    for rank in range(RANKS):
        add(DURATION, rank, 19, "trace_exit", space=100)
    return _text([], lines)


def picl2():
    lines = [(0, f"-3 -901 0.0 {rank} 0 0") for rank in range(RANKS)]
    for start, end, rank, name, peer, size in calls():
        kind, data = {"work": 1, "Send": -21, "Recv": -52, "Barrier": -402}[name], f"4 2 {size} {TAG} {peer} 0"
        lines.append((start, f"-3 {kind} {start / 1e6:.6f} {rank} 0 {data if name == 'Send' else 0}"))
        lines.append((end, f"-4 {kind} {end / 1e6:.6f} {rank} 0 {data if name == 'Recv' else 0}"))
    return _text([], lines + [(DURATION, f"-4 -901 {DURATION / 1e6:.6f} {rank} 0 0") for rank in range(RANKS)])


TEXTS = {
    "Paraver": paraver,
    "Paje": paje,
    "ALOG": alog,
    "PICL": picl,
    "PICL verbose": lambda: picl(True),
    "PICL 2": picl2,
}
FORMATS = TEXTS | {
    "CLOG": clog,
    "CLOG little-endian": lambda: clog("<"),
    "CLOG2": clog2,
    "CLOG2 little-endian": lambda: clog2("<"),
}


def written(folder, kind, change=lambda content: content):
    """Its name tells nothing of its format."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "José's ring.dat"
    path.write_bytes(change(FORMATS[kind]()))
    if kind == "Paraver":
        path.with_suffix(".pcf").write_text(PCF)
        path.with_suffix(".row").write_text(ROW)
    return path
