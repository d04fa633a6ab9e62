"""A run's findings: the first few on the overview, all of them in a pane, and their evidence on the timeline."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from groundwork.findings import Finding, Place
from groundwork.words import counted
from ide.background import as_user_error
from ide.panels.problems import Problems
from ide.properties.form import plain_label
from ide.workflows.diagnosing import diagnose_run
from ide.workflows.jobs.steering import replay_of
from remote.job import Replay
from tracer.runs import Manifest
from viz.analysis.diagnosis import Diagnosed, Diagnosis
from viz.analysis.headline import Headline, full_headline
from viz.analysis.index import Index
from viz.panes.measuring import Measurer
from viz.panes.timeline import TimelinePane
from viz.views.causes.evidence import focus_on, highlights_of

_FIRST_FEW = 3
_LINES_ON_OVERVIEW = 8


class _List(Problems):
    """The messages name their places, and the labels around the list tell why it may be empty."""

    chosen = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip("Click a finding to see its evidence on the timeline.")
        self.currentRowChanged.connect(self._follow_keys)
        self.picked.connect(lambda: self.chosen.emit(self.currentRow()))

    def show_findings(self, findings: Sequence[Finding]) -> None:
        super().show_findings([replace(finding, where=Place()) for finding in findings])

    def paintEvent(self, event: QPaintEvent) -> None:
        QListWidget.paintEvent(self, event)

    def _follow_keys(self, row: int) -> None:
        if row >= 0 and self.item(row).isSelected():
            self.chosen.emit(row)


class _ShortList(_List):
    """As high as its rows, up to a limit."""

    def __init__(self) -> None:
        super().__init__("The first findings")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.viewport().setBackgroundRole(QPalette.ColorRole.Window)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        super().show_findings(findings)
        self.setVisible(bool(findings))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        height = sum(self.sizeHintForRow(row) + 2 * self.spacing() for row in range(self.count()))
        return QSize(0, min(height, _LINES_ON_OVERVIEW * self.fontMetrics().lineSpacing()) + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.sizeHint().height(), 2 * self.fontMetrics().lineSpacing()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()


class Findings(QObject):
    headline_ready = Signal(Headline)
    replayable = Signal(bool)
    replay_ready = Signal(Replay)
    all_requested = Signal()

    def __init__(self, timeline: TimelinePane) -> None:
        super().__init__(timeline)
        self._timeline, self._measurer = timeline, Measurer(self)
        self._run: tuple[Path, Index] | None = None
        self._selection: object = None
        self.diagnosis: Diagnosis | None = None
        self.first, self.all = _ShortList(), _List("Findings")
        self.status, self.caveats = plain_label("", "hint"), plain_label("", "hint")
        self.more_button = QPushButton(flat=True, toolTip="Show all findings, with what to change")
        self.replay_button = QPushButton("Replay this run")
        self.replay_button.setToolTip("Run again, and let each receive from any rank take the same message.")
        self.head, self.pane = self._make_head(), self._make_pane()
        for findings in (self.first, self.all):
            findings.chosen.connect(self.show_evidence)
        self.more_button.clicked.connect(self.all_requested)
        self.replay_button.clicked.connect(self.prepare_replay)
        timeline.shared.changed.connect(self._let_go)

    @property
    def busy(self) -> bool:
        return self._measurer.busy

    def examine(self, folder: Path, manifest: Manifest, index: Index) -> None:
        run = self._run = folder, index
        self._show(None, "Looking for what was wrong or slow…")

        def done(found: "Future[tuple[Diagnosis, Headline]]") -> None:
            if run is not self._run:
                return
            if isinstance(error := found.exception(), Exception):
                self._show(None, f"This run cannot be diagnosed. {as_user_error(error).findings[0]}")
            else:
                diagnosis, headline = found.result()
                self._show(diagnosis, diagnosis.verdict)
                self.headline_ready.emit(headline)

        self._measurer.start(lambda: (diagnose_run(manifest, index), index.shared(full_headline)), done)

    def forget(self) -> None:
        self._run = None
        self._show(None, "")

    def show_evidence(self, row: int) -> None:
        if not (self.diagnosis and self._run):
            return
        found, shared = self.diagnosis.findings[row], self._timeline.shared
        self._selection = None
        shared.set(focus_on(self._run[1].trace, found, shared.value))
        self._timeline.set_highlights(highlights_of(found))
        self._selection = self._selected()
        for findings in (self.first, self.all):
            findings.blockSignals(True)
            findings.setCurrentRow(row if row < findings.count() else -1)
            findings.blockSignals(False)

    def prepare_replay(self) -> None:
        if run := self._run:
            self._measurer.start(
                lambda: replay_of(run[0], run[1].trace), lambda made: self.replay_ready.emit(made.result())
            )

    def _selected(self) -> object:
        return replace(self._timeline.shared.value, start=0, end=1, hidden=frozenset(), cursor=None)

    def _let_go(self) -> None:
        """The evidence stays while zooming, until something else is selected."""
        if self._selection is not None and self._selection != self._selected():
            self._selection = None
            self._timeline.set_highlights(None)
            for findings in (self.first, self.all):
                findings.clearSelection()

    def _show(self, diagnosis: Diagnosis | None, status: str) -> None:
        self.diagnosis, self._selection = diagnosis, None
        found: list[Diagnosed] = diagnosis.findings if diagnosis else []
        findings = [each.finding for each in found]
        grave = [each for each in findings[:_FIRST_FEW] if each.severity != "info"]
        self.first.show_findings([*grave[:1], *(replace(each, advice="") for each in grave[1:])])
        self.all.show_findings(findings)
        self.status.setText(status)
        self.more_button.setText(f"Show {counted(len(findings), 'finding')}")
        self.more_button.setVisible(len(findings) > min(1, len(grave)))
        self.status.setVisible(not grave or len(findings) > 1)
        self.caveats.setText(" ".join([*(diagnosis.caveats if diagnosis else ()), status]))
        has_choices = bool(diagnosis and self._run and len(self._run[1].trace.choices))
        self.replay_button.setVisible(has_choices and any(each.kind == "wildcard_race" for each in findings))
        self.replayable.emit(has_choices)

    def _make_head(self) -> QWidget:
        head, row = QWidget(), QHBoxLayout()
        self.status.setMinimumWidth(1)
        row.addWidget(self.status, 1)
        row.addWidget(self.more_button)
        column = QVBoxLayout(head)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.first)
        column.addLayout(row)
        return head

    def _make_pane(self) -> QWidget:
        pane, row = QWidget(), QHBoxLayout()
        self.caveats.setMinimumWidth(1)
        self.caveats.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        row.setContentsMargins(8, 0, 8, 0)
        row.addWidget(self.caveats, 1)
        row.addWidget(self.replay_button)
        column = QVBoxLayout(pane)
        column.setContentsMargins(0, 2, 0, 0)
        column.addLayout(row)
        column.addWidget(self.all, 1)
        return pane
