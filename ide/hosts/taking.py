"""The dialog that takes a host file which was handed out."""

from functools import partial

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from groundwork.errors import UserError
from ide.code.editor import code_font
from ide.hosts.visiting import VisitingDialog
from remote.hosts.adding import Survey, survey
from remote.hosts.editing import add_host, check_new_name
from remote.hosts.settings import Host
from remote.hosts.sharing import describe_host, for_user


class TakeHostDialog(VisitingDialog):
    def __init__(self, parent: QWidget, host: Host) -> None:
        super().__init__(parent, "Take a host file")
        self.added, self._host = "", host
        self.settings = QPlainTextEdit(describe_host(host), readOnly=True, tabChangesFocus=True)
        self.settings.setFont(code_font())
        self.user = QLineEdit(placeholderText="with which you log in there")
        buttons, role = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel), QDialogButtonBox.ButtonRole.ActionRole
        self.test_button = buttons.addButton("&Log in and add", role)
        self.untested_button = buttons.addButton("A&dd untested", role)
        form, layout = QFormLayout(), QVBoxLayout(self)
        form.addRow("Your &user name", self.user)
        layout.addWidget(self.settings)
        layout.addLayout(form)
        layout.addWidget(self.status)
        layout.addWidget(buttons)
        self.status.setText("Take it only if you trust whoever gave it to you.")
        self.resize(620, 380)
        self.test_button.setDefault(True)
        self.test_button.clicked.connect(lambda: self._take(test=True))
        self.untested_button.clicked.connect(lambda: self._take(test=False))
        buttons.rejected.connect(self.reject)
        for part in (self.user, self.test_button, self.untested_button):
            self.busy_changed.connect(part.setDisabled)
        self.user.setFocus()

    def _take(self, test: bool) -> None:
        try:
            check_new_name(self._host.name)
            host = for_user(self._host, self.user.text())
        except UserError as error:
            return self.complain(error)
        return self.visit(partial(survey, host, prove=False), self._show) if test else self._add(host)

    def _show(self, found: Survey) -> None:
        if found.ok:
            return self._add(found.host)
        lacking = next(check for check in found.checks if check.needed and not check.ok)
        return self.status.setText(f"This host cannot run programs yet. {lacking.detail} {lacking.advice}")

    def _add(self, host: Host) -> None:
        try:
            add_host(host)
        except UserError as error:
            return self.complain(error)
        self.added = host.name
        return self.accept()
