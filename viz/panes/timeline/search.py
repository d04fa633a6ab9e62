"""The timeline's search box."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QLineEdit, QToolButton, QWidget

from viz.analysis.index import Index
from viz.analysis.timeline.search import Matches
from viz.panes.focus import SharedFocus
from viz.panes.measuring import Measurer


class SearchBox(QWidget):
    found = Signal(int)  # an interval

    def __init__(self, shared: SharedFocus) -> None:
        super().__init__()
        self._shared, self._measurer = shared, Measurer(self)
        self._index: Index | None = None
        self._matches: Matches | None = None
        self.field = QLineEdit(placeholderText="Find", maxLength=200)
        self.field.setToolTip("Find a call, step, region, mark or file:line (Ctrl+F)")
        self.field.setAccessibleName("Find in the timeline")
        self.field.setMinimumWidth(50)
        self.field.setMaximumWidth(160)
        self.field.textChanged.connect(self._forget)
        self.count = QLabel(textFormat=Qt.TextFormat.PlainText, margin=3)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 1, 4, 1)
        row.setSpacing(0)
        row.addWidget(self.count)
        row.addWidget(self.field)
        self.previous, self.next = QToolButton(text="\u2039"), QToolButton(text="\u203a")
        for button, tip in ((self.previous, "Previous match (Shift+Enter)"), (self.next, "Next match (Enter)")):
            button.setAutoRaise(True)
            button.setToolTip(tip)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(partial(self.step, button is self.next))
            row.addWidget(button)

    def set_index(self, index: Index | None) -> None:
        self._index = index
        self._forget()

    def step(self, forwards: bool, _checked: bool = False) -> None:
        index, text, focus = self._index, self.field.text(), self._shared.value
        if not index or not text.strip():
            self.field.setFocus()
        elif self._matches is None:
            self.count.setText("Searching…")
            self._measurer.start(lambda: Matches(index, text), partial(self._take, (index, text), forwards))
        elif not len(self._matches):
            self.count.setText("No match")
        else:
            row, number = self._matches.step(focus.start if forwards else focus.end, focus.interval, forwards)
            self.count.setText(f"{number:,} of {len(self._matches):,}")
            self.found.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        else:
            super().keyPressEvent(event)

    def _forget(self) -> None:
        self._matches = None
        self.count.clear()

    def _take(self, asked: tuple[Index, str], forwards: bool, future: "Future[Matches]") -> None:
        if asked == (self._index, self.field.text()):
            self._matches = future.result()
            self.step(forwards)
