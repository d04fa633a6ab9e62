"""The menu beside the choice of host."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from groundwork.errors import UserError
from ide import dialogs
from ide.dialogs import Button
from ide.theme import icon
from remote.hosts.editing import remove_host
from remote.hosts.settings import LOCAL, find_host
from remote.hosts.sharing import describe_host, read_shared_host, share_host

_ENTRIES = ("&Job settings…", "&Add a host…", "&Take a host file…", "&Share this host…", "&Remove this host…")
_HOST_FILES = "Host files (*.toml);;All files (*)"


class HostMenu(QMenu):
    hosts_changed = Signal(str)  # with the one to choose

    def __init__(self, window: QWidget, host: Callable[[], str], ranks: Callable[[], int]) -> None:
        super().__init__("&Host", window)
        self._window, self._host, self._ranks = window, host, ranks
        self._changes: dict[str, dict[str, str]] = {}
        self.setIcon(icon("server"))
        self.menuAction().setToolTip("Job settings; adding and removing hosts")
        self.job, self.add, self.take, self.share, self.remove = map(self.addAction, _ENTRIES)
        self.take.triggered.connect(lambda: self._take())
        self.share.triggered.connect(lambda: self._share())
        self.aboutToShow.connect(lambda: self.share.setEnabled(host() != LOCAL))
        self.job.triggered.connect(lambda: self._edit_job())
        self.add.triggered.connect(lambda: self._add())
        self.remove.triggered.connect(lambda: self._remove())
        self.aboutToShow.connect(lambda: self.remove.setEnabled(host() != LOCAL))

    def changes(self) -> dict[str, str]:
        """What takes the place of the chosen host's settings."""
        return self._changes.get(self._host(), {})

    def _edit_job(self) -> None:
        from ide.hosts.job import JobDialog

        try:
            dialog = JobDialog(self._window, find_host(self._host()), self._ranks(), self.changes())
        except UserError as error:
            dialogs.complain(self._window, "The host cannot be read.", error)
            return
        if dialog.exec():
            self._changes[self._host()] = dialog.changes()
        dialog.deleteLater()

    def _add(self) -> None:
        from ide.hosts.adding import AddHostDialog

        dialog = AddHostDialog(self._window)
        if dialog.exec():
            self.hosts_changed.emit(dialog.added)
        dialog.deleteLater()

    def _take(self) -> None:
        from ide.hosts.taking import TakeHostDialog

        if not (name := QFileDialog.getOpenFileName(self._window, "Take a host file", "", _HOST_FILES)[0]):
            return
        try:
            dialog = TakeHostDialog(self._window, read_shared_host(Path(name)))
        except UserError as error:
            dialogs.complain(self._window, "The host file cannot be taken.", error)
            return
        if dialog.exec():
            self.hosts_changed.emit(dialog.added)
        dialog.deleteLater()

    def _share(self) -> None:
        if not (name := QFileDialog.getSaveFileName(self._window, "Share", f"{self._host()}.toml", _HOST_FILES)[0]):
            return
        try:
            shared = share_host(self._host(), Path(name))
        except UserError as error:
            dialogs.complain(self._window, "The host was not shared.", error)
            return
        dialogs.choose(self._window, f"Wrote {name}. See that it holds no secret.", describe_host(shared), ["Close"])

    def _remove(self) -> None:
        name = self._host()
        question = (f"Remove '{name}' from the hosts file?", "Nothing on the host is touched.")
        if dialogs.ask(self._window, *question, Button.Yes | Button.No, Button.No) == Button.Yes:
            try:
                remove_host(name)
            except UserError as error:
                dialogs.complain(self._window, "The host was not removed.", error)
                return
            self._changes.pop(name, None)
            self.hosts_changed.emit(LOCAL)
