"""A loopback proxy in front of a test's sshd, which cuts the connection when told to."""

import select
import socket
from contextlib import contextmanager, suppress
from threading import Thread


class Proxy:
    def __init__(self, listener, target_port):
        self.port, self.down, self.cuts = listener.getsockname()[1], False, 0
        self.passed = {"up": 0, "down": 0}
        self._listener, self._target, self._ends, self._when = listener, target_port, [], None

    def cut(self):
        self.cuts += 1
        ends, self._ends = self._ends, []
        for end in ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def cut_when(self, condition, stay_down=False):
        """Once, before the first bytes that are to pass while the condition holds."""
        self._when = condition, stay_down

    def cut_after(self, direction, count, stay_down=False):
        limit = self.passed[direction] + count
        self.cut_when(lambda: self.passed[direction] >= limit, stay_down)

    def serve(self):
        with suppress(OSError):
            while True:
                Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, client):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as server:
            self._ends += [client, server]
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.down:
                for source in select.select([client, server], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    if self._when and self._when[0]():
                        self.down, self._when = self._when[1], None
                        self.cut()
                        return
                    self.passed["up" if source is client else "down"] += len(data)
                    (server if source is client else client).sendall(data)


@contextmanager
def running_proxy(target_port):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = Proxy(listener, target_port)
        Thread(target=proxy.serve, daemon=True).start()
        try:
            yield proxy
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            proxy.cut()
