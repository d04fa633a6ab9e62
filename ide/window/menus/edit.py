"""The Edit menu, and the ways between the canvas and the properties."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu

from codegen.patterns import PATTERNS
from groundwork.findings import Place
from ide.code.editor import CodeEditor
from ide.document import Document
from ide.panels.palette import PROCESS, fill_with_kinds
from ide.selection import selection_at
from ide.theme import icon
from ide.window.menus.entries import Keys, Toolbar, add_entry
from ide.window.panes import Panes


class EditMenu(QObject):
    def __init__(self, menu: QMenu, bar: Toolbar, document: Document, panes: Panes) -> None:
        super().__init__(menu)
        self._menu, self._document, self._panes = menu, document, panes
        canvas, commands, history = panes.canvas, panes.canvas.commands, document.history
        for action, keys, picture in (
            (history.createUndoAction(self), Keys.Undo, "undo"),
            (history.createRedoAction(self), Keys.Redo, "redo"),
        ):
            action.setShortcuts(keys)
            menu.addAction(action)
            bar.add_button(action, icon(picture))
            action.setToolTip("")  # so that it follows the text, which names the edit
        menu.addSeparator()
        canvas.context_actions = [
            self._add_on_canvas("Cu&t", self._cut, Keys.Cut),
            self._add_on_canvas("&Copy", self._copy, Keys.Copy),
            self._add_on_canvas("&Paste", lambda: commands.paste(QApplication.clipboard().text()), Keys.Paste),
            self._add_on_canvas("D&uplicate", lambda: commands.duplicate(canvas.chosen()), "Ctrl+D"),
            add_entry(menu, "&Delete", canvas.delete_selected, Keys.Delete),
        ]
        self._add_on_canvas("Select a&ll", canvas.select_all, Keys.SelectAll)
        add_entry(menu, "&Find…", self._find, Keys.Find)
        add_entry(menu, "Replace in c&ode…", self._replace, "Ctrl+H")
        menu.addSeparator()
        add_entry(menu, "Type a &new line", canvas.new_line, "Ctrl+I")
        add_entry(menu, "&Edit in place", canvas.edit_in_place, "F2")
        add_entry(menu, "&Go to the properties", self._go_to_properties, "Ctrl+Return; Ctrl+Enter")
        add_entry(menu, "Declare what is &missing", self._declare, "Alt+Return; Alt+Enter")
        menu.addSeparator()
        add_entry(menu, "Add a p&rocess", partial(canvas.add, PROCESS))
        fill_with_kinds(menu.addMenu("Add a &step"), canvas.add)
        patterns, wrapping = menu.addMenu("Add a pattern"), menu.addMenu("&Wrap in")
        for pattern in PATTERNS:
            patterns.addAction(pattern.title, partial(canvas.add, pattern.name))
        for kind in ("for", "parallel", "while", "if"):
            wrapping.addAction(kind, partial(self._wrap, kind))
        canvas.context_actions.append(wrapping.menuAction())
        menu.addSeparator()
        add_entry(menu, "&Arrange the nodes", canvas.arrange, "Ctrl+L")
        canvas.inline.code_wanted.connect(self._go_to_properties)
        canvas.search.picked.connect(self._go_to)
        panes.properties.language_changed.connect(lambda: canvas.set_language(panes.properties.language))
        panes.properties.findings_changed.connect(canvas.show_findings)

    def _add_on_canvas(self, text: str, act: Callable[[], object], keys: Keys | str) -> QAction:
        """In other panes these keys keep their own meaning."""
        action = add_entry(self._menu, text, act, keys)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._panes.canvas.addAction(action)
        return action

    def _copy(self) -> bool:
        if text := self._panes.canvas.commands.copied(self._panes.canvas.chosen()):
            QApplication.clipboard().setText(text)
        return bool(text)

    def _cut(self) -> None:
        if self._copy():
            self._panes.canvas.delete_selected()

    def _find(self) -> None:
        if editor := _editor_in_use():
            editor.find_text()
        else:
            self._panes.canvas.search.offer()

    def _replace(self) -> None:
        if (editor := _editor_in_use()) and not editor.isReadOnly():
            editor.find_text(replacing=True)
        else:
            self._document.refused.emit("Put the cursor in a step's code first. To rename something, double-click it.")

    def _declare(self) -> None:
        canvas = self._panes.canvas
        if canvas.inline.entry:
            canvas.inline.finish(go_on=True, declare=True)
        else:
            self._panes.properties.commit()
            canvas.commands.declare_missing()

    def _wrap(self, kind: str) -> None:
        if self._panes.canvas.commands.wrap_steps(kind):
            self._panes.canvas.edit_in_place()

    def _go_to_properties(self) -> None:
        if self._panes.canvas.inline.finish():
            self._panes.show_properties()
            self._panes.properties.focus_on("source")

    def _go_to(self, place: Place) -> None:
        self._document.select(selection_at(place))
        if self._document.selection != selection_at(place):
            return
        if place.step:
            self._panes.canvas.commands.reveal(place.step)
        if place.step_line or (place.key and not place.step):
            self._panes.show_properties()
            self._panes.properties.focus_on(place.key, place.step_line)


def _editor_in_use() -> CodeEditor | None:
    widget = QApplication.focusWidget()
    while widget is not None and not isinstance(widget, CodeEditor):
        widget = widget.parentWidget()
    return widget
