"""A view's choices, as a row of boxes."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QWidget

from viz.views.view import Options

_NARROWEST_BOX = 56


class ChoiceRow(QWidget):
    chosen = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QComboBox] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 3, 8, 1)
        self._row.setSpacing(5)

    def offer(self, choices: Mapping[str, tuple[str, ...]]) -> None:
        while item := self._row.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.boxes = {name: self._add(name, values) for name, values in choices.items() if len(values) > 1}
        self._row.addStretch(1)
        self.setVisible(bool(self.boxes))

    def show_options(self, options: Options) -> None:
        for name, box in self.boxes.items():
            box.setCurrentText(options[name])

    def _add(self, name: str, values: tuple[str, ...]) -> QComboBox:
        words = name.replace("_", " ").replace("-", " ").capitalize()
        box = QComboBox()
        box.setAccessibleName(words)
        box.setMinimumWidth(_NARROWEST_BOX)
        box.setMaximumWidth(220)
        box.addItems(values)
        box.textActivated.connect(lambda value: self.chosen.emit(name, value))
        self._row.addWidget(QLabel(words, textFormat=Qt.TextFormat.PlainText))
        self._row.addWidget(box)
        self._row.addSpacing(5)
        return box
