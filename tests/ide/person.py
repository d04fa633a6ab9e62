"""Uses the window as a person does: through mouse and key events."""

import re
import warnings

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from codegen.model.drawing import walk
from codegen.model.labels import label

LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier


class Person:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.panes = window, qtbot, window.panes
        self.canvas = window.panes.canvas
        self.gestures = 0  # clicks, double clicks, drags, shortcuts and fields typed

    @property
    def drawing(self):
        return self.window.document.drawing

    def labels(self, process):
        return [label(step) for each in self.drawing.processes if each.name == process for step in walk(each.steps)]

    def row(self, process, text, across=0.5, down=0.5):
        """A point in the last row that starts with the text. 0 and 1 across are the ports."""
        node = self.canvas.picture.processes[process]
        box = node.row_rect(max(index for index, row in enumerate(node.rows) if row.text.startswith(text)))
        return self.canvas.mapFromScene(node.pos() + QPointF(box.width() * across, box.top() + box.height() * down))

    def header(self, process):
        return self.canvas.mapFromScene(self.canvas.picture.processes[process].pos() + QPointF(90, 14))

    def click(self, point, modifiers=NO_KEYS):
        self.gestures += 1
        QTest.mouseClick(self.canvas.viewport(), LEFT, modifiers, point)

    def click_on(self, widget):
        assert widget.isVisible() and widget.isEnabled() and not widget.visibleRegion().isEmpty()
        self.gestures += 1
        QTest.mouseClick(widget, LEFT)
        QApplication.processEvents()

    def menu_entries(self, holder=None, path=()):
        """All actions under the menu bar, by the titles that lead to them."""
        entries = {}
        for action in (holder or self.window.menuBar()).actions():
            titles = (*path, re.sub("&(.)", r"\1", action.text()).partition("\t")[0])
            if menu := QMenu.menuInAction(action):
                entries |= self.menu_entries(menu, titles)
            elif not action.isSeparator():
                entries[titles if action.isVisible() else (*titles, "hidden")] = action
        return entries

    def choose(self, *titles):
        self.gestures += 2
        self.menu_entries()[titles].trigger()
        QApplication.processEvents()

    def double_click(self, point):
        self.click(point)
        QTest.mouseDClick(self.canvas.viewport(), LEFT, NO_KEYS, point)
        QApplication.processEvents()

    def drag(self, start, end):
        self.gestures += 1
        surface = self.canvas.viewport()
        QTest.mousePress(surface, LEFT, NO_KEYS, start)
        QTest.mouseMove(surface, (start + end) / 2)
        QTest.mouseMove(surface, end)
        QTest.mouseRelease(surface, LEFT, NO_KEYS, end)

    def pick(self, name, choices=None):
        self.gestures += 1
        choices = choices or self.panes.items
        item = item_named(choices, name)
        choices.scrollToItem(item)
        point = choices.visualItemRect(item).center()
        QTest.mouseClick(choices.viewport(), LEFT, NO_KEYS, point)
        QTest.mouseDClick(choices.viewport(), LEFT, NO_KEYS, point)
        QApplication.processEvents()

    def drop(self, name, point):
        """Without a window system there is no drag between widgets, so this sends what one would."""
        self.gestures += 1
        data = self.panes.items.mimeData([item_named(self.panes.items, name)])
        with warnings.catch_warnings(action="ignore"):  # Qt 6.12 deprecates the only form that older ones have
            events = [
                kind(point, Qt.DropAction.CopyAction, data, LEFT, NO_KEYS) for kind in (QDragEnterEvent, QDropEvent)
            ]
        for event in events:
            QApplication.sendEvent(self.canvas.viewport(), event)
        QApplication.processEvents()

    def type(self, text):
        """A field with the Enter or Tab that ends it is one gesture."""
        self.gestures += len(re.findall(r"[^\n\t]+[\n\t]?|[\n\t]", text))
        self._keys(text)

    def type_code(self, text):
        self.gestures += 1
        self._keys(text)

    def press(self, key, modifiers=NO_KEYS):
        self.gestures += 1
        self._key(key, modifiers)

    def fill(self, widget, text):
        self.gestures += 1
        QTest.mouseClick(widget, LEFT)
        widget.setFocus()
        self.press(Qt.Key.Key_A, CONTROL)
        self.type(text)

    def _keys(self, text):
        for character in text:
            if key := {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}.get(character):
                self._key(key)
            else:
                QTest.keyClicks(QApplication.focusWidget(), character)

    def _key(self, key, modifiers=NO_KEYS):
        QTest.keyClick(QApplication.activePopupWidget() or QApplication.focusWidget(), key, modifiers)
        QApplication.processEvents()

    def field(self, key):
        return self.panes.properties.form.fields[key]

    def open(self, path):
        self.window.files.open(path)
        self.wait_for_check()

    def wait_for_check(self):
        """Problems has the findings of both, and an old verdict's stay until the new one comes."""
        feedback = self.window.feedback
        self.qtbot.waitUntil(lambda: feedback.checker.settled and feedback.verifier.settled, timeout=60_000)

    def wait_for_run(self):
        self.qtbot.waitUntil(lambda: not self.window.runner.busy, timeout=120_000)

    def run(self):
        self.press(Qt.Key.Key_F5)
        assert self.window.runner.busy
        self.wait_for_run()

    def on_dialog(self, *answers):
        """Each answer is called with the next dialog that appears."""
        waiting, timer = list(answers), QTimer(self.window)

        def look():
            if dialog := QApplication.activeModalWidget():
                answer = waiting.pop(0)
                if not waiting:
                    timer.stop()
                answer(dialog)

        timer.timeout.connect(look)
        timer.start(20)


def item_named(choices, name):
    return next(
        item for item in map(choices.item, range(choices.count())) if item.data(Qt.ItemDataRole.UserRole) == name
    )


def pressing(button, texts=None):
    def answer(box):
        if texts is not None:
            texts.append(box.text())
        QTest.mouseClick(box.button(button), LEFT)

    return answer
