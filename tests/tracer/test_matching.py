from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tracer.matching import match_collectives, match_messages, next_on_channel, number_rows
from tracer.trace import NONE

# Values far apart, so that a channel does not fit one 64-bit number.
VALUES = st.sampled_from([0, 2**31 - 1])


def events(width):
    return st.lists(st.tuples(*[VALUES] * width), max_size=40)


def columns(rows, width):
    return list(np.array(rows, np.int32).reshape(-1, width).T)


@given(events(4), events(4))
def test_messages_match_as_queues_would(sends, receives):
    waiting, expected = list(range(len(receives))), []
    for send in sends:
        expected.append(next((receive for receive in waiting if receives[receive] == send), NONE))
        waiting = [receive for receive in waiting if receive != expected[-1]]
    channels = number_rows(columns(sends + receives, 4))
    assert match_messages(channels[: len(sends)], channels[len(sends) :]).tolist() == expected


@given(events(2))
def test_the_nth_collectives_on_a_communicator_are_one_operation(calls):
    seen, expected = Counter(), []
    for call in calls:
        expected.append((call[0], seen[call]))
        seen[call] += 1
    found = match_collectives(*columns(calls, 2)).tolist()
    assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))


@given(st.lists(st.integers(0, 3), max_size=20), st.integers(0, 4), st.integers(0, 21))
def test_a_probe_finds_the_next_receive_on_its_channel(channels, sought, after):
    expected = next((row for row, channel in enumerate(channels) if row >= after and channel == sought), NONE)
    assert next_on_channel(np.array(channels, np.int32), np.array([sought]), np.array([after])).tolist() == [expected]
