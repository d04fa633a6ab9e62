"""ALOG, which Upshot reads. A line is: type, process, task, data, cycle, microseconds, and then any words."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from groundwork.words import counted
from tracer.formats.columns import nanoseconds
from tracer.formats.fields import Fields, head_lines, parsed_blocks
from tracer.formats.mpe.events import RECEIVE, SEND, Events, Names, trace_of
from tracer.formats.source import Reader, Source
from tracer.table import Floats, joined
from tracer.trace import Trace

_EVENTS, _LAST_TIME, _EVENT_NAME, _ROLLOVER, _STATE, _LAST_OF_HEADER = -2, -7, -9, -11, -13, -99
_HEADER_LINE = re.compile(rb"-\d{1,2}( -?\d+){4} -?[\d.]+")


def _recognises(head: bytes) -> bool:
    lines = [b" ".join(words[:6]) for words in islice(head_lines(head), 3)]
    return (
        len(lines) > 1 and all(map(_HEADER_LINE.fullmatch, lines[:2])) and not lines[0].startswith((b"-3 -", b"-4 -"))
    )


class _Log:
    def __init__(self) -> None:
        self.names, self.promised, self.last_time, self.rollover = Names(), 0, 0.0, 0.0

    def parse(self, fields: Fields) -> tuple[Events, Floats, Floats]:
        """The events without their times, and their cycles and microseconds."""
        every = np.arange(len(fields))
        kind, rank, task, data, cycle = (fields.wholes(every, place) for place in range(5))
        time, in_header = fields.reals(every, 5), (kind < 0) & (kind >= _LAST_OF_HEADER)
        fields.require(every, np.isfinite(time), "it has an impossible time")
        fields.require(every, in_header | (rank >= 0), "it names an impossible process")
        tag, size = np.zeros((2, len(fields)), np.int64)
        # Before MPE, -101 marked a synchronisation of the clocks, and had no words.
        told = np.flatnonzero(np.isin(kind, (SEND, RECEIVE)) & (fields.count >= 8))
        tag[told], size[told] = fields.wholes(told, 6, otherwise=0), fields.wholes(told, 7, otherwise=0)
        for row in np.flatnonzero(np.isin(kind, (_EVENTS, _LAST_TIME, _EVENT_NAME, _ROLLOVER, _STATE))).tolist():
            words = fields.texts(row, 6)
            if kind[row] == _EVENTS:
                self.promised = int(data[row])
            elif kind[row] == _LAST_TIME:
                self.last_time = float(time[row])
            elif kind[row] == _ROLLOVER:
                self.rollover = float(time[row])
            elif kind[row] == _EVENT_NAME:
                self.names.events[int(data[row])] = " ".join(words)
            else:  # the first word is its colour
                self.names.states[int(task[row]), int(data[row])] = " ".join(words[1:]) or f"State {task[row]}"
        kind = np.where(np.isin(kind, (SEND, RECEIVE)) & (fields.count < 8), _LAST_OF_HEADER - 1, kind)
        rows = np.flatnonzero(~in_header)
        events = Events.of(
            rank=rank[rows], time=rows, type=kind[rows], peer=data[rows], tag=tag[rows], bytes=size[rows]
        )
        return events, cycle[rows].astype(np.float64), time[rows]


def _read(source: Source) -> Trace:
    log = _Log()
    blocks = list(parsed_blocks(source, log.parse))
    events = joined(Events, [block[0] for block in blocks])
    with np.errstate(all="ignore"):
        time = np.concatenate([np.empty(0), *(cycle * log.rollover + time for _, cycle, time in blocks)])
    del blocks
    # Adjusting the clocks takes events out of a log, and leaves their count as it was.
    if len(events) < log.promised and not 0 < log.last_time <= time.max(initial=0):
        source.broke("its end", f"it has {counted(len(events), 'event')} of the {log.promised:,} in its header")
    return trace_of(
        source, replace(events, time=nanoseconds(source, time, 1e3, time[0] if len(time) else 0)), log.names
    )


READER = Reader("ALOG", _recognises, _read)
