"""Interrupts, pipes and questions."""

import os
import pty
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.rankloom.command import COMMAND
from tests.remote.running import is_running
from tests.sshd import hosts_toml, make_key

pytestmark = pytest.mark.usefixtures("mpi")
SLEEPS = 'preamble: {c: "#include <unistd.h>"}\n'
ENDLESS = 'for (;;) { printf("%d\\n", getpid()); fflush(stdout); usleep(50000); }'


def start_endless(rankloom):
    command = rankloom.start("run", rankloom.write_code("c", ENDLESS, SLEEPS), "-n", 1, "-o", "run")
    assert command.stdout.readline() == "before\n"
    return command, int(command.stdout.readline())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_job_and_keeps_its_trace(rankloom, number):
    command, rank = start_endless(rankloom)
    with command:
        command.send_signal(number)
        said = command.communicate()[1]
    assert command.returncode == 130
    assert "Stopped. " in said and said.endswith("The run is in run\n")
    assert rankloom.manifest()["status"] == "cancelled"
    assert (rankloom.folder / "run/trace").is_dir()
    assert not is_running(rank)


def test_a_closed_pipe_stops_the_job(rankloom):
    command, rank = start_endless(rankloom)
    with command:
        command.stdout.close()
        said = command.stderr.read()
    assert command.returncode == 141
    assert "Traceback" not in said
    assert not is_running(rank)


class Screen:
    def __init__(self, descriptor):
        self.descriptor, self.text = descriptor, b""

    def wait_for(self, words):
        while words not in self.text:
            self.text += os.read(self.descriptor, 4096)

    def answer(self, prompt, keys):
        self.wait_for(prompt)
        os.write(self.descriptor, keys)


@contextmanager
def in_terminal(rankloom, *words):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*COMMAND, *words], cwd=rankloom.folder, start_new_session=True, **streams) as command:
        os.close(theirs)
        try:
            yield command, Screen(ours)
        finally:
            os.close(ours)


@pytest.fixture
def stranger(sshd, tmp_path, monkeypatch):
    """A host whose key is not known, and for which ours is locked."""
    sshd.authorize(make_key(tmp_path / "key", "open sesame"))
    settings = sshd.settings(key=str(tmp_path / "key"), known_hosts=str(tmp_path / "known_hosts"))
    (tmp_path / "hosts.toml").write_text(hosts_toml("stranger", settings))
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    return "stranger"


def test_a_terminal_is_asked_about_the_host_key_and_for_the_passphrase(rankloom, ring, stranger):
    with in_terminal(rankloom, "run", ring, "-n", "2", "--on", stranger) as (command, screen):
        screen.answer(b"[yes/no]", b"yes\n")
        screen.answer(b"Passphrase", b"open sesame\n")
        screen.wait_for(b"The run is in")
        assert command.wait() == 0
    assert b"SHA256:" in screen.text
    assert b"token 6" in screen.text
    assert b"sesame" not in screen.text


def test_an_interrupt_at_a_question_stops_the_command(rankloom, stranger):
    with in_terminal(rankloom, "doctor", "--on", stranger) as (command, screen):
        screen.wait_for(b"[yes/no]")
        command.send_signal(signal.SIGINT)
        screen.wait_for(b"Stopped.")
        assert command.wait() == 130


def test_a_script_is_never_asked(rankloom, ring, stranger, tmp_path):
    assert "SHA256:" in rankloom.error("run", ring, "-n", 2, "--on", stranger)
    assert not (tmp_path / "known_hosts").exists()
