"""The timeline: a row for each thread, with its states as bars and its messages as arrows."""

from viz.views.timeline.frame import Frame
from viz.views.timeline.highlights import Highlights
from viz.views.timeline.view import Figures, Timeline

__all__ = ["Figures", "Frame", "Highlights", "Timeline"]
