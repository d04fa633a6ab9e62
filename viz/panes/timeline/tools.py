"""The row of controls under the timeline."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QHBoxLayout, QMenu, QScrollBar, QToolButton, QWidget

from viz.panes.timeline.search import SearchBox
from viz.views.view import Options

_WORDS = {
    "order": {"rank": "In the order of ranks", "host": "Grouped by host", "process": "Grouped by process"},
    "rows": {"scroll": "Scroll the rows", "fit": "Fit all rows"},
    "regions": {
        "auto": "Nested regions if there is room",
        "shown": "Nested regions always",
        "hidden": "No nested regions",
    },
}


class Tools(QWidget):
    chosen = Signal(str, str)

    def __init__(self, search: SearchBox) -> None:
        super().__init__()
        self.time_scroll = QScrollBar(Qt.Orientation.Horizontal)
        self.menu = QMenu("&Rows", self)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(0)
        self._row.addWidget(self.time_scroll, 1)
        self._row.addWidget(search)
        rows = self.add("Rows ", "Group and fit the rows", lambda: None)
        rows.setMenu(self.menu)
        rows.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def add(self, text: str, tip: str, act: Callable[[], None]) -> QToolButton:
        button = QToolButton(text=text, autoRaise=True, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
        button.clicked.connect(act)
        self._row.addWidget(button)
        return button

    def offer(self, choices: Mapping[str, tuple[str, ...]]) -> None:
        """The other choices are switched in the legend."""
        self.menu.clear()
        for group in self.menu.findChildren(QActionGroup):
            group.deleteLater()
        for name, words in _WORDS.items():
            group = QActionGroup(self.menu)
            for value in choices.get(name, ()):
                action = group.addAction(words[value])
                action.triggered.connect(partial(self._choose, name, value))
                self.menu.addAction(action)
                action.setCheckable(True)
                action.setData(f"{name}={value}")
            self.menu.addSeparator()

    def _choose(self, name: str, value: str, _checked: bool = True) -> None:
        self.chosen.emit(name, value)

    def show_options(self, options: Options) -> None:
        for action in self.menu.actions():
            action.setChecked(action.data() in (f"{name}={value}" for name, value in options.items()))
