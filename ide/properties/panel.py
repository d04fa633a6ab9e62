"""The properties pane: the form of whatever is selected."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from codegen.edits.guessing import Guess, declare, undeclared
from codegen.model.drawing import Language
from groundwork.findings import Finding, errors_in
from ide.code.editor import CodeEditor
from ide.commands import Commands
from ide.document import Document
from ide.properties.declarations import process_form, program_form
from ide.properties.fields import CodeField, Line
from ide.properties.form import SUBJECT, Form
from ide.properties.steps import link_form, link_members, step_form
from ide.selection import selection_at


class Properties(QScrollArea):
    left = Signal()  # with Escape
    width_toggled = Signal()
    language_changed = Signal()
    findings_changed = Signal(list)

    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__()
        self._document, self._commands = document, commands
        self.language: Language = "c"
        self._findings: Sequence[Finding] = ()
        self._built_for: object = None
        self.form = Form("")
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(240)
        document.changed.connect(self._follow)
        document.selection_changed.connect(self._follow)
        self._follow()

    def set_language(self, language: Language) -> None:
        if language != self.language:
            self.language = language
            self.form.show_language(language)
            self.language_changed.emit()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self._findings, selection = findings, self._document.selection
        mine = [finding for finding in findings if selection_at(finding.where) == selection]
        members = self._members()
        mine += [
            replace(finding, where=replace(finding.where, key=f"{finding.where.step} {finding.where.key or SUBJECT}"))
            for finding in findings
            if finding.where.step in members
        ]
        self.form.show_findings(mine)
        drawing = self._document.drawing
        faulty = [replace(finding.where, key=None) for finding in errors_in(mine)[:3]]
        guesses = dict.fromkeys(guess for place in dict.fromkeys(faulty) for guess in undeclared(drawing, place))
        self.form.offer_cures({f"Declare {guess}": partial(self._declare, guess) for guess in guesses})
        self.findings_changed.emit(list(findings))

    def _declare(self, guess: Guess) -> None:
        self._document.edit("Declare", lambda drawing: declare(drawing, guess))

    def focus_on(self, key: str | None = None, line: int | None = None) -> None:
        if target := self.form.focus_on(key, line):
            self.ensureWidgetVisible(target)

    def commit(self) -> None:
        """Write a name or a table cell that is still being typed."""
        typing_in = self.form.focusWidget()
        if isinstance(typing_in, Line):
            typing_in.committed.emit()
        self._document.typing_ends.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _members(self) -> list[str]:
        selection = self._document.selection
        if selection.kind != "channel" and selection.kind != "hub":
            return []
        return [step.id for _, step in link_members(self._document.drawing, selection.kind, selection.name)]

    def _follow(self) -> None:
        document = self._document
        shape = (document.selection, self._members(), len(document.drawing.processes), document.openings)
        if shape == self._built_for:
            self.form.refresh()
            return
        self._built_for = shape
        retired, focused = self.form, self.window().focusWidget()
        old_lines = list(retired.findChildren(Line))
        for line in (*old_lines, *retired.findChildren(CodeEditor)):
            line.blockSignals(True)  # losing the focus must not write to what is no longer selected
        self.takeWidget()
        retired.setParent(self)
        retired.hide()
        retired.deleteLater()  # one of its fields may be what is calling us
        self.form = self._build()
        for code in self.form.findChildren(CodeField):
            code.width_toggled.connect(self.width_toggled)
        self.setWidget(self.form)
        self.form.show()
        self.show_findings(self._findings)
        # A rename selects the new name, and the user has by then moved on to the next field.
        same = [new for old, new in zip(old_lines, self.form.findChildren(Line), strict=False) if old is focused]
        if same and self.form.title == retired.title:
            same[0].setFocus(Qt.FocusReason.TabFocusReason)
        elif focused and retired.isAncestorOf(focused):
            self.left.emit()

    def _build(self) -> Form:
        document, selection = self._document, self._document.selection
        match selection.kind:
            case "program":
                return program_form(document, self.language)
            case "process":
                return process_form(document, selection.name)
            case "step":
                return step_form(document, self._commands, selection.name, self.language)
            case link:
                return link_form(document, link, selection.name)
