import shutil
import subprocess
import sys

import pytest

from groundwork.errors import UserError
from remote.hosts.settings import Host
from remote.transports.answers import Answers, NoAnswer, is_lasting
from remote.transports.destination import destination_of
from tests.remote.logins import people
from tests.remote.logins.people import Typist, greet
from tests.sshd import make_key, running_sshd
from tests.support import need

HELLO = b"hello\n"


def failures(server):
    return sum(server.log.count(f"Failed {method}") for method in ("password", "keyboard-interactive"))


@pytest.fixture
def agent(tmp_path, monkeypatch):
    need("ssh-agent", "ssh-add")
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", "agent"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield lambda key: subprocess.run(["ssh-add", "-q", key], check=True)
        process.terminate()


def test_a_password_is_asked_for_and_a_wrong_one_tried_once(sshd, host_of, kept):
    host = host_of(sshd, key=None)
    assert greet(host, Typist([sshd.password])) == HELLO
    before = failures(sshd)
    with pytest.raises(UserError, match="refused the login of 'tester': the password or code was wrong"):
        greet(host, Typist(["wrong"] * 9))
    with pytest.raises(UserError, match="none was given"):
        greet(host)
    assert (failures(sshd), kept) == (before + 1, {})


def test_a_password_and_a_code_with_the_prompts_of_the_server(guarded, host_of):
    person = Typist([guarded.password, guarded.code()])
    assert greet(host_of(guarded, key=None), person) == HELLO
    password, code = (question.prompt for question in person.questions)
    assert "tester@127.0.0.1" in password and password.endswith("Password:")
    assert code.endswith("One-time password (OATH) for `tester':")
    assert "Have your token ready." in code


@pytest.mark.parametrize("wrong", ["password", "code"])
def test_a_wrong_answer_is_not_tried_by_another_method(guarded, host_of, wrong):
    before = failures(guarded)
    with pytest.raises(UserError, match="the password or code was wrong"):
        greet(host_of(guarded, key=None), Typist([guarded.password] * (wrong == "code") + ["000000"] * 9))
    assert failures(guarded) == before + 1


@pytest.mark.parametrize("second", ["password", "keyboard-interactive"])
def test_a_key_and_a_second_factor(tmp_path, host_of, second):
    pam = None if second == "password" else ["code"]
    with running_sshd(tmp_path / "server", f"AuthenticationMethods publickey,{second}", pam=pam) as server:
        assert greet(host_of(server), Typist([server.code() if pam else server.password])) == HELLO


def test_the_keyring_keeps_a_password_that_worked_and_never_a_code(guarded, host_of, kept):
    host = host_of(guarded, key=None)
    with pytest.raises(UserError):
        greet(host, Typist(["wrong"], keeping=True))
    assert kept == {}
    person = Typist([guarded.password, guarded.code()], keeping=True)
    greet(host, person)
    assert [question.keep for question in person.questions] == [False, None]
    assert list(kept.values()) == [guarded.password]
    assert greet(host, Typist([guarded.code()])) == HELLO

    kept.update(dict.fromkeys(kept, "outdated"))
    before = failures(guarded)
    for cause in ("was wrong", "none was given"):
        with pytest.raises(UserError, match=cause):
            greet(host)
    assert (failures(guarded), kept) == (before + 1, {})


@pytest.mark.parametrize(
    ("prompt", "lasting"),
    [
        ("(new@code.example.edu) Password: ", True),
        ("Enter passphrase for key '/home/ada/old token': ", True),
        ("Password + OTP: ", False),
        ("Your password has expired.\nNew password: ", False),
        ("Passcode or option (1-3): ", False),
    ],
)
def test_which_answers_may_be_kept(prompt, lasting):
    assert is_lasting(prompt) == lasting


def test_a_key_with_a_passphrase(sshd, host_of, tmp_path):
    sshd.authorize(make_key(tmp_path / "locked key", "sésame"))
    (tmp_path / "config").write_text("PreferredAuthentications publickey\n")
    host = host_of(sshd, key="~/locked key")
    assert greet(host, Typist(["sésame"])) == HELLO
    with pytest.raises(UserError, match="passphrase is wrong"):
        greet(host, Typist(["barley"]))
    with pytest.raises(UserError, match=r"needs a passphrase.*ssh-add"):
        greet(host)


def test_a_kept_passphrase_is_not_given_to_a_server_that_imitates_its_prompt(sshd, tmp_path, kept):
    sshd.authorize(make_key(tmp_path / "locked", "sésame"))
    host, person = people.host_of(sshd, key="~/locked"), Typist(["sésame"], keeping=True)
    assert greet(host, person) == greet(host) == HELLO
    with pytest.raises(NoAnswer):
        Answers(host, destination_of(host), Typist([])).get(person.questions[0].prompt)


def test_the_agent_with_more_keys_than_a_server_looks_at(sshd, host_of, agent, tmp_path):
    for number in range(7):
        make_key(tmp_path / f"other{number}")
        agent(f"other{number}")
    agent(sshd.folder / "user_key")
    public = subprocess.check_output(["ssh-keygen", "-yf", sshd.folder / "user_key"])
    (tmp_path / "wanted.pub").write_bytes(public)
    (tmp_path / "config").write_text(f"IdentityFile {tmp_path}/wanted.pub\n")
    assert greet(host_of(sshd, key=None)) == HELLO


@pytest.mark.parametrize("where", ["beside", "configured", "agent"])
def test_a_certificate(sshd, host_of, agent, tmp_path, where):
    sshd.authorize(f"cert-authority {make_key(tmp_path / 'authority')}")
    (tmp_path / "key.pub").write_text(make_key(tmp_path / "key"))
    subprocess.run(["ssh-keygen", "-qs", "authority", "-I", str(tmp_path), "-n", "tester", "key.pub"], check=True)
    if where == "configured":
        (tmp_path / "config").write_text(f"CertificateFile {shutil.move('key-cert.pub', tmp_path / 'signed')}\n")
    if where == "agent":
        agent("key")
    assert greet(host_of(sshd, key=None if where == "agent" else "~/key")) == HELLO
    assert f"ID {tmp_path} " in sshd.log


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
def test_jump_hosts_and_aliases_of_the_ssh_config(sshd, guarded, tmp_path, transport):
    known = tmp_path / "known hosts"
    known.write_text("".join((server.folder / "known_hosts").read_text() for server in (sshd, guarded)))
    (tmp_path / "config").write_text(f"Include {tmp_path}/more\n")
    (tmp_path / "more").write_text(
        f"Host gate\nPort {guarded.port}\n"
        f"Host campus inner piped\nPort {sshd.port}\nIdentityFile {sshd.folder}/user_key\n"
        "Host inner\nProxyJump gate,campus\nHost piped\nProxyCommand ssh -W %h:%p campus\n"
        f'Host *\nHostName 127.0.0.1\nUser tester\nUserKnownHostsFile "{known}"\n'
    )
    logins = sshd.log.count("Accepted")
    host = Host(name="test", address="inner", transport=transport)
    assert greet(host, Typist([guarded.password, guarded.code()])) == HELLO
    assert greet(Host(name="test", address="piped", transport=transport)) == HELLO
    assert sshd.log.count("Accepted") == logins + 4

    before = failures(guarded)
    with pytest.raises(UserError, match="was wrong"):
        greet(Host(name="test", address="campus", jump="gate", transport=transport), Typist(["wrong"] * 9))
    assert failures(guarded) == before + 1


def test_a_jump_host_that_leads_to_itself(tmp_path):
    (tmp_path / "config").write_text("Host one\nProxyJump two\nHost two\nProxyJump one\nHost *\nHostName 127.0.0.1\n")
    with pytest.raises(UserError, match=r"more than 8 jump hosts|jumphost loop"):
        greet(Host(name="test", address="one"))


def test_the_config_is_read_where_there_is_no_ssh(sshd, tmp_path, monkeypatch):
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text(f"\ufeffHost campus\r\n  HostName 127.0.0.1\r\n  Port {sshd.port}\r\n")
    monkeypatch.setenv("PATH", sys.prefix)
    assert greet(people.host_of(sshd, address="campus", port=None)) == HELLO
    with pytest.raises(UserError, match="set to use ssh, which is missing"):
        greet(people.host_of(sshd, transport="ssh"))


@pytest.mark.parametrize(("key", "cause"), [("absent", "No such file"), ("known_hosts", "it is not an OpenSSH")])
def test_a_key_that_cannot_be_read(sshd, key, cause):
    with pytest.raises(UserError, match=f"{key}: The key cannot be read: {cause}"):
        greet(people.host_of(sshd, key=str(sshd.folder / key)))
