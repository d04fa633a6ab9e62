"""What Extrae means by the numbers of its states and events."""

from tracer.trace import State

IDLE, RUNNING = 0, 1
APPLICATION = 40000001
COLLECTIVE_CALL = 50000002
MPI_CALLS = range(50000001, 50000006)
BYTES_SENT, BYTES_RECEIVED, IS_ROOT, COMMUNICATOR = range(50100001, 50100005)
FUNCTIONS = (60000018, 60000019)  # those that OpenMP outlined, and the user's
CALLER, CALLER_LINE = 70000001, 80000001
HARDWARE_COUNTERS = range(42000000, 43000000)  # each value counts from the one before
USERS_OWN = range(1, 30000000)

STATES = {
    0: ("Idle", State.WAIT),
    2: ("Not created", State.MANAGEMENT),
    3: ("Waiting a message", State.RECEIVE),
    4: ("Blocking Send", State.SEND),
    5: ("Synchronization", State.WAIT),
    6: ("Test/Probe", State.WAIT),
    7: ("Scheduling and Fork/Join", State.MANAGEMENT),
    8: ("Wait/WaitAll", State.WAIT),
    9: ("Blocked", State.WAIT),
    10: ("Immediate Send", State.SEND),
    11: ("Immediate Receive", State.RECEIVE),
    12: ("I/O", State.IO),
    13: ("Group Communication", State.COLLECTIVE),
    14: ("Tracing Disabled", State.MANAGEMENT),
    15: ("Others", State.MANAGEMENT),
    16: ("Send Receive", State.RECEIVE),
    20: ("Remote memory access", State.ONE_SIDED),
    25: ("One-sided op", State.ONE_SIDED),
}

# For a trace that has lost its .pcf.
CALLS = {
    number: f"MPI_{name}"
    for first, names in (
        (1, "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv"),
        (15, "Scatter Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group"),
        (25, "Comm_free"),
        (30, "Scan Init Finalize Bsend Ssend Rsend Ibsend Issend Irsend Test Cancel Sendrecv Sendrecv_replace"),
        (43, "Cart_create"),
    )
    for number, name in enumerate(names.split(), first)
}
