"""Steps and plays through the unrolled drawing, and links its ranks with the selection."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from codegen.checker import RankState
from ide.document import Document
from ide.ranks.stage import Stage
from ide.selection import Selection
from ide.theme import icon
from ide.workflows.checking.unroll import Unrolled

_SPEEDS = {"Slow": 1200, "Normal": 500, "Fast": 80}  # milliseconds for a step
_DETAIL_LINES = 3


class RankPane(QWidget):
    watched = Signal(bool)  # it has come into sight, or gone
    close_requested = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.unrolled: Unrolled | None = None
        self._states: tuple[RankState, ...] = ()
        self._rank: int | None = None
        self._selecting = False
        self.stage = Stage(self.describe)
        self.slider = QSlider(Qt.Orientation.Horizontal, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.slider.setAccessibleName("Step")
        self.position = QLabel()
        self.speed = QComboBox(focusPolicy=Qt.FocusPolicy.TabFocus)
        self.speed.setAccessibleName("Speed")
        self.speed.addItems(list(_SPEEDS))
        self.speed.setCurrentText("Normal")
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setPlaceholderText("Click a rank to follow its step and its values.")
        self.details.setFrameShape(QFrame.Shape.NoFrame)
        self._player = QTimer(self, interval=_SPEEDS["Normal"])
        self._moves: dict[Qt.Key, Callable[[], None]] = {}
        self.buttons = {
            "start": self._button("skip-previous", "To the start (Home)", Qt.Key.Key_Home, lambda: self.go_to(0)),
            "back": self._button("chevron-left", "Step back (Left)", Qt.Key.Key_Left, lambda: self.step(-1)),
            "play": self._button("play", "Play or pause (Space)", Qt.Key.Key_Space, self.toggle_playing),
            "forward": self._button("chevron-right", "Step forward (Right)", Qt.Key.Key_Right, lambda: self.step(1)),
            "end": self._button("skip-next", "To the end (End)", Qt.Key.Key_End, self.go_to_end),
        }
        self._lay_out(self._button("close", "Close (Escape)", Qt.Key.Key_Escape, self.close_requested.emit))
        self.setAccessibleName("Ranks")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._player.timeout.connect(self._play_on)
        self.speed.currentTextChanged.connect(lambda speed: self._player.setInterval(_SPEEDS[speed]))
        self.slider.valueChanged.connect(self._show_step)
        self.slider.sliderPressed.connect(lambda: self._set_playing(False))
        self.stage.picked.connect(self.select_rank)
        self.stage.unpicked.connect(lambda: self.select_rank(None))
        document.selection_changed.connect(self._follow_selection)

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    def show_unrolled(self, unrolled: Unrolled | None, hint: str) -> None:
        """A fault is shown at once; otherwise the view starts at the beginning."""
        if unrolled is not None and unrolled is self.unrolled:
            return
        self._set_playing(False)
        self.unrolled = None  # while the slider changes
        self.slider.setRange(0, unrolled.last if unrolled else 0)
        self.slider.setValue(unrolled.last if unrolled and unrolled.faulty else 0)
        self.unrolled, self._states, self._rank = unrolled, (), None
        for control in (*self.buttons.values(), self.slider):
            control.setEnabled(unrolled is not None)
        if unrolled:
            self._show_step()
        else:
            self.stage.show_hint(hint)
            self.position.clear()
            self.details.clear()

    def go_to(self, step: int) -> None:
        self._set_playing(False)
        self.slider.setValue(step)

    def go_to_end(self) -> None:
        self.go_to(self.slider.maximum())

    def step(self, steps: int) -> None:
        self.go_to(self.slider.value() + steps)

    def toggle_playing(self) -> None:
        if not self.playing and self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._set_playing(not self.playing and self.unrolled is not None)

    def select_rank(self, rank: int | None) -> None:
        self._rank = rank
        self._show_selection()

    def describe(self, rank: int) -> str:
        assert self.unrolled
        seat, state = self.unrolled.seats[rank], self._states[rank]
        where = f", at {list(seat.coords)}" if len(seat.coords) > 1 else ""
        doing = f"is at: {state.text}" if state.activity == "ready" and state.step else state.text
        values = ",  ".join(f"{name} = {value}" for name, value in state.values.items())
        return f"Rank {rank} ({seat.process} {seat.me}{where}) {doing}\n{values}".strip()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in self._moves:
            self._moves[key]()
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._states:
            offset = 1 if key == Qt.Key.Key_Down else -1
            self.select_rank(0 if self._rank is None else (self._rank + offset) % len(self._states))
        else:
            super().keyPressEvent(event)

    def showEvent(self, _: QShowEvent) -> None:
        self.watched.emit(True)

    def hideEvent(self, _: QHideEvent) -> None:
        self._set_playing(False)
        self.watched.emit(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._size_details()

    def _size_details(self) -> None:
        self.details.setFixedHeight(self.fontMetrics().lineSpacing() * _DETAIL_LINES + 14)

    def _button(self, picture: str, tip: str, key: Qt.Key, act: Callable[[], None]) -> QToolButton:
        button = QToolButton(autoRaise=True, icon=icon(picture), focusPolicy=Qt.FocusPolicy.NoFocus)
        button.setToolTip(tip)
        button.setAccessibleName(tip)
        button.clicked.connect(lambda: act())
        self._moves[key] = act
        return button

    def _lay_out(self, close: QToolButton) -> None:
        controls = QHBoxLayout()
        controls.setContentsMargins(4, 3, 4, 3)
        controls.setSpacing(4)
        for widget in (*self.buttons.values(), self.slider, self.position, self.speed, close):
            controls.addWidget(widget, stretch=int(widget is self.slider))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(1)
        layout.addLayout(controls)
        layout.addWidget(self.stage, 1)
        layout.addWidget(self.details)
        self._size_details()

    def _set_playing(self, playing: bool) -> None:
        self._player.start() if playing else self._player.stop()
        self.buttons["play"].setIcon(icon("pause" if playing else "play"))

    def _play_on(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self._set_playing(False)

    def _show_step(self) -> None:
        if unrolled := self.unrolled:
            step = self.slider.value()
            frame = unrolled.frame(step)
            self._states = frame.ranks
            self.stage.show_moment(unrolled.view, unrolled.moment(step, frame), self._player.interval() * 3 // 4)
            widest = self.fontMetrics().horizontalAdvance(f"step {unrolled.last:,} of {unrolled.last:,}")
            self.position.setMinimumWidth(widest)  # or the slider would move under the pointer
            self.position.setText(f"step {step:,} of {unrolled.last:,}")
            self._show_selection()

    def _show_selection(self) -> None:
        """A picked rank leads the drawing's selection; without one, the selection marks the ranks that are there."""
        if not self.unrolled:
            return
        rank, selection = self._rank, self._document.selection
        self.details.setPlainText("" if rank is None else self.describe(rank))
        if rank is not None:
            self.stage.emphasise(rank, ())
            place, self._selecting = self._states[rank].step, True
            process = Selection("process", self.unrolled.seats[rank].process)
            self._document.select(Selection("step", place.step) if place and place.step else process)
            self._selecting = False
        elif selection.kind == "process":
            seats = enumerate(self.unrolled.seats)
            self.stage.emphasise(None, [index for index, seat in seats if seat.process == selection.name])
        else:
            steps = enumerate(state.step and state.step.step for state in self._states)
            self.stage.emphasise(None, [index for index, step in steps if step and step == selection.step])

    def _follow_selection(self) -> None:
        if not self._selecting:
            self.select_rank(None)
