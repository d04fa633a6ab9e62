"""A person who does anything at all with the window, by the throw of seeded dice.

Menu entries are found afresh at each step, so new ones are walked too. It knows only the local host and writes only in
its own folder. It never opens a terminal, and cancels every dialog but questions, Simulate and the choice of a file.
"""

import time
from collections import Counter
from difflib import unified_diff
from pprint import pformat
from random import Random

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from codegen.model.kinds import KINDS
from codegen.patterns import PATTERNS
from codegen.storage.files import parse_drawing, render_drawing
from ide.app import open_window
from ide.simulating.dialog import SimulationDialog
from ide.window.projector import SCALES
from tests.ide.person import ALT, CONTROL, LEFT, NO_KEYS, SHIFT

Key = Qt.Key
LINES = """x: int|u, v: double[4]|param n = 8|const h = n // 2|x = me + 1|x += 1|print {me} has {x}|barrier|else|loop
break|select|for i in range(3)|if me == 0|while x < 3|send x to (me + 1) % count on pass|receive x from any on pass
wait r|send u to 0 on other request r|exchange me into x to (me + 1) % count from (me - 1) % count|allreduce x by sum
broadcast u root 0 on all|process boss: 1|process hand: rest|grid auto, auto|group row = me % 2|requires size >= 2
code work changes x|send to 0 on stop|swap u, v|resize u[2]|print a: #b "c' {|x = (|||""".replace("\n", "|").split("|")
WORDS = ["", " ", "x", "u", "n", "me", "0", "2", "-1", "any", "rest", "int", "double[n]", "pass", "all", "node", "boss"]
WORDS += ["null", "true", "a: b", "#", "'", '"', "{x}", "[", "x, u", "<b>", "1e3", "x = 1;", "  x ", "~", "\\", "- a"]
KEYS = [Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right, Key.Key_PageUp, Key.Key_PageDown, Key.Key_Home]
KEYS += [Key.Key_End, Key.Key_Return, Key.Key_Escape, Key.Key_Backspace, Key.Key_Delete, Key.Key_Space]
SOURCE = (
    "#include <mpi.h>\nint main() {\n    MPI_Init(0, 0);\n    MPI_Barrier(MPI_COMM_WORLD);\n    MPI_Finalize();\n}\n"
)
LEFT_OUT = {"Quit", "Calibrate the host", "Check deeper"}  # closing is a move of its own; the others take minutes
OF_RESULTS = ("View of the results", "Timeline", "Replay")
LONGEST_RUN = 4  # seconds; a drawing may loop for ever
MOST_STEPS_DRAWN = 150


class Walker:
    def __init__(self, people, folder, seed):
        self._people, self._folder, self.dice = people, folder, Random(seed)
        self._answers = Random(seed)  # when a dialog comes depends on timing, which must not move the other dice
        self.person, self.done, self.trail = people(open_window), Counter(), []
        self.answering, self._run_began = True, None
        (folder / "own").mkdir()
        (folder / "own/main.c").write_text(SOURCE)
        self._watch = QTimer(interval=5)
        self._watch.timeout.connect(self._answer_dialog)
        self._watch.start()
        self._moves = {
            self.type_line: 12, self.click: 10, self.double_click: 4, self.drag: 8, self.draw_wire: 4,
            self.pick: 5, self.drop: 3, self.fill_field: 10, self.undo: 8, self.redo: 5, self.edit_menu: 10,
            self.any_menu: 5, self.context_menu: 2, self.point: 2, self.touch_pane: 8, self.set_up_run: 1, self.save: 1,
            self.open: 0.7, self.run: 0.7, self.cancel_run: 0.4, self.run_example: 0.3, self.switch_look: 0.5,
            self.resize: 0.5, self.rest: 1, self.press_key: 12, self.close: 0.2,
            self.simulate: 0.7, self.what_if: 0.5, self.study: 0.3, self.choose_view: 3, self.visit_gallery: 0.3,
        }  # fmt: skip

    @property
    def window(self):
        return self.person.window

    def step(self, move=None):
        move = move or self.dice.choices(list(self._moves), list(self._moves.values()))[0]
        self.trail.append(move.__name__)
        self.done[move.__name__] += 1
        move()
        self._settle()

    def moves_not_made(self):
        return [move for move in self._moves if not self.done[move.__name__]]

    def end(self):
        self.window.labs.stop_action.trigger()
        (study := self.window.studies.pane).stop()
        self.person.qtbot.waitUntil(lambda: not (self.window.labs.busy or study.busy), timeout=60_000)
        self._watch.stop()

    def assert_drawing_survives(self):
        document = self.window.document
        text = render_drawing(document.drawing, document.source)
        reloaded = parse_drawing(text).drawing
        lost = unified_diff(*(pformat(each).splitlines() for each in (document.drawing, reloaded)), lineterm="")
        assert reloaded == document.drawing, "\n".join([text, *lost])

    def _settle(self):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        while popup := QApplication.activePopupWidget():
            popup.close()
        for each in self.window.findChildren(QDialog, options=Qt.FindChildOption.FindDirectChildrenOnly):
            each.reject()
        if not self.window.isActiveWindow():  # as a window manager would, after a dialog
            self.window.activateWindow()
            QApplication.processEvents()
        self._run_began = (self._run_began or time.monotonic()) if self.window.runner.busy else None
        if self._run_began and time.monotonic() - self._run_began > LONGEST_RUN:
            self.window.runner.stop()
            self.person.wait_for_run()
        if sum(1 for _ in self.person.drawing.all_steps()) > MOST_STEPS_DRAWN:
            self.window.files.new()

    def _answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        if self.answering and dialog:
            self.trail.append(f"({dialog.property('text') or dialog.windowTitle()})")
            QTimer.singleShot(0, dialog, lambda: dialog.isVisible() and self._answer(dialog))

    def _answer(self, dialog):
        if isinstance(dialog, QMessageBox):
            # A job that was left would outlive the test.
            self._answers.choice([each for each in dialog.buttons() if "Leave" not in each.text()]).click()
        elif isinstance(dialog, QFileDialog) and not dialog.property("tried") and (path := self._file_for(dialog)):
            dialog.setProperty("tried", True)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()
        elif isinstance(dialog, SimulationDialog | QInputDialog) and self._answers.random() < 0.8:
            dialog.accept()
        else:
            dialog.reject()

    def _file_for(self, dialog):
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return self._folder / self._answers.choice(["a", "b c", "é", "own/d"])
        folders = dialog.fileMode() == QFileDialog.FileMode.Directory
        return self._answers.choice([None, *(path for path in self._things() if path.is_dir() == folders)])

    def _things(self):
        runs = [path.parent for path in self._folder.rglob("run.json")]
        return sorted([*self._folder.glob("*.yaml"), *runs, self._folder / "own", self._folder / "own/main.c"])

    def _spot(self, widget):
        return QPoint(self.dice.randrange(max(widget.width(), 1)), self.dice.randrange(max(widget.height(), 1)))

    def _on_drawing(self, across=None):
        """Mostly a point on a node or a wire's label."""
        canvas, dice = self.person.canvas, self.dice
        picture = canvas.picture
        if picture.wires and across is None and dice.random() < 0.1:
            return canvas.mapFromScene(dice.choice(list(picture.wires.values())).sceneBoundingRect().center())
        if not picture.nodes or dice.random() < 0.1:
            return self._spot(canvas.viewport())
        box = dice.choice(picture.nodes).scene_body()
        across = dice.random() if across is None else across
        return canvas.mapFromScene(box.topLeft() + QPointF(box.width() * across, box.height() * dice.random()))

    def _at_drawing(self):
        """Goes back to the drawing, if it can be had."""
        if not self.person.canvas.isVisible() and self.dice.random() < 0.3:
            self.window.files.new() if self.person.panes.sources.sources else self.person.choose("View", "Drawing")
        return self.person.canvas.isVisible() and self.person.canvas.isEnabled()

    def _type(self, text):
        for character in text:
            if target := self._keyboard():
                QTest.keyClick(target, {"\n": Key.Key_Return, "\t": Key.Key_Tab}.get(character, character))

    def _press(self, key, held=NO_KEYS):
        if target := self._keyboard():
            self.trail.append(f"{held.name} {key.name}")
            QTest.keyClick(target, key, held)

    def _keyboard(self):
        target, panes = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window, self.person.panes
        foreign = panes.sources.sources and not panes.sources.sources.root.is_relative_to(self._folder)
        if foreign or isinstance(target, QAbstractButton) or self.window.studies.pane.isVisible():
            return self.window  # shortcuts still work
        return self.window if isinstance(target, QComboBox) or self.window.settings.ranks.hasFocus() else target

    def _trigger(self, entries):
        usable = [
            (titles, action)
            for titles, action in entries.items()
            if action.isVisible() and action.isEnabled() and titles[-1] not in LEFT_OUT and "Leave" not in titles[-1]
        ]
        if usable:
            titles, action = self.dice.choice(usable)
            self.trail.append(" > ".join(titles))
            action.trigger()

    def _entries_under(self, title):
        """A submenu counts as one entry, or the long ones would crowd out the rest."""
        entries = {titles: action for titles, action in self.person.menu_entries().items() if titles[0] == title}
        second = self.dice.choice(list(dict.fromkeys(titles[1] for titles in entries)))
        return {titles: action for titles, action in entries.items() if titles[1] == second}

    def type_line(self):
        if self._at_drawing():
            if not self.person.canvas.inline.hasFocus():
                self.person.canvas.setFocus()
            self.trail.append(line := self.dice.choice(LINES))
            self._type(line)
            self._press(*self.dice.choice([[Key.Key_Return]] * 4 + [[Key.Key_Return, ALT], [Key.Key_Escape]]))

    def click(self):
        if self._at_drawing():
            self.person.click(self._on_drawing(), self.dice.choice([NO_KEYS, NO_KEYS, NO_KEYS, SHIFT, CONTROL]))

    def double_click(self):
        if self._at_drawing():
            self.person.double_click(self._on_drawing())
            self._type(self.dice.choice(WORDS) + self.dice.choice(["", "\n"]))

    def drag(self, across=None):
        """Now and then a key comes while the button is down."""
        if self._at_drawing():
            surface, start, end = self.person.canvas.viewport(), self._on_drawing(across), self._on_drawing()
            QTest.mousePress(surface, LEFT, NO_KEYS, start)
            QTest.mouseMove(surface, (start + end) / 2)
            if self.dice.random() < 0.15:
                self.dice.choice([self.press_key, self.undo])()
            QTest.mouseMove(surface, end)
            QTest.mouseRelease(surface, LEFT, NO_KEYS, end)

    def draw_wire(self):
        self.drag(self.dice.choice([0.01, 0.99]))

    def press_key(self):
        self._press(self.dice.choice(KEYS), self.dice.choice([NO_KEYS, NO_KEYS, NO_KEYS, SHIFT, ALT]))

    def _palette_item(self):
        self.trail.append(name := self.dice.choice(["process", *KINDS, *(pattern.name for pattern in PATTERNS)]))
        return name

    def pick(self):
        if self._at_drawing():
            self.person.panes.bring_forward(self.person.panes.items)
            self.person.pick(self._palette_item())

    def drop(self):
        if self._at_drawing():
            self.person.drop(self._palette_item(), self._on_drawing())

    def fill_field(self):
        form = self.person.panes.properties.form
        fields = [each for kind in (QLineEdit, QPlainTextEdit) for each in form.findChildren(kind)]
        if fields := [each for each in fields if each.isVisible() and each.isEnabled()]:
            field, word = self.dice.choice(fields), self.dice.choice(WORDS)
            self.trail.append(f"{field.accessibleName()}: {word!r}")
            field.setFocus()
            if self.dice.random() < 0.7:
                field.selectAll()
                self._press(Key.Key_Backspace)
            self._type(word + self.dice.choice(["", "\n", "\t"]))

    def undo(self):
        for _ in range(self.dice.choice([1, 1, 2, 5])):
            self._press(Key.Key_Z, CONTROL)

    def redo(self):
        for _ in range(self.dice.choice([1, 1, 2, 5])):
            self._press(Key.Key_Z, CONTROL | SHIFT)

    def edit_menu(self):
        self._trigger(self._entries_under("Edit"))

    def any_menu(self):
        titles = [action.text().replace("&", "") for action in self.window.menuBar().actions()]
        self._trigger(self._entries_under(self.dice.choice([title for title in titles if title != "Edit"])))

    def context_menu(self):
        if self._at_drawing():
            surface, point = self.person.canvas.viewport(), self._on_drawing()
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, surface.mapToGlobal(point))
            QApplication.sendEvent(surface, event)
            if isinstance(menu := QApplication.activePopupWidget(), QMenu):
                entries = self.person.menu_entries(menu)
                menu.hide()
                self._trigger(entries)
                menu.close()

    def point(self, surface=None):
        """Hovers, waits for a tooltip, and turns the wheel."""
        point = self._spot(surface) if surface else self._on_drawing()
        surface = surface or self.person.canvas.viewport()
        there, turn = surface.mapToGlobal(point), QPoint(0, self.dice.choice([-360, -120, 120, 360]))
        QTest.mouseMove(surface, point)
        QApplication.sendEvent(surface, QHelpEvent(QEvent.Type.ToolTip, point, there))
        phase, button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        QApplication.sendEvent(surface, QWheelEvent(point, there, QPoint(), turn, button, NO_KEYS, phase, False))

    def touch_pane(self):
        """Clicks, drags or scrolls anywhere in the results, the ranks, the properties, the lists or the sources."""
        panes = self.person.panes
        places = [panes.results, panes.ranks] * 4 + [panes.properties, panes.problems, panes.code, panes.past_runs]
        if not (places := [each for each in (*places, panes.sources) if each.isVisible()]):
            return
        place = self.dice.choice(places)
        buttons = [each for each in place.findChildren(QAbstractButton) if each.isVisible()]
        target: QWidget = place.childAt(self._spot(place)) or place
        if buttons and self.dice.random() < 0.2:
            target = self.dice.choice(buttons)
        self.trail.append(f"{type(target).__name__} {target.accessibleName()} in {type(place).__name__}")
        if isinstance(target, QAbstractButton) and target.property("popupMode") is not None and target.menu():
            self._trigger(self.person.menu_entries(target.menu()))
        elif self.dice.random() < 0.3:
            self.point(target)
        else:
            start = self._spot(target)
            end = (
                start
                if isinstance(target.parent(), QAbstractItemView) or self.dice.random() < 0.6
                else self._spot(target)
            )
            QTest.mousePress(target, LEFT, NO_KEYS, start)
            QTest.mouseMove(target, end)
            QTest.mouseRelease(target, LEFT, NO_KEYS, end)

    def set_up_run(self):
        settings = self.window.settings
        settings.ranks.setValue(self.dice.randint(1, 4))
        settings.languages.setCurrentIndex(self.dice.choice([0, 0, 0, self.dice.randrange(settings.languages.count())]))

    def save(self):
        self._press(Key.Key_S, CONTROL)

    def open(self):
        self.trail.append(str(path := self.dice.choice(self._things())))
        self.window.files.open(path)

    def run(self):
        """The walk goes on while it runs."""
        self._press(Key.Key_F5)

    def cancel_run(self):
        self.run()
        QTest.qWait(self.dice.choice([0, 30, 300]))
        self._press(Key.Key_F5, SHIFT)
        self.window.runner.stop()
        self.person.wait_for_run()

    def run_example(self):
        """Most drawings of the walk have errors, and it should see results too."""
        self.window.runner.stop()
        self.person.wait_for_run()
        self.window.document.history.setClean()
        self.window.files.open_example(self.dice.choice(["ring", "farm", "pi", "pipeline"]))
        self.window.settings.ranks.setValue(3)
        self.run()
        began = time.monotonic()
        self.person.qtbot.waitUntil(
            lambda: not self.window.runner.busy or time.monotonic() > began + 20, timeout=30_000
        )
        self.done["timelines"] += self.person.panes.timeline.isVisible()

    def switch_look(self):
        scale = ("Size of everything", f"{self.dice.choice(SCALES):.0%}")
        self.person.choose("View", *self.dice.choice([("Switch light and dark",), ("Projector zoom",), scale]))

    def simulate(self):
        self._press(Key.Key_F6)

    def what_if(self):
        self.person.choose("Run", "What if…")
        dialog = self.window.run_menu.predicting.dialog
        for slider in self.dice.sample(dialog.findChildren(QSlider), 3):
            QTest.mouseClick(slider, LEFT, NO_KEYS, self._spot(slider))
            QTest.qWait(self.dice.choice([0, 40]))
        QTest.mouseClick(dialog.save_button, LEFT)
        QTest.qWait(self.dice.choice([0, 100]))

    def study(self):
        """A simulated one, which goes on while the walk does."""
        pane = self.window.studies.pane
        if not pane.isVisible():
            self.person.choose("Run", "Scaling study")
        pane.form.simulate.setChecked(True)
        pane.form.ranks.setText(self.dice.choice(["2,3", "1-4", "x"]))
        QTest.mouseClick(self.dice.choice([pane.start_button] * 3 + [pane.resume_button, pane.stop_button]), LEFT)
        QTest.qWait(self.dice.choice([0, 200]))
        pane.tabs.setCurrentIndex(self.dice.randrange(pane.tabs.count()))

    def choose_view(self):
        if self.person.panes.results.results:
            self._trigger({t: each for t, each in self.person.menu_entries().items() if t[1] in OF_RESULTS})

    def visit_gallery(self):
        self.person.choose("Help", "Welcome page")
        QTest.qWait(self.dice.choice([0, 100]))
        if (page := self.window.help.page).isVisible():
            QTest.mouseClick(self.dice.choice(page.cards), LEFT)

    def resize(self):
        self.window.resize(self.dice.randint(800, 2000), self.dice.randint(500, 1100))

    def rest(self):
        """Long enough for the checks to begin."""
        QTest.qWait(self.dice.choice([130, 220, 360]))

    def close(self):
        window = self.window
        window.close()
        if window.isVisible():  # it may be waiting for work to end
            window.runner.stop()
            window.studies.pane.stop()
            self.person.qtbot.waitUntil(lambda: not (window.runner.busy or window.studies.pane.busy), timeout=60_000)
        if not window.isVisible():
            window.projector.set_scale(1)
            self.person = self._people(open_window)
            self.done["windows"] += 1
