"""The wildcard matches of a run, as the files from which the monitoring library repeats them."""

import numpy as np

from tracer.trace import Trace


def replay_files(trace: Trace) -> dict[str, bytes]:
    """By rank, for the folder that RANKLOOM_REPLAY names: a line with the tag and the sender for each choice."""
    choices, intervals = trace.choices, trace.intervals
    # A persistent receive has its source from before the message was known.
    is_start = np.isin(trace.regions.name, ("MPI_Start", "MPI_Startall"))
    rows = np.flatnonzero(~is_start[intervals.region[choices.call]])
    lines: dict[str, list[str]] = {}
    ranks = trace.threads.rank[intervals.thread[choices.call[rows]]]
    for rank, tag, source in np.column_stack([ranks, choices.tag[rows], choices.chosen[rows]]).tolist():
        lines.setdefault(str(rank), []).append(f"{tag} {source}\n")
    return {rank: "".join(own).encode() for rank, own in lines.items()}
