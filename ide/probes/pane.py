"""Probes by hand, and the search, under one budget."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QTabWidget, QToolButton, QVBoxLayout, QWidget

from ide.probes.functions import FunctionsTab
from ide.probes.tree import SearchTab
from ide.properties.form import plain_label
from ide.theme import icon
from tracer.probes.orders import DEFAULT_BUDGET, LEAST_BUDGET


class ProbesPane(QWidget):
    close_requested = Signal()
    hidden = Signal()

    def __init__(self) -> None:
        super().__init__(objectName="probes")
        self.functions, self.search, self.tabs = FunctionsTab(), SearchTab(), QTabWidget()
        self.tabs.addTab(self.functions, "Functions")
        self.tabs.addTab(self.search, "Search")
        self.status, title = plain_label("", "hint"), plain_label("Probes", "title")
        self.status.setMinimumWidth(1)
        title.setWordWrap(False)
        self.budget = QDoubleSpinBox(decimals=1, minimum=100 * LEAST_BUDGET, maximum=100, suffix="%")
        self.budget.setValue(100 * DEFAULT_BUDGET)
        self.budget.setKeyboardTracking(False)
        self.budget.setToolTip("The most that probing may cost, of the job's time")
        self.budget.setAccessibleName("Budget")
        self.close_button = QToolButton(autoRaise=True, icon=icon("close"), toolTip="Back to the timeline or results")
        self.close_button.setAccessibleName("Close the probes")
        self.close_button.clicked.connect(self.close_requested)
        top, column = QHBoxLayout(), QVBoxLayout(self)
        top.setContentsMargins(8, 2, 2, 2)
        top.setSpacing(8)
        for widget in (title, self.status, plain_label("Budget", "hint"), self.budget, self.close_button):
            top.addWidget(widget, widget is self.status)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self.tabs, 1)
        self.setFocusProxy(self.tabs)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.hidden.emit()
