import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Timer

import pytest

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from remote.job import Observer
from remote.transports import connect, is_connected, line, open_console, openssh
from remote.transports.base import ConnectionLost, Reply
from tests.remote.logins import people
from tests.remote.logins.people import Typist, greet, network_to
from tests.sshd import running_sshd


@pytest.fixture
def network(sshd, tmp_path):
    with network_to(sshd, tmp_path / "known") as network:
        yield network


def read_until(console, wanted):
    seen = b""
    while wanted not in seen:
        data = console.read()
        assert data, seen
        seen += data


def test_one_login_serves_scripts_and_a_terminal_within_the_limit_of_sessions(tmp_path, host_of):
    def echo(number):
        with closing(connect(host, person, Progress())) as transport:
            return int(transport.run(f"sleep 0.05; echo {number}").stdout)

    with running_sshd(tmp_path / "server", "MaxSessions 3") as server, ThreadPoolExecutor(12) as pool:
        host, person = host_of(server, key=None), Typist([server.password])
        assert list(pool.map(echo, range(12))) == list(range(12))
        with closing(open_console(host, person, Progress(), 91, 17)) as console:
            console.write(b"echo $TERM $(stty size)\r")
            read_until(console, b"xterm-256color 17 91\r\n")
            assert list(pool.map(echo, range(4))) == list(range(4))
            console.resize(60, 20)
            console.write(b"stty size; exit\r")
            read_until(console, b"20 60\r\n")
            while console.read():
                pass
        assert (server.log.count("Accepted"), len(person.questions)) == (1, 1)


def test_bytes_and_exit_codes_arrive_unchanged(sshd, host_of):
    transport, data = connect(host_of(sshd), Observer(), Progress()), random.Random(1).randbytes(3 << 20)
    assert transport.run("cat; echo 'a  \"b\" $(c)' >&2; exit 255", data) == Reply(255, data, b'a  "b" $(c)\n')
    progress = Progress()
    Timer(0.1, progress.cancel).start()
    with pytest.raises(Cancelled):
        transport.run("while echo more; do sleep 0.1; done", progress=progress)
    assert transport.run("printf no >&2; exit 3") == Reply(3, b"", b"no")


@pytest.mark.parametrize("fault", ["cut", "go_silent"])
def test_a_dead_connection_is_noticed_and_made_again(sshd, host_of, network, tmp_path, monkeypatch, fault):
    if fault == "go_silent":
        monkeypatch.setattr(line, "HEARTBEAT_SECONDS", 0.3)
        monkeypatch.setattr(line, "HEARTBEATS_MISSED", 1)
    host, marks = host_of(sshd, port=network.port, known_hosts="~/known"), tmp_path / "marks"
    transport = connect(host, Observer(), Progress())
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(transport.run, f"echo once >>{marks}; while echo more; do sleep 0.1; done")
        while not (marks.exists() or reply.done()):
            time.sleep(0.01)
        getattr(network, fault)()
        assert isinstance(reply.exception(), ConnectionLost)
    monkeypatch.setattr(line, "HEARTBEATS_MISSED", 30)
    assert transport.run(f"cat {marks}").stdout == b"once\n"
    assert is_connected(host)


def test_a_busy_server_is_tried_again(sshd, host_of, network):
    network.turning_away = 1
    assert greet(host_of(sshd, port=network.port, known_hosts="~/known")) == b"hello\n"
    assert network.turning_away == 0


def test_a_closed_port(sshd, host_of):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"'test' \(127.0.0.1 port \d+\) cannot be reached: .*onnection refused"):
            greet(host_of(sshd, port=closed.getsockname()[1]))


def test_waiting_for_a_silent_host_can_be_cancelled(sshd, host_of):
    progress = Progress()
    Timer(0.2, progress.cancel).start()
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Cancelled):
        greet(host_of(sshd, port=silent.getsockname()[1]), progress=progress)


def test_an_ssh_that_cannot_share_a_login_as_on_windows(sshd, monkeypatch):
    monkeypatch.setattr(openssh, "SHARES_LOGINS", False)
    assert greet(people.host_of(sshd, transport="ssh")) == b"hello\n"
    with pytest.raises(UserError, match="refused the login"):
        greet(people.host_of(sshd, transport="ssh", key=None))
