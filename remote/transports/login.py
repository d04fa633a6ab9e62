"""Proving who we are to an SSH server, in as many steps as it asks for."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import paramiko

from groundwork.progress import Progress
from remote.transports.answers import Answers, NoAnswer
from remote.transports.destination import Destination
from remote.transports.dialling import TRY_SYSTEM_SSH
from remote.transports.keys import keys_for
from remote.transports.line import NO_KEY, NOT_GIVEN, WRONG_ANSWER, interruptibly, refused

_MOST_STEPS = 8


class Login:
    def __init__(self, session: paramiko.Transport, destination: Destination, answers: Answers) -> None:
        self._session, self._destination, self._answers = session, destination, answers
        self._user = destination.user
        self._offered: list[str] = []  # the methods with which the server lets us go on
        self._answered = False  # in this step
        self._notice = ""  # what the server said without asking anything

    def log_in(self, progress: Progress) -> None:
        # The server may take its time, as when it waits for a tap on a phone.
        interruptibly(self._take_steps, progress, lambda _: None)
        self._answers.accepted()

    def _take_steps(self) -> None:
        try:
            self._session.auth_none(self._user)
        except paramiko.BadAuthenticationType as refusal:
            self._offered = list(refusal.allowed_types)
        with closing(keys_for(self._destination, self._answers)) as keys:
            ways: dict[str, Callable[[], list[str]]] = {
                "publickey": lambda: self._offer_keys(keys),
                "keyboard-interactive": lambda: self._session.auth_interactive(self._user, self._answer_prompts),
                "password": self._give_password,
            }
            untried = [method for method in self._destination.methods if method in ways]
            for _ in range(_MOST_STEPS):
                method = next((method for method in untried if method in self._offered), None)
                if self._session.is_authenticated() or not self._session.is_active() or not method:
                    break
                if not self._step(ways[method]):
                    untried.remove(method)
        if self._session.is_authenticated():
            return
        if not self._session.is_active():
            raise refused(self._destination, "it hung up, as servers do after too many keys or too long a wait")
        if "publickey" in self._offered:
            raise refused(self._destination, NO_KEY)
        raise refused(self._destination, f"it asks for {' or '.join(self._offered)}", TRY_SYSTEM_SSH)

    def _step(self, way: Callable[[], list[str]]) -> bool:
        """An answer gets one try only: sites lock an account after a few wrong passwords."""
        self._answered = False
        try:
            self._offered = way()
        except NoAnswer:
            raise refused(self._destination, NOT_GIVEN) from None
        except (paramiko.SSHException, EOFError, OSError):
            if not self._answered:
                return False
            self._answers.rejected()
            cause = WRONG_ANSWER if self._session.is_active() else "it hung up after the password or code"
            raise refused(self._destination, cause + f" ({self._notice})" * bool(self._notice)) from None
        return True

    def _offer_keys(self, keys: Iterator[paramiko.PKey]) -> list[str]:
        for key in keys:
            with suppress(paramiko.SSHException):
                return self._session.auth_publickey(self._user, key)
            if not self._session.is_active():
                break
        raise paramiko.AuthenticationException

    def _give_password(self) -> list[str]:
        password = self._answers.get(f"Password of {self._user}@{self._destination.address}:")
        self._answered = True
        return self._session.auth_password(self._user, password, fallback=False)

    def _answer_prompts(self, title: str, instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
        said = "\n".join(filter(None, [self._notice, title.strip(), instructions.strip()]))
        self._notice = "" if prompts else said
        preamble = f"{self._user}@{self._destination.address} asks:\n{said}".strip()
        given = [self._answers.get(prompt.strip(), preamble, echo=echo) for prompt, echo in prompts]
        self._answered |= bool(given)
        return given
