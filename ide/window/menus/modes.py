"""Fits the menus and the toolbar to what is open: a drawing, or sources."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolBar

from ide.sources.editor import SourceEditor
from ide.sources.pane import SourcesPane
from ide.theme import icon
from ide.window.menus.entries import Keys, add_entry

_TEXT_COMMANDS = (
    ("&Undo", SourceEditor.undo, Keys.Undo, "undo"),
    ("&Redo", SourceEditor.redo, Keys.Redo, "redo"),
    ("Cu&t", SourceEditor.cut, Keys.Cut, ""),
    ("&Copy", SourceEditor.copy, Keys.Copy, ""),
    ("&Paste", SourceEditor.paste, Keys.Paste, ""),
    ("Select a&ll", SourceEditor.selectAll, Keys.SelectAll, ""),
    ("&Find…", SourceEditor.find_text, Keys.Find, ""),
)


class Modes(QObject):
    """An action that is hidden has no shortcut either."""

    def __init__(self, pane: SourcesPane, edit_menu: QMenu, bar: QToolBar, for_drawings: Sequence[QAction]) -> None:
        super().__init__(pane)
        self._pane = pane
        self._for_drawings = [*edit_menu.actions(), *for_drawings]
        self._for_sources = []
        for text, command, keys, picture in _TEXT_COMMANDS:
            action = add_entry(edit_menu, text, partial(self._command, command), keys)
            if picture:
                action.setIcon(icon(picture))
                bar.insertAction(self._for_drawings[0], action)
            self._for_sources.append(action)
        pane.opened.connect(self._follow)
        self._follow()

    def _command(self, command: Callable[[SourceEditor], object]) -> None:
        if self._pane.editor:
            command(self._pane.editor)

    def _follow(self) -> None:
        for action in self._for_drawings:
            action.setVisible(self._pane.sources is None)
        for action in self._for_sources:
            action.setVisible(self._pane.sources is not None)
