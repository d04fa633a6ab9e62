"""The bar that replays a run, by moving the cursor of the shared focus."""

from collections.abc import Callable
from concurrent.futures import Future
from html import escape
from time import monotonic

import qtawesome
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QMenu, QSizePolicy, QSlider, QToolButton, QWidget

from viz.analysis.index import Index
from viz.analysis.moments import Moments
from viz.panes.focus import SharedFocus
from viz.panes.measuring import Measurer
from viz.views.focus import Focus
from viz.views.replay import FITTED, Replay, clock

_FRAME_MS = 25
_LONGEST_FRAME = 0.25  # seconds; after a stall the replay goes on from where it stood
_NOTCHES = 10_000
_ICON_COLOUR = "#7f8b9b"  # reads in light and dark


class ReplayBar(QWidget):
    def __init__(self, shared: SharedFocus, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.shared = shared
        self.replay: Replay | None = None
        self._index: Index | None = None
        self._measurer = Measurer(self)
        self._player = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._last_frame = 0.0
        self._icons = {name: qtawesome.icon(f"mdi6.{name}", color=_ICON_COLOUR) for name in ("play", "pause")}
        self.buttons = {
            "back": self._button("step-backward", "Previous event", "Shift+F8", lambda: self.step(False)),
            "reverse": self._button("rewind", "Play backwards", "Shift+F9", lambda: self.toggle(-1)),
            "play": self._button("play", "Replay, or pause", "F9", self.toggle),
            "forward": self._button("step-forward", "Next event", "F8", lambda: self.step(True)),
            "stop": self._button("stop", "End the replay", "Ctrl+F9", lambda: self._move(Replay.stop)),
        }
        self.slider = _Scrubber(Qt.Orientation.Horizontal, maximum=_NOTCHES, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.slider.setSingleStep(_NOTCHES // 500)
        self.slider.setMinimumWidth(60)
        self.slider.setAccessibleName("Moment of the replay")
        self.time = QLabel(alignment=Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.caption = ElidedLabel()
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.speed = QComboBox(focusPolicy=Qt.FocusPolicy.TabFocus, toolTip="How much of the run is played in a second")
        self.speed.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.speed.setAccessibleName("Speed")

        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 6, 2)
        row.setSpacing(2)
        for button in self.buttons.values():
            row.addWidget(button)
        for widget, stretch in ((self.speed, 0), (self.slider, 1), (self.time, 0), (self.caption, 1)):
            row.addSpacing(6)
            row.addWidget(widget, stretch)
        self.setAccessibleName("Replay")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._player.timeout.connect(self._play_on)
        self.slider.valueChanged.connect(lambda notch: self.scrub(notch / _NOTCHES))
        self.speed.currentIndexChanged.connect(self._take_speed)
        shared.changed.connect(self._show)
        self.set_index(None)

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    def set_index(self, index: Index | None) -> None:
        """The bar is disabled until the run is ready to be replayed."""
        self._move(Replay.stop)
        self._index, self.replay = index, None
        self.speed.clear()
        self.speed.addItem(FITTED.name)
        if index and index.trace.duration:
            self._measurer.start(lambda: index.shared(Moments), lambda moments: self._take(index, moments))
        self._show()

    def fill_menu(self, menu: QMenu) -> None:
        """The entries name the keys, which stay the bar's: they work only while it is in sight."""
        entries = {menu.addAction(str(button.property("entry"))): button for button in self.buttons.values()}
        for action, button in entries.items():
            action.triggered.connect(button.click)

        def follow() -> None:
            for action, button in entries.items():
                action.setEnabled(button.isVisible() and button.isEnabled())

        menu.aboutToShow.connect(follow)

    def toggle(self, direction: int = 1) -> None:
        if self.replay and self.replay.direction and direction in (1, self.replay.direction):
            self.pause()
        else:
            self._last_frame = monotonic()
            self._move(lambda replay, focus: replay.play(focus, direction))

    def pause(self) -> None:
        if self.replay:
            self.replay.pause()
            self._show()

    def step(self, forwards: bool) -> None:
        self._move(lambda replay, focus: replay.step(focus, forwards))

    def scrub(self, share: float) -> None:
        self.pause()
        self._move(lambda replay, focus: replay.scrub(focus, share))

    def change_speed(self, faster: bool) -> None:
        if self.replay:
            self.speed.setCurrentText(self.replay.next_speed(self.shared.value, faster).name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Space:
                self.toggle(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            case Qt.Key.Key_Left | Qt.Key.Key_Right:
                self.step(event.key() == Qt.Key.Key_Right)
            case Qt.Key.Key_Home | Qt.Key.Key_End:
                self.scrub(event.key() == Qt.Key.Key_End)
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                self.change_speed(event.key() == Qt.Key.Key_Up)
            case Qt.Key.Key_Escape:
                self._move(Replay.stop)
            case _:
                super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _button(self, picture: str, name: str, keys: str, act: Callable[[], None]) -> QToolButton:
        """Its keys work anywhere in the window. A click gives the bar the keyboard, for the simpler ones."""
        button = QToolButton(self, autoRaise=True, focusPolicy=Qt.FocusPolicy.NoFocus, toolTip=f"{name} ({keys})")
        button.setAutoRepeat(picture.startswith("step"))
        button.setIcon(qtawesome.icon(f"mdi6.{picture}", color=_ICON_COLOUR))
        button.setAccessibleName(name)
        button.setProperty("entry", f"{name}\t{keys}")
        button.clicked.connect(lambda: act())
        QShortcut(QKeySequence(keys), self).activated.connect(act)
        return button

    def _take(self, index: Index, moments: "Future[Moments]") -> None:
        if index is self._index:
            self.replay = Replay(moments.result())
            self.speed.addItems([speed.name for speed in self.replay.speeds()[1:]])
            self._show()

    def _take_speed(self, row: int) -> None:
        if self.replay and row >= 0:
            self.replay.speed = self.replay.speeds()[row]

    def _move(self, move: Callable[[Replay, Focus], Focus]) -> None:
        if self.replay:
            self.shared.set(move(self.replay, self.shared.value))
            self._show()

    def _play_on(self) -> None:
        seconds, self._last_frame = min(monotonic() - self._last_frame, _LONGEST_FRAME), monotonic()
        self._move(lambda replay, focus: replay.advance(focus, seconds))

    def _show(self) -> None:
        replay, focus = self.replay, self.shared.value
        cursor = focus.cursor if replay else None
        self.setEnabled(replay is not None)
        if (playing := bool(replay and replay.direction)) != self.playing:
            self._player.start() if playing else self._player.stop()
            self.buttons["play"].setIcon(self._icons["pause" if playing else "play"])
        self.buttons["stop"].setEnabled(cursor is not None)
        self.slider.blockSignals(True)
        share = 0 if cursor is None else (cursor - focus.start) / max(focus.span, 1)
        self.slider.setValue(round(min(max(share, 0), 1) * _NOTCHES))
        self.slider.blockSignals(False)
        # As wide as it will get, or the slider would slip under the pointer.
        self.time.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{clock(focus.end, focus)} ") if replay else 0)
        self.time.setText("" if cursor is None else clock(cursor, focus))
        self.caption.setText(replay.caption(focus) if replay else "")
        self.caption.setToolTip(self.caption.text() and f"<p>{escape(self.caption.text())}</p>")


class _Scrubber(QSlider):
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt jumps to the pointer only for the middle button."""
        button = Qt.MouseButton.MiddleButton
        jump = QMouseEvent(event.type(), event.position(), event.globalPosition(), button, button, event.modifiers())
        super().mousePressEvent(jump if event.button() == Qt.MouseButton.LeftButton else event)


class ElidedLabel(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(" ".join(self.text().split()), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)
