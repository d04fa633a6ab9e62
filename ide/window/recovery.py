"""Keeps a draft of unsaved work, and offers the drafts of windows that died."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from groundwork.errors import UserError
from ide import dialogs
from ide.document import Document
from ide.sources.pane import SourcesPane
from ide.workflows.drafts import Draft, SourcesDraft, drafts_folder, read_draft, write_draft

_DELAY_MS = 1000


class Recovery(QObject):
    def __init__(self, window: QWidget, document: Document, sources: SourcesPane) -> None:
        super().__init__(window)
        self._window, self._document, self._sources = window, document, sources
        self.file = drafts_folder() / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self.file)
        self._writer = ThreadPoolExecutor(1)  # one thread, so that writing and removing keep their order
        self._closed = False
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._keep)
        for signal in (document.changed, document.saved, document.history.cleanChanged, sources.changed):
            signal.connect(self._schedule)
        document.saved.connect(self._keep)

    def offer(self) -> bool:
        """Whether a draft was recovered. The newest comes first; the rest wait for the next start."""
        for written, file in _drafts():
            lock = _lock_of(file)
            if lock.tryLock(0):  # or its window is alive
                try:
                    if file.exists() and self._offer(file, written):
                        return True
                finally:
                    lock.unlock()
        return False

    def close(self) -> None:
        self._closed = True
        self._delay.stop()
        self._writer.shutdown()
        self._store(None)
        self._lock.unlock()

    def _offer(self, file: Path, written: float) -> bool:
        try:
            draft = read_draft(file)
        except UserError as error:
            aside = file.with_suffix(".damaged")
            with suppress(OSError):
                file.replace(aside)
            dialogs.complain(self._window, f"Unsaved work cannot be recovered. It is kept as {aside}", error)
            return False
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(written))
        if isinstance(draft, SourcesDraft):
            name, what = draft.sources.name, ", ".join(map(str, draft.texts))
        else:
            name, what = draft.drawing.name, str(draft.path or "it")
        detail = f"Rankloom ended without saving {what}. The last change was on {when}."
        question = f"Recover the unsaved changes to {name}?"
        answer = dialogs.choose(self._window, question, detail, ["Recover", "Discard", "Later"])
        if answer == "Recover" and isinstance(draft, SourcesDraft):
            self._sources.recover(draft)
        elif answer == "Recover" and isinstance(draft, Draft):
            drawing = draft.drawing
            self._document.open(draft.source, draft.path)
            self._document.edit("Recover", lambda _: drawing)
            self._document.opened.emit()  # so that the panes fit themselves to what was recovered
        if answer == "Discard" or (answer == "Recover" and self._writer.submit(self._store, draft).result()):
            file.unlink(missing_ok=True)
        return answer == "Recover"

    def _schedule(self) -> None:
        if not (self._closed or self._delay.isActive()):  # never put off, or steady typing would never be kept
            self._delay.start()

    def _keep(self) -> None:
        document = self._document
        draft = Draft(document.drawing, document.source, document.path) if document.modified else self._sources.draft()
        if not self._closed:
            self._writer.submit(self._store, draft)

    def _store(self, draft: Draft | SourcesDraft | None) -> bool:
        try:
            if draft is None:
                self.file.unlink(missing_ok=True)
            else:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self._lock.isLocked():
                    self._lock.tryLock(0)
                write_draft(self.file, draft)
        except (OSError, UserError):
            if draft:
                self._document.refused.emit(f"No draft can be kept in {self.file.parent}. Save often.")
            return False
        return True


def _lock_of(draft: Path) -> QLockFile:
    lock = QLockFile(str(draft.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # only the death of its process frees it
    return lock


def _drafts() -> list[tuple[float, Path]]:
    found = []
    for file in drafts_folder().glob("[!.]*.json"):
        with suppress(OSError):
            found.append((file.stat().st_mtime, file))
    return sorted(found, reverse=True)
