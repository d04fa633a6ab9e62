"""The user's shell on a pseudo-terminal of this machine."""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread

from groundwork.errors import UserError
from remote.transports.base import TERM, Console

# Taking the terminal must happen in the child, where a program with threads may run no Python before exec.
_BECOME_SHELL = """import os, signal, sys
os.login_tty(0)
for name in "SIGPIPE", "SIGXFSZ", "SIGHUP", "SIGINT", "SIGQUIT":
    signal.signal(getattr(signal, name), signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])"""

if sys.platform == "win32":

    def open_local_console(columns: int, rows: int) -> Console:
        raise UserError("There is no terminal on Windows itself.", "Choose a Linux host.", kind="missing_tool")

else:
    import termios

    def open_local_console(columns: int, rows: int) -> Console:
        return _LocalConsole(columns, rows)

    class _LocalConsole(Console):
        def __init__(self, columns: int, rows: int) -> None:
            master, slave = os.openpty()
            os.set_blocking(master, False)
            self._master: int | None = master
            self._using = Lock()  # a closed descriptor's number is soon another file's
            self.resize(columns, rows)
            shell = [os.environ.get("SHELL") or "/bin/sh", *["-l"] * (sys.platform == "darwin")]
            inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
            command = [sys.executable, "-I", "-S", "-c", _BECOME_SHELL, *shell]
            try:
                self._shell = subprocess.Popen(command, stdin=slave, env=inherited | {"TERM": TERM}, cwd=Path.home())
            except OSError as error:
                os.close(master)
                raise UserError(f"The shell cannot be started: {error}.", "Check your home folder.") from None
            finally:
                os.close(slave)
            Thread(target=self._shell.wait, daemon=True).start()

        def read(self) -> bytes:
            with suppress(OSError):  # how Linux says that the other end has closed
                while (master := self._master) is not None:
                    ended = self._shell.returncode is not None
                    if not select.select([master], [], [], 0.1)[0] and ended:
                        break
                    with self._using, suppress(BlockingIOError):
                        return b"" if self._master is None else os.read(master, 1 << 16)
            return b""

        def write(self, data: bytes) -> None:
            with suppress(OSError):
                while data and (master := self._master) is not None:
                    select.select([], [master], [], 0.1)
                    with self._using, suppress(BlockingIOError):
                        data = b"" if self._master is None else data[os.write(master, data) :]

        def resize(self, columns: int, rows: int) -> None:
            with self._using, suppress(termios.error):
                if self._master is not None:
                    termios.tcsetwinsize(self._master, (rows, columns))

        def close(self) -> None:
            with self._using:
                master, self._master = self._master, None
            if master is not None:
                os.close(master)
                self._shell.send_signal(signal.SIGHUP)
