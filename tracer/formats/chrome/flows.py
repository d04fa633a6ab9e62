"""Which of a trace's flows are messages, and their ends."""

import re
from array import array
from typing import Any

import numpy as np

from groundwork.words import counted
from tracer.formats.chrome.values import label, whole
from tracer.formats.naming import RegionNames
from tracer.formats.recording import UNKNOWN, Ends, Spans
from tracer.table import Ints, joined, selected
from tracer.trace import NONE, Role

_TELLING = re.compile(r"(?<![a-z])(mpi|p2p|msg|messages?|i?send|i?recv|receive)(?![a-z])", re.IGNORECASE)
_FIELDS = ("thread", "time", "peer", "bytes", "tag", "communicator", "key", "span", "other")
SIZES = 1 << 50


def rows_of(values: "array[int]", width: int) -> Ints:
    return np.frombuffer(values, np.int64).reshape(-1, width).T


class Flows:
    """A flow may as well lead from a launch to its kernel. It is a message if it has a size, is named like one, or
    touches an MPI call."""

    def __init__(self) -> None:
        self._steps, self._sends, self._receives = array("q"), array("q"), array("q")
        self._numbers: dict[tuple[str, ...], int] = {}

    def add(self, event: dict[str, Any], args: dict[str, Any], phase: str, thread: int, time: int, span: int) -> None:
        """`span` is the slice that it is part of, if any."""
        name, category = label(event.get("name")), label(event.get("cat"))
        identity = event.get("id", event.get("id2"))
        key = (label(event.get("bind_id")),) if span != NONE else (category, str(identity)[:200])
        size = whole(args, "bytes", "size", "length", beyond=SIZES)
        is_message = size != NONE or bool(_TELLING.search(f"{name} {category}"))
        awaits = phase == "f" and span == NONE and event.get("bp") != "e"
        flow = self._numbers.setdefault(key, len(self._numbers))
        self._steps.extend((flow, "stf".index(phase), thread, time, size, whole(args, "tag"), is_message, awaits))

    def add_exported(self, args: dict[str, Any], thread: int, time: int) -> None:
        """An end of a message as Rankloom writes it."""
        is_send = "to" in args
        (self._sends if is_send else self._receives).extend(
            (
                *(thread, whole(args, "time_ns", otherwise=time, beyond=1 << 62), whole(args, "to", "from")),
                *(whole(args, "bytes", beyond=SIZES), whole(args, "tag"), whole(args, "communicator")),
                *(whole(args, "message"), whole(args, "interval"), whole(args, "done" if is_send else "post")),
            )
        )

    def ends(self, spans: Spans, names: RegionNames, notes: list[str]) -> tuple[Ends, Ends]:
        found = []
        for own, other in zip((self._sends, self._receives), self._hops(spans, names, notes), strict=True):
            columns = dict(zip(_FIELDS, rows_of(own, len(_FIELDS)), strict=True))
            ends = Ends.of(**columns)
            for rows in (ends.span, ends.other):
                rows[np.append(spans.thread, NONE)[np.minimum(rows, len(spans))] == NONE] = NONE
            found.append(joined(Ends, [ends, other]))
        return found[0], found[1]

    def _hops(self, spans: Spans, names: RegionNames, notes: list[str]) -> tuple[Ends, Ends]:
        steps = rows_of(self._steps, 8)
        flow, phase, thread, time, size, tag, is_message, awaits = steps[:, np.lexsort(steps[[1, 3, 0]])]
        first = np.flatnonzero((flow[:-1] == flow[1:]) & (phase[:-1] != 2) & (phase[1:] != 0))
        calls = selected(spans, names.table().role[spans.region] == Role.CALL)
        span = np.full(len(flow), NONE)
        if len(first) and len(calls):
            times = np.unique(np.append(calls.start, time), return_inverse=True)[1]
            keys = np.append(calls.thread, thread) * len(times) + times
            order = np.argsort(keys[: len(calls)], kind="stable")
            before = np.searchsorted(keys[order], keys[len(calls) :], "right") - 1
            span = order[np.clip(before, 0, None)]
            is_in = (
                (before >= 0)
                & (calls.thread[span] == thread)
                & ((calls.end[span] >= time) | (calls.end[span] == UNKNOWN))
            )
            # Without "bp", a flow ends in the next slice to begin.
            after = order[np.minimum(before + 1, len(order) - 1)]
            is_next = (awaits == 1) & ~is_in & (calls.thread[after] == thread) & (calls.start[after] >= time)
            time = np.where(is_next, calls.start[after], time)
            is_message = is_message | is_in
        kept = first[(is_message[first] | is_message[first + 1]) == 1]
        if len(kept) < len(first):
            notes.append(f"Left out, as nothing shows them to be messages: {counted(len(first) - len(kept), 'flow')}.")
        shared = {"bytes": np.maximum(size[kept], size[kept + 1]), "tag": np.maximum(tag[kept], tag[kept + 1])}
        sends, receives = (
            Ends.of(thread=thread[at], time=time[at], key=kept + (1 << 31), **shared) for at in (kept, kept + 1)
        )
        return sends, receives
