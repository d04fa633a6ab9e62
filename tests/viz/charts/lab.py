"""A small trace with one of everything, and ways to look at a chart."""

from dataclasses import replace

import numpy as np

from tests.viz.traces import MS
from tracer.trace import (
    CPU_TIME,
    MEMORY,
    NONE,
    Counters,
    Datatypes,
    Intervals,
    Messages,
    Polls,
    Ranks,
    Regions,
    Role,
    Samples,
    Sites,
    State,
    Threads,
    Trace,
    Transfers,
)
from viz.analysis.index import Index
from viz.views.focus import Focus
from viz.views.palette import Theme
from viz.views.scene import Surface, Text

LOOP, GIVE, SOLVE, SEND, RECV, TEST, PUT = range(7)


def lab():
    """100 ms. Rank 0 sends twice in a loop; rank 1 polls and receives; rank 2 recurses, puts, and sends in vain."""
    intervals = [
        (0, 0, 80, LOOP, 0, LOOP, NONE),
        (0, 10, 30, GIVE, 1, GIVE, NONE),
        (0, 10, 20, SEND, 2, GIVE, 0),
        (0, 50, 70, GIVE, 1, GIVE, NONE),
        (0, 50, 55, SEND, 2, GIVE, 0),
        (1, 0, 10, TEST, 0, NONE, 2),
        (1, 10, 40, RECV, 0, NONE, 3),
        (1, 40, 60, RECV, 0, NONE, 3),
        (2, 0, 60, SOLVE, 0, NONE, NONE),
        (2, 20, 40, SOLVE, 1, NONE, NONE),
        (2, 25, 35, PUT, 2, NONE, NONE),
        (2, 90, 91, SEND, 0, NONE, 1),
    ]
    thread, start, end, region, depth, step, site = np.array(intervals).T
    samples = [(0, rank, time, time / 1000 * use) for rank, use in enumerate((1, 0.5, 0.25)) for time in (0, 50, 100)]
    samples += [(1, 0, 0, 1 << 20), (1, 0, 60, 3 << 20), (1, 0, 80, 2 << 20)]
    samples += [(2, 0, 20, 100), (2, 0, 40, 1), (2, 0, 60, 0.01), (2, 2, 10, 50), (2, 2, 90, np.nan)]
    counter, owner, time, value = np.array(samples).T
    return Trace(
        Ranks.of(host=["b", "b", "a"], process=["boss", "hand", "hand"], core=[0, 1, 5], host_cores=[1, 1, 8]),
        Threads.of(rank=[0, 1, 2], start=[0] * 3, end=[100 * MS] * 3),
        Regions.of(
            name=["loop", "send x", "solve", "MPI_Send", "MPI_Recv", "MPI_Test", "MPI_Put"],
            state=[State.COMPUTE] * 3 + [State.SEND, State.RECEIVE, State.WAIT, State.ONE_SIDED],
            role=[Role.STEP, Role.STEP, Role.USER] + [Role.CALL] * 4,
            step_id=["loop", "give"] + [""] * 5,
        ),
        Intervals.of(thread=thread, start=start * MS, end=end * MS, region=region, depth=depth, step=step, site=site),
        Messages.of(
            sender=[0, 0, 2],
            receiver=[1, 1, 0],
            send=[4, 2, 11],
            receive=[7, 6, NONE],
            send_time=[50 * MS, 10 * MS, 90 * MS],
            receive_time=[60 * MS, 40 * MS, 90 * MS],
            bytes=[1024, 64, 0],
            tag=[7, 9, 1],
            datatype=[0, 0, NONE],
        ),
        transfers=Transfers.of(call=[10], source=[2], target=[1], bytes=[4096]),
        counters=Counters.of(name=[CPU_TIME, MEMORY, "residual"], unit=["s", "B", "K"]),
        samples=Samples.of(counter=counter, thread=owner, time=time * MS, value=value),
        sites=Sites.of(file=["src/lab.c"] * 4, line=[10, 20, 30, 40]),
        datatypes=Datatypes.of(name=["MPI_DOUBLE"], size=[8]),
        polls=Polls.of(call=[5], count=[1000]),
    )


class Shown:
    """A chart, measured and drawn. Its range is in ms."""

    def __init__(self, kind, trace=None, span=None, options=None, size=(1200, 600), first_row=0, **selected):
        index = trace if isinstance(trace, Index) else Index(trace or lab())
        self.view = kind(index)
        self.focus = Focus(span[0] * MS, span[1] * MS) if span else Focus(0, max(1, index.trace.duration))
        self.focus = replace(self.focus, **selected)
        self.figures = self.view.measure(self.focus, self.view.defaults() | (options or {}))
        self.surface = Surface(*size, Theme(), lambda text: 7.0 * len(text), 16)
        self.picture = self.view.draw(self.figures, self.surface, self.focus, first_row)
        self.texts = [shape for shape in self.picture.shapes if isinstance(shape, Text)]
        self.words = [text.text for text in self.texts]

    @property
    def rows(self):
        sheet = self.view.sheet(self.figures)
        return [dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows]

    def at(self, words):
        """What lies under the first text that reads so."""
        text = self.texts[self.words.index(words)]
        return self.picture.spot_at(text.x + {"start": 2, "middle": 0, "end": -2}[text.anchor], text.y)
