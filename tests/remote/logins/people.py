"""Logging in as a person would, and a network that fails."""

import socket
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, Thread

from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Answer, Observer
from remote.transports import connect, disconnect


def host_of(server, **changes):
    return Host(name="test", **server.settings(**changes))


def greet(host, person=None, progress=None):
    try:
        return connect(host, person or Observer(), progress or Progress()).run("echo hello").stdout
    finally:
        disconnect(host)


@dataclass
class Typist(Observer):
    """Gives these answers in turn, and ticks every offer to keep one if `keeping`."""

    answers: list
    keeping: bool = False
    questions: list = field(default_factory=list)

    def answer(self, question):
        self.questions.append(question)
        return Answer(self.answers.pop(0), self.keeping) if self.answers else None


class Network:
    """A way to a server that can go silent, and can hang up on newcomers."""

    def __init__(self, port, listener):
        self.port, self._target = listener.getsockname()[1], port
        self.turning_away = 0
        self._wires, self._silent = [], Event()
        Thread(target=self._serve, args=(listener,), daemon=True).start()

    def go_silent(self):
        """For the connections that are open."""
        self._silent.set()
        self._silent = Event()

    def cut(self):
        while self._wires:
            with suppress(OSError), self._wires.pop() as wire:
                wire.shutdown(socket.SHUT_RDWR)

    def _serve(self, listener):
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                if self.turning_away:
                    self.turning_away -= 1
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._wires += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=self._carry, args=(*ends, self._silent), daemon=True).start()

    def _carry(self, source, target, silent):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not silent.is_set():
                target.sendall(data)


@contextmanager
def network_to(server, known_hosts):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        network = Network(server.port, listener)
        known_hosts.write_text("* " + (server.folder / "known_hosts").read_text().split(" ", 1)[1])
        try:
            yield network
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            network.cut()
