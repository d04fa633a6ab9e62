"""What every transport can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from groundwork.errors import UserError
from groundwork.progress import Progress

# The script travels as the first line of the input, so the user's shell (it may be csh) has no quoting to get
# wrong, and its length has no limit. `read` leaves the rest of the input to the script.
RUN_FIRST_LINE = 'IFS= read -r line; eval "$(printf %b "$line")"'


def first_line(script: str) -> bytes:
    return script.replace("\\", "\\\\").replace("\n", "\\n").encode(errors="surrogateescape") + b"\n"


class ConnectionLost(UserError):
    """The host stopped answering. A script that was under way may or may not have run."""


@dataclass(frozen=True)
class Reply:
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def complaint(self) -> str:
        return last_words(self.stderr) or f"exit code {self.code}"


def last_words(output: bytes) -> str:
    """The last line that says something, fit to be put into a sentence."""
    lines = [line.strip() for line in output.decode(errors="replace").splitlines() if any(map(str.isalnum, line))]
    return lines[-1][:300].rstrip(".") if lines else ""


class Transport(ABC):
    def run(self, script: str, stdin: bytes = b"", progress: Progress | None = None) -> Reply:
        """Run a POSIX shell script to its end. Raises Cancelled if `progress` is cancelled before that."""
        stdout, stderr = BytesIO(), BytesIO()
        code = self.stream(script, stdin, stdout, stderr, progress or Progress())
        return Reply(code, stdout.getvalue(), stderr.getvalue())

    @abstractmethod
    def stream(self, script: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], progress: Progress) -> int:
        """As `run`, for output that may not fit in memory. Returns the exit code."""

    @abstractmethod
    def close(self) -> None: ...


TERM = "xterm-256color"


class Console(ABC):
    """A shell on a pseudo-terminal. Every method may block, and one thread may read while another does the rest."""

    @abstractmethod
    def read(self) -> bytes:
        """The next output, or b"" once the shell or the connection has ended."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def resize(self, columns: int, rows: int) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Hang up. A `read` that waits returns."""
