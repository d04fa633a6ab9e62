"""This machine as a host."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Thread
from typing import IO

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.transports.base import RUN_FIRST_LINE, Transport, first_line


class LocalTransport(Transport):
    def __init__(self) -> None:
        if os.name != "posix":
            advice = "Choose a Linux host to run on, or start Rankloom inside WSL."
            raise UserError("Programs cannot run on Windows itself.", advice, kind="missing_tool")

    def stream(self, script: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], progress: Progress) -> int:
        with TemporaryFile() as given, TemporaryFile() as written, TemporaryFile() as complaints:
            given.writelines([first_line(script), stdin])
            given.seek(0)
            # In a session of its own, Ctrl-C reaches only us, and we stop the job in good order.
            shell = subprocess.Popen(
                ["/bin/sh", "-c", RUN_FIRST_LINE],
                stdin=given,
                stdout=written,
                stderr=complaints,
                start_new_session=True,
            )
            _wait(shell, progress)
            for source, target in ((written, stdout), (complaints, stderr)):
                source.seek(0)
                shutil.copyfileobj(source, target)
        return shell.returncode

    def close(self) -> None:
        """Nothing stays open between scripts."""


def _wait(shell: subprocess.Popen[bytes], progress: Progress) -> None:
    # Popen.wait with a timeout polls, which would add up to 50 ms to every script.
    waiter = Thread(target=shell.wait, daemon=True)
    waiter.start()
    try:
        while waiter.is_alive():
            progress.raise_if_cancelled()
            waiter.join(0.05)
    finally:
        if sys.platform != "win32" and shell.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
