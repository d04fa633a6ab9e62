"""The answers of one login: from the system's keyring, or from the user."""

import re

from remote.hosts.settings import Host
from remote.job import Observer, Question
from remote.transports import keyrings
from remote.transports.destination import Destination

_PASSWORD = re.compile(r"password|passphrase", re.IGNORECASE)
_FLEETING = re.compile(r"\b(one.time|t?otp|oath|token|code|passcode|pin|new|current|old|retype)\b", re.IGNORECASE)
_NAMES = re.compile(r"\S+@\S+|'.*'")  # of users, hosts and files, which may hold any word


class NoAnswer(Exception):
    """The user would not or could not answer."""


def is_lasting(prompt: str) -> bool:
    """Whether this asks for a secret that will serve again, and not for a code or a change of password."""
    words = _NAMES.sub("", prompt.strip().rpartition("\n")[2])
    return bool(_PASSWORD.search(words)) and not _FLEETING.search(words)


class Answers:
    def __init__(self, host: Host, destination: Destination, observer: Observer) -> None:
        self._host, self._observer = host, observer
        self._account = f"{destination.user}@{destination.address}:{destination.port}"
        self._recalled: list[str] = []
        self._to_keep: dict[str, str] = {}

    def get(self, prompt: str, preamble: str = "", *, echo: bool = False, for_key: bool = False) -> str:
        # No server may get what was meant for another, or for a key, by imitating its prompt.
        name = prompt if for_key else f"{self._account} {prompt}"
        keepable = (for_key or is_lasting(prompt)) and not echo and self._host.keyring is not False
        if keepable and name not in self._recalled and (secret := keyrings.recall(name)) is not None:
            self._recalled.append(name)
            return secret
        keep = bool(self._host.keyring) if keepable and keyrings.available() else None
        answer = self._observer.answer(Question(f"{preamble}\n{prompt}".strip(), echo, keep))
        if answer is None:
            raise NoAnswer
        if answer.keep and keep is not None:
            self._to_keep[name] = answer.text
        return answer.text

    def accepted(self) -> None:
        for name, secret in self._to_keep.items():
            keyrings.keep(name, secret)

    def rejected(self) -> None:
        """A server does not say which answer was wrong, and none that may be is ever sent again unasked."""
        for name in self._recalled:
            keyrings.forget(name)
