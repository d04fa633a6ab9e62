from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tracer.assemble.clocks import causal_shifts
from tracer.matching import match_collectives, match_messages
from tracer.trace import NONE

# Values far apart, so that a channel does not fit one 64-bit number.
VALUES = st.sampled_from([0, 2**31 - 1])


@st.composite
def events(draw, width):
    rows = draw(st.lists(st.tuples(*[VALUES] * width), max_size=40))
    return rows, draw(st.permutations(range(len(rows))))


def columns(rows, width):
    return list(np.array(rows, np.int32).reshape(-1, width).T)


@given(events(4), events(4))
def test_messages_match_as_queues_would(sends, receives):
    (send_rows, sent), (receive_rows, posted) = sends, receives
    waiting = sorted(range(len(posted)), key=posted.__getitem__)
    expected = [NONE] * len(sent)
    for send in sorted(range(len(sent)), key=sent.__getitem__):
        expected[send] = next((receive for receive in waiting if receive_rows[receive] == send_rows[send]), NONE)
        waiting = [receive for receive in waiting if receive != expected[send]]
    found = match_messages(columns(send_rows, 4), np.array(sent), columns(receive_rows, 4), np.array(posted))
    assert found.tolist() == expected


@given(events(2))
def test_the_nth_collectives_on_a_communicator_are_one_operation(calls):
    rows, times = calls
    seen, expected = Counter(), {}
    for call in sorted(range(len(rows)), key=times.__getitem__):
        expected[call] = (rows[call][0], seen[rows[call]])
        seen[rows[call]] += 1
    found = match_collectives(*columns(rows, 2), np.array(times)).tolist()
    assert len(set(found)) == len(set(expected.values())) == len({(found[call], key) for call, key in expected.items()})


def test_clocks_are_delayed_along_a_chain_and_no_more_than_needed():
    assert causal_shifts(4, np.array([1, 0, 0]), np.array([2, 1, 3]), np.array([-5, -10, 7])).tolist() == [0, 10, 15, 0]


def test_no_shift_mends_drift():
    assert causal_shifts(2, np.array([0, 1]), np.array([1, 0]), np.array([-5, 2])) is None
