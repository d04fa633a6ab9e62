"""The palette of things to add, and the list of examples."""

import html
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QListWidget, QListWidgetItem, QMenu

from codegen.examples import all_examples
from codegen.model.kinds import KINDS, Family
from codegen.patterns import PATTERNS
from ide.theme import icon, kind_colour

PALETTE_MIME = "application/x-rankloom-palette-item"
PROCESS = "process"
PATTERN_NAMED = {pattern.name: pattern for pattern in PATTERNS}

_NAME = Qt.ItemDataRole.UserRole
_SECTIONS: dict[str, tuple[Family, ...]] = {
    "Compute": ("compute",),
    "Messages": ("send", "receive", "wait"),
    "Control": ("control",),
    "Collectives": ("collective",),
}
_ICONS = {
    "code": "code-braces",
    "set": "equal",
    "swap": "swap-horizontal",
    "resize": "arrow-expand-horizontal",
    "print": "text",
    "require": "check",
    "send": "export",
    "receive": "import",
    "exchange": "swap-horizontal-bold",
    "wait": "timer-sand",
    "select": "call-merge",
    "barrier": "boom-gate-outline",
    "broadcast": "access-point",
    "reduce": "sigma",
    "allreduce": "sigma",
    "scan": "stairs",
    "scatter": "arrow-expand-all",
    "gather": "arrow-collapse-all",
    "allgather": "arrow-collapse-all",
    "alltoall": "shuffle-variant",
    "for": "repeat",
    "parallel": "format-columns",
    "while": "sync",
    "if": "source-branch",
    "break": "debug-step-out",
}
_PATTERN_ICONS = {
    "ring": "rotate-right",
    "farm": "sitemap-outline",
    "pipeline": "ray-start-arrow",
    "halo-1d": "view-column-outline",
    "halo-2d": "grid",
    "scatter-gather": "call-split",
    "tiles": "view-grid-outline",
    "tree": "file-tree-outline",
    "butterfly": "butterfly-outline",
}


def _kinds_in(section: str) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.family in _SECTIONS[section]]


def _kind_icon(kind: str) -> QIcon:
    return icon(_ICONS.get(kind, "circle-small"), kind_colour(kind))


def fill_with_kinds(menu: QMenu, chosen: Callable[[str], None]) -> None:
    for section in _SECTIONS:
        menu.addSeparator()
        holder = menu.addMenu(section) if section == "Collectives" else menu
        for kind in _kinds_in(section):
            holder.addAction(_kind_icon(kind), kind, partial(chosen, kind))


class _Choices(QListWidget):
    """A double click or Enter chooses, on every desktop: where one click activates, a drag could not start."""

    chosen = Signal(str)

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemDoubleClicked.connect(self._choose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentItem():
            self._choose(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _add(self, name: str, picture: QIcon, tip: str) -> QListWidgetItem:
        item = QListWidgetItem(picture, name, self)
        item.setData(_NAME, name)
        item.setToolTip(f"<p>{html.escape(tip)}</p>")
        item.setSizeHint(QSize(0, self.fontMetrics().height() + 6))
        return item

    def _choose(self, item: QListWidgetItem) -> None:
        if name := item.data(_NAME):
            self.chosen.emit(name)


class Palette(_Choices):
    def __init__(self) -> None:
        super().__init__("Palette")
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragOnly)
        self._add(PROCESS, icon("card-text-outline"), "One rank or many that run the same steps.")
        for section in _SECTIONS:
            if section == "Collectives":
                self._add_heading("Patterns")
                for pattern in PATTERNS:
                    picture = icon(_PATTERN_ICONS.get(pattern.name, "shape-outline"))
                    self._add(pattern.name, picture, f"{pattern.title}. {pattern.description}")
            self._add_heading(section)
            for kind in _kinds_in(section):
                self._add(kind, _kind_icon(kind), KINDS[kind].summary)

    def _add_heading(self, text: str) -> None:
        heading = QListWidgetItem(text, self)
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = heading.font()
        font.setBold(True)
        heading.setFont(font)
        heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        heading.setSizeHint(QSize(0, self.fontMetrics().height() + 8))

    def mimeData(self, items: Iterable[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(PALETTE_MIME, next(iter(items)).data(_NAME).encode())
        return data


class Examples(_Choices):
    def __init__(self) -> None:
        super().__init__("Examples")
        for example in all_examples():
            self._add(example.name, icon("file-outline" if example.is_drawing else "code-braces"), example.summary)
