"""The questions of the system's ssh, and what it says when it fails."""

import re

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from remote.hosts.settings import Host
from remote.job import Observer
from remote.transports.answers import Answers, NoAnswer, is_lasting
from remote.transports.base import last_words
from remote.transports.destination import Destination
from remote.transports.line import NO_KEY, NOT_GIVEN, WRONG_ANSWER, TurnedAway, refused, unreachable

_FROM_SERVER = re.compile(r"\((\S+@\S+)\) |(\S+@\S+)'s password:")
# Of a server that hangs up before its banner, OpenSSH 10 says only the last.
_TURNED_AWAY = re.compile(
    r"(kex|ssh)_exchange_identification: (Connection closed|read: Connection reset)|\AConnection closed by \S+ port"
)


class OpenSshLogin:
    def __init__(self, host: Host, destination: Destination, observer: Observer, progress: Progress) -> None:
        self._host, self._destination, self._observer, self._progress = host, destination, observer, progress
        self.answers = Answers(host, destination, observer)
        self._asked: list[tuple[str, str]] = []  # by which account, and for what
        self._key_stayed_locked = False

    def reply(self, kind: str, prompt: str, preamble: str) -> str:
        """Raises UserError where ssh must be ended: left without an answer, it would try an empty password."""
        prompt = prompt.strip()
        if kind == "none":  # such as a wish that a hardware key be touched
            self._progress.report(prompt)
            return ""
        from_server = _FROM_SERVER.match(prompt)
        if not from_server and (kind == "confirm" or "(yes/no" in prompt):
            if self._observer.confirm(re.sub(r" ?\(yes/no.*\)", "", prompt)):
                return "yes"
            shown = found[0] if (found := re.search(r"SHA256:[\w+/]+", prompt)) else "which ssh showed"
            advice = "Compare it with the one that the site publishes, then accept it in the window or in a terminal."
            raise UserError(f"The key of {self._destination} ({shown}) is not known.", advice, kind="host_key")
        # After a wrong password ssh would ask for it again: for another method, or on a jump host.
        account = (from_server[1] or from_server[2]) if from_server else ""
        question = (account, "password" if account and is_lasting(prompt) else prompt)
        if question in self._asked:
            raise self._wrong()
        try:
            answer = self.answers.get(prompt, preamble.strip())
        except NoAnswer:
            if prompt.startswith("Enter passphrase for key"):
                self._key_stayed_locked = True
                return ""  # ssh goes on to the next key
            raise refused(self._destination, NOT_GIVEN) from None
        self._asked.append(question)
        return answer

    def failure(self, said: str) -> Exception:
        host = self._destination
        if "REVOKED HOST KEY" in said:
            return UserError(f"The key of {host} has been revoked.", "Tell the host's administrators.", kind="host_key")
        if "IDENTIFICATION HAS CHANGED" in said:
            line = re.search(r"Offending .*key in (.+):(\d+)", said)
            message = f"The key of {host}, or of a jump host, has changed: another machine may be posing as it."
            advice = "If its administrators confirm the new key, delete this line and connect again."
            return UserError(message, advice, Place(line[1], int(line[2])) if line else None, kind="host_key")
        if "Host key verification failed" in said:
            return UserError(f"The key of {host} is not known.", "Log in once with ssh itself.", kind="host_key")
        if "Permission denied" in said or "authentication failures" in said:
            if self._key_stayed_locked and not self._asked:
                advice = "Enter it when asked, or add the key to your agent with ssh-add."
                return refused(host, "your key needs a passphrase", advice)
            return self._wrong() if self._asked else refused(host, NO_KEY)
        if self._asked:  # never to be tried again unasked
            self.answers.rejected()
            return refused(host, f"ssh says: {last_words(said.encode())}")
        telling = [line for line in said.splitlines() if re.match(r"ssh: |channel \d+: open failed", line)]
        if not telling and _TURNED_AWAY.search(said):
            return TurnedAway(host)
        cause = last_words((telling[0] if telling else said).encode()).removeprefix("ssh: ")
        return unreachable(self._host, host, cause or "ssh ended without a word")

    def _wrong(self) -> UserError:
        self.answers.rejected()
        return refused(self._destination, WRONG_ANSWER if self._asked[-1][0] else "the passphrase is wrong")
