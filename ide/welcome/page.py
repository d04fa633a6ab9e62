"""The ways to begin, the recent files, and the gallery."""

import html
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ide.background import Worker, as_user_error
from ide.properties.form import plain_label
from ide.theme import icon
from ide.welcome.cards import Card, Shelf
from ide.welcome.gallery import Contents, Section
from ide.workflows.recent import recent_paths

_PURPOSE = "Draw an MPI program, press Run, and see where the time went."
_NO_RECENT = "The drawings, sources and runs that you open appear here."
_PATH = Qt.ItemDataRole.UserRole


class WelcomePage(QWidget):
    recent_chosen = Signal(Path)

    def __init__(self, starts: Sequence[tuple[str, str, Callable[[], object]]], gallery: Sequence[Section]) -> None:
        """Each way to start is a caption, an icon's name, and what it does."""
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._reader = Worker(self)
        self.buttons: dict[str, QPushButton] = {}
        self.cards: list[Card] = []
        self.recent, self._no_recent = QListWidget(), plain_label(_NO_RECENT, "hint")
        self.gallery = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addLayout(self._make_side(starts), 2)
        row.addWidget(self.gallery, 7)
        self._fill_gallery(gallery)

    @property
    def busy(self) -> bool:
        return self._reader.busy

    def shut_down(self) -> None:
        self._reader.close()

    def showEvent(self, _: QShowEvent) -> None:
        self.recent.clear()
        for path in recent_paths():
            item = QListWidgetItem(f"{path.name}\n{path.parent}", self.recent)
            item.setData(_PATH, str(path))
            item.setToolTip(f"<p>{html.escape(str(path))}</p>")
        self._no_recent.setVisible(not self.recent.count())
        if not self.busy:
            self._read_next()

    def _make_side(self, starts: Sequence[tuple[str, str, Callable[[], object]]]) -> QVBoxLayout:
        side = QVBoxLayout()
        side.setContentsMargins(20, 16, 12, 12)
        side.addWidget(plain_label("Welcome to Rankloom", "title"))
        side.addWidget(plain_label(_PURPOSE, "hint"))
        side.addSpacing(8)
        for caption, picture, act in starts:
            button = self.buttons[caption] = QPushButton(icon(picture), f" {caption}", objectName="start")
            button.clicked.connect(lambda _=False, act=act: act())
            side.addWidget(button)
        side.addSpacing(8)
        recent = self.recent
        recent.setAccessibleName("Recent files")
        recent.setFrameShape(QFrame.Shape.NoFrame)
        recent.viewport().setAutoFillBackground(False)
        recent.setSpacing(3)
        recent.setWordWrap(False)
        recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        recent.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        for signal in (recent.itemClicked, recent.itemActivated):
            signal.connect(self._choose_recent)
        for widget in (plain_label("Recent", "section"), self._no_recent, recent):
            side.addWidget(widget)
        return side

    def _fill_gallery(self, gallery: Sequence[Section]) -> None:
        shelves = QWidget()
        column = QVBoxLayout(shelves)
        column.setContentsMargins(8, 16, 16, 8)
        for section in gallery:
            cards = [Card(entry) for entry in section.entries]
            for part in (plain_label(section.heading, "title"), plain_label(section.hint, "hint"), Shelf(cards)):
                column.addWidget(part)
            self.cards += cards
        column.addStretch()
        self.gallery.setAccessibleName("Gallery")
        self.gallery.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.gallery.setWidget(shelves)
        self.setFocusProxy(self.cards[0])

    def _choose_recent(self, item: QListWidgetItem) -> None:
        if self.isVisible():  # on some desktops one click sends both signals
            self.recent_chosen.emit(Path(item.data(_PATH)))

    def _read_next(self) -> None:
        """One at a time, so that the window answers between the pictures, and only while they are wanted."""
        if self.isVisible() and (card := next((card for card in self.cards if card.content is None), None)):

            def go_on(contents: Contents) -> None:
                card.show_content(*contents)
                self._read_next()

            self._reader.start(card.entry.read, go_on, lambda error: go_on((str(as_user_error(error)), "")))
