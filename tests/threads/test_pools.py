"""Finding workers and their idle time, in made-up traces."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tracer.consistency import check_trace
from tracer.pools import ARENA, CHUNK, with_pools
from tracer.trace import NONE, Collectives, Intervals, Ranks, Regions, Role, State, Threads, Trace
from viz.analysis.index import Index
from viz.analysis.nesting import computing_time, time_outside_mpi
from viz.analysis.threads import thread_summary

STEP, WORK, INNER, MARK, CALL, IN_ARENA = range(6)
REGIONS = Regions.of(
    name=["a step", CHUNK, "inner", "a mark", "MPI_Barrier", ARENA],
    state=[State.COMPUTE] * 4 + [State.COLLECTIVE, State.COMPUTE],
    role=[Role.STEP, Role.USER, Role.USER, Role.MARK, Role.CALL, Role.USER],
)
UNIT, END = 10_000, 40
times = st.lists(st.integers(0, END - 1), max_size=10).map(sorted)


def trace_of(*threads):
    """Each thread is rows of start, end, region, depth and step."""
    rows = np.array([(thread, *row) for thread, own in enumerate(threads) for row in own]).reshape(-1, 6)
    columns = dict(zip(["thread", "start", "end", "region", "depth", "step"], rows.T, strict=True))
    intervals = Intervals.of(**columns | {"start": columns["start"] * UNIT, "end": columns["end"] * UNIT})
    lives = [(0, END), *((own[0][0], max(row[1] for row in own)) for own in threads[1:])]
    start, end = np.array(lives).T * UNIT
    calls = np.flatnonzero(intervals.region == CALL)
    return Trace(
        Ranks.of(host=["a"]),
        Threads.of(rank=[0] * len(threads), start=start, end=end),
        REGIONS,
        intervals,
        collectives=Collectives.of(operation=np.arange(len(calls)), call=calls),
    )


@settings(max_examples=60)
@given(times, st.lists(times.filter(lambda t: len(t) > 1), min_size=1, max_size=3), st.booleans(), st.integers(1, 5))
def test_a_worker_computes_only_in_its_chunks(steps, workers, exited, given):
    main = []
    for start, end in zip(steps, [*steps[1:], END - 1], strict=False):
        main += [(start, end, STEP, 0, STEP), (start, (start + end) // 2, WORK, 1, STEP)]
    main.append((END - 1, END, CALL, 0, NONE))
    chunks = [list(zip(own[::2], own[1::2], strict=False)) for own in workers]
    rows = [
        [row for a, b in own for row in ((a, b, WORK, 0, NONE), (a, b, INNER, 1, NONE), (b, b, MARK, 2, NONE))]
        for own in chunks
    ]
    trace = with_pools(trace_of(main, *rows), np.full(len(rows) + 1, exited), given)
    check_trace(trace)
    spare = max(0, given - len(rows) - 1)
    assert computing_time(trace)[1:].tolist() == [UNIT * sum(b - a for a, b in own) for own in chunks] + [0] * spare
    assert time_outside_mpi(trace)[0] == (END - 1) * UNIT
    assert trace.intervals.region[trace.collectives.call].tolist() == [CALL]


def test_the_way_from_one_tiny_chunk_to_the_next_is_neither_imbalance_nor_serial_work():
    chunks = [(start, start + 0.1, WORK, 0, NONE) for start in np.arange(0, END, 0.25)]
    figures = thread_summary(Index(with_pools(trace_of(chunks, chunks), np.zeros(2, bool))))
    assert figures["balance"] == 1 and figures["serial"] < 0.01


def test_a_thread_that_calls_mpi_is_no_worker():
    trace = with_pools(trace_of([], [(0, 5, WORK, 0, NONE), (20, 21, CALL, 0, NONE)]), np.zeros(2, bool))
    assert not trace.threads.worker.any() and computing_time(trace)[1] == 20 * UNIT


def test_time_in_the_arena_is_work_only_where_nothing_is_marked():
    for marked, computing in (([], 20), ([(12, 15, INNER, 1, NONE)], 3)):
        trace = with_pools(trace_of([], [(10, 30, IN_ARENA, 0, NONE), *marked]), np.zeros(2, bool))
        check_trace(trace)
        assert computing_time(trace).tolist() == [END * UNIT, computing * UNIT]
