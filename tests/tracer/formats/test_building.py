"""The building blocks that all readers share, against plain loops."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwork.progress import Progress
from tracer.formats.building import build_trace
from tracer.formats.fields import Fields
from tracer.formats.naming import RegionNames, mpi_call
from tracer.formats.nesting import INSIDE, LEAVE, paired
from tracer.formats.recording import UNKNOWN, Ends, Lives, Recording, Spans
from tracer.formats.source import Source
from tracer.trace import NONE, State

quick = settings(max_examples=40)
threads, times = st.integers(0, 1), st.integers(0, 12)


def columns(rows, width):
    return np.array(rows, np.int64).reshape(-1, width).T


@quick
@given(st.lists(st.tuples(threads, times, st.sampled_from([0, 1, LEAVE, LEAVE, INSIDE])), max_size=25))
def test_pairing_is_that_of_a_stack(events):
    stacks, expected, around = {0: [], 1: []}, [], []
    for thread, time, region in events:
        if region >= 0:
            expected.append([thread, time, UNKNOWN, region, len(stacks[thread])])
            stacks[thread].append(expected[-1])
        around.append(stacks[thread][-1] if stacks[thread] else None)
        if region == LEAVE and stacks[thread]:
            stacks[thread].pop()[2] = time
    spans, within = paired(*columns(events, 3))
    found = np.stack([spans.thread, spans.start, spans.end, spans.region, spans.depth], 1).tolist()
    assert found == sorted(expected, key=lambda span: span[0])
    assert [None if row == NONE else found[row] for row in within] == around


@quick
@given(
    st.lists(st.tuples(threads, times, times, st.integers(0, 1)), min_size=1, max_size=10),
    st.lists(st.tuples(threads, times, threads, times), max_size=5),
)
def test_any_spans_and_messages_give_a_valid_trace(spans, messages):
    names = RegionNames()
    assert [names.number("work"), names.number("mpi_sendrecv_")] == [0, 1]
    (thread, start, end, region), (sender, sent, receiver, received) = columns(spans, 4), columns(messages, 4)
    keys = np.arange(len(messages))
    recording = Recording(
        Lives.of(rank=[0, 1], start=[0, 0]),
        names,
        Spans.of(thread=thread, start=start, end=end, region=region),
        Ends.of(thread=sender, time=sent, key=keys),
        Ends.of(thread=receiver, time=received, key=keys),
    )
    trace = build_trace(Source(Path("made"), Progress()), recording)
    found, intervals = trace.messages, trace.intervals
    assert sorted(zip(found.sender, found.send_time, found.receiver, found.receive_time, strict=True)) == sorted(
        messages
    )
    assert sorted(intervals.start[intervals.region < 2]) == sorted(start)
    for call, time, rank in (
        (found.send, found.send_time, found.sender),
        (found.receive, found.receive_time, found.receiver),
    ):
        assert (
            (intervals.start[call] <= time) & (time <= intervals.end[call]) & (intervals.thread[call] == rank)
        ).all()
        assert (trace.regions.state[intervals.region[call]] != State.COMPUTE).all()


@quick
@given(st.lists(st.lists(st.text("ab #\té", max_size=4), max_size=4), max_size=5))
def test_quoted_fields_come_back(lines):
    text = "".join(" ".join(word if word.isalpha() else f'"{word}"' for word in line) + ' # "so\n' for line in lines)
    fields = Fields.of(text.encode() + b"\n", 1, quoted=True)
    found = {int(fields.line[row]): fields.texts(row) for row in range(len(fields))}
    assert found == {number: line for number, line in enumerate(lines, 1) if line}


@pytest.mark.parametrize(
    "name", ["MPI_Isend", "PMPI_Isend", "mpi_isend_", "MPI_ISEND", "MPI_Isend()", "mpi_isend_f08_"]
)
def test_the_spellings_of_a_call(name):
    assert mpi_call(name) == ("MPI_Isend", State.SEND)
