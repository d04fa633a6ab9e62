"""What earlier runs of a drawing tell a simulation: its loops' turns, its sizes, and its code steps' times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from codegen.meaning.launch import Launch, plan_launch
from codegen.meaning.program import Block, Code, For, If, Marked, ParallelFor, Program, While, statements_in
from codegen.simulator import Assumptions, Network, Timings, simulate
from codegen.simulator.inputs import Asked
from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.results import open_run
from tracer.table import Floats, Ints
from tracer.trace import NONE, Role
from viz.analysis.activity import main_threads

LABEL = " (simulated)"  # ends the name of a simulated run
_MOST_DURATIONS = 100_000
_POWERS = -3, 2  # a fit beyond these is noise


class EarlierRun:
    def __init__(self, path: Path, program: Program) -> None:
        result, where = open_run(path), Place(str(path))
        self.manifest, self.program, self.where = result.manifest, program, where
        self._trace = trace = result.required_trace()
        if not trace.complete:
            raise UserError("This run did not finish, so its counts would mislead.", "Name one that did.", where)
        is_step = trace.regions.role == Role.STEP
        self._regions = {str(trace.regions.step_id[region]): int(region) for region in np.flatnonzero(is_step)}
        self._steps = [s for routine in program.routines for s in statements_in(routine.body) if isinstance(s, Marked)]
        name = self.manifest.name.removesuffix(LABEL)
        if name != program.drawing.name or not self._regions.keys() & map(_id, self._steps):
            message = f"This is no run of the drawing '{program.drawing.name}', or its steps were not recorded."
            raise UserError(message, "Run the drawing, and name that run.", where)
        self._on_main = np.isin(trace.intervals.thread, main_threads(trace))
        counts = np.bincount(trace.intervals.region[self._on_main], minlength=len(trace.regions))
        self._counts = Counter({step: int(counts[region]) for step, region in self._regions.items()})

    def observed(self) -> dict[tuple[str, Asked], float]:
        found: dict[tuple[str, Asked], float] = dict(self._sizes())
        for step in self._steps:
            for statement in step.body if (reached := self._counts[_id(step)]) else ():
                if isinstance(statement, ParallelFor):
                    continue  # the steps within it leave no marks to count
                if isinstance(statement, For | While) and (turns := self._entries(statement.body)) is not None:
                    found[_id(step), "turns"] = turns / reached
                elif isinstance(statement, If) and (held := self._entries(statement.then)) is not None:
                    found[_id(step), "share"] = min(1, held / reached)
                elif isinstance(statement, If) and (failed := self._entries(statement.otherwise)) is not None:
                    found[_id(step), "share"] = max(0, 1 - failed / reached)
        return found

    def timings(self, network: Network, progress: Progress) -> Timings:
        """A step's own `cost` is scaled so that it gives the run's total, at the run's ranks and parameters."""
        coded = {_id(step): code for step in self._steps for code in step.body if isinstance(code, Code)}
        times = {step: self._durations(step) for step in coded if self._counts[step]}
        durations = {step: each[:_MOST_DURATIONS].tolist() for step, each in times.items()}
        loops = {_id(step): loop for step in self._steps for loop in step.body if isinstance(loop, ParallelFor)}
        if not loops and not any(coded[step].cost for step in times):
            return Timings({}, durations)
        known = {symbol.name for symbol in self.program.parameters}
        parameters = {name: value for name, value in self.manifest.parameters.items() if name in known}
        launch = plan_launch(self.program, self.manifest.ranks, parameters)
        again = simulate(self.program, launch, network, Assumptions({}, self.observed()), Timings(), progress)
        factors = {s: float(times[s].sum()) / again.stated[s] for s in times if again.stated.get(s)}
        for step, loop in loops.items():  # only the whole loop was timed
            inner = [_id(each) for each in statements_in(loop.body) if isinstance(each, Marked)]
            stated, runs = sum(again.stated.get(s, 0) for s in inner), sum(again.runs.get(s, 0) for s in inner)
            if self._counts[step] and stated:
                factors |= dict.fromkeys(inner, self._work_in(step) / stated)
            elif self._counts[step] and runs:
                durations |= {each: [self._work_in(step) / runs] for each in inner}
        return Timings(factors, durations)

    def _work_in(self, step: str) -> float:
        """The seconds that all threads computed in it."""
        intervals, regions = self._trace.intervals, self._trace.regions
        rows = np.flatnonzero(intervals.step == self._regions[step])
        roles, times = regions.role[intervals.region[rows]], intervals.end[rows] - intervals.start[rows]
        return float(times[roles == Role.STEP].sum() - times[roles == Role.IDLE].sum()) / 1e9

    def mean_time(self, step: str) -> float:
        return float(self._durations(step).mean()) if self._counts[step] else 0

    def _entries(self, block: Block) -> int | None:
        return next((self._counts[_id(step)] for step in block if isinstance(step, Marked)), None)

    def _durations(self, step: str) -> Floats:
        intervals = self._trace.intervals
        rows = np.flatnonzero((intervals.region == self._regions[step]) & self._on_main)
        rows = rows[np.argsort(intervals.start[rows], kind="stable")]
        return (intervals.end[rows] - intervals.start[rows]) / 1e9

    def _sizes(self) -> Iterator[tuple[tuple[str, Asked], float]]:
        """The mean bytes of a step's messages, or of a rank's part in its last collective: others only pass counts."""
        trace = self._trace
        messages, parts, intervals = trace.messages, trace.collectives, trace.intervals
        senders = np.where(messages.send == NONE, NONE, intervals.step[messages.send])
        callers, calls = intervals.step[parts.call], intervals.region[parts.call]
        for step, region in self._regions.items():
            sizes: Ints = messages.bytes[senders == region]
            if len(own := np.flatnonzero(callers == region)):
                last = calls[own[parts.call[own].argmax()]]
                own, name = own[calls[own] == last], trace.regions.name[last]
                sizes = (parts.bytes_received if "Scatter" in name else parts.bytes_sent)[own]
                sizes = np.maximum(sizes, parts.bytes_received[own]) if "Bcast" in name else sizes
            if len(sizes):
                yield (step, "elements"), float(sizes.mean())


def fitted_timings(runs: Sequence[EarlierRun], launch: Launch, network: Network, progress: Progress) -> Timings:
    """Those of the first run. The times of a step without a cost follow the power of the ranks that fits all runs."""
    first = runs[0]
    timings, counts = first.timings(network, progress), {team.name: count for team, count in launch.counts.items()}
    for run in runs:
        if run.manifest.parameters != first.manifest.parameters:
            advice = "Name runs that differ in their ranks alone, or give the code steps a cost."
            raise UserError(f"This run had other parameters than {first.where.file}.", advice, run.where)
    processes, durations = {place.step: place.process or "" for place in first.program.steps}, dict(timings.durations)
    for step, times in timings.durations.items():
        seen = [run for run in runs if run.mean_time(step)]
        sharing = [dict(run.manifest.processes).get(processes[step], 0) for run in seen]
        now = counts[processes[step]]
        if len(set(sharing)) < 2 or 0 in sharing:  # a master's work goes with the whole job
            sharing, now = [run.manifest.ranks for run in seen], sum(counts.values())
        if len(set(sharing)) > 1 and seen[0] is first:
            power = np.polyfit(np.log(sharing), np.log([run.mean_time(step) for run in seen]), 1)[0]
            durations[step] = np.multiply(times, (now / sharing[0]) ** np.clip(power, *_POWERS)).tolist()
    return Timings(timings.factors, durations)


def _id(step: Marked) -> str:
    return step.place.step or ""
