"""A terminal joined to a shell. Logging in, reading and writing each happen off the GUI thread."""

from contextlib import suppress
from queue import Empty, Full, Queue, SimpleQueue
from threading import Thread

from PySide6.QtCore import QTimer

from groundwork.progress import Cancelled, Progress
from ide.background import Worker, as_user_error
from ide.logins import WindowObserver
from ide.terminal.view import TerminalView
from remote.hosts.settings import find_host
from remote.transports import is_connected, open_console
from remote.transports.base import Console

_WORK_SECONDS = 0.01  # between two looks at the user's input
_FRAME_MS, _SETTLED_MS = 16, 80
_PLAIN_AGAIN = b"\x1b[?1049;1;1000;1002;1003;2004l\x1b[?25h\x1b[m\x1b(B\x1b7\x1b[r\x1b8"


class Session(TerminalView):
    def __init__(self, host: str) -> None:
        super().__init__()
        self.host = host
        self._worker, self._progress = Worker(self), Progress()
        self._arrived: Queue[bytes] = Queue(16)  # a program that outruns us waits
        self._outgoing: SimpleQueue[bytes | tuple[int, int] | None] = SimpleQueue()
        self._pump = QTimer(self, singleShot=True)
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLED_MS)
        self._pump.timeout.connect(self._take_output)
        self._frame.timeout.connect(self.refresh)
        self._settled.timeout.connect(self._tell_size)
        self.resized.connect(lambda: self._settled.start())
        self.sent.connect(self._pass_on)

    def start(self) -> None:
        screen, progress, outgoing = self.emulator.screen, self._progress, SimpleQueue[bytes | tuple[int, int] | None]()
        observer, self._outgoing = WindowObserver(self, self._worker, progress), outgoing

        def attend() -> str:
            host = find_host(self.host)
            if not is_connected(host):
                self._show(_remark(f"Connecting to {self.host}…"))
            console = open_console(host, observer, progress, screen.columns, screen.lines)
            Thread(target=_write, args=(console, outgoing), daemon=True).start()
            try:
                while not progress.cancelled and (data := console.read()):
                    self._show(data)
            finally:
                outgoing.put(None)
                console.close()
            return "The shell has ended." if is_connected(host) else "The connection was lost."

        self._worker.start(attend, self._ended, self._failed)

    def hang_up(self) -> None:
        self._progress.cancel()
        self._worker.close()
        self._outgoing.put(None)

    def _show(self, data: bytes) -> None:
        while not self._progress.cancelled:
            with suppress(Full):
                self._arrived.put(data, timeout=0.1)
                self._worker.post(self._pump.start)
                return

    def _take_output(self) -> None:
        pieces = []
        with suppress(Empty):
            for _ in range(0 if self.emulator.full else self._arrived.maxsize):
                pieces.append(self._arrived.get_nowait())
        if pieces:
            self.emulator.take(b"".join(pieces))
        self.emulator.work(_WORK_SECONDS)
        if not self._frame.isActive():
            self._frame.start()
        if self.emulator.busy or not self._arrived.empty():
            self._pump.start()

    def _pass_on(self, data: bytes) -> None:
        if self._worker.busy:
            self._outgoing.put(data)
        elif data == b"\r":
            self.start()

    def _tell_size(self) -> None:
        self._outgoing.put((self.emulator.screen.columns, self.emulator.screen.lines))

    def _failed(self, error: Exception) -> None:
        self._ended("Stopped." if isinstance(error, Cancelled) else str(as_user_error(error)))

    def _ended(self, why: str) -> None:
        while not self._arrived.empty():
            self.emulator.take(self._arrived.get())
        self.emulator.take(_PLAIN_AGAIN + b"\r\n" + _remark(f"{why} Press Enter for a new shell."))
        self._pump.start()


def _remark(text: str) -> bytes:
    shown = "".join(letter for letter in text if letter.isprintable() or letter == "\n").replace("\n", "\r\n")
    return f"\x1b[90m{shown}\x1b[m\r\n".encode()


def _write(console: Console, outgoing: SimpleQueue[bytes | tuple[int, int] | None]) -> None:
    while (item := outgoing.get()) is not None:
        console.write(item) if isinstance(item, bytes) else console.resize(*item)
    console.close()
