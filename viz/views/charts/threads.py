"""How busy each thread was, and how evenly each loop was shared."""

import math
from dataclasses import dataclass
from typing import ClassVar

from groundwork.words import counted
from tracer.trace import NONE, State
from viz.analysis.threads import Loop, ThreadTimes, loops, thread_summary, thread_times
from viz.views.charts.chart import Chart, selecting_code, selecting_rank
from viz.views.charts.marks import draw_bar
from viz.views.charts.sketch import Sketch, hint, state_keys
from viz.views.charts.table import Column, Table, draw_table
from viz.views.charts.units import NANOSECONDS, format_share
from viz.views.focus import Focus
from viz.views.palette import STATE_COLOURS, STATE_NAMES
from viz.views.scene import Rect, Surface
from viz.views.timeline.words import describe_thread
from viz.views.view import Cell, Options, Picture, Sheet, Spot

NO_THREADS = (
    "No rank had threads working for it. Draw a parallel step, or mark your threads' work with rankloom_begin, "
    "and give each rank two threads or more."
)
_SHARES = {
    "utilisation": "utilisation {}",
    "balance": "loop balance {}",
    "serial": "serial loss {}",
}


@dataclass(frozen=True, eq=False)
class Figures:
    times: ThreadTimes
    loops: list[Loop] | None  # if they are what is shown
    summary: dict[str, float | None] | None


class ThreadsChart(Chart[Figures]):
    name = "threads"
    title = "Threads"
    group = "States"
    purpose = "How busy is each thread, and how evenly do they share each loop?"
    choices: ClassVar = {"by": ("thread", "loop")}

    def measure(self, focus: Focus, options: Options) -> Figures:
        within = self.index, focus.start, focus.end
        return Figures(
            thread_times(*within), loops(*within) if options["by"] == "loop" else None, thread_summary(*within)
        )

    def draw(self, figures: Figures, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        if not (summary := figures.summary):
            return hint(NO_THREADS, surface)
        sketch = self.sketch(surface)
        said = [
            words.format(format_share(share)) for key, words in _SHARES.items() if (share := summary[key]) is not None
        ]
        sketch.caption(
            f"{counted(int(summary['count'] or 0), 'thread')}: {', '.join(said) or 'none ran here'}.", sketch.ink
        )
        if figures.loops is None:
            sketch.legend(state_keys((state for state in State if figures.times.states[:, state].any()), focus))
            table = self._by_thread(sketch, figures.times, focus)
        elif figures.loops:
            sketch.legend(state_keys((State.COMPUTE, State.IDLE), focus))
            table = self._by_loop(sketch, figures.loops, focus)
        else:
            return sketch.hint("No chunk of work lies in this range. Zoom out.")
        return sketch.picture(rows=draw_table(sketch, table, first_row))

    def _by_thread(self, sketch: Sketch, times: ThreadTimes, focus: Focus) -> Table:
        rank, lives = self.trace.threads.rank[times.thread], times.states.sum(axis=1)
        longest = max(1.0, float(lives.max()))

        def paint(row: int, rect: Rect) -> None:
            shown = (state for state in State if state not in focus.hidden)
            draw_bar(sketch, rect, [(times.states[row, state] / longest, STATE_COLOURS[state]) for state in shown])

        def spot(row: int) -> Spot:
            spent = [f"{STATE_NAMES[state]}: {_time(time)}" for state in State if (time := times.states[row, state])]
            return Spot(
                [describe_thread(self.trace, int(times.thread[row])), *spent], selecting_rank(focus, int(rank[row]))
            )

        def name(row: int) -> str:
            number = self._number(int(times.thread[row]))
            return f"Rank {rank[row]}" + (f" thread {number}" if number else " main")

        def busy(row: int) -> str:
            return format_share(times.states[row, State.COMPUTE] / lives[row]) if lives[row] else ""

        def excess(row: int) -> str:
            return "" if math.isnan(times.excess[row]) else f"{round(100 * times.excess[row]):+,}%"

        def queued(row: int) -> str:
            return "" if (time := self._queued(int(times.thread[row]))) == NONE else _time(time)

        columns = [
            Column("Thread", name, numeric=False, need=9),
            Column("Utilisation", busy, need=8, meaning="The share of its time in which it computed."),
            Column("", paint=paint, need=5),
            Column("Chunks", lambda row: f"{times.chunks[row]:,}", need=4),
            Column("In chunks", lambda row: _time(times.in_chunks[row]), need=3),
            Column("Imbalance", excess, need=7, meaning="Its time in chunks, against the mean of its rank's threads."),
            Column("No core", queued, need=2, meaning="How long it waited for a core, over the whole run."),
        ]
        return Table(columns, len(rank), spot, lambda row: bool(rank[row] == focus.rank))

    def _by_loop(self, sketch: Sketch, found: list[Loop], focus: Focus) -> Table:
        widest = max(1, *(loop.room for loop in found))

        def paint(row: int, rect: Rect) -> None:
            loop = found[row]
            parts = {State.COMPUTE: loop.work, State.IDLE: max(0, loop.room - loop.work) * loop.is_whole}
            draw_bar(sketch, rect, [(time / widest, STATE_COLOURS[state]) for state, time in parts.items()])

        def spot(row: int) -> Spot:
            first, intervals = found[row].chunks[0], self.trace.intervals
            region = intervals.region[first] if intervals.step[first] == NONE else intervals.step[first]
            return Spot([found[row].name, "Click to select it."], selecting_code(self.trace, focus, int(region)))

        def balance(row: int) -> str:
            return "unknown" if (share := found[row].balance) is None else format_share(share)

        columns = [
            Column("Loop", lambda row: found[row].name, numeric=False, need=9),
            Column("Balance", balance, need=8, meaning="The share of its threads that worked while it ran."),
            Column("", paint=paint, need=5),
            Column("Work", lambda row: _time(found[row].work), need=6, meaning="Of all threads."),
            Column("Chunks", lambda row: f"{len(found[row].chunks):,}", need=4),
            Column("Longest chunk", lambda row: _time(self._longest(found[row])), need=3),
        ]
        return Table(columns, len(found), spot)

    def _number(self, thread: int) -> int:
        return thread - int(self.trace.threads.rank.searchsorted(self.trace.threads.rank[thread]))

    def _queued(self, thread: int) -> int:
        threads = self.trace.threads
        return int(threads.queued[thread] if self._number(thread) else self.trace.ranks.queued[threads.rank[thread]])

    def _longest(self, loop: Loop) -> int:
        return int(self.trace.intervals.end[loop.chunks[0]] - self.trace.intervals.start[loop.chunks[0]])

    def sheet(self, figures: Figures) -> Sheet:
        if figures.loops is not None:
            columns = ["loop", "chunks", "work (s)", "longest chunk (s)", "balance (share)"]
            found = figures.loops
            return Sheet(
                columns, [[x.name, len(x.chunks), x.work / 1e9, self._longest(x) / 1e9, x.balance] for x in found]
            )
        times = figures.times

        def cells(row: int, thread: int) -> list[Cell]:
            states, excess, queued = times.states[row] / 1e9, float(times.excess[row]), self._queued(thread)
            computing, idle, life = float(states[State.COMPUTE]), float(states[State.IDLE]), float(states.sum())
            return [
                *(int(self.trace.threads.rank[thread]), self._number(thread), computing, idle),
                *(computing / life if life else None, int(times.chunks[row]), float(times.in_chunks[row]) / 1e9),
                *(None if math.isnan(excess) else excess, None if queued == NONE else queued / 1e9),
            ]

        columns = ["rank", "thread", "computing (s)", "idle (s)", "utilisation (share)", "chunks", "in chunks (s)"]
        rows = [cells(row, thread) for row, thread in enumerate(times.thread.tolist())]
        return Sheet([*columns, "imbalance (share)", "no core (s)"], rows)


def _time(nanoseconds: float) -> str:
    return NANOSECONDS.words(float(nanoseconds))
