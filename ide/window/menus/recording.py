"""The choice of what a run records, and how the tracing steers it."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from groundwork.files import MEBIBYTE
from groundwork.words import format_bytes
from ide.theme import icon
from remote.job import Probes, Recording, Replay
from tracer.trace import EventClass

_LIMITS = (16 * MEBIBYTE, 128 * MEBIBYTE, None, 2048 * MEBIBYTE, 8192 * MEBIBYTE)
_TITLES = {EventClass.IO: "I/O", EventClass.USER: "User regions and steps"}
_PROBES: dict[Probes, str] = {
    "auto": "Where they cost next to nothing",
    "on": "Always",
    "switches": "As compiled-in switches",
    "off": "Never",
}


class RecordingMenu(QMenu):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("What to r&ecord", parent)
        self.setIcon(icon("tune"))
        self.classes = {each: self._add_choice(self, _TITLES.get(each, each.capitalize()), True) for each in EventClass}
        for action in self.classes.values():
            action.toggled.connect(self._keep_one)
        self.addSeparator()
        sizes, group = self.addMenu("Stop tracing at"), QActionGroup(self)
        self.limits = {
            limit: group.addAction(self._add_choice(sizes, format_bytes(limit) if limit else "512 MiB", not limit))
            for limit in _LIMITS
        }
        ways, one_way = self.addMenu("Probes"), QActionGroup(self)
        self.probes = {
            way: one_way.addAction(self._add_choice(ways, title, way == "auto")) for way, title in _PROBES.items()
        }
        self._for_search = False
        self.addSeparator()
        self.strict = self._add_choice(self, "S&trict: sends wait for their receives", False)
        self.replay = self.addAction("Re&play this run's wildcard matches")
        self.replay.setEnabled(False)
        self._replayed: Replay | None = None

    @contextmanager
    def replaying(self, replay: Replay) -> Iterator[None]:
        self._replayed = replay
        try:
            yield
        finally:
            self._replayed = None

    @contextmanager
    def probing(self) -> Iterator[None]:
        self._for_search = True
        try:
            yield
        finally:
            self._for_search = False

    def recording(self) -> Recording:
        classes = frozenset(each for each, action in self.classes.items() if action.isChecked())
        if self.strict.isChecked() or self._replayed:
            classes |= {EventClass.POINT_TO_POINT}
        limit = next(limit for limit, action in self.limits.items() if action.isChecked())
        probes = next(way for way, action in self.probes.items() if action.isChecked())
        probes = "on" if self._for_search and probes != "switches" else probes
        return Recording(classes, limit, self.strict.isChecked(), self._replayed, probes)

    @staticmethod
    def _add_choice(menu: QMenu, title: str, chosen: bool) -> QAction:
        action = menu.addAction(title)
        action.setCheckable(True)
        action.setChecked(chosen)
        return action

    def _keep_one(self) -> None:
        chosen = [action for action in self.classes.values() if action.isChecked()]
        for action in self.classes.values():
            action.setEnabled(chosen != [action])
