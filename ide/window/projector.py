"""Makes everything in the window larger, for a projector."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QFont, QFontInfo
from PySide6.QtWidgets import QApplication, QListWidget, QMainWindow, QToolBar, QToolButton, QWidget

from ide.theme import apply_theme, is_dark
from ide.window.panes import Panes

SCALES = (1.0, 1.25, 1.5, 2.0)
USUAL_SCALE = 1.5


class Projector(QObject):
    def __init__(self, window: QMainWindow, panes: Panes) -> None:
        super().__init__(window)
        self._window, self._panes = window, panes
        self.scale = 1.0
        self._font = QApplication.font()

    def toggle(self) -> None:
        self.set_scale(USUAL_SCALE if self.scale == 1 else 1.0)

    def set_scale(self, scale: float) -> None:
        window, factor, self.scale = self._window, scale / self.scale, scale
        if factor == 1:
            return
        font = QFont(self._font)
        font.setPointSizeF((font.pointSizeF() if font.pointSizeF() > 0 else QFontInfo(font).pointSizeF()) * scale)
        QApplication.setFont(self._font if scale == 1 else font)
        apply_theme(is_dark())
        self._spread_font()
        window.installEventFilter(self)
        for items in window.findChildren(QListWidget):
            _scale_items(items, factor)
        for button in window.findChildren(QToolButton):
            if not isinstance(button.parent(), QToolBar):
                button.setIconSize(QSize(16, 16) * scale)
        for bar in window.findChildren(QToolBar):
            bar.setIconSize(bar.iconSize() * factor)
        self._panes.set_scale(scale)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.StyleChange:
            QTimer.singleShot(0, self, self._spread_font)
        return False

    def _spread_font(self) -> None:
        """Under a style sheet widgets keep the font that they had, and return to their first when it changes."""
        size = QApplication.font().pointSizeF()
        for widget in (self._window, *self._window.findChildren(QWidget)):
            if size > 0 and (own := widget.font()).pointSizeF() not in (-1, size):
                own.setPointSizeF(size)
                widget.setFont(own)


def _scale_items(items: QListWidget, factor: float) -> None:
    for item in map(items.item, range(items.count())):
        if item.sizeHint().isValid():
            item.setSizeHint(item.sizeHint() * factor)
        if item.data(Qt.ItemDataRole.FontRole) is not None:
            font = item.font()
            font.setPointSizeF(QApplication.font().pointSizeF())
            item.setFont(font)
