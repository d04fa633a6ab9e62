"""The terminals of a window, one to a tab."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedWidget, QTabWidget, QToolButton, QVBoxLayout, QWidget

from ide.properties.form import plain_label
from ide.terminal.session import Session
from ide.theme import icon
from remote.hosts.settings import LOCAL


class TerminalPane(QStackedWidget):
    enlarged = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._host = LOCAL
        self.open_button = QPushButton()
        self.tabs = QTabWidget(tabsClosable=True, tabPosition=QTabWidget.TabPosition.South)
        self._another = QToolButton(icon=icon("plus"), autoRaise=True)
        self.enlarge = QToolButton(icon=icon("arrow-expand-vertical"), autoRaise=True, checkable=True)
        self.enlarge.setToolTip("Give the terminal the whole height")
        self.enlarge.setAccessibleName("Enlarge")
        self._another.setAccessibleName("New terminal")
        corner = QWidget()
        buttons = QHBoxLayout(corner)
        buttons.setContentsMargins(0, 0, 0, 0)
        for button in (self._another, self.enlarge):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            buttons.addWidget(button)
        self.tabs.setCornerWidget(corner, Qt.Corner.BottomRightCorner)
        self.addWidget(self._invitation())
        self.addWidget(self.tabs)
        self.open_button.clicked.connect(self.open)
        self._another.clicked.connect(self.open)
        self.enlarge.toggled.connect(self.enlarged)
        self.tabs.tabCloseRequested.connect(self._close)
        self.tabs.currentChanged.connect(self._follow_tabs)
        self.set_host(LOCAL)
        self._follow_tabs()

    @property
    def session(self) -> Session | None:
        current = self.tabs.currentWidget()
        return current if isinstance(current, Session) else None

    def set_host(self, name: str) -> None:
        """Where the next terminal opens."""
        self._host = name or LOCAL
        where = "this machine" if self._host == LOCAL else self._host
        self.open_button.setText(f"Open a terminal on {where.replace('&', '&&')}")
        self._another.setToolTip("Open another terminal, on the host in the toolbar")

    def open(self) -> None:
        session = Session(self._host)
        self.tabs.setCurrentIndex(self.tabs.addTab(session, self._host.replace("&", "&&")))
        session.setFocus()
        session.start()

    def shut_down(self) -> None:
        while self.tabs.count():
            self._close(0)

    def _close(self, index: int) -> None:
        session = self.tabs.widget(index)
        assert isinstance(session, Session)
        session.hang_up()
        self.tabs.removeTab(index)
        session.deleteLater()

    def _follow_tabs(self) -> None:
        self.setCurrentIndex(int(self.session is not None))
        self.setFocusProxy(self.session or self.open_button)
        if not self.session:
            self.enlarge.setChecked(False)

    def _invitation(self) -> QWidget:
        page = QWidget()
        hint = plain_label(
            "A shell on the host that is chosen in the toolbar. It shares the login of your runs.", "hint"
        )
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(page)
        layout.addStretch()
        layout.addWidget(self.open_button, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addWidget(hint)
        layout.addStretch()
        return page
