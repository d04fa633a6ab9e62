"""Checks the drawing and generates its code while the user works."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, QTimer, Signal

from codegen.meaning.analysis import analyse
from codegen.model.drawing import Drawing, Language, Layout
from codegen.targets.generate import Generated, generate
from groundwork.findings import Finding
from ide.background import Worker, as_user_error

_PAUSE_MS = 120


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    channels: Mapping[str, str] = field(default_factory=dict)  # what each carries
    code: Generated | None = None


def check(drawing: Drawing, language: Language) -> Report:
    if not drawing.processes:
        return Report()  # the empty canvas says what to do
    analysis = analyse(drawing, language)
    if analysis.program is None:
        return Report(tuple(analysis.findings))
    carried = {name: channel.description for name, channel in analysis.program.channels.items()}
    return Report(tuple(analysis.findings), carried, generate(drawing, language, plain=True))


def program_of(drawing: Drawing) -> Drawing:
    """The drawing without what only its picture needs."""
    return replace(drawing, layout=Layout())


def is_program(ran: Drawing | None, drawing: Drawing) -> bool:
    """Whether it is what ran. Saving may have given it a name since."""
    return ran is not None and ran == replace(program_of(drawing), name=ran.name)


class Checker(QObject):
    checked = Signal(Report)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Drawing, Language] = (Drawing(), "c")
        self._worker = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._start)

    @property
    def settled(self) -> bool:
        return not (self._pause.isActive() or self._worker.busy)

    def request(self, drawing: Drawing, language: Language) -> None:
        wanted = (program_of(drawing), language)
        if repr(wanted) != repr(self._wanted):  # the order of constants matters, and == would not see it
            self._wanted = wanted
            self._pause.start()

    def close(self) -> None:
        self._pause.stop()
        self._worker.close()

    def _start(self) -> None:
        wanted = self._wanted
        self._worker.start(
            lambda: check(*wanted),
            self.checked.emit,
            lambda error: self.checked.emit(Report(as_user_error(error).findings)),
        )
