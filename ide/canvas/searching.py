"""Search in the drawing: a line and its hits, over a corner of the canvas."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QLineEdit, QListWidget, QVBoxLayout, QWidget

from codegen.edits.search import Hit, search
from groundwork.findings import Place
from groundwork.words import counted
from ide.background import Worker, as_user_error
from ide.document import Document
from ide.selection import selection_at

_WIDTH, _MOST_ROWS, _PAUSE_MS = 340, 8, 80


class SearchBox(QFrame):
    picked = Signal(Place)

    def __init__(self, canvas: QWidget, document: Document) -> None:
        super().__init__(canvas, autoFillBackground=True, frameShape=QFrame.Shape.StyledPanel, visible=False)
        self._canvas, self._document = canvas, document
        self.hits: list[Hit] = []
        self.line = QLineEdit(placeholderText="Find in the drawing")
        self.line.setAccessibleName("Find in the drawing")
        self.list = QListWidget()
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tally = QLabel()
        self.tally.setProperty("role", "hint")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 6, 6)
        for widget in (self.line, self.list, self.tally):
            column.addWidget(widget)
        self.worker = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._search)
        self.line.textEdited.connect(lambda: self._pause.start())
        self.list.currentRowChanged.connect(self._select)
        self.list.itemDoubleClicked.connect(self._pick)
        document.changed.connect(lambda: self.isVisible() and self._pause.start())

    @property
    def settled(self) -> bool:
        return not (self._pause.isActive() or self.worker.busy)

    def offer(self) -> None:
        self._show([])
        self.show()
        self.line.setFocus()
        self.line.selectAll()
        self._search()

    def place(self) -> None:
        width = min(_WIDTH, self._canvas.width())
        self.setGeometry(self._canvas.width() - width, 0, width, self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self.hits:
            row = self.list.currentRow()
            self.list.setCurrentRow((row + 1 if event.key() == Qt.Key.Key_Down else max(row, 0) - 1) % len(self.hits))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick()

    def _search(self) -> None:
        drawing, wanted = self._document.drawing, self.line.text()
        self.worker.start(
            lambda: search(drawing, wanted),
            self._show,
            lambda error: self._document.refused.emit(str(as_user_error(error))),
        )

    def _show(self, hits: list[Hit]) -> None:
        self.list.clear()
        self.hits = list({hit.place: hit for hit in hits}.values())
        self.list.addItems([_words(hit) for hit in self.hits])
        self.list.setVisible(bool(hits))
        self.list.setFixedHeight(max(self.list.sizeHintForRow(0), 0) * min(len(self.hits), _MOST_ROWS) + 4)
        if hits:
            self.tally.setText(f"{counted(len(self.hits), 'place')}. Down shows, Enter goes there.")
        else:
            self.tally.setText("Nothing found." if self.line.text().strip() else "Steps, names and code.")
        self.place()

    def _select(self, row: int) -> None:
        if 0 <= row < len(self.hits):
            self._document.select(selection_at(self.hits[row].place))

    def _pick(self) -> None:
        if self.hits:
            self._dismiss()
            self.picked.emit(self.hits[max(self.list.currentRow(), 0)].place)

    def _dismiss(self) -> None:
        self._canvas.setFocus()
        self.hide()


def _words(hit: Hit) -> str:
    place = hit.place
    text = place.label if place.label and not place.step_line and hit.line in place.label else hit.line.strip()
    return f"{place.process or 'program'}:  {text[:200]}"
