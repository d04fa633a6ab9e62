"""Keeps the window's size and look, and where its dividers were dragged, from one start to the next."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path
from PySide6.QtCore import QByteArray, QEvent, QObject, QTimer
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_versioned_json, write_versioned_json
from ide.theme import apply_theme, is_dark
from ide.window.projector import SCALES, Projector

_FORMAT, _WIDEST = 1, 100_000


class Remembered(QObject):
    """A divider has a place for each set of panes around it. A fault in the file is passed over."""

    def __init__(self, window: QMainWindow, projector: Projector) -> None:
        super().__init__(window)
        self._window, self._projector = window, projector
        self._dragged: dict[str, list[int]] = {}
        self._usual: dict[str, list[int]] = {}
        self._dark: bool | None = None  # until it is switched, the look is the desktop's
        self._restored = False
        self._soon = QTimer(self, singleShot=True)  # after the window has made its own arrangement
        self._soon.timeout.connect(self._place_dividers)
        self._splitters = window.findChildren(QSplitter)
        for splitter in self._splitters:
            splitter.splitterMoved.connect(self._note_drag)
            for number in range(splitter.count()):
                splitter.handle(number).installEventFilter(self)

    def restore(self) -> None:
        """Before the window is shown. Only a window that was restored is stored."""
        self._restored, stored = True, _read()
        if isinstance(geometry := stored.get("geometry"), str):
            self._window.restoreGeometry(QByteArray.fromBase64(geometry.encode(errors="replace")))
        if isinstance(dividers := stored.get("dividers"), dict):
            self._dragged = {key: sizes for key, sizes in dividers.items() if _are_sizes(sizes)}
        if isinstance(dark := stored.get("dark"), bool):
            self._dark = dark
            apply_theme(dark)
        if (scale := stored.get("scale")) in SCALES:
            QTimer.singleShot(0, self, lambda: self._projector.set_scale(scale))

    def store(self) -> None:
        if self._restored:
            geometry = bytes(self._window.saveGeometry().toBase64().data()).decode()
            look = {"dark": self._dark, "scale": self._projector.scale}
            with suppress(UserError):
                write_versioned_json(_file(), _FORMAT, {"geometry": geometry, "dividers": self._dragged, **look})

    def switch_look(self) -> None:
        self._dark = not is_dark()
        apply_theme(self._dark)

    def reset(self) -> None:
        for splitter in self._splitters:
            if (key := self._key(splitter)) in self._dragged and key in self._usual:
                splitter.setSizes(self._usual[key])
        self._dragged = {}

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide, QEvent.Type.FontChange):
            self._soon.start()
        return False

    def _note_drag(self) -> None:
        if isinstance(splitter := self.sender(), QSplitter):
            self._dragged[self._key(splitter)] = splitter.sizes()

    def _place_dividers(self) -> None:
        for splitter in filter(QSplitter.isVisible, self._splitters):
            sizes = self._dragged.get(key := self._key(splitter))
            if sizes is None or key not in self._usual:
                self._usual[key] = splitter.sizes()
            if sizes and len(sizes) == splitter.count():
                splitter.setSizes(sizes)

    def _key(self, splitter: QSplitter) -> str:
        parts = (splitter.widget(number) for number in range(splitter.count()))
        shown = [_kind(part) for part in parts if part and not part.isHidden()]
        return f"{_kind(splitter.parentWidget())}: {', '.join(shown)} at {self._projector.scale:.0%}"


def _kind(widget: QWidget | None) -> str:
    return type(widget).__name__


def _are_sizes(sizes: object) -> bool:
    return isinstance(sizes, list) and all(isinstance(size, int) and 0 <= size < _WIDEST for size in sizes)


def _read() -> dict[str, Any]:
    try:
        return read_versioned_json(_file(), _FORMAT, "layout", MEBIBYTE)
    except UserError:
        return {}


def _file() -> Path:
    return user_state_path("rankloom", appauthor=False) / "layout.json"
