"""The panes of the window, and where each stands."""

import math
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from ide.canvas.canvas import Canvas
from ide.document import Document
from ide.jobs.output import RankedOutput
from ide.jobs.panel import JobsPanel
from ide.panels.generated import GeneratedCode
from ide.panels.palette import Examples, Palette
from ide.panels.problems import Problems
from ide.properties.panel import Properties
from ide.ranks.pane import RankPane
from ide.results.pane import ResultsPane
from ide.results.past import PastRuns
from ide.sources.pane import SourcesPane
from ide.terminal.pane import TerminalPane

_LIBRARY, _NARROW, _ROOMY_CANVAS, _WIDE, _RANKS_SHARE = 160, 300, 480, 1100, 0.46
_RESULTS_SHARES, _WIDE_FOR_RESULTS, _LEGIBLE_ZOOM = (0.54, 0.6), 1900, 0.75

_SHARE_WITHOUT_DRAWING = 0.8


class Panes(QSplitter):
    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.canvas = Canvas(document)
        self.items, self.examples = Palette(), Examples()
        self.properties = Properties(document, self.canvas.commands)
        self.problems, self.output = Problems(), RankedOutput()
        self.code, self.past_runs = GeneratedCode(document), PastRuns()
        self.results = ResultsPane()
        self.timeline = self.results.timeline
        self.ranks = RankPane(document)
        self.sources = SourcesPane()
        self.terminal, self.jobs = TerminalPane(), JobsPanel()
        self._scale, self._without_drawing = 1.0, False

        self._groups = [
            _tabs({"Palette": self.items, "Examples": self.examples}),
            _tabs({"Problems": self.problems, "Output": self.output}),
            _tabs(
                {"Generated code": self.code, "Past runs": self.past_runs, "Terminal": self.terminal, "Jobs": self.jobs}
            ),
        ]
        library, messages, others = self._groups
        self._upper = _fill(QSplitter(), (self.canvas, 900, 1), (self.properties, _NARROW, 0))
        lower = _fill(QSplitter(), (messages, 380, 0), (others, 820, 1))
        self._editing = QStackedWidget()
        self._editing.addWidget(self._upper)
        self._editing.addWidget(self.sources)
        self.sources.opened.connect(self._follow_sources)
        work = _fill(QSplitter(Qt.Orientation.Vertical), (self._editing, 440, 2), (lower, 245, 1))
        _fill(self, (library, _LIBRARY, 0), (work, 1200, 1), (self.ranks, 0, 1), (self.results, 0, 2))
        self.terminal.enlarged.connect(self._editing.setHidden)
        others.currentChanged.connect(lambda: self.terminal.enlarge.setChecked(False))
        messages.currentChanged.connect(lambda: self.terminal.enlarge.setChecked(False))
        self.ranks.hide()
        self.results.hide()
        self.results.close_requested.connect(self.toggle_results)
        self.results.past_runs_requested.connect(lambda: self.bring_forward(self.past_runs))
        self.ranks.close_requested.connect(lambda: self.show_ranks(False))
        self.past_runs.compare_requested.connect(self._compare)
        self.items.chosen.connect(self.canvas.add)
        self.canvas.edit_requested.connect(self.show_properties)
        self.canvas.edit_requested.connect(self.properties.focus_on)
        self.properties.left.connect(self.canvas.setFocus)
        self.properties.width_toggled.connect(self._toggle_width)

    def titled(self) -> dict[str, QWidget]:
        tabs = [(group.tabText(i), group.widget(i)) for group in self._groups for i in range(group.count())]
        return {"Drawing": self.canvas, **{title: pane for title, pane in tabs if pane}}

    def bring_forward(self, pane: QWidget) -> None:
        if self._group_of(pane) is self._groups[0] and self._crowded:
            self.show_results(False)
        self._group_of(pane).show()
        self._group_of(pane).setCurrentWidget(pane)

    def focus_work(self) -> None:
        self.sources.focus_editor() if self.sources.sources else self.canvas.setFocus()

    def _follow_sources(self) -> None:
        drawing = self.sources.sources is None
        self._editing.setCurrentWidget(self._upper if drawing else self.sources)
        self._offer_code()
        self.bring_forward(self.code if drawing else self.past_runs)
        self.show_ranks(False)
        self.focus_work()

    def show_ranks(self, shown: bool) -> None:
        """Where there is no room for both, the properties give way until something is to be edited."""
        if shown and self.ranks.isHidden():
            self.show_results(False)
            self.ranks.show()
            self._make_room()
            library, wanted = self.sizes()[0], round(self.width() * _RANKS_SHARE)
            rest = self.width() - library - wanted
            self.properties.setVisible(rest - self.properties.width() >= _ROOMY_CANVAS * self._scale)
            self.setSizes([library, rest, wanted, 0])
            QTimer.singleShot(0, self, self.canvas.fit_all)
        elif not shown:
            self.ranks.hide()
            self._make_room()
            self.properties.setVisible(not self._crowded)
        (self.ranks if shown else self.canvas).setFocus()

    def toggle_ranks(self) -> None:
        self.show_ranks(self.ranks.isHidden())

    def show_results(self, shown: bool) -> None:
        """They stand beside the drawing. In all but a wide window, the palette and the properties give way."""
        if not shown:
            self.hide_drawing(False)
        if shown == self.results.isHidden():
            had_focus = self.isAncestorOf(focused := self.focusWidget() or self)
            self.ranks.hide()
            self.results.setVisible(shown)
            self.properties.setVisible(not self._crowded)
            self._make_room()
            self._share_width()
            self.sources.setSizes([round((130 if shown else 220) * self._scale), self.sources.width()])
            if had_focus and not focused.isVisible():
                self.focus_work()
            QTimer.singleShot(0, self, self.canvas.fit_all)

    def hide_drawing(self, hidden: bool) -> None:
        """Another tool's trace has no drawing, so its results get that room."""
        if hidden != self._without_drawing:
            self._without_drawing = hidden
            self._editing.setHidden(hidden)
            self._offer_code()
            self._make_room()
            self._share_width()

    def toggle_results(self) -> None:
        self.show_results(self.results.isHidden())
        self.results.setFocus() if self.results.isVisible() else self.focus_work()

    def _compare(self, a: Path, b: Path) -> None:
        self.results.compare(a, b)
        self.show_results(True)

    def show_properties(self) -> None:
        if self._crowded:
            self.show_results(False)
        self.properties.show()

    def set_scale(self, scale: float) -> None:
        """Follow a change in the size of the text."""
        factor, self._scale = scale / self._scale, scale
        self.canvas.natural_zoom = scale
        self.canvas.zoom_by(factor)
        self._make_room()
        if self.results.isVisible():
            self.properties.setVisible(not self._crowded)
        self._share_width()
        self._upper.setSizes([self._upper.width() - self._narrow, self._narrow])
        if scale == 1 or self.results.isVisible():
            self.canvas.fit_all()
        else:
            QTimer.singleShot(0, self, lambda: self.canvas.bring_into_view(self.canvas.picture.bounds()))

    def _make_room(self) -> None:
        """Beside the ranks in large text, the palette would leave nothing for the drawing."""
        roomy = self.ranks.isHidden() or self.width() / self._scale >= _WIDE
        draws = self.sources.sources is None and not self._without_drawing
        self._groups[0].setVisible(roomy and not self._crowded and draws)
        self._join_lower_tabs(not (self.results.isHidden() and self.ranks.isHidden()))

    def _share_width(self) -> None:
        library, ranks = round(_LIBRARY * self._scale), round(self.width() * _RANKS_SHARE) * self.ranks.isVisible()
        results = round(self.width() * self._results_share) * self.results.isVisible()
        self.setSizes([library, self.width() - ranks - results - library * self._groups[0].isVisible(), ranks, results])

    @property
    def _results_share(self) -> float:
        """Less beside a wide drawing, which should stay legible."""
        if self._without_drawing:
            return _SHARE_WITHOUT_DRAWING
        needed = self.canvas.picture.bounds().width() * _LEGIBLE_ZOOM / self._scale  # large text needs the room more
        least, most = _RESULTS_SHARES
        return float(min(max(1 - needed / self.width(), least), most)) if self._crowded else _RANKS_SHARE

    @property
    def _crowded(self) -> bool:
        return not self.results.isHidden() and self.width() / self._scale < _WIDE_FOR_RESULTS

    def _join_lower_tabs(self, joined: bool) -> None:
        """Beside the results or the ranks there is room for one group."""
        _, messages, others = self._groups
        if joined == (others.count() == 0):
            return
        source, target = (others, messages) if joined else (messages, others)
        for pane in (self.code, self.past_runs, self.terminal, self.jobs):
            target.addTab(pane, source.tabText(source.indexOf(pane)))
        others.setVisible(not joined)
        messages.setUsesScrollButtons(joined)
        self._offer_code()

    def _offer_code(self) -> None:
        group = self._group_of(self.code)
        group.setTabVisible(group.indexOf(self.code), self.sources.sources is None and not self._without_drawing)

    @property
    def _narrow(self) -> int:
        return round(_NARROW * math.sqrt(self._scale))  # the drawing needs the room more

    def count_problems(self, number: int) -> None:
        self._group_of(self.problems).setTabText(0, f"Problems ({number})" if number else "Problems")

    def count_jobs(self, number: int) -> None:
        group = self._group_of(self.jobs)
        group.setTabText(group.indexOf(self.jobs), f"Jobs ({number})" if number else "Jobs")

    def _toggle_width(self) -> None:
        whole = self._upper.width()
        wanted = whole * 3 // 5 if self.properties.width() < whole // 2 else self._narrow
        self._upper.setSizes([whole - wanted, wanted])

    def _group_of(self, pane: QWidget) -> QTabWidget:
        return next(tabs for tabs in self._groups if tabs.indexOf(pane) >= 0)


def _tabs(panes: dict[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget(usesScrollButtons=False)
    for title, pane in panes.items():
        tabs.addTab(pane, title)
    return tabs


def _fill(splitter: QSplitter, *parts: tuple[QWidget, int, int]) -> QSplitter:
    """Each part is a widget, its first size, and its share of any more room."""
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    for index, (widget, _, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for _, size, _ in parts])
    return splitter
