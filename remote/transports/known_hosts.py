"""Checking a host's key against OpenSSH's known_hosts files.

paramiko's own reader gives up on a whole file at one @revoked or @cert-authority line, and ignores wildcards.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from paramiko import HostKeys, PKey

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE, read_bytes
from groundwork.findings import Place
from remote.job import Observer
from remote.transports.destination import Destination


@dataclass(frozen=True)
class _Entry:
    marker: str
    kind: str
    key: str  # base64
    where: Place


class KnownHosts:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        entries = [
            entry for path in destination.known_hosts if path.is_file() for entry in _read(path, destination.known_as)
        ]
        self._trusted = [entry for entry in entries if not entry.marker]
        self._revoked = [entry for entry in entries if entry.marker == "@revoked"]
        self._certified = any(entry.marker == "@cert-authority" for entry in entries)

    def knows_algorithm(self, algorithm: str) -> bool:
        kind = "ssh-rsa" if algorithm.startswith("rsa-sha2") else algorithm
        return any(entry.kind == kind for entry in self._trusted)

    def verify(self, key: PKey, observer: Observer) -> None:
        host = self._destination
        shown = f"{key.get_name()} {key.fingerprint}"
        for entry in self._revoked:
            if entry.key == key.get_base64():
                message = f"The key of {host} ({shown}) has been revoked."
                raise UserError(message, "Tell the host's administrators.", entry.where, kind="host_key")
        if any(entry.key == key.get_base64() for entry in self._trusted):
            return
        if self._trusted:
            message = f"The key of {host} has changed to {shown}: another machine may be posing as it."
            advice = "If its administrators confirm the new key, delete this line and connect again."
            raise UserError(message, advice, self._trusted[0].where, kind="host_key")
        question = f"{host} is not a known host. Its key is\n{shown}\nTrust it, if that is the key its site publishes?"
        by_certificate = 'To trust it by its certificate, set transport = "ssh" for this host.'
        if host.only_known_hosts or not observer.confirm(question + f"\n{by_certificate}" * self._certified):
            advice = (
                "Compare it with the one that the site publishes, then accept it in the window, in a terminal "
                f"with 'rankloom doctor --on HOST', or by adding it to {host.known_hosts[0]}."
            )
            if host.only_known_hosts:
                advice = f"Your ssh config allows only known keys: add it to {host.known_hosts[0]}."
            advice += f" {by_certificate}" * self._certified
            raise UserError(f"The key of {host} ({shown}) is not known.", advice, kind="host_key")
        self._remember(key)

    def _remember(self, key: PKey) -> None:
        path, name = self._destination.known_hosts[0], self._destination.known_as
        if path == Path("none"):  # the ssh config's word for no file
            return
        name = HostKeys.hash_host(name) if self._destination.hash_name else name
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(max(0, file.tell() - 1))
                gap = "" if file.read() in (b"", b"\n") else "\n"
                file.write(f"{gap}{name} {key.get_name()} {key.get_base64()}\n".encode())
        except OSError as error:
            message = f"The host's key cannot be stored: {error.strerror}."
            raise UserError(message, "Name another file with 'known_hosts'.", Place(str(path))) from None


def _read(path: Path, name: str) -> list[_Entry]:
    entries = []
    for number, line in enumerate(read_bytes(path, 64 * MEBIBYTE).decode("utf-8-sig", "replace").split("\n"), 1):
        fields = line.split()
        marker = fields.pop(0) if fields and fields[0].startswith("@") else ""
        if len(fields) >= 3 and not fields[0].startswith("#") and _matches(fields[0], name):
            entries.append(_Entry(marker, fields[1], fields[2], Place(str(path), number)))
    return entries


def _matches(patterns: str, name: str) -> bool:
    if patterns.startswith("|1|"):
        try:
            return HostKeys.hash_host(name, patterns) == patterns
        except (ValueError, AssertionError):  # a damaged salt
            return False
    matching = [pattern for pattern in patterns.lower().split(",") if _wildcard(pattern.removeprefix("!"), name)]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def _wildcard(pattern: str, name: str) -> bool:
    return fnmatchcase(name, pattern.replace("[", "[[]"))  # brackets are literal, as in [host]:2222
