"""A column of labelled fields, with the problems of what they edit."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from codegen.model.drawing import Language
from groundwork.findings import Finding
from ide.properties.fields import CodeField, Field, Line, TableField
from ide.theme import colours

SUBJECT = "subject"  # the key of the text after a step's kind, which findings leave unnamed


def plain_label(text: str, role: str) -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setProperty("role", role)
    return label


class Form(QWidget):
    def __init__(self, title: str, summary: str = "") -> None:
        super().__init__()
        self.title = title
        self.fields: dict[str, Field] = {}  # by the key that findings name
        self._problems = plain_label("", "error")
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(10, 8, 10, 8)
        self._rows.setVerticalSpacing(5)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows.addRow(plain_label(title, "title"))
        if summary:
            self._rows.addRow(plain_label(summary, "hint"))
        self.cures: dict[str, QPushButton] = {}
        self._trouble = QWidget()
        self._trouble_column = QVBoxLayout(self._trouble)
        self._trouble_column.setContentsMargins(0, 0, 0, 0)
        self._trouble_column.addWidget(self._problems)
        self._rows.addRow(self._trouble)
        self._trouble.hide()

    def add(self, key: str, caption: str, field: Field) -> None:
        self.fields[key] = field
        field.setAccessibleName(caption)
        field.refresh()
        if isinstance(field, TableField | CodeField):
            self.add_section(caption, field)
        else:
            self._rows.insertRow(self._rows.rowCount() - 1, caption, field)

    def add_section(self, caption: str, *widgets: QWidget) -> None:
        for widget in (plain_label(caption, "section"), *widgets) if caption else widgets:
            self._rows.insertRow(self._rows.rowCount() - 1, widget)

    def offer_cures(self, cures: Mapping[str, Callable[[], None]]) -> None:
        for text in self.cures.keys() - cures.keys():
            button = self.cures.pop(text)
            button.hide()
            button.deleteLater()
        for text, cure in cures.items():
            if text not in self.cures:
                self.cures[text] = button = QPushButton(text.replace("&", "&&"), toolTip="Alt+Enter")
                button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                button.clicked.connect(lambda _=False, cure=cure: cure())
                self._trouble_column.addWidget(button)

    def refresh(self) -> None:
        for field in self.fields.values():
            field.refresh()

    def show_language(self, language: Language) -> None:
        for field in self.fields.values():
            if isinstance(field, CodeField):
                field.show_language(language)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self._problems.setText("\n".join(f"{finding.message} {finding.advice}" for finding in findings[:4]))
        self._trouble.setVisible(bool(findings))
        places = [finding.where for finding in findings]
        keys = {place.key or SUBJECT for place in places}
        for key, field in self.fields.items():
            if isinstance(field, Line):
                field.set_faulty(key in keys)
            elif isinstance(field, TableField):
                for index, cells in enumerate(field.cells):
                    cells[-1].set_faulty(bool(keys & {f"{key}.{cells[0].text()}", f"{key}.{index}"}))
            elif isinstance(field, CodeField):
                for language, editor in field.editors.items():
                    mine = (language, f"{key}.{language}")
                    editor.mark_lines([p.step_line for p in places if p.step_line and p.key in mine], colours().error)

    def focus_on(self, key: str | None = None, line: int | None = None) -> QWidget | None:
        """Put the cursor in the field for a key, or else in the first. Gives the widget that has it."""
        parts = (key or "").split(".")
        code = next((field for field in self.fields.values() if isinstance(field, CodeField)), None)
        target: QWidget | None = self.fields.get(parts[0]) or next(iter(self.fields.values()), None)
        if isinstance(target, TableField) and parts[1:]:
            names = [(cells[0].text(), str(index)) for index, cells in enumerate(target.cells)]
            target = next(
                (cells[-1] for cells, known in zip(target.cells, names, strict=True) if parts[1] in known), target
            )
        if code and (line or parts[-1] in code.editors):
            editor = next((editor for name, editor in code.editors.items() if name == parts[-1]), None)
            target = editor = editor or list(code.editors.values())[code.currentIndex()]
            code.setCurrentWidget(editor)
            editor.go_to_line(line or 1)
        if target:
            target.setFocus()
        if isinstance(target, QLineEdit):
            target.selectAll()
        return target
