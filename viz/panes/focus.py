"""The one time range and selection that panes share."""

from PySide6.QtCore import QObject, Signal

from viz.views.focus import Focus


class SharedFocus(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.value = Focus()

    def set(self, focus: Focus) -> None:
        if focus != self.value:
            self.value = focus
            self.changed.emit()
