"""An SSH connection made by the system's ssh: one process logs in, and each session is a client of its socket.

ssh on Windows cannot share a login. There each session logs in by itself, and so may ask nothing.
"""

import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import IO

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Observer
from remote.transports import line
from remote.transports.base import RUN_FIRST_LINE, TERM, Console, first_line
from remote.transports.destination import NO_WINDOW, Destination, destination_of
from remote.transports.line import BLOCK, COMMAND, CONNECT_SECONDS, MARK, AfterMark, Line, NoSession, interruptibly
from remote.transports.openssh_login import OpenSshLogin

SHARES_LOGINS = sys.platform != "win32"

_SSH_FAILED = 255
# Our pipe is the master's lifeline: however we end, it ends too, with its jump hosts.
_UNTIL_HANG_UP = 'exec 3<&0; (read line <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
# ssh tells a script's own exit code 255 from a lost connection in no way, so the script says when it has ended.
_ENDED = b"=rankloom-255="
_COMMAND = COMMAND.replace(
    RUN_FIRST_LINE, f"({RUN_FIRST_LINE}); code=$?; [ $code -lt 255 ] || printf {_ENDED.decode()} >&2; exit $code"
)


class OpenSshLine(Line):
    def __init__(self, host: Host, observer: Observer, progress: Progress) -> None:
        ssh = shutil.which("ssh")
        if not ssh:
            advice = "Install OpenSSH's client, or remove the host's 'transport' setting."
            raise UserError(f"Host '{host.name}' is set to use ssh, which is missing.", advice, kind="missing_tool")
        destination = destination_of(host)
        login = OpenSshLogin(host, destination, observer, progress)
        self._name = (host.address or "").rpartition("@")[2]
        self._client = [ssh, *_options(host, destination)]
        self._master: subprocess.Popen[bytes] | None = None
        self._folder: Path | None = None
        self._closed = False
        try:
            (self._start_master if SHARES_LOGINS else self._try_unshared)(login, progress)
        except BaseException:
            self.close()
            progress.raise_if_cancelled()
            raise
        login.answers.accepted()

    @property
    def alive(self) -> bool:
        if self._master and self._folder:
            return not self._closed and self._master.poll() is None and (self._folder / "master").exists()
        return not self._closed

    def stream(self, given: bytes, stdout: AfterMark, stderr: AfterMark, progress: Progress) -> int | None:
        client = self._start(["-T"], _COMMAND)
        assert client.stdin and client.stdout and client.stderr
        pieces: Queue[tuple[AfterMark, bytes]] = Queue(16)
        # Threads, since Windows cannot select on pipes.
        Thread(target=_feed, args=(client.stdin, given), daemon=True).start()
        for pipe, target in ((client.stdout, stdout), (client.stderr, stderr)):
            Thread(target=_drain, args=(pipe, target, pieces.put), daemon=True).start()
        reading, tail = 2, b""
        try:
            while reading:
                progress.raise_if_cancelled()
                with suppress(Empty):
                    target, data = pieces.get(timeout=0.1)
                    reading -= not data
                    if target is stderr:
                        data, tail = (tail + data)[: -len(_ENDED)], (tail + data)[-len(_ENDED) :]
                    target.write(data)
            client.wait()
        finally:
            client.kill()
            client.wait()
            Thread(target=_discard, args=(pieces, reading), daemon=True).start()
        if tail == _ENDED:
            return _SSH_FAILED
        stderr.write(tail)
        if 0 <= client.returncode < _SSH_FAILED:
            return client.returncode
        if not stdout.begun and b"Session open refused" in stderr.before:
            raise NoSession
        if not self._master:
            self.close()  # so that the next script finds out what is wrong
        return None

    def open_console(self, columns: int, rows: int, progress: Progress) -> Console:
        # With pipes for its ends ssh sets neither the terminal's modes nor its size, so we do, by its name.
        script = f'stty sane 38400 cols {columns} rows {rows}; stty iutf8 2>/dev/null; echo {MARK.decode()}"$(tty)"'
        command = f"/bin/sh -c '{script}; TERM={TERM} exec \"$SHELL\" -l'"
        console = _ClientConsole(self._start(["-tt", "-e", "none"], command, subprocess.STDOUT), self._run)
        try:
            interruptibly(console.await_shell, progress, lambda _: None)
        except BaseException:
            console.close()
            raise
        return console

    def close(self) -> None:
        self._closed = True
        if self._master and self._master.stdin:
            self._master.stdin.close()
            self._master.wait()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, options: Sequence[str], command: str, stderr: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self._client, *options, "--", self._name, command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,  # Ctrl+C is for us, and we still need the connection to stop the job
            creationflags=NO_WINDOW,
        )

    def _run(self, script: str) -> None:
        with suppress(NoSession):
            self.stream(first_line(script), AfterMark(BytesIO()), AfterMark(BytesIO()), Progress())

    def _try_unshared(self, login: OpenSshLogin, progress: Progress) -> None:
        self._client += ["-o", "BatchMode=yes", "-o", "ControlPath=none"]
        complaints = AfterMark(BytesIO())
        if self.stream(first_line(":"), AfterMark(BytesIO()), complaints, progress) is None:
            raise login.failure(complaints.before.decode(errors="replace"))

    def _start_master(self, login: OpenSshLogin, progress: Progress) -> None:
        if sys.platform == "win32":
            raise NotImplementedError
        usual = tempfile.gettempdir()  # a socket's path must be short, and ssh reads meanings into % and $
        plain = len(os.fsencode(usual)) < 60 and not set(usual) & set("%$")
        folder = self._folder = Path(tempfile.mkdtemp(prefix="rankloom-", dir=usual if plain else "/tmp"))
        relay = [sys.executable, "-I", "-S", str(Path(__file__).with_name("askpass.py")), str(folder / "questions")]
        (folder / "askpass").write_text(f'#!/bin/sh\nexec {shlex.join(relay)} "$@"\n', "utf-8", newline="\n")
        (folder / "askpass").chmod(0o700)
        asking = {"SSH_ASKPASS": str(folder / "askpass"), "SSH_ASKPASS_REQUIRE": "force"}
        shared = ["-S", str(folder / "master")]
        command = [*self._client, *shared, "-N", "-o", "ControlMaster=yes", "-o", "ControlPersist=no", "--", self._name]
        with socket.socket(socket.AF_UNIX) as questions, (folder / "said").open("wb") as said:
            questions.bind(str(folder / "questions"))
            questions.listen()
            self._master = subprocess.Popen(
                ["/bin/sh", "-c", _UNTIL_HANG_UP, "ssh", *command],
                stdin=subprocess.PIPE,
                stdout=said,
                stderr=said,
                env={"DISPLAY": ":"} | dict(os.environ) | asking,  # before 8.4, ssh asks only if there is a display
                start_new_session=True,
            )
            shown = 0  # ssh prints the server's instructions, and passes on only the prompt
            while not self.alive:
                progress.raise_if_cancelled()
                if self._master.poll() is not None:
                    raise login.failure((folder / "said").read_text("utf-8", "replace").replace("\r", ""))
                if select.select([questions], [], [], 0.02)[0]:
                    news = (folder / "said").read_bytes()[shown:]
                    shown += len(news)
                    self._answer(questions.accept()[0], login, news.decode(errors="replace").replace("\r", ""))
        # A client that the master turns down would log in by itself, were there a way.
        self._client = [self._client[0], "-F", os.devnull, *shared, "-o", "ProxyCommand=false", "-o", "BatchMode=yes"]

    def _answer(self, asker: socket.socket, login: OpenSshLogin, preamble: str) -> None:
        with asker, asker.makefile("rb") as question:
            kind, _, prompt = question.read().decode(errors="replace").partition("\n")
            try:
                answer = login.reply(kind, prompt, preamble)
            except BaseException:
                self.close()  # before ssh learns that there is no answer
                raise
            with suppress(OSError):
                asker.sendall(f"{answer}\n".encode())


def _options(host: Host, destination: Destination) -> list[str]:
    def quoted(path: Path) -> str:
        return '"' + path.as_posix().replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"') + '"'

    settings = [
        f"StrictHostKeyChecking={'yes' if destination.only_known_hosts else 'ask'}",
        "NumberOfPasswordPrompts=1",
        f"ConnectTimeout={CONNECT_SECONDS}",
        f"ServerAliveInterval={max(1, round(line.HEARTBEAT_SECONDS))}",
        f"ServerAliveCountMax={line.HEARTBEATS_MISSED}",
        *("LogLevel=INFO", "ClearAllForwardings=yes", "RemoteCommand=none", "PermitLocalCommand=no", "ForwardX11=no"),
    ]
    if host.key:
        settings.append(f"IdentityFile={quoted(destination.keys[0])}")
    if host.known_hosts:
        settings.append(f"UserKnownHostsFile={quoted(destination.known_hosts[0])}")
    where = ["-l", destination.user, "-p", str(destination.port), *(["-J", host.jump] if host.jump else [])]
    return where + [word for setting in settings for word in ("-o", setting)]


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:  # the command ended early or the line broke; the reader finds out which
        _write_all(pipe, data)


def _write_all(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[pipe.write(rest[:BLOCK]) :]


def _drain(pipe: IO[bytes], target: AfterMark, put: Callable[[tuple[AfterMark, bytes]], None]) -> None:
    with pipe:
        while data := pipe.read(BLOCK):
            put((target, data))
    put((target, b""))


def _discard(pieces: Queue[tuple[AfterMark, bytes]], reading: int) -> None:
    while reading:
        reading -= not pieces.get()[1]


class _ClientConsole(Console):
    def __init__(self, client: subprocess.Popen[bytes], run: Callable[[str], None]) -> None:
        assert client.stdin and client.stdout
        self._client, self._input, self._output, self._run = client, client.stdin, client.stdout, run
        self._device = ""

    def await_shell(self) -> None:
        while said := self._output.readline():
            _, mark, device = said.partition(MARK)
            if mark:
                self._device = device.decode(errors="replace").strip()
                return
        raise NoSession

    def read(self) -> bytes:
        with suppress(OSError, ValueError):
            return self._output.read(BLOCK)
        return b""

    def write(self, data: bytes) -> None:
        with suppress(OSError, ValueError):
            _write_all(self._input, data)

    def resize(self, columns: int, rows: int) -> None:
        if self._client.poll() is None:
            self._run(f"stty cols {columns} rows {rows} <{shlex.quote(self._device)}")

    def close(self) -> None:
        self._client.terminate()
        self._client.wait()
        self._input.close()
        self._output.close()
