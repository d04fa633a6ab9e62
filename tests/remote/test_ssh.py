import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Timer

import pytest
from paramiko import HostKeys

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from remote.hosts import Host
from remote.transports import connect, disconnect
from tests.remote.running import SIZE_IN_C, Person, in_c
from tests.sshd import make_key, running_sshd
from tests.support import need


@pytest.fixture(autouse=True)
def no_keys_of_the_user(tmp_path, monkeypatch):
    """An empty home, no agent, and an ssh that reads the test's config instead of the user's."""
    need("ssh")
    (tmp_path / "bin").mkdir()
    (tmp_path / "config").touch()
    wrapper = f'#!/bin/sh\nexec {shlex.join([shutil.which("ssh"), "-F", str(tmp_path / "config")])} "$@"\n'
    (tmp_path / "bin/ssh").write_text(wrapper)
    (tmp_path / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


def host_of(server, **changes):
    return Host(name="test", **server.settings(**changes))


def greet(host, person=None, progress=None):
    try:
        return connect(host, person or Person(), progress or Progress()).run("echo hello").stdout
    finally:
        disconnect(host)


def test_an_unknown_key_is_refused_unless_confirmed_and_then_remembered(sshd, tmp_path):
    known = tmp_path / "known"
    known.write_text("other ssh-ed25519 AAAA")  # no line end
    host = host_of(sshd, known_hosts=str(known))
    with pytest.raises(UserError, match=r"SHA256:.* is not known.*accept it"):
        greet(host)
    person = Person(trusting=True)
    assert greet(host, person) == greet(host, person) == b"hello\n"
    assert len(person.questions) == 1
    assert known.read_text() == "other ssh-ed25519 AAAA\n" + (sshd.folder / "known_hosts").read_text()


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        ("# note\n{name} {other}", ":2: The key .* has changed"),
        ("{name} ssh-rsa AAAA", ":1: The key .* has changed"),
        ("{name} {key}\n@revoked * {key}", ":2: The key .* has been revoked"),
        ("@cert-authority * {other}\n@revoked * {other}\nbroken\n|1|x|y a b\n{name} {other}\n{name} {key}", None),
        ("{hashed} {key}", None),
        ("elsewhere,[127.0.?.*]:* {key} a comment\r", None),
        ("*,!{name} {other}\n{name} {key}", None),
    ],
)
def test_known_hosts_is_read_as_openssh_reads_it(sshd, tmp_path, lines, refusal):
    name, key = (sshd.folder / "known_hosts").read_text().strip().split(" ", 1)
    text = lines.format(name=name, key=key, other=make_key(tmp_path / "other"), hashed=HostKeys.hash_host(name))
    (tmp_path / "known").write_text(text + "\n")
    host, person = host_of(sshd, known_hosts=str(tmp_path / "known")), Person(trusting=True)
    if refusal:
        with pytest.raises(UserError, match=refusal):
            greet(host, person)
    else:
        assert greet(host, person) == b"hello\n"
    assert person.questions == []


def test_a_password_is_asked_for_and_a_wrong_one_tried_once(sshd):
    host = host_of(sshd, key=None)
    assert greet(host, Person(secret=sshd.password)) == b"hello\n"
    before = sshd.log.count("Failed password")
    with pytest.raises(UserError, match="refused the login of 'tester': the password or code was wrong"):
        greet(host, Person(secret="wrong"))
    with pytest.raises(UserError, match="none was given"):
        greet(host)
    assert sshd.log.count("Failed password") == before + 1


def test_a_key_and_then_a_password(tmp_path):
    with running_sshd(tmp_path / "server", "AuthenticationMethods publickey,password") as server:
        assert greet(host_of(server), Person(secret=server.password)) == b"hello\n"


def test_a_key_with_a_passphrase(sshd, tmp_path):
    sshd.authorize(make_key(tmp_path / "locked", "sésame"))
    host = host_of(sshd, key="~/locked")
    assert greet(host, Person(secret="sésame")) == b"hello\n"
    with pytest.raises(UserError, match="locked: The passphrase is wrong"):
        greet(host, Person(secret="barley"))
    with pytest.raises(UserError, match=r"needs a passphrase.*ssh-add"):
        greet(host)


@pytest.mark.parametrize(("key", "cause"), [("absent", "No such file"), ("known_hosts", "it is not an OpenSSH")])
def test_a_key_that_cannot_be_read(sshd, key, cause):
    with pytest.raises(UserError, match=f"{key}: The key cannot be read: {cause}"):
        greet(host_of(sshd, key=str(sshd.folder / key)))


def test_the_agent(sshd, tmp_path, monkeypatch):
    need("ssh-agent", "ssh-add")
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", "agent"], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", sshd.folder / "user_key"], check=True)
            assert greet(host_of(sshd, key=None)) == b"hello\n"
        finally:
            agent.terminate()


def test_an_alias_from_the_ssh_config(sshd, tmp_path):
    known = shutil.copy(sshd.folder / "known_hosts", tmp_path / "known hosts")
    (tmp_path / "config").write_text(f"Include {tmp_path}/more\n")
    (tmp_path / "more").write_text(
        f"Host campus\nHostName 127.0.0.1\nPort {sshd.port}\nUser tester\nIdentityFile {sshd.folder}/user_key\n"
        f'UserKnownHostsFile "{known}"\nHost inner\nProxyJump campus\n'
    )
    assert greet(Host(name="test", address="campus")) == b"hello\n"


def test_a_closed_port(sshd):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(
            UserError, match=r"Host 'test' \(127.0.0.1 port \d+\) cannot be reached: connection refused"
        ):
            greet(host_of(sshd, port=closed.getsockname()[1]))


def test_waiting_for_a_silent_host_can_be_cancelled(sshd):
    progress = Progress()
    Timer(0.3, progress.cancel).start()
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Cancelled):
        greet(host_of(sshd, port=silent.getsockname()[1]), progress=progress)


def test_a_busy_server_is_tried_again(tmp_path):
    with running_sshd(tmp_path / "server", "MaxStartups 2") as server, ThreadPoolExecutor(5) as pool:
        assert list(pool.map(greet, [host_of(server)] * 5)) == [b"hello\n"] * 5


def test_greetings_stay_out_of_the_output_and_modules_are_found(local, tmp_path):
    with running_sshd(tmp_path / "server") as server:
        (server.home / ".bashrc").write_text("echo Welcome; echo Quota >&2\n")
        with (server.home / ".profile").open("a") as profile:
            profile.write('echo News; cd /; module() { echo "Loading"; export LOADED=$2; }\n')
        runner = local.on(host_of(server, setup="module load mpi"))
        result = runner(in_c('puts(getenv("LOADED"));'), 1, trace=False)
        assert (result.stdout, result.run.stderr.read_text()) == ("mpi\n", "")
        assert result.run.build_log.read_text() == ""


def test_an_account_without_a_shell(local, tmp_path):
    with running_sshd(tmp_path / "server", shell="/bin/false") as server, pytest.raises(UserError, match="login shell"):
        local.on(host_of(server))(SIZE_IN_C)


def test_a_job_outlives_its_connection(local, tmp_path):
    def hang_up(seen):
        os.kill(int((server.home / "session").read_text()), signal.SIGKILL)

    go_on = tmp_path / "go_on"
    program = in_c(f'puts("first"); while (access("{go_on}", F_OK)) usleep(10000); puts("second");')
    with running_sshd(tmp_path / "server") as server:
        (server.home / ".bashrc").write_text("echo $PPID >~/session\n")
        with pytest.raises(UserError, match=r"was lost\. The job goes on") as lost:
            local.on(host_of(server))(program, 1, Person(on_output=hang_up), trace=False, timeout=60)
    go_on.touch()
    (folder,) = Path(server.home, "rankloom/jobs").iterdir()
    assert str(folder) in str(lost.value)
    while not (folder / "exit").exists():
        time.sleep(0.05)
    assert [(folder / name).read_text() for name in ("stdout", "exit")] == ["first\nsecond\n", "0 ended\n"]
