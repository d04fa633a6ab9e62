"""The same patterns in every language give the counts and bytes that arithmetic and Open MPI's own monitoring give."""

import pickle
import re
import struct
from collections import Counter

import pytest

from tests.tracer.languages import compiled, monitored_totals, monitoring, mpi_macros, traced_totals, untraced
from tests.tracer.launching import PROGRAMS, calls_of, messages_of, name_of, rank_of

RANKS = range(3)
RING = [(rank, (rank + 1) % 3) for rank in RANKS]
MODES = ["Send", "Ssend", "Bsend", "Rsend", "Isend", "Issend", "Ibsend", "Irsend"]
COMPLETIONS = ["Wait", "Test", "Waitany", "Testany", "Waitall", "Testall", "Waitsome", "Testsome"]
# A tag, the call that sends it, and the call that completes its receive.
MESSAGES = [
    *((tag, mode, "Waitall") for tag, mode in enumerate(MODES, 1)),
    *((tag, "Start", "Waitall") for tag in [9, 10, 11, 12] * 2),
    *((tag, "Sendrecv", "Sendrecv") for tag in (13, 27, 28)),
    (14, "Sendrecv_replace", "Sendrecv_replace"),
    *((tag, "Bsend", end) for tag, end in enumerate(["Recv", "Recv", "Mrecv", "Wait"], 15)),
    *((tag, "Send", end) for tag, end in enumerate(COMPLETIONS, 19)),
]
# The integers that each rank gives, and those that it gets.
COLLECTIVES = {
    "MPI_Neighbor_allgather": ([2, 2, 2], [4, 4, 4]),
    "MPI_Bcast": ([0, 5, 0], [5, 0, 5]),
    "MPI_Allreduce": ([2, 2, 2], [2, 2, 2]),
    "MPI_Gather": ([3, 3, 3], [9, 0, 0]),
    "MPI_Scatter": ([12, 0, 0], [4, 4, 4]),
    "MPI_Allgatherv": ([1, 2, 3], [6, 6, 6]),
    "MPI_Ialltoall": ([6, 6, 6], [6, 6, 6]),
}
LANGUAGES = {
    "C": ["patterns.c"],
    "C++": ["patterns.c", "-O1", "-x", "c++"],
    "Python": ["patterns.py"],
    "mpif.h": ["patterns.F90", "-DMPIF_H"],
    "use mpi": ["patterns.F90", "-DMPI_MODULE"],
    "use mpi_f08": ["patterns.F90"],
}


def pairs(tag):
    return [(0, 2), (2, 0)] if tag == 27 else RING


def lines(output):
    return sorted(output.splitlines())


def collectives_of(trace):
    found, parts = {}, trace.collectives
    for call, given, got in zip(parts.call, parts.bytes_sent, parts.bytes_received, strict=True):
        if given or got:
            both = found.setdefault(name_of(trace, call), ([0] * 3, [0] * 3))
            both[0][rank_of(trace, call)] += given / 4
            both[1][rank_of(trace, call)] += got / 4
    return found


@pytest.fixture(scope="module", params=LANGUAGES)
def program(request, tmp_path_factory):
    source, *options = LANGUAGES[request.param]
    if request.param in ("C", "Python"):
        return source, source, request.param
    return compiled(tmp_path_factory.mktemp("patterns"), source, *options), source, request.param


def test_counts_and_bytes_equal_arithmetic(monitor, tmp_path, program):
    (built, source, binding), file = program, tmp_path / "the data"
    trace = monitor.trace(tmp_path, 3, built, file)
    assert lines(monitor.output) == lines(untraced(3, [*monitor.command(built), tmp_path / "other"]))
    assert file.read_bytes() == struct.pack("18i", *(100 * rank + at for rank in RANKS for at in range(6)))
    assert trace.complete
    assert not len(trace.unfinished.call)
    assert messages_of(trace) == sorted(
        (tag, *pair, 4 * tag, f"MPI_{send}", f"MPI_{end}") for tag, send, end in MESSAGES for pair in pairs(tag)
    )
    assert collectives_of(trace) == COLLECTIVES
    assert set(Counter(trace.collectives.operation.tolist()).values()) == {3}
    moved = trace.transfers
    assert sorted(zip(moved.source, moved.target, moved.bytes, strict=True)) == sorted(
        each for one, other in RING for each in ((one, other, 12), (other, one, 16), (one, other, 20))
    )
    assert sorted(zip(trace.accesses.writes, trace.accesses.bytes, strict=True)) == [(0, 8)] * 3 + [(1, 24)] * 3
    calls = calls_of(trace)
    assert [calls[f"MPI_{name}"] for name in ("Send", "Barrier", "Request_free", "File_open")] == [30, 12, 24, 3]

    assert trace.intervals.site.min() >= 0
    assert set(trace.sites.file[trace.intervals.site]) == {source}
    if not source.endswith(".py"):
        text = (PROGRAMS / source).read_text().splitlines()
        for call, site in enumerate(trace.intervals.site):
            name, line = name_of(trace, call), text[trace.sites.line[site] - 1]
            # With `use mpi`, gfortran's own line table puts some calls without a buffer at their procedure's head.
            is_misplaced = binding == "use mpi" and "subroutine" in line and not re.search("send|recv", name.lower())
            assert f"{name}(" in line or is_misplaced


def assert_open_mpi_counts_the_same(monitor, folder, program):
    """Windows and files are left out: Open MPI may count the messages that it sends for them as the program's."""
    if "OPEN_MPI" not in mpi_macros():
        pytest.skip("only Open MPI has pml_monitoring")
    trace = monitor.trace(folder, 3, program, settings=monitoring(folder))
    assert traced_totals(trace) == monitored_totals(folder)
    assert traced_totals(trace)[0, 1, "messages"] > 15


def test_counts_and_bytes_equal_those_of_open_mpi(monitor, tmp_path, program):
    assert_open_mpi_counts_the_same(monitor, tmp_path, program[0])


def test_pickled_counts_and_bytes_equal_those_of_open_mpi(monitor, tmp_path):
    assert_open_mpi_counts_the_same(monitor, tmp_path, "pickled.py")


def test_pickled_counts_and_bytes_equal_arithmetic(monitor, tmp_path):
    def size(count):
        return len(pickle.dumps(bytes(count), pickle.HIGHEST_PROTOCOL))

    trace = monitor.trace(tmp_path, 3, "pickled.py")
    assert lines(monitor.output) == lines(untraced(3, monitor.command("pickled.py")))
    assert all(send and receive for *_, send, receive in messages_of(trace))
    assert not len(trace.unfinished.call)
    own = [(tag, *pair, size(tag)) for tag in (1, 2, 3, 5, 6, 7, 13, *range(15, 28)) for pair in pairs(tag)]
    # mpi4py reduces objects with messages of its own: a length, then the pickle.
    reduced = [(0, sender, 0, each) for sender in (1, 2) for each in (8, size(30))]
    assert [message[:4] for message in messages_of(trace)] == sorted(own + reduced)
