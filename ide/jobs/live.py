"""The timeline of a job that is still running."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from groundwork.findings import Finding
from groundwork.words import counted, format_seconds
from ide.properties.form import plain_label
from ide.theme import icon
from viz.panes.timeline import TimelinePane
from viz.views.timeline import Timeline


class LivePane(QWidget):
    close_requested = Signal()
    stop_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.timeline = TimelinePane()
        self.figures, self.explanation = plain_label("", "hint"), plain_label("", "")
        self.figures.setWordWrap(False)
        self.figures.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.explanation.setMinimumWidth(1)
        self.stop_button = QPushButton("Stop the job")
        self.stop_button.clicked.connect(self.stop_requested)
        close = QToolButton(autoRaise=True, icon=icon("close"), toolTip="Close the timeline (Ctrl+T)")
        close.setAccessibleName("Close the timeline")
        close.clicked.connect(self.close_requested)
        title = plain_label("Running", "title")
        title.setWordWrap(False)

        top = QHBoxLayout()
        top.setContentsMargins(8, 2, 2, 2)
        top.setSpacing(8)
        for widget, stretch in ((title, 0), (self.figures, 1), (close, 0)):
            top.addWidget(widget, stretch)
        self.alarm = QFrame(objectName="alarm")
        self.alarm.setStyleSheet("#alarm { border-left: 4px solid #e5534b; background: rgba(229, 83, 75, 40); }")
        row = QHBoxLayout(self.alarm)
        row.addWidget(self.explanation, 1)
        row.addWidget(self.stop_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self.alarm)
        column.addWidget(self.timeline, 1)
        self.setFocusProxy(self.timeline)
        self.clear()

    def clear(self) -> None:
        self.timeline.set_trace(None)
        self.alarm.hide()

    def grow(self, view: Timeline) -> None:
        """Whoever has zoomed in stays there, or at the end if that is where they were."""
        pane, trace = self.timeline, view.trace
        focus, before, row = pane.shared.value, pane.duration, pane.row_scroll.value()
        pane.set_trace(view)
        if focus.span < before:
            start = trace.duration - focus.span if focus.end >= before else focus.start
            pane.shared.set(pane.shared.value.showing(start, start + focus.span, trace.duration))
        pane.row_scroll.setValue(row)
        self.figures.setText(
            f"{format_seconds(trace.duration / 1e9)} and {counted(len(trace.messages), 'message')} so far"
        )

    def show_deadlock(self, finding: Finding | None) -> None:
        self.alarm.setVisible(finding is not None)
        self.explanation.setText(f"{finding.message}\n{finding.advice}" if finding else "")
