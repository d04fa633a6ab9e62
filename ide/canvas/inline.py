"""The line in which one types on the canvas, with the note beside it that says what is wrong."""

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLabel

from codegen.edits.completion import Offer, line_completions, undeclared
from codegen.edits.declaring import declare_missing
from codegen.edits.errors import EditRefused
from codegen.edits.slots import Slot, locate, slot_inside, slot_outside
from codegen.meaning.analysis import analyse
from codegen.model.drawing import Drawing, Process
from groundwork.errors import UserError
from ide.background import Worker, as_user_error
from ide.canvas.entries import LINE_WORDS, Entry, NewLine, StepLine
from ide.canvas.nodes import canvas_font
from ide.canvas.picture import Picture
from ide.canvas.viewport import Viewport
from ide.document import Document
from ide.properties.fields import Line
from ide.selection import Selection

_PAUSE_MS, _NARROWEST, _NOTE_WIDTH, _SMALLEST_TEXT = 350, 230, 420, 12


class InlineEditor(Line):
    tab_completes = True
    draft_moved = Signal()
    code_wanted = Signal()  # a new code step waits for its code

    def __init__(self, view: Viewport, picture: Picture, document: Document) -> None:
        super().__init__(suggest=self._names)
        self.setParent(view)
        self._view, self._picture, self._document = view, picture, document
        self.entry: Entry | None = None
        self.note = QLabel(view, textFormat=Qt.TextFormat.PlainText, wordWrap=True, visible=False)
        self.note.setProperty("role", "note")
        self.note.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.worker = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.setAccessibleName("Line on the drawing")
        self.hide()
        self._pause.timeout.connect(self._review)
        self.textEdited.connect(self._follow_typing)
        document.typing_ends.connect(self.finish)
        view.view_changed.connect(self.place)

    @property
    def draft(self) -> Slot | None:
        return self.entry.slot if isinstance(self.entry, NewLine) else None

    def begin(self, entry: Entry, typed: str | None = None) -> None:
        self.entry = entry
        text, hint = entry.prompt(self._document.drawing)
        self.setText(text if typed is None else typed)
        self.setPlaceholderText(hint)
        self.draft_moved.emit()
        whole, seen = self._picture.bounds().adjusted(-10, -10, 10, 10), self._view.visible_area()
        if whole.width() <= seen.width() and whole.height() <= seen.height():
            self._view.bring_into_view(whole)
        self._view.bring_into_view(entry.box(self._picture).adjusted(-20, -30, 20, 30))
        self._say("")
        self.show()
        self.setFocus()
        if typed is None and not isinstance(entry, StepLine):
            self.setSelection(0, len(text.partition(":")[0]) if "=" not in text else 0)

    def cancel(self) -> None:
        if self.entry is not None:
            self.entry = None
            if self.hasFocus():
                self._view.setFocus()
            self.hide()
            self.note.hide()
            self.draft_moved.emit()

    def finish(self, go_on: bool = False, declare: bool = False) -> bool:
        """Make the edit. A line that is refused stays open, and says why."""
        if (entry := self.entry) is None:
            return True
        try:
            outcome = entry.apply(self._document.drawing, self.text().strip())
        except EditRefused as refusal:
            self._say(_words_of(refusal))
            return False
        drawing, step_id = outcome.drawing, outcome.selection and outcome.selection.step
        if declare:
            process = outcome.next_line and Selection("process", outcome.next_line.process)
            drawing = declare_missing(
                drawing, (outcome.selection or process or self._document.selection).place(drawing)
            )
        self.cancel()
        self._document.edit(
            "Add a line" if isinstance(entry, NewLine) else "Edit", lambda _: drawing, outcome.selection
        )
        if go_on and declare and isinstance(entry, NewLine) and entry.slot and not outcome.next_line:
            self.begin(entry)  # the blank line stays: the names were those of the step above
        elif go_on and outcome.next_line:
            if step_id and locate(drawing, step_id).step.kind == "code":
                self.code_wanted.emit()
            else:
                self.begin(NewLine(outcome.next_line))
        return True

    def place(self) -> None:
        if self.entry is None:
            return
        view = self._view
        self.setFont(canvas_font(max(round(13 * view.zoom), _SMALLEST_TEXT)))
        box = view.mapFromScene(self.entry.box(self._picture)).boundingRect()
        width = min(max(box.width(), _NARROWEST, self.fontMetrics().horizontalAdvance(self.text()) + 30), view.width())
        height = self.fontMetrics().height() + 6
        left = max(min(box.left() - 5, view.width() - width), 0)
        self.setGeometry(left, box.center().y() - height // 2, width, height)
        width = min(self.note.fontMetrics().horizontalAdvance(self.note.text()) + 24, _NOTE_WIDTH, view.width())
        note = QRect(max(min(left, view.width() - width), 0), 0, width, self.note.heightForWidth(width))
        below = self.geometry().bottom() + 3
        note.moveTop(below if below + note.height() <= view.height() else self.y() - note.height() - 2)
        self.note.setGeometry(note)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        away = event.reason() in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason)
        # A click on the canvas finishes the line itself, once it knows which row was meant.
        if not away and not self._view.hasFocus():
            self.finish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        event.accept()  # keys that the line has no use for must not reach the canvas

    def _takes(self, event: QKeyEvent) -> bool:
        if super()._takes(event):
            return True
        key, slot, blank = event.key(), self.draft, not self.text().strip()
        enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        leaves = key == Qt.Key.Key_Backtab or (enter and blank) or (key == Qt.Key.Key_Backspace and not self.text())
        if slot and slot.parent and leaves:
            self.begin(NewLine(slot_outside(self._document.drawing, slot)), self.text())
        elif slot and key == Qt.Key.Key_Tab and blank:
            self.begin(NewLine(slot_inside(self._document.drawing, slot)))
        elif enter:
            self.finish(go_on=True)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.finish()
        elif key == Qt.Key.Key_Escape:
            self.cancel()
        else:
            return key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        return True

    def _names(self, before: str) -> list[Offer]:
        drawing = self._document.drawing
        if isinstance(self.entry, StepLine):
            return line_completions(drawing, locate(drawing, self.entry.step_id).slot, before)
        if not isinstance(self.entry, NewLine):
            return []
        others = [Offer(word, "keyword", use) for word, use in LINE_WORDS.items() if word.startswith(before)]
        if self.draft is None:
            return [*line_completions(Drawing(processes=(Process("node"),)), Slot("node", 0), before), *others]
        return [*line_completions(drawing, self.draft, before), *others]

    def _follow_typing(self) -> None:
        self._say("")
        self._pause.start()

    def _review(self) -> None:
        entry, drawing, text = self.entry, self._document.drawing, self.text()

        def tell(words: str) -> None:
            if (self.entry, self.text()) == (entry, text):
                self._say(words)

        if entry and text.strip() and not (self.completions and self.completions.offered):
            self.worker.start(
                lambda: _fault(entry, drawing, text.strip()), tell, lambda error: tell(_words_of(as_user_error(error)))
            )

    def _say(self, words: str) -> None:
        self.set_faulty(bool(words))
        self.note.setText(words)
        self.note.setVisible(bool(words))
        self.place()


def _fault(entry: Entry, drawing: Drawing, line: str) -> str:
    outcome = entry.apply(drawing, line)
    if not (step_id := (outcome.selection or Selection()).step):
        return ""
    missing = undeclared(outcome.drawing, Selection("step", step_id).place(outcome.drawing))
    for finding in analyse(outcome.drawing, None).findings:
        # A new channel lacks its other end until that is typed.
        if finding.where.step == step_id and finding.severity == "error" and finding.where.key != "channel":
            offer = f"Alt+Enter declares {', '.join(map(str, missing))}." if missing else ""
            advice = finding.advice if not missing or finding.advice.startswith("Did") else ""
            return " ".join(filter(None, (finding.message, advice, offer)))
    return ""


def _words_of(error: UserError) -> str:
    return f"{error.findings[0].message} {error.findings[0].advice}"
