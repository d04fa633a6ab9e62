"""The timeline as a live pane."""

from viz.panes.timeline.pane import TimelinePane

__all__ = ["TimelinePane"]
