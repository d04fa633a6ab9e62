"""The dialog that adds a host."""

from functools import partial

from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from ide.hosts.visiting import VisitingDialog
from remote.hosts.adding import Survey, survey
from remote.hosts.doctor import Check
from remote.hosts.editing import add_host, check_new_name
from remote.hosts.settings import Host, changed_host

_FIELDS = {
    "name": ("&Name", "campus"),
    "address": ("&Address", "ada@login.example.edu, or an alias from your ssh config"),
    "port": ("P&ort", "as ssh would choose"),
    "key": ("&Key file", "your agent, your usual keys, or a password"),
    "modules": ("&Modules", "such as gcc openmpi, if MPI must be loaded"),
    "account": ("Acco&unt", "if the cluster asks for one"),
    "cc": ("C&ross-compiler", "for programs without MPI, such as powerpc-linux-gnu-gcc -static"),
    "runner": ("Runn&er", "what starts those, such as qemu-ppc; with no address, on this machine"),
}


def _mark(check: Check) -> str:
    return "✓" if check.ok else "✗" if check.needed else "Optional:"


class AddHostDialog(VisitingDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Add a host")
        self.added = ""
        self.fields = {key: QLineEdit(placeholderText=hint) for key, (_, hint) in _FIELDS.items()}
        self.partition = QComboBox(editable=True)
        self.report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.report.setPlaceholderText(
            "Connect logs in, and finds the scheduler, its partitions, the compilers and MPI."
        )
        buttons, role = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel), QDialogButtonBox.ButtonRole.ActionRole
        self.connect_button = buttons.addButton("&Connect", role)
        self.test_button = buttons.addButton("&Test and add", role)
        self.untested_button = buttons.addButton("A&dd untested", role)
        self.stop_button = buttons.addButton("&Stop", role)
        self.test_button.setToolTip("Run a small job, and keep the host if it works")

        form = QFormLayout()
        for key, (caption, _) in _FIELDS.items():
            form.addRow(caption, self.fields[key])
        form.addRow("&Partition", self.partition)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        for part in (self.report, self.status, buttons):
            layout.addWidget(part)
        self.resize(700, 620)

        self.connect_button.clicked.connect(lambda: self._survey(prove=False))
        self.test_button.clicked.connect(lambda: self._survey(prove=True))
        self.untested_button.clicked.connect(lambda: self._add(self._typed()))
        self.stop_button.clicked.connect(self.stop)
        buttons.rejected.connect(self.reject)
        self.busy_changed.connect(self._show_busy)
        self._show_busy(False)
        self.connect_button.setDefault(True)

    def _show_busy(self, busy: bool) -> None:
        for part in (
            *self.fields.values(),
            self.partition,
            self.connect_button,
            self.test_button,
            self.untested_button,
        ):
            part.setEnabled(not busy)
        self.stop_button.setVisible(busy)

    def _typed(self) -> Host | None:
        given = {key: field.text().strip() for key, field in self.fields.items()}
        try:
            check_new_name(name := given.pop("name"))
            return changed_host(Host(name=name), given | {"partition": self.partition.currentText()})
        except UserError as error:
            self.complain(error)
            return None

    def _survey(self, prove: bool) -> None:
        if host := self._typed():
            self.visit(partial(survey, host, prove=prove), lambda found: self._show(found, prove))

    def _show(self, found: Survey, proven: bool) -> None:
        lines = (f"{_mark(check)}  {check.name}: {check.detail} {check.advice}" for check in found.checks)
        self.report.setPlainText("\n".join(lines))
        typed = self.partition.currentText()
        self.partition.clear()
        self.partition.addItems(["", *found.partitions])
        self.partition.setCurrentText(typed)
        if (field := self.partition.lineEdit()) and found.partitions:
            field.setPlaceholderText(f"the default, or one of {', '.join(found.partitions)}")
        if not found.ok:
            self.status.setText("This host cannot run programs yet. Change its settings, and try again.")
        elif proven:
            self._add(found.host)
        else:
            self.status.setText("All that is needed was found.")
            self.test_button.setDefault(True)

    def _add(self, host: Host | None) -> None:
        if host:
            try:
                add_host(host)
            except UserError as error:
                return self.complain(error)
            self.added = host.name
            self.accept()
        return None
