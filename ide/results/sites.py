"""Links the call site that is selected in the results with its line in hand-written sources, in both directions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject

from ide.sources.places import SourcePlaces
from tracer.trace import Trace
from viz.panes.focus import SharedFocus


class SiteLink(QObject):
    def __init__(self, shared: SharedFocus, places: SourcePlaces) -> None:
        super().__init__(places)
        self._shared, self._places = shared, places
        self._trace: Trace | None = None
        self._seen: tuple[int | None, int | None] = None, None
        self._linking = False
        shared.changed.connect(self._show_line)
        places.line_picked.connect(self._select_site)

    def show(self, trace: Trace | None) -> None:
        self._trace = trace

    def _show_line(self) -> None:
        trace, focus, before = self._trace, self._shared.value, self._seen
        self._seen = focus.site, focus.interval
        if not trace or self._linking or self._seen == before:
            return
        self._linking = True  # showing the line moves the editor's cursor
        if focus.site is not None and (line := int(trace.sites.line[focus.site])):
            self._places.show_call(str(trace.sites.file[focus.site]), line)
        elif before[0] is not None:
            self._places.clear_marks()
        self._linking = False

    def _select_site(self, path: Path, line: int) -> None:
        if not self._trace or self._linking:
            return
        sites, focus = self._trace.sites, self._shared.value
        on_line = np.flatnonzero(sites.line == line).tolist()
        site = next((site for site in on_line if self._places.path_of(sites.file[site]) == path), None)
        if site != focus.site:
            self._linking = True
            self._places.clear_marks()
            self._shared.set(replace(focus.unselected(), site=site))
            self._linking = False
