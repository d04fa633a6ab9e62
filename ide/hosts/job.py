"""The dialog in which a run's settings take the place of its host's, and the job script is shown."""

from collections.abc import Mapping

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from groundwork.errors import UserError
from ide.hosts.visiting import VisitingDialog
from ide.properties.form import plain_label
from remote.hosts.settings import Host, changed_host
from remote.previewing import preview_script

_FIELDS = {
    "partition": ("&Partition", ""),
    "account": ("&Account", ""),
    "nodes": ("&Nodes", ""),
    "ranks_per_node": ("&Ranks per node", ""),
    "threads": ("T&hreads per rank", ""),
    "time": ("&Time", "such as 30m"),
    "memory": ("&Memory per rank", "such as 2G"),
    "modules": ("Mo&dules", ""),
    "machines": ("Ma&chines", ""),
    "parallel_environment": ("Parallel en&vironment", ""),
    "launcher": ("&Launcher", "MPI's own mpiexec"),
}
_UNUSED = {
    "none": ("partition", "account", "memory", "parallel_environment"),
    "slurm": ("machines", "parallel_environment"),
    "pbs": ("machines", "parallel_environment"),
    "sge": ("machines",),
}


class JobDialog(VisitingDialog):
    def __init__(self, parent: QWidget, host: Host, ranks: int, changes: Mapping[str, str]) -> None:
        super().__init__(parent, f"Job settings for {host.name}")
        self._host, self._ranks = host, ranks
        unused = _UNUSED.get(host.scheduler or ("none" if host.is_local else ""), ())
        form = QFormLayout()
        self.fields: dict[str, QLineEdit] = {}
        for key, (caption, hint) in _FIELDS.items():
            if key not in unused:
                usual = getattr(host, key)
                usual = " ".join(usual) if isinstance(usual, tuple) else usual
                self.fields[key] = QLineEdit(changes.get(key, ""), placeholderText=str(usual or hint))
                form.addRow(caption, self.fields[key])
        self.extra = QPlainTextEdit(changes.get("extra", ""), tabChangesFocus=True)
        self.extra.setPlaceholderText("\n".join(host.extra) or "such as --qos=debug")
        form.addRow("E&xtra lines", self.extra)
        self.script = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.script.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.script.setPlaceholderText("Show script logs in, and shows here what a run would send.")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.show_button = buttons.addButton("&Show script", QDialogButtonBox.ButtonRole.ActionRole)
        self.ok_button = buttons.button(QDialogButtonBox.StandardButton.Ok)

        layout = QGridLayout(self)
        hint = "These hold for runs on this host until the window is closed. A blank field keeps the host's setting."
        layout.addWidget(plain_label(hint, "hint"), 0, 0, 1, 2)
        layout.addLayout(form, 1, 0)
        layout.addWidget(self.script, 1, 1)
        layout.addWidget(self.status, 2, 0, 1, 2)
        layout.addWidget(buttons, 3, 0, 1, 2)
        layout.setColumnStretch(0, 1)
        layout.setColumnStretch(1, 2)
        self.resize(1040, 540)

        self.extra.textChanged.connect(self.script.clear)
        for field in self.fields.values():
            field.textChanged.connect(lambda _: self.script.clear())
        self.show_button.clicked.connect(self._preview)
        buttons.accepted.connect(self._accept_if_valid)
        buttons.rejected.connect(self.reject)

    def changes(self) -> dict[str, str]:
        typed = {key: field.text() for key, field in self.fields.items()} | {"extra": self.extra.toPlainText()}
        return {key: text for key, text in typed.items() if text.strip()}

    def _changed(self) -> Host | None:
        try:
            return changed_host(self._host, self.changes())
        except UserError as error:
            self.complain(error)
            return None

    def _accept_if_valid(self) -> None:
        if self._changed():
            self.accept()

    def _preview(self) -> None:
        if host := self._changed():
            self.visit(lambda *asking: preview_script(host, self._ranks, None, *asking), self.script.setPlainText)
