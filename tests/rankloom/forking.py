"""Starts the command by forking a process that has imported it, which saves a second each time.

The command still has a process, an environment, a folder and pipes of its own, and ends as Python does.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock

_WITHOUT_QT = (
    "tracer",
    "codegen",
    "remote",
    "viz.analysis",
    "viz.views",
    "viz.report",
    "ide.workflows",
    "rankloom.cli",
)
_READ_AT_START = ("PYTHON", "LD_", "LC_", "LANG", "TZ", "OPENBLAS", "OMP_", "NUMBA")
_LONGEST_REQUEST = 1 << 17


class Forker:
    def __init__(self):
        self._lock, self._server, self._fixed = Lock(), None, _fixed_part(os.environ)

    def run(self, command, folder, environment):
        """As subprocess.run. None if a fork would not do: it is in use, or Python must start with this environment."""
        request = json.dumps([command, str(folder), environment]).encode()
        if _fixed_part(environment) != self._fixed or len(request) > _LONGEST_REQUEST or not self._lock.acquire(False):
            return None
        try:
            return self._converse(command, request)
        except BaseException:  # such as the test's time limit
            self.close()
            raise
        finally:
            self._lock.release()

    def close(self):
        if self._server:
            self._line.close()
            self._server.kill()
            self._server.wait()
            self._server = None

    def _start(self):
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_READ_AT_START)}
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", __file__], stdin=theirs, env=environment | self._fixed
            )

    def _converse(self, command, request):
        if not self._server:
            self._start()
        readers, writers = zip(os.pipe(), os.pipe(), strict=True)
        socket.send_fds(self._line, [request], writers)
        for writer in writers:
            os.close(writer)
        with ThreadPoolExecutor() as pool:
            texts, child = pool.map(_all_of, readers), int(self._line.recv(32))
            try:
                return subprocess.CompletedProcess(command, int(self._line.recv(32)), *texts)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                raise


def _fixed_part(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


def _all_of(reader):
    with os.fdopen(reader, encoding="utf-8") as pipe:
        return pipe.read()


def _serve():
    """Returns only in a child, which is then as a shell would have left it."""
    for package in map(importlib.import_module, _WITHOUT_QT):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.", onerror=lambda _: None):
            with suppress(Exception):  # the command that needs it will tell
                importlib.import_module(module.name)
    gc.freeze()
    with socket.socket(fileno=os.dup(0)) as line:
        while True:
            request, outputs, *_ = socket.recv_fds(line, _LONGEST_REQUEST, 2)
            if not request:
                os._exit(0)
            if not (child := os.fork()):
                break
            for output in outputs:
                os.close(output)
            line.send(b"%d" % child)
            line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    for number, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, folder, environment = json.loads(request)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)


if __name__ == "__main__":
    _serve()
    from rankloom.cli import main

    main()
else:
    FORKER = Forker()
    atexit.register(FORKER.close)
