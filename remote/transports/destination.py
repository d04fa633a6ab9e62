"""Where and as whom to log in: the hosts file first, then the user's ssh config."""

import getpass
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from os.path import expanduser, expandvars
from pathlib import Path

from groundwork.errors import UserError
from remote.hosts.settings import Host
from remote.transports.base import last_words

_USUAL_KEYS = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"]
_MOST_JUMPS = 8
_JUMP = re.compile(r"(?:ssh://)?(?:(?P<user>.+)@)?(?:\[(?P<v6>.+)\]|(?P<name>[^:]+))(?::(?P<port>\d{1,5}))?")

# Without this, each ssh that a window starts on Windows would flash a console.
NO_WINDOW = 0
if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW


@dataclass(frozen=True)
class Destination:
    address: str
    port: int
    user: str
    keys: list[Path]
    key_is_named: bool  # by the hosts file, so that it must be usable
    certificates: list[Path]
    only_these_keys: bool
    agent: str | None  # its socket; "none" for no agent, None for the usual one
    methods: list[str]  # of logging in, the preferred first
    known_hosts: list[Path]  # a newly trusted key goes into the first
    known_as: str  # the host's name in those files
    hash_name: bool
    only_known_hosts: bool
    jumps: str | None
    proxy_command: str | None

    def __str__(self) -> str:
        return self.address if self.port == 22 else f"{self.address} port {self.port}"


def destination_of(host: Host) -> Destination:
    user, _, alias = (host.address or "").rpartition("@")
    destination = _configured(alias, host.user or user, host.port)
    if host.key:
        destination = replace(destination, keys=_paths([host.key]), key_is_named=True)
    if host.known_hosts:
        destination = replace(destination, known_hosts=_paths([host.known_hosts]))
    if host.jump:
        destination = replace(destination, jumps=host.jump, proxy_command=None)
    return destination


def route_to(host: Host) -> list[Destination]:
    """The jump hosts in order, and last the host. As in ssh, only the first of a list has jump hosts of its own."""
    route = [destination_of(host)]
    while route[0].jumps and len(route) <= _MOST_JUMPS:
        route[:0] = [_jump_host(name) for name in route[0].jumps.split(",")[: _MOST_JUMPS + 1]]
    if len(route) > _MOST_JUMPS + 1 or route[0].jumps:
        message = f"The way to host '{host.name}' has more than {_MOST_JUMPS} jump hosts."
        raise UserError(message, "Look in your ssh config for a ProxyJump that also applies to the jump host itself.")
    return route


def _jump_host(name: str) -> Destination:
    found = _JUMP.fullmatch(name)
    if not found or int(found["port"] or 0) > 65535:
        raise UserError(f"'{name}' is not a jump host.", "Write it as user@name:port; user and port may be left out.")
    return _configured(found["v6"] or found["name"], found["user"], int(found["port"] or 0))


def _configured(alias: str, user: str | None, port: int | None) -> Destination:
    config = _ssh_config(alias, user, port)

    def one(option: str, otherwise: str = "") -> str:
        return config.get(option, [otherwise])[0]

    address, port, user = one("hostname", alias), port or int(one("port", "22")), user or one("user")
    user = user or getpass.getuser()
    tokens = {"%": "%", "d": str(Path.home()), "h": address, "n": alias, "p": str(port), "r": user}

    def expanded(text: str) -> str:
        return re.sub("%(.)", lambda token: getpass.getuser() if token[1] == "u" else tokens.get(token[1], ""), text)

    def unless_none(option: str) -> str | None:
        return None if one(option, "none") == "none" else expanded(one(option))

    agent = one("identityagent", "SSH_AUTH_SOCK")
    known_hosts = f"{one('userknownhostsfile', '~/.ssh/known_hosts')} {one('globalknownhostsfile')}"
    return Destination(
        address,
        port,
        user,
        keys=_paths([expandvars(expanded(name)) for name in config.get("identityfile", _USUAL_KEYS)]),
        key_is_named=False,
        certificates=_paths([expandvars(expanded(name)) for name in config.get("certificatefile", [])]),
        only_these_keys=one("identitiesonly") == "yes",
        agent=None if agent == "SSH_AUTH_SOCK" else str(_paths([expandvars(expanded(agent))])[0]),
        methods=one("preferredauthentications", "publickey,keyboard-interactive,password").split(","),
        known_hosts=_paths(_split_paths(known_hosts)),
        known_as=one("hostkeyalias", address if port == 22 else f"[{address}]:{port}").lower(),
        hash_name=one("hashknownhosts") == "yes",
        only_known_hosts=one("stricthostkeychecking") in ("true", "yes"),
        jumps=unless_none("proxyjump"),
        proxy_command=unless_none("proxycommand"),
    )


def _paths(names: list[str]) -> list[Path]:
    names = [name.replace("__PROGRAMDATA__", expandvars("${PROGRAMDATA}")) for name in names]  # ssh on Windows
    return [Path(expanduser(name)) for name in names]  # noqa: PTH111 (Path.expanduser raises on an unknown ~user)


def _split_paths(listed: str) -> list[str]:
    """ssh -G separates full paths by spaces, and does not quote those that hold one."""
    return re.split(r" (?=[/~]|[A-Za-z]:|__PROGRAMDATA__)", listed.strip())


def _ssh_config(alias: str, user: str | None, port: int | None) -> dict[str, list[str]]:
    """OpenSSH reads its own config: paramiko's reader ignores Include and misreads Match."""
    ssh = shutil.which("ssh")
    if not ssh:
        return _config_without_ssh(alias)
    command = [ssh, "-G", *(["-l", user] if user else []), *(["-p", str(port)] if port else []), "--", alias]
    answer = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, check=False, creationflags=NO_WINDOW
    )
    if answer.returncode:
        message = f"ssh cannot tell how to reach '{alias}': {last_words(answer.stderr)}."
        raise UserError(message, "Check the host's address and your ssh config.")
    config: dict[str, list[str]] = {}
    for line in answer.stdout.decode(errors="replace").splitlines():
        option, _, value = line.partition(" ")
        config.setdefault(option, []).append(value)
    return config


def _config_without_ssh(alias: str) -> dict[str, list[str]]:
    import paramiko

    path = Path.home() / ".ssh" / "config"
    if not path.is_file():
        return {}
    try:
        found = paramiko.SSHConfig.from_text(path.read_text("utf-8-sig", "replace")).lookup(alias)
    except (paramiko.SSHException, OSError) as error:
        raise UserError(f"{path} cannot be read: {error}.", "Mend it, or install OpenSSH's client.") from None
    return {option: value if isinstance(value, list) else [value] for option, value in found.items() if value}
