"""The search: its button, its tree of hypotheses, and what it concludes."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QLabel, QPushButton, QTreeWidgetItem, QVBoxLayout, QWidget

from groundwork.findings import Place
from ide.probes.functions import plain_tree
from ide.properties.form import plain_label
from ide.theme import colours, icon
from viz.analysis.search.outcome import Hypothesis, Outcome, Verdict

_COLUMNS = ("Hypothesis", "Share", "Place", "Details")
_MARKS: dict[Verdict, tuple[str, str, str]] = {
    "testing": ("timer-sand", "#4c9aff", "being tested"),
    "true": ("check-circle", "#d55e00", "true"),
    "false": ("close-circle-outline", "#7f8b9b", "false"),
    "unknown": ("help-circle-outline", "#7f8b9b", "not known"),
}
_INVITATION = (
    "The search finds where the time goes while the job runs: why, on which ranks, in which function and line, "
    "and when. It takes about ten seconds. If no job is running, it starts one."
)
_MOST_CONCLUSIONS = 3
_DATA = Qt.ItemDataRole.UserRole


class SearchTab(QWidget):
    picked = Signal(Place)

    def __init__(self) -> None:
        super().__init__()
        self.outcome: Outcome | None = None
        self.button = QPushButton("Search")
        self.window_length = QDoubleSpinBox(minimum=0.25, maximum=3600, value=1, suffix=" s")
        self.window_length.setToolTip("How long each question is measured: at least a round of the main loop")
        self.window_length.setAccessibleName("Window of the search")
        self.expense = plain_label("", "hint")
        self.expense.setMinimumWidth(1)
        self.conclusions = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText, minimumWidth=1)
        self.conclusions.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.tree = plain_tree("Hypotheses", _COLUMNS)
        self.tree.setIndentation(14)
        self._icons = {verdict: icon(name, colour) for verdict, (name, colour, _) in _MARKS.items()}
        top, column = QHBoxLayout(), QVBoxLayout(self)
        for widget in (self.button, plain_label("Window", "hint"), self.window_length, self.expense):
            top.addWidget(widget, widget is self.expense)
        column.setContentsMargins(6, 6, 6, 6)
        column.addLayout(top)
        column.addWidget(self.conclusions)
        column.addWidget(self.tree, 1)
        self.tree.itemClicked.connect(self._pick)
        self.tree.itemActivated.connect(self._pick)
        self.conclusions.linkActivated.connect(self._follow_link)
        self.show_outcome(None)

    def set_searching(self, searching: bool) -> None:
        self.button.setText("Stop searching" if searching else "Search")
        self.window_length.setEnabled(not searching)

    def show_outcome(self, outcome: Outcome | None, otherwise: str = _INVITATION) -> None:
        self.outcome, paragraphs = outcome, []
        for at, each in enumerate(outcome.conclusions[:_MOST_CONCLUSIONS] if outcome else ()):
            link = f'<a href="{at}">{escape(str(each.place))}</a>: ' * bool(each.place.file)
            message = f"<b>{escape(each.message)}</b>" if at == 0 else escape(each.message)
            paragraphs.append(f"{link}{message} {escape(each.advice)}")
        paragraphs += map(escape, outcome.notes if outcome else ())
        text = "".join(f'<p style="margin: 3px 0">{each}</p>' for each in paragraphs or [escape(otherwise)])
        self.conclusions.setText(text)
        self.expense.setText(outcome.expense if outcome else "")
        self._fill(self.tree.invisibleRootItem(), outcome.hypotheses if outcome else ())

    def _fill(self, parent: QTreeWidgetItem, hypotheses: Sequence[Hypothesis]) -> None:
        """Rows are used again, so that the scroll bar and what the user has folded stay."""
        while parent.childCount() > len(hypotheses):
            parent.takeChild(parent.childCount() - 1)
        for at, each in enumerate(hypotheses):
            if at == parent.childCount():
                QTreeWidgetItem(parent).setExpanded(True)
            item, look = parent.child(at), colours()
            assert item
            share = "" if each.share is None else f"{each.share:.0%}"
            for column, text in enumerate((each.label[:80], share, each.place.rpartition("/")[2], each.details)):
                item.setText(column, text)
                item.setToolTip(
                    column, f"<p>{escape(each.label)}: {_MARKS[each.verdict][2]}<br>{escape(each.details)}</p>"
                )
                item.setData(
                    column, Qt.ItemDataRole.ForegroundRole, QColor(look.muted) if each.verdict == "false" else None
                )
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setIcon(0, self._icons[each.verdict])
            item.setData(0, _DATA, each.file)
            item.setData(1, _DATA, each.line)
            self._fill(item, each.children)

    def _pick(self, item: QTreeWidgetItem) -> None:
        if item.data(0, _DATA) and item.data(1, _DATA):
            self.picked.emit(Place(item.data(0, _DATA), item.data(1, _DATA)))

    def _follow_link(self, number: str) -> None:
        if self.outcome:
            self.picked.emit(self.outcome.conclusions[int(number)].place)
