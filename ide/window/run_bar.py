"""The toolbar's choices for a run: host, ranks, language and parameters."""

import html
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, QSize, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QMainWindow, QSizePolicy, QSpinBox, QToolBar, QToolButton

from codegen.model.drawing import LANGUAGE_NAMES, LANGUAGES, Language, Parameter
from groundwork.errors import UserError
from ide.document import Document
from ide.hosts.menu import HostMenu
from ide.properties.form import plain_label
from ide.theme import icon
from ide.window.menus.recording import RecordingMenu
from ide.workflows.checking.verdicts import CheckRequest
from ide.workflows.own_code.running import Launch
from ide.workflows.run import RunRequest, draws_threads
from remote.hosts.settings import LOCAL, hosts_file, load_hosts
from tracer.runs import Manifest


class _Hosts(QComboBox):
    """Reads the hosts file whenever it is opened, so that a new host needs no restart."""

    unreadable = Signal(UserError)

    def reload(self) -> None:
        try:
            names = list(load_hosts())
        except UserError as error:
            names = [LOCAL]
            self.unreadable.emit(error)
        chosen = self.currentText()
        self.clear()
        self.addItems(names)
        self.setCurrentText(chosen)

    def choose(self, name: str) -> None:
        self.reload()
        self.setCurrentText(name)

    def showPopup(self) -> None:
        self.reload()
        super().showPopup()


class _ValueField(QLineEdit):
    """As wide as its default needs, in whatever font it has."""

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        digit = metrics.horizontalAdvance("0")
        width = min(max(metrics.horizontalAdvance(self.placeholderText()) + 3 * digit, 8 * digit), 18 * digit)
        return QSize(width, super().sizeHint().height())


class RunSettings(QObject):
    changed = Signal()  # the ranks or a parameter

    def __init__(self, document: Document, window: QMainWindow, bar: QToolBar) -> None:
        super().__init__(bar)
        self._document, self._window, self._main_bar = document, window, bar
        self._bar = QToolBar("Parameters", movable=False)
        self._bar.toggleViewAction().setVisible(False)
        window.addToolBar(self._bar)
        self._bar.hide()
        for each in (bar, self._bar):
            if more := each.findChild(QToolButton, "qt_toolbar_ext_button"):
                more.setIcon(icon("chevron-double-right"))  # Qt's own is black in the dark look too
        for watched in (window, bar, self._bar):
            watched.installEventFilter(self)
        self.host = _Hosts(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.host.setToolTip(f"<p>Where to run. More hosts go in {html.escape(str(hosts_file()))}</p>")
        self.ranks = QSpinBox(minimum=1, maximum=1 << 20, value=4)
        self.ranks.valueChanged.connect(self.changed)
        self.threads = QSpinBox(minimum=0, maximum=999, specialValueText="auto")
        self.threads.setToolTip("Threads of each rank. Auto: the host's setting, or else its cores over the ranks.")
        self.languages = QComboBox()
        self.languages.addItems(list(LANGUAGE_NAMES.values()))
        self.parameters: dict[str, QLineEdit] = {}
        self._declared: Mapping[str, Parameter] = {}
        self._default_language: Language = "c"
        self._parameter_items: list[QAction] = []
        items = {}
        fields = {"Host": self.host, "Ranks": self.ranks, "Threads": self.threads, "Language": self.languages}
        for caption, widget in fields.items():
            widget.setAccessibleName(caption)
            items[caption] = [bar.addWidget(QLabel(caption)), bar.addWidget(widget)]
        self.language_items, self._thread_items = items["Language"], items["Threads"]
        self.language_items[0].visibleChanged.connect(self._offer_threads)
        document.changed.connect(self._offer_threads)
        self.recording = RecordingMenu(window)
        self.host_menu = HostMenu(window, self.host.currentText, self.ranks.value)
        self.host_menu.hosts_changed.connect(self.host.choose)
        for menu in (self.host_menu, self.recording):
            bar.addAction(menu.menuAction())
            if isinstance(button := bar.widgetForAction(menu.menuAction()), QToolButton):
                button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        document.changed.connect(self._follow_drawing)
        document.opened.connect(self._reset)
        self._offer_threads()

    @property
    def language(self) -> Language:
        return LANGUAGES[self.languages.currentIndex()]

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            QTimer.singleShot(0, self, self._wrap)
        return False

    def _wrap(self) -> None:
        """Parameters that do not fit beside the other choices take a row of their own."""
        window, bar = self._window, self._bar
        crowded = bool(self.parameters) and self._main_bar.sizeHint().width() + bar.sizeHint().width() > window.width()
        if crowded != window.toolBarBreak(bar):
            window.insertToolBarBreak(bar) if crowded else window.removeToolBarBreak(bar)

    def request(self) -> RunRequest:
        document = self._document
        return RunRequest(
            document.drawing,
            self.ranks.value(),
            like=document.source,
            base=document.folder,
            language=self.language,
            host=self.host.currentText(),
            parameters=self._given(),
            changes=self._changes(),
            recording=self.recording.recording(),
        )

    def launch(self) -> Launch:
        return Launch(
            self.ranks.value(),
            self.host.currentText(),
            recording=self.recording.recording(),
            changes=self._changes(),
        )

    def check_request(self) -> CheckRequest:
        return CheckRequest(self._document.drawing, self.ranks.value(), self._given(), base=self._document.folder)

    def recall(self, manifest: Manifest) -> None:
        """Show the choices of a past run. Its host is left out: a run from someone else must not pick one."""
        self.ranks.setValue(manifest.ranks)
        self.threads.setValue(min(manifest.threads or 0, self.threads.maximum()))
        self.recording.strict.setChecked(manifest.strict)
        if manifest.language in LANGUAGES:
            self.languages.setCurrentIndex(LANGUAGES.index(manifest.language))
        for name, field in self.parameters.items():
            field.setText(manifest.parameters.get(name, ""))

    def _changes(self) -> dict[str, str]:
        threads = self.threads.value() * self._thread_items[0].isVisible()
        return self.host_menu.changes() | ({"threads": str(threads)} if threads else {})

    def _offer_threads(self) -> None:
        """For sources, and for a drawing that has any."""
        for item in self._thread_items:
            item.setVisible(not self.language_items[0].isVisible() or draws_threads(self._document.drawing))

    def _given(self) -> dict[str, str]:
        return {name: field.text() for name, field in self.parameters.items() if field.text().strip()}

    def _reset(self) -> None:
        self.languages.setCurrentIndex(LANGUAGES.index(self._document.drawing.language))
        self.threads.setValue(0)
        for field in self.parameters.values():
            field.clear()

    def _follow_drawing(self) -> None:
        drawing = self._document.drawing
        if drawing.language != self._default_language:
            self._default_language = drawing.language
            self.languages.setCurrentIndex(LANGUAGES.index(drawing.language))
        if drawing.parameters == self._declared:
            return
        self._declared = drawing.parameters
        typed = {name: field.text() for name, field in self.parameters.items()}
        for item in self._parameter_items:
            self._bar.removeAction(item)
            item.deleteLater()
        self.parameters, self._parameter_items = {}, []
        self._bar.setVisible(bool(drawing.parameters))
        for name, parameter in drawing.parameters.items():
            field = self.parameters[name] = _ValueField(typed.get(name, ""), placeholderText=parameter.default)
            field.setAccessibleName(f"Parameter {name}")
            field.setToolTip(f"The {parameter.type} parameter's value, for checking and running. Blank: its default.")
            field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            field.textChanged.connect(self.changed)
            caption = plain_label(name, "hint")
            caption.setWordWrap(False)
            self._parameter_items += [self._bar.addWidget(caption), self._bar.addWidget(field)]
