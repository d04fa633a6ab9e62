"""Makes everything in the window larger, for a projector."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QListWidget, QMainWindow, QToolBar, QToolButton, QWidget

from ide.theme import apply_theme, is_dark
from ide.window.panes import Panes

SCALES = (1.0, 1.25, 1.5, 2.0)
USUAL_SCALE = 1.5


class Projector:
    def __init__(self, window: QMainWindow, panes: Panes) -> None:
        self._window, self._panes = window, panes
        self.scale = 1.0
        self._font = QApplication.font()

    def toggle(self) -> None:
        self.set_scale(USUAL_SCALE if self.scale == 1 else 1.0)

    def set_scale(self, scale: float) -> None:
        window, factor, self.scale = self._window, scale / self.scale, scale
        if factor == 1:
            return
        window.setStyleSheet("")
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setStyleSheet("")  # widgets under a style sheet keep the font that they had
        own_fonts = [
            (widget, widget.font())
            for widget in window.findChildren(QWidget)
            if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont)
        ]
        QApplication.setFont(_scaled(self._font, scale))
        for widget, font in own_fonts:
            widget.setFont(_scaled(font, factor))
        for items in window.findChildren(QListWidget):
            _scale_items(items, factor)
        for button in window.findChildren(QToolButton):
            if not isinstance(button.parent(), QToolBar):
                button.setIconSize(QSize(16, 16) * scale)
        for bar in window.findChildren(QToolBar):
            bar.setIconSize(bar.iconSize() * factor)
        apply_theme(is_dark())
        if scale != 1:
            window.setStyleSheet(
                f'QLabel[role="title"] {{ font-size: {self._font.pointSizeF() * scale * 1.15:.0f}pt; }}'
            )
        self._panes.scale_by(factor)


def _scaled(font: QFont, factor: float) -> QFont:
    result = QFont(font)
    if font.pointSizeF() > 0:
        result.setPointSizeF(font.pointSizeF() * factor)
    else:
        result.setPixelSize(round(font.pixelSize() * factor))
    return result


def _scale_items(items: QListWidget, factor: float) -> None:
    for item in map(items.item, range(items.count())):
        if item.sizeHint().isValid():
            item.setSizeHint(item.sizeHint() * factor)
        if item.data(Qt.ItemDataRole.FontRole) is not None:
            font = item.font()
            font.setPointSizeF(QApplication.font().pointSizeF())
            item.setFont(font)
