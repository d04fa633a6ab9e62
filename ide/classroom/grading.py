"""The dialog that grades a folder of hand-ins."""

import os
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from groundwork.progress import Progress
from groundwork.words import counted
from ide.hosts.visiting import VisitingDialog
from ide.properties.form import plain_label
from ide.theme import colours
from ide.workflows.grading.batch import GradingRequest, grade_folder
from ide.workflows.grading.sheets import Grade, GradeBook
from ide.workflows.labs.library import find_lab, shipped_labs
from remote.job import Observer

_UNCONFINED = "Grade even where the students' code cannot be &confined"


class GradingDialog(VisitingDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Grade hand-ins")
        self._pages: list[Path] = []
        self._labs = QComboBox(editable=True)
        self._labs.addItems(["", *shipped_labs()])
        self.lab = QLineEdit(placeholderText="your lab's folder, or one of Rankloom's labs")
        self._labs.setLineEdit(self.lab)
        self.hand_ins = QLineEdit(placeholderText="a folder with an archive, a folder or a file for each student")
        self.output = QLineEdit(placeholderText="a new folder; by default beside the hand-ins")
        self.unconfined = QCheckBox(_UNCONFINED)
        self.warning = plain_label("", "note")
        self.table = QTreeWidget(rootIsDecorated=False, uniformRowHeights=True)
        self.table.setAccessibleName("Grades")
        self.table.setHeaderLabels(["Student", "Result", "Points", "First problem"])
        self.table.setColumnWidth(0, 190)
        buttons, role = QDialogButtonBox(QDialogButtonBox.StandardButton.Close), QDialogButtonBox.ButtonRole.ActionRole
        self.grade_button, self.stop_button = buttons.addButton("&Grade", role), buttons.addButton("&Stop", role)
        self._inputs: list[QWidget] = [self.unconfined, self.grade_button]
        form, layout = QFormLayout(), QVBoxLayout(self)
        for caption, field in (("Lab", self.lab), ("Hand-ins", self.hand_ins), ("Grades", self.output)):
            row, choose = QHBoxLayout(), QPushButton("Choose…", autoDefault=False)
            choose.clicked.connect(partial(self._choose, caption, field))
            field.setAccessibleName(caption)
            row.addWidget(shown := self._labs if field is self.lab else field, 1)
            row.addWidget(choose)
            form.addRow(caption, row)
            self._inputs += [shown, choose]
        layout.addLayout(form)
        for part in (self.unconfined, self.warning, self.table, self.status, buttons):
            layout.addWidget(part)
        self.warning.hide()
        self.status.setText("Each hand-in is built and run in a sandbox, and marked by the lab's own checks.")
        self.resize(900, 560)
        self.grade_button.setDefault(True)
        self.grade_button.clicked.connect(self._grade)
        self.stop_button.clicked.connect(self.stop)
        self.table.itemActivated.connect(self._open_feedback)
        buttons.rejected.connect(self.reject)
        self.busy_changed.connect(self._show_busy)
        self._show_busy(False)

    def done(self, result: int) -> None:
        """It is only hidden, and grading goes on."""
        self.hide()

    def _choose(self, caption: str, field: QLineEdit) -> None:
        if name := QFileDialog.getExistingDirectory(self, caption, field.text()):
            field.setText(name)

    def _show_busy(self, busy: bool) -> None:
        for part in self._inputs:
            part.setEnabled(not busy)
        self.stop_button.setVisible(busy)

    def _grade(self) -> None:
        typed = (each.text().strip() for each in (self.lab, self.hand_ins, self.output))
        lab, folder, named = map(os.path.expanduser, typed)
        if not (lab and folder):
            self.status.setText("Name the lab, and the folder of hand-ins.")
            return
        hand_ins, allowed = Path(folder).absolute(), self.unconfined.isChecked()
        output = Path(named).absolute() if named else hand_ins.parent / f"{hand_ins.name}-grades"

        def unconfined(warning: str) -> None:
            self._worker.post(partial(self._warn, warning))
            if not allowed:
                raise UserError("Nothing was graded.", "Install bubblewrap, or tick the box above.")

        def work(_: Observer, progress: Progress) -> GradeBook:
            request = GradingRequest(find_lab(lab), hand_ins, output)
            return grade_folder(
                request, progress, unconfined, lambda each: self._worker.post(partial(self._add, output, each))
            )

        self.table.clear()
        self.warning.hide()
        self._pages = []
        self.visit(work, self._finish)
        self.status.setText("Starting")

    def complain(self, error: UserError) -> None:
        self.status.setText(str(error))

    def _warn(self, text: str) -> None:
        self.warning.setText(text)
        self.warning.show()

    def _add(self, output: Path, grade: Grade) -> None:
        points = f"{grade.marks.points:g} of {grade.marks.possible:g}"
        item = QTreeWidgetItem(self.table, [grade.student, grade.result, points, grade.problem])
        if grade.result != "passed":
            item.setForeground(1, QColor(colours().error))
            item.setToolTip(3, f"<p>{escape(grade.problem)}</p>")
        self._pages.append(output / grade.page)
        self.table.scrollToItem(item)

    def _finish(self, book: GradeBook) -> None:
        graded = counted(len(book.grades), "hand-in")
        self.status.setText(f"Graded {graded}. Double-click a row for its feedback. The table is {book.table}")

    def _open_feedback(self, item: QTreeWidgetItem) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._pages[self.table.indexOfTopLevelItem(item)]))
