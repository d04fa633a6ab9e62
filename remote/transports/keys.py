"""The user's keys and certificates, in the order in which they are offered."""

import base64
import copy
import socket
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from paramiko.agent import AgentSSH
from paramiko.pkey import PublicBlob, UnknownKeyType

from groundwork.errors import UserError
from groundwork.findings import Place
from remote.hosts.settings import hosts_file
from remote.transports.answers import Answers, NoAnswer
from remote.transports.destination import Destination

_UNUSABLE_KEY = (OSError, ValueError, UnsupportedAlgorithm, paramiko.SSHException, UnknownKeyType)


def keys_for(destination: Destination, answers: Answers) -> Generator[paramiko.PKey, None, None]:
    """The key that the host names, the agent's, the usual files, and last those that need a passphrase."""
    locked: list[Path] = []
    if destination.key_is_named:
        yield from _open_keys(destination, locked)
    held = []
    with suppress(paramiko.SSHException, OSError), closing(_agent(destination.agent)) as agent:
        wanted = [_public(path) for path in destination.keys]
        # Servers hang up after a few keys, so those that are meant for this one come first.
        for key in sorted(agent.get_keys(), key=lambda key: key.asbytes() not in wanted):
            if key.asbytes() in wanted or not destination.only_these_keys:
                held.append(key.asbytes())
                yield _from_agent(key)
    if not destination.key_is_named:
        yield from _open_keys(destination, locked)
    for path in locked:
        if _public(path) not in held:
            yield from _unlocked(path, destination, answers)


class _AgentAt(AgentSSH):
    def __init__(self, path: str) -> None:
        super().__init__()
        if sys.platform != "win32" and path != "none":
            wire = socket.socket(socket.AF_UNIX)
            try:
                wire.connect(path)
                cast(Any, self)._connect(wire)
            except BaseException:
                wire.close()
                raise

    def close(self) -> None:
        cast(Any, self)._close()


def _agent(path: str | None) -> paramiko.Agent | _AgentAt:
    return paramiko.Agent() if path is None else _AgentAt(path)


def _from_agent(key: paramiko.AgentKey) -> paramiko.PKey:
    certified: paramiko.PKey = key
    certified.public_blob = PublicBlob(key.name, key.blob) if "-cert-" in key.name else None
    return certified


def _open_keys(destination: Destination, locked: list[Path]) -> Iterator[paramiko.PKey]:
    for path in destination.keys:
        try:
            yield from _with_certificates(_load(path, None), destination)
        except (TypeError, paramiko.PasswordRequiredException):  # TypeError is cryptography's word for it
            locked.append(path)
        except _UNUSABLE_KEY as error:
            if destination.key_is_named:
                cause = error.strerror if isinstance(error, OSError) else "it is not an OpenSSH or PEM private key"
                advice = (
                    f"Set 'key' in {hosts_file()} to your private key, the file without .pub. "
                    'A hardware key needs transport = "ssh".'
                )
                raise UserError(f"The key cannot be read: {cause}.", advice, Place(str(path)), kind="login") from None


def _unlocked(path: Path, destination: Destination, answers: Answers) -> Iterator[paramiko.PKey]:
    passphrase = ""
    with suppress(NoAnswer):
        passphrase = answers.get(f"Passphrase of the key {path}:", for_key=True)
    if passphrase:
        try:
            key = _load(path, passphrase)
        except _UNUSABLE_KEY:
            answers.rejected()
            raise UserError("The passphrase is wrong.", "Try again.", Place(str(path)), kind="login") from None
        yield from _with_certificates(key, destination)
    elif destination.key_is_named:
        advice = "Enter it when asked, or add the key to your agent with ssh-add."
        raise UserError("This key needs a passphrase.", advice, Place(str(path)), kind="login")


def _with_certificates(key: paramiko.PKey, destination: Destination) -> Iterator[paramiko.PKey]:
    """Last comes the bare key, which may be let in where a certificate has expired."""
    beside = key.public_blob
    for certificate in filter(None, [*map(_read_public, destination.certificates), beside]):
        if key.asbytes()[-32:] in certificate.key_blob:  # the end of the key's own number
            certified = copy.copy(key)
            certified.public_blob = certificate
            yield certified
    key.public_blob = None
    yield key


def _read_public(path: Path) -> PublicBlob | None:
    with suppress(OSError, ValueError):
        return PublicBlob.from_file(str(path))
    return None


def _public(path: Path) -> bytes | None:
    """The public half of a key, which OpenSSH's format leaves readable even under a passphrase."""
    if blob := _read_public(path if path.suffix == ".pub" else Path(f"{path}.pub")):
        return blob.key_blob
    with suppress(OSError, ValueError, IndexError):
        magic, _, rest = base64.b64decode(path.read_bytes().split(b"-----")[2]).partition(b"\0")
        if magic == b"openssh-key-v1":
            fields = paramiko.Message(rest)
            _cipher, _derivation, _salt, _count = (*(fields.get_binary() for _ in range(3)), fields.get_int())
            return fields.get_binary()
    return None


def _load(path: Path, passphrase: str | None) -> paramiko.PKey:
    # Annotated as str, but handed on to cryptography, which takes only bytes.
    return paramiko.PKey.from_path(path, cast(Any, passphrase and passphrase.encode()))
