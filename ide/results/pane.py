"""The results of a run: a list of its views, the timeline with one other view, and the replay."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QStackedLayout,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ide.background import as_user_error
from ide.properties.form import plain_label
from ide.results.directory import Directory
from ide.results.findings import Findings
from ide.theme import icon
from ide.workflows.comparing import compare_runs, contender
from ide.workflows.results import RunResult
from tracer.runs import Manifest
from viz.analysis.comparison import Comparison, Contender
from viz.analysis.headline import Headline, headline
from viz.analysis.index import Index
from viz.panes.focus import SharedFocus
from viz.panes.measuring import Measurer
from viz.panes.replay import ElidedLabel, ReplayBar
from viz.panes.shapes import surface_of
from viz.panes.timeline import TimelinePane
from viz.panes.view import HINT, ViewPane
from viz.report.plot import Page
from viz.views.catalogue import VIEWS
from viz.views.causes.findings import FindingsView
from viz.views.causes.path import PathChart
from viz.views.comparison import ComparisonView
from viz.views.focus import Focus
from viz.views.overview import Overview, TimeSpent
from viz.views.ruler import describe_range
from viz.views.timeline import Timeline
from viz.views.timeline.causes import PATH
from viz.views.view import Options, View

_KINDS: dict[str, type[View[Any]]] = {view.name: view for view in VIEWS} | {ComparisonView.name: ComparisonView}

Box = TypeVar("Box", bound=QBoxLayout)


@dataclass(frozen=True)
class Results:
    """A traced run, with all that its first frame needs. Making it is slow for a large one, and uses no Qt."""

    folder: Path
    run: Contender
    index: Index
    headline: Headline
    timeline: Timeline
    manifest: Manifest

    @classmethod
    def of(cls, result: RunResult) -> "Results":
        index = Index(result.required_trace())
        return cls(
            result.folder.path.resolve(),
            contender(result, index),
            index,
            index.shared(headline),
            Timeline(index).prepared(),
            result.manifest,
        )


class ResultsPane(QWidget):
    changed = Signal()  # to another run, or to none
    close_requested = Signal()
    export_requested = Signal()
    past_runs_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.results: Results | None = None
        self.current = Overview.name
        self._options: dict[str, Options] = {}  # of each view, kept from run to run
        self._hint = HINT
        self.shared = SharedFocus(self)
        self.timeline, self.view_pane = TimelinePane(shared=self.shared), ViewPane(self.shared)
        self.comparison, self.replay_bar = ViewPane(), ReplayBar(self.shared)
        self.comparer = Measurer(self)
        self.directory = Directory(list(_KINDS.values()))
        self.with_timeline = QCheckBox("With timeline", checked=True)
        self.with_timeline.setToolTip("Show the timeline above the view. Zooming it works the view out anew.")
        self.export_button = QPushButton("Export…", toolTip="Write this view as PNG, SVG or CSV")
        self.past_button = QPushButton("Compare…", toolTip="Choose a past run to open, or to compare with this one")
        self.title, self.verdict = plain_label("", "title"), plain_label("", "")
        self.findings = Findings(self.timeline)
        self.view_title, self.purpose, self.range = plain_label("", "section"), ElidedLabel(), QLabel()
        self.purpose.setProperty("role", "hint")
        self.purpose.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pointed = plain_label("", "hint")

        self._head, self._lower = self._make_head(), self._make_lower()
        self._split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        for widget in (self.timeline, self._lower):
            self._split.addWidget(widget)
        self._split.setSizes([1140, 860])  # 16 ranks just fit under the headline
        self.pages, own = QStackedLayout(self), QWidget()  # the timeline of a running job may lie on top
        self.pages.addWidget(own)
        row = _packed(QHBoxLayout(own))
        row.addWidget(self._make_rail())
        row.addWidget(QFrame(frameShape=QFrame.Shape.VLine, frameShadow=QFrame.Shadow.Sunken, maximumWidth=1))
        column = _packed(QVBoxLayout())
        row.addLayout(column, 1)
        column.addWidget(self._head)
        column.addWidget(self._split, 1)
        column.addWidget(self.replay_bar)
        self.setFocusProxy(self.directory)

        self.directory.chosen.connect(self._show)
        self.directory.pointed.connect(self.pointed.setText)
        self.with_timeline.toggled.connect(self._arrange)
        self.export_button.clicked.connect(self.export_requested)
        self.past_button.clicked.connect(self.past_runs_requested)
        self.shared.changed.connect(self._show_range)
        self.findings.all_requested.connect(lambda: self.choose(FindingsView.name))
        self.findings.headline_ready.connect(lambda words: self.verdict.setText(" ".join(words.sentences)))
        self.set_results(None)

    def set_results(self, results: Results | None, hint: str = HINT) -> None:
        """Begins at the overview. The hint tells why there are none."""
        self.results, self._hint = results, hint
        self.shared.set(Focus(0, max(1, results.index.trace.duration if results else 0)))
        self.timeline.set_trace(results.timeline if results else None)
        self.replay_bar.set_index(results.index if results else None)
        self.title.setText(f"{results.run.name}: {results.headline.size}" if results else "")
        self.verdict.setText(" ".join(results.headline.sentences) if results else "")
        if results:
            self.findings.examine(results.folder, results.manifest, results.index)
        else:
            self.findings.forget()
        self.choose(Overview.name)
        if not self.comparer.busy:
            self._show_comparison(None)  # it holds two traces
        self.changed.emit()

    def compare(self, a: Path, b: Path) -> None:
        def done(compared: "Future[Comparison]") -> None:
            if self.comparer.busy:  # with a newer pair
                return
            if isinstance(error := compared.exception(), Exception):
                self._show_comparison(None, f"These runs cannot be compared. {as_user_error(error).findings[0]}")
            else:
                self._show_comparison(ComparisonView(compared.result()))

        loaded = (self.results.folder, self.results.run) if self.results else None
        self.comparer.start(lambda: compare_runs(a, b, loaded), done)
        self._show_comparison(None, "Reading the two runs…")
        self.choose(ComparisonView.name)

    def _show_comparison(self, view: ComparisonView | None, hint: str = "") -> None:
        self.comparison.shared.set(Focus(0, max(1, view.trace.duration if view else 0)))
        self.comparison.set_view(view, self.comparison.options, hint)
        self.directory.entries[ComparisonView.name].setHidden(not (view or hint))
        self._arrange()

    def choose(self, name: str) -> None:
        if self.directory.currentItem() is self.directory.entries[name]:
            self._show(name)
        else:
            self.directory.setCurrentItem(self.directory.entries[name])

    def page(self) -> tuple[View[Any], Page] | None:
        """The view that is chosen, as it looks now."""
        theme = surface_of(self.view_pane).theme
        if self.current == ComparisonView.name:
            view = self.comparison.view
            return (view, Page(self.comparison.shared.value, self.comparison.options, theme=theme)) if view else None
        if not self.results:
            return None
        pane = self.timeline if self.current == Timeline.name else self.view_pane
        page = Page(self.shared.value, pane.options, self.results.run.name, theme, first_row=pane.row_scroll.value())
        return _KINDS[self.current](self.results.index), page

    def _show(self, name: str) -> None:
        if self.view_pane.view:
            self._options[self.view_pane.view.name] = self.view_pane.options
        if (name == PathChart.name) != (self.current == PathChart.name):
            self.timeline.set_options({PATH: "shown" if name == PathChart.name else "hidden"})
        self.current, kind = name, TimeSpent if name == Overview.name else _KINDS[name]
        self.view_title.setText(kind.title)
        self.purpose.setText(kind.purpose)
        self.purpose.setToolTip(kind.purpose)
        in_pane = self.results and name not in (Timeline.name, ComparisonView.name)
        view = kind(self.results.index) if self.results and in_pane else None
        self.view_pane.set_view(view, self._options.get(kind.name), self._hint)
        self._arrange()

    def _arrange(self) -> None:
        comparing, overview = self.current == ComparisonView.name, self.current == Overview.name
        traced = self.results is not None and not comparing
        optional = traced and not overview and self.current != Timeline.name
        self._head.setVisible(traced and overview)
        self.timeline.setVisible(traced and (self.with_timeline.isChecked() or not optional))
        self._lower.setVisible(not traced or self.current != Timeline.name)
        listing = traced and self.current == FindingsView.name
        self.view_pane.setVisible(not comparing and not listing)
        self.findings.pane.setVisible(listing)
        self.comparison.setVisible(comparing)
        self.replay_bar.setVisible(traced)
        self.with_timeline.setEnabled(optional)
        self.export_button.setEnabled(traced or self.comparison.view is not None)
        self._show_range()

    def _show_range(self) -> None:
        focus, results = self.shared.value, self.results
        part = results and focus.span < results.index.trace.duration and self.current != ComparisonView.name
        self.range.setText(describe_range(focus.start, focus.end) if part else "")

    def _make_rail(self) -> QWidget:
        close = QToolButton(autoRaise=True, icon=icon("close"), toolTip="Close the results (Ctrl+T)")
        close.setAccessibleName("Close the results")
        close.clicked.connect(self.close_requested)
        top = QHBoxLayout()
        top.setContentsMargins(8, 2, 2, 2)
        top.addWidget(plain_label("Results", "title"), 1)
        top.addWidget(close)
        self.pointed.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pointed.setAlignment(Qt.AlignmentFlag.AlignBottom)
        bottom = QVBoxLayout()
        bottom.setContentsMargins(6, 2, 6, 6)
        bottom.setSpacing(4)
        for widget in (self.pointed, self.with_timeline, self.export_button, self.past_button):
            bottom.addWidget(widget)
        rail = QWidget()
        rail.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        column = _packed(QVBoxLayout(rail))
        column.addLayout(top)
        column.addWidget(self.directory, 1)
        column.addLayout(bottom)
        return rail

    def _make_head(self) -> QWidget:
        head = QWidget()
        column = QVBoxLayout(head)
        column.setContentsMargins(8, 6, 8, 6)
        column.setSpacing(2)
        for label in (self.title, self.verdict):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setMinimumWidth(1)  # or one long word would widen the window
            column.addWidget(label)
        column.addWidget(self.findings.head)
        return head

    def _make_lower(self) -> QWidget:
        lower, caption = QWidget(), QHBoxLayout()
        self.view_title.setWordWrap(False)
        self.view_title.setStyleSheet("padding: 0")
        caption.setContentsMargins(8, 4, 8, 2)
        caption.setSpacing(8)
        for label, stretch in ((self.view_title, 0), (self.purpose, 1), (self.range, 0)):
            caption.addWidget(label, stretch)
        column = _packed(QVBoxLayout(lower))
        column.addLayout(caption)
        column.addWidget(self.view_pane, 1)
        column.addWidget(self.comparison, 1)
        column.addWidget(self.findings.pane, 1)
        return lower


def _packed(box: Box) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(0)
    return box
