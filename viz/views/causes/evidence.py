"""Where to look for a finding's evidence."""

from dataclasses import replace

import numpy as np

from tracer.trace import Trace
from viz.analysis.diagnosis import Diagnosed
from viz.views.focus import Focus
from viz.views.palette import EVIDENCE_COLOUR
from viz.views.timeline import Highlights

_AROUND = 0.25  # of the clearest case, on either side


def focus_on(trace: Trace, found: Diagnosed, focus: Focus) -> Focus:
    """On its clearest case, with its step or line selected, or else its first rank."""
    where, sites = found.finding.where, trace.sites
    site = next(iter(np.flatnonzero((sites.line == where.line) & (sites.file == where.file)).tolist()), None)
    rank = None if where.step or site is not None else next(iter(found.finding.ranks), None)
    focus = replace(focus.unselected(), step_id=where.step, site=site, rank=rank)
    start, end = found.time or (0, trace.duration)
    margin = (end - start) * _AROUND
    return focus.showing(start - margin, end + margin, trace.duration)


def highlights_of(found: Diagnosed) -> Highlights:
    colour = "" if found.finding.severity == "error" else EVIDENCE_COLOUR
    return Highlights(found.intervals, found.messages, colour=colour)
