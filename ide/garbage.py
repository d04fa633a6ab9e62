"""Python collects garbage on whichever thread happens to allocate, and Qt's objects may die only on their own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer

_LOOK_MS = 200


@contextmanager
def collected_between_events() -> Iterator[None]:
    """So nothing is freed under Qt's hands either, while it goes through a list of its widgets or scenes."""
    timer = QTimer(interval=_LOOK_MS)
    timer.timeout.connect(_collect_if_due)
    timer.start()
    gc.disable()
    try:
        yield
    finally:
        timer.stop()
        gc.collect()
        gc.enable()


def _collect_if_due() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else int(due[1]))
