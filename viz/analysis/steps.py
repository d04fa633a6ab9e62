"""Where the time went, by step of the drawing."""

from dataclasses import dataclass

import numpy as np

from tracer.trace import Role, Trace
from viz.analysis.activity import main_threads


@dataclass(frozen=True)
class StepShare:
    """The share of a rank's time, from 0 to 1, over all the ranks of the step's process."""

    mean: float
    least: float
    most: float


def step_shares(trace: Trace) -> dict[str, StepShare]:
    """By step id, for the steps that ran. A rank of the process that never reached the step counts as 0."""
    regions, intervals, threads = trace.regions, trace.intervals, trace.threads
    main = main_threads(trace)
    lives = np.maximum(threads.end - threads.start, 1)[main]
    processes = np.unique(trace.ranks.process[threads.rank[main]], return_inverse=True)[1]
    step_ids, step_of_region = np.unique(regions.step_id, return_inverse=True)
    rows = np.flatnonzero((regions.role == Role.STEP)[intervals.region] & np.isin(intervals.thread, main))
    rows = rows[np.argsort(step_of_region[intervals.region[rows]], kind="stable")]
    steps, firsts = np.unique(step_of_region[intervals.region[rows]], return_index=True)
    shares = {}
    for step, visits in zip(steps, np.split(rows, firsts)[1:], strict=True):
        visitors = np.searchsorted(main, intervals.thread[visits])
        times = np.bincount(visitors, intervals.end[visits] - intervals.start[visits], len(main))
        share = (times / lives)[np.isin(processes, processes[visitors])]
        shares[str(step_ids[step])] = StepShare(float(share.mean()), float(share.min()), float(share.max()))
    return shares
