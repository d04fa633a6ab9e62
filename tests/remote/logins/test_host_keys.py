import subprocess

import pytest
from paramiko import HostKeys

from groundwork.errors import UserError
from tests.remote.logins import people
from tests.remote.logins.people import greet
from tests.remote.running import Person
from tests.sshd import make_key, running_sshd


def test_an_unknown_key_is_refused_unless_confirmed_and_then_remembered(sshd, host_of, tmp_path):
    known = tmp_path / "known 100%"
    (tmp_path / "config").write_text("StrictHostKeyChecking no\n")
    host = host_of(sshd, known_hosts=str(known))
    known.write_text("other ssh-ed25519 AAAA" + "\n" * (host.transport == "ssh"))  # ssh 9.2 needs the line end
    with pytest.raises(UserError, match=r"SHA256:.* is not known.*accept it"):
        greet(host)
    person = Person(trusting=True)
    assert greet(host, person) == greet(host, person) == b"hello\n"
    assert ["SHA256:" in question for question in person.questions] == [True]
    assert known.read_text() == "other ssh-ed25519 AAAA\n" + (sshd.folder / "known_hosts").read_text()


def test_a_changed_key_is_refused_without_a_question(sshd, host_of, tmp_path):
    (tmp_path / "known").write_text(f"# note\n[127.0.0.1]:{sshd.port} {make_key(tmp_path / 'other')}\n")
    person = Person(trusting=True, secret=sshd.password)
    with pytest.raises(UserError, match=r"known:2: The key .* has changed"):
        greet(host_of(sshd, known_hosts=str(tmp_path / "known"), key=None), person)
    assert person.questions == []


def test_the_config_may_allow_only_known_keys(sshd, host_of, tmp_path):
    (tmp_path / "config").write_text("StrictHostKeyChecking yes\n")
    with pytest.raises(UserError, match="is not known"):
        greet(host_of(sshd, known_hosts=str(tmp_path / "known")), Person(trusting=True))


def test_a_host_certificate_needs_the_system_ssh(tmp_path):
    (tmp_path / "known").write_text(f"@cert-authority * {make_key(tmp_path / 'authority')}\n")
    (tmp_path / "host.pub").write_text(make_key(tmp_path / "host"))
    sign = ["ssh-keygen", "-qhs", "authority", "-I", "test", "-n", "127.0.0.1", "host.pub"]
    subprocess.run(sign, cwd=tmp_path, check=True)
    certified = (f"HostKey {tmp_path}/host", f"HostCertificate {tmp_path}/host-cert.pub")
    with running_sshd(tmp_path / "server", *certified) as server:
        assert greet(people.host_of(server, known_hosts="~/known", transport="ssh")) == b"hello\n"
        with pytest.raises(UserError, match='by its certificate, set transport = "ssh"'):
            greet(people.host_of(server, known_hosts="~/known"))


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
    host, person = people.host_of(sshd, known_hosts=str(tmp_path / "known")), Person(trusting=True)
    if refusal:
        with pytest.raises(UserError, match=refusal):
            greet(host, person)
    else:
        assert greet(host, person) == b"hello\n"
    assert person.questions == []
