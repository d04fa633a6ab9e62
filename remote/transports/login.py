"""Proving who we are to an SSH server. Secrets are asked for when they are needed, and never kept."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from paramiko.pkey import UnknownKeyType

from groundwork.errors import UserError
from groundwork.findings import Place
from remote.hosts import Host, hosts_file
from remote.job import Observer
from remote.transports.destination import Destination

_UNUSABLE_KEY = (OSError, ValueError, UnsupportedAlgorithm, paramiko.SSHException, UnknownKeyType)


class Login:
    def __init__(self, session: paramiko.Transport, host: Host, destination: Destination, observer: Observer) -> None:
        self._session = session
        self._host = host
        self._destination = destination
        self._user = destination.user
        self._observer = observer
        self._methods: list[str] = []  # those with which the server lets us go on
        self._cause = "it accepted none of your keys"
        self._answered = False

    def log_in(self) -> None:
        try:
            self._session.auth_none(self._user)
        except paramiko.BadAuthenticationType as refusal:
            self._methods = list(refusal.allowed_types)
        if "publickey" in self._methods:
            self._offer_keys()
        if not self._session.is_authenticated() and self._session.is_active():
            self._answer_questions()
        if not self._session.is_authenticated():
            message = f"{self._destination} refused the login of '{self._user}': {self._cause}."
            advice = f"Check 'user' and 'key' in {hosts_file()}, and that you can log in with ssh."
            raise UserError(message, advice, kind="login")

    def _offer_keys(self) -> None:
        with closing(_keys(self._host, self._destination, self._observer)) as keys:
            for key in keys:
                with suppress(paramiko.SSHException):
                    self._methods = self._session.auth_publickey(self._user, key)
                    return
                if not self._session.is_active():  # servers hang up after a few keys
                    return

    def _answer_questions(self) -> None:
        """One try only: sites lock an account after a few wrong passwords."""
        try:
            if "password" in self._methods:
                password = self._ask(f"Password of {self._user}@{self._destination.address}:")
                self._methods = self._session.auth_password(self._user, password, fallback=False)
            if "keyboard-interactive" in self._methods:
                self._session.auth_interactive(self._user, self._answer_prompts)
        except paramiko.AuthenticationException:
            self._cause = "the password or code was wrong" if self._answered else self._cause
        except _NoAnswer:
            pass

    def _answer_prompts(self, title: str, instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
        return [self._ask("\n".join(filter(None, [title, instructions, prompt.strip()]))) for prompt, _ in prompts]

    def _ask(self, prompt: str) -> str:
        answer = self._observer.ask_secret(prompt)
        self._answered = answer is not None
        if answer is None:
            self._cause = "it asks for a password or code, and none was given"
            raise _NoAnswer
        return answer


class _NoAnswer(Exception):
    """The user would not or could not answer."""


def _keys(host: Host, destination: Destination, observer: Observer) -> Generator[paramiko.PKey, None, None]:
    """The key that the host names, the agent's, the usual files, and last those that need a passphrase."""
    locked: list[Path] = []
    if host.key:
        yield from _open_keys(destination.keys, locked, required=True)
    with suppress(paramiko.SSHException), closing(paramiko.Agent()) as agent:
        yield from agent.get_keys()
    if not host.key:
        yield from _open_keys(destination.keys, locked, required=False)
    for path in locked:
        if passphrase := observer.ask_secret(f"Passphrase of the key {path}:"):
            try:
                key = _load(path, passphrase)
            except _UNUSABLE_KEY:
                raise UserError("The passphrase is wrong.", "Try again.", Place(str(path)), kind="login") from None
            yield key
        elif host.key:
            advice = "Enter it when asked, or add the key to your agent with ssh-add."
            raise UserError("This key needs a passphrase.", advice, Place(str(path)), kind="login")


def _open_keys(paths: list[Path], locked: list[Path], required: bool) -> Iterator[paramiko.PKey]:
    for path in paths:
        try:
            yield _load(path, None)
        except (TypeError, paramiko.PasswordRequiredException):  # TypeError is cryptography's word for it
            locked.append(path)
        except _UNUSABLE_KEY as error:
            if required:
                cause = error.strerror if isinstance(error, OSError) else "it is not an OpenSSH or PEM private key"
                advice = f"Set 'key' in {hosts_file()} to your private key, the file without .pub."
                raise UserError(f"The key cannot be read: {cause}.", advice, Place(str(path)), kind="login") from None


def _load(path: Path, passphrase: str | None) -> paramiko.PKey:
    # Annotated as str, but handed on to cryptography, which takes only bytes.
    return paramiko.PKey.from_path(path, cast(Any, passphrase and passphrase.encode()))
