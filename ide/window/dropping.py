"""Files that are dropped on the window are opened."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget


class FileDrops(QObject):
    def __init__(self, open_paths: Callable[..., None], window: QWidget, *own_takers: QWidget) -> None:
        """`own_takers` are the widgets that take drops themselves, and so would keep them from the window."""
        super().__init__(window)
        self._open = open_paths
        window.setAcceptDrops(True)
        for target in (window, *own_takers):
            target.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        if not (paths := [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:  # later, or a question would hold up the program that they came from
            QTimer.singleShot(0, self, lambda: self._open(*paths))
        return True
