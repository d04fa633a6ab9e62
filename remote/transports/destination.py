"""Where and as whom to log in: the hosts file first, then the user's ssh config."""

import getpass
import re
import shutil
import subprocess
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path

from groundwork.errors import UserError
from remote.hosts import Host
from remote.transports.base import last_words

_USUAL_KEYS = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"]


@dataclass(frozen=True)
class Destination:
    address: str
    port: int
    user: str
    keys: list[Path]
    known_hosts: list[Path]  # a newly trusted key goes into the first
    known_as: str  # the host's name in those files

    def __str__(self) -> str:
        return self.address if self.port == 22 else f"{self.address} port {self.port}"


def destination_of(host: Host) -> Destination:
    user, _, alias = (host.address or "").rpartition("@")
    config = _ssh_config(alias)
    if any(config.get(option, ["none"]) != ["none"] for option in ("proxyjump", "proxycommand")):
        message = f"Your ssh config reaches '{alias}' through a jump host, which this Rankloom cannot do."
        raise UserError(message, "Forward a local port to it with 'ssh -L', and name that as the host.")

    def configured(option: str, otherwise: str) -> str:
        return config.get(option, [otherwise])[0]

    address = configured("hostname", alias)
    port = host.port or int(configured("port", "22"))
    keys = [host.key] if host.key else config.get("identityfile", _USUAL_KEYS)
    known_hosts = f"{configured('userknownhostsfile', '~/.ssh/known_hosts')} {configured('globalknownhostsfile', '')}"
    return Destination(
        address,
        port,
        host.user or user or configured("user", "") or getpass.getuser(),
        _paths(keys),
        _paths([host.known_hosts] if host.known_hosts else _split_paths(known_hosts)),
        configured("hostkeyalias", address if port == 22 else f"[{address}]:{port}").lower(),
    )


def _paths(names: list[str]) -> list[Path]:
    return [Path(expanduser(name)) for name in names]  # noqa: PTH111 (Path.expanduser raises on an unknown ~user)


def _split_paths(listed: str) -> list[str]:
    """ssh -G separates full paths by spaces, and does not quote those that hold one."""
    return re.split(r" (?=[/~]|[A-Za-z]:|__PROGRAMDATA__)", listed.strip())


def _ssh_config(alias: str) -> dict[str, list[str]]:
    """OpenSSH reads its own config: paramiko's reader ignores Include and misreads Match."""
    ssh = shutil.which("ssh")
    if not ssh:
        return {}
    answer = subprocess.run([ssh, "-G", "--", alias], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if answer.returncode:
        message = f"ssh cannot tell how to reach '{alias}': {last_words(answer.stderr)}."
        raise UserError(message, "Check the host's address and your ssh config.")
    config: dict[str, list[str]] = {}
    for line in answer.stdout.decode(errors="replace").splitlines():
        option, _, value = line.partition(" ")
        config.setdefault(option, []).append(value)
    return config
