import shlex
import shutil
from functools import partial

import keyring
import pytest
from keyring.backend import KeyringBackend

from remote.transports import disconnect
from tests.remote.logins import people
from tests.sshd import running_sshd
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
    yield
    disconnect()


@pytest.fixture(autouse=True)
def kept(monkeypatch):
    """What is in the keyring, which is the test's own."""
    secrets = {}

    class InMemory(KeyringBackend):
        priority = 1

        def get_password(self, service, name):
            return secrets.get(name)

        def set_password(self, service, name, secret):
            secrets[name] = secret

        def delete_password(self, service, name):
            del secrets[name]

    monkeypatch.setattr(keyring.core, "_keyring_backend", InMemory())
    return secrets


@pytest.fixture(params=["paramiko", "ssh"])
def host_of(request):
    return partial(people.host_of, transport=request.param)


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """A server that asks for a password and then for a one-time code."""
    with running_sshd(tmp_path_factory.mktemp("guarded"), "LogLevel VERBOSE", pam=["password", "code"]) as server:
        yield server
