"""The list of a job's functions, with the buttons that put probes on them, and their plot."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.words import format_seconds
from ide.probes.plot import METRICS, ProbePlot
from ide.properties.form import plain_label
from ide.workflows.probing.listening import DROPPED
from tracer.probes.functions import Function, Functions
from tracer.probes.orders import MOST_PROBES, Kind, Wish, name_ranks, read_ranks
from tracer.probes.reports import Report
from viz.analysis.probes import Courses, figures_of
from viz.analysis.search.outcome import format_rate

_COLUMNS = ("Function", "Place", "Probe", "Calls/s", "Share", "A call")
_MOST_ROWS, _RECENT = 500, 2.0
_HOW = "Choose functions, then Time or Count. The figures are those of the busiest rank."


def plain_tree(name: str, columns: tuple[str, ...]) -> QTreeWidget:
    tree = QTreeWidget(uniformRowHeights=True)
    tree.setAccessibleName(name)
    tree.setFrameShape(QFrame.Shape.NoFrame)
    tree.setStyleSheet("QTreeView::item { padding: 1px 4px; }")
    tree.setHeaderLabels(columns)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return tree


class FunctionsTab(QWidget):
    picked = Signal(Place)

    def __init__(self) -> None:
        super().__init__()
        self.wishes: dict[int, Wish] = {}  # replaced and never changed, since another thread reads it
        self.courses, self._functions, self._size, self._is_live = Courses(), Functions({}), 1, False
        self._items: dict[int, QTreeWidgetItem] = {}
        self._plotted: dict[int, str] = {}
        self.filter = QLineEdit(placeholderText="Find a function", clearButtonEnabled=True)
        self.ranks = QLineEdit(placeholderText="all", maximumWidth=80, toolTip="As in 0,2-3")
        self.ranks.setAccessibleName("Ranks to probe")
        self.time_button = QPushButton("Time", toolTip="Time the chosen functions, and count their calls")
        self.count_button = QPushButton("Count", toolTip="Only count their calls, which costs less")
        self.off_button = QPushButton("Take off", toolTip="Take their probes off")
        self.table = plain_tree("Functions", _COLUMNS)
        self.table.setRootIsDecorated(False)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.plot, self.plotted_metric, self.hint = ProbePlot(), QComboBox(), plain_label("", "hint")
        self.plotted_metric.setAccessibleName("What to plot")
        self.plotted_metric.addItems(METRICS)
        self.hint.setMinimumWidth(1)

        top, bottom, column = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for widget in (self.filter, plain_label("Ranks", "hint"), self.ranks):
            top.addWidget(widget, widget is self.filter)
        for button in (self.time_button, self.count_button, self.off_button):
            top.addWidget(button)
        bottom.addWidget(self.hint, 1)
        bottom.addWidget(self.plotted_metric)
        split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        split.addWidget(self.table)
        split.addWidget(self.plot)
        split.setSizes([1000, 1200])
        column.setContentsMargins(6, 6, 6, 6)
        column.addLayout(top)
        column.addWidget(split, 1)
        column.addLayout(bottom)

        self.filter.textChanged.connect(self._fill)
        self.plotted_metric.currentIndexChanged.connect(self._show_figures)
        self.table.itemSelectionChanged.connect(self._enable)
        self.table.itemClicked.connect(self._pick)
        self.table.itemActivated.connect(lambda: self.put_on("time"))
        self.time_button.clicked.connect(lambda: self.put_on("time"))
        self.count_button.clicked.connect(lambda: self.put_on("count"))
        self.off_button.clicked.connect(self.take_off)
        self.offer(Functions({}), 1)

    def offer(self, functions: Functions, size: int) -> None:
        self._functions, self._size, self._is_live = functions, size, bool(functions.by_id)
        self.wishes, self.courses, self._plotted = {}, Courses(), {}
        self.hint.setText(_HOW * self._is_live)
        self._fill()

    def end(self) -> None:
        if self._is_live:
            self._is_live = False
            self.hint.setText("The job has ended. Its run has these curves under Counters." * bool(self._plotted))
            self.wishes = {}
            self._enable()

    def take(self, reports: list[Report]) -> None:
        self.courses.take(reports)
        for number in self.wishes.keys() & self.courses.dropped.keys():
            self.wishes = {each: wish for each, wish in self.wishes.items() if each != number}
            self.hint.setText(f"{self._functions.by_id[number].short_name} {DROPPED[self.courses.dropped[number]]}.")
        self._show_figures()

    def put_on(self, kind: Kind) -> None:
        chosen = [each for each in self._chosen() if each.can_probe and self._is_live]
        try:
            ranks = read_ranks(self.ranks.text(), self._size)
        except UserError as error:
            return self.hint.setText(str(error))
        wishes = self.wishes | {each.id: Wish(kind, ranks, each.id) for each in chosen}
        if len(wishes) > MOST_PROBES:
            return self.hint.setText(f"A rank takes {MOST_PROBES} probes at a time. Choose fewer.")
        for each in chosen:
            self.courses.dropped.pop(each.id, None)
            self._plotted[each.id] = each.short_name
        self.wishes = wishes
        self.hint.setText(_HOW)
        if all(wish.kind == "count" for wish in wishes.values()):
            self.plotted_metric.setCurrentIndex(1)
        return self._show_figures()

    def take_off(self) -> None:
        chosen = {each.id for each in self._chosen()}
        self.wishes = {number: wish for number, wish in self.wishes.items() if number not in chosen}
        self._show_figures()

    def _chosen(self) -> list[Function]:
        return [self._functions.by_id[number] for number, item in self._items.items() if item.isSelected()]

    def _pick(self, item: QTreeWidgetItem) -> None:
        function = next(self._functions.by_id[number] for number, each in self._items.items() if each is item)
        if function.file and not function.file.startswith("/usr/"):
            self.picked.emit(Place(function.file, function.line))

    def _fill(self) -> None:
        words = self.filter.text().lower().split()
        found = [f for f in self._functions.by_id.values() if all(w in f"{f.name} {f.file}".lower() for w in words)]
        found.sort(key=lambda each: (not each.file or each.file.startswith("/"), each.file, each.line))
        self._items = {}
        self.table.clear()
        for each in found[:_MOST_ROWS]:
            item = self._items[each.id] = QTreeWidgetItem(self.table, [each.name, each.place.rpartition("/")[2]])
            item.setToolTip(0, f"<p>{escape(each.name)}<br>{escape(each.place)}</p>")
            item.setDisabled(not each.can_probe)
            for column in range(3, len(_COLUMNS)):
                item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if len(found) > _MOST_ROWS:
            QTreeWidgetItem(self.table, [f"{len(found) - _MOST_ROWS:,} more: type a part of the name"]).setDisabled(
                True
            )
        self._show_figures()

    def _show_figures(self) -> None:
        for number in self._plotted.keys() & self._items.keys():
            wish, own = self.wishes.get(number), self.courses.by_function.get(number, {})
            recent = [figures_of(course.since(course.points[-1].time - _RECENT)) for course in own.values()]
            cells = ["too costly" * (self.courses.dropped.get(number) == "costly"), "", "", ""]
            if wish:
                cells[0] = f"{wish.kind}s" + f" {name_ranks(wish.ranks)}" * (len(wish.ranks) < self._size)
            if busiest := max(filter(None, recent), key=lambda each: (each.share or 0, each.calls), default=None):
                _, rate, share, each = busiest
                cells[1:] = (
                    format_rate(rate),
                    "" if share is None else f"{share:.1%}",
                    format_seconds(each) if each else "",
                )
            for column, text in enumerate(cells, 2):
                self._items[number].setText(column, text)
        self.plot.show_courses(self.courses, self._plotted, self.plotted_metric.currentIndex())
        self._enable()

    def _enable(self) -> None:
        chosen = self._chosen() * self._is_live
        for button in (self.time_button, self.count_button):
            button.setEnabled(bool(chosen))
        self.off_button.setEnabled(any(each.id in self.wishes for each in chosen))
