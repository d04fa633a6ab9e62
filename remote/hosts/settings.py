"""The machines that can run jobs, as the user's hosts file describes them."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_config_path
from pydantic import Field, StringConstraints, ValidationError

from groundwork.errors import UserError, did_you_mean
from groundwork.files import check_format, read_text
from groundwork.findings import Place
from remote.hosts.resources import EXPECTED, Line, Resources

FORMAT = 1
LOCAL = "local"

Word = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\s\x00-]+[^\s\x00]*$")]

_EXPECTED = EXPECTED | {
    "poll_interval": "a number of seconds from 0 to 3600",
    "address": "a host name in quotes, with no spaces",
    "user": "a login name in quotes, with no spaces",
    "jump": 'jump hosts as "user@name:port", with commas and no spaces between them',
    "transport": '"paramiko" or "ssh"',
    "keyring": "true or false",
    "port": "a whole number from 1 to 65535",
    "scheduler": '"none", "slurm", "pbs" or "sge"',
    "setup": "shell commands in quotes",
    **dict.fromkeys(("cc", "cxx", "runner"), "a command with its options in quotes, on one line"),
}
_LOGIN_KEYS = ("address", "port", "user", "key", "known_hosts", "jump", "transport", "keyring")


class Host(Resources):
    """One table of the hosts file. What is left out is None, and is found out when the host is used."""

    name: str
    address: Word | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    user: Word | None = None
    key: Line | None = None
    known_hosts: Line | None = None
    jump: Word | None = None
    transport: Literal["paramiko", "ssh"] | None = None
    keyring: bool | None = None
    scheduler: Literal["none", "slurm", "pbs", "sge"] | None = None
    poll_interval: Annotated[float, Field(ge=0, le=3600)] | None = None
    workdir: Line | None = None
    setup: Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")] = ""
    python: Line | None = None
    mpicc: Line | None = None
    mpicxx: Line | None = None
    mpifort: Line | None = None
    mpiexec: Line | None = None
    cc: Line | None = None
    cxx: Line | None = None
    runner: Line | None = None

    @property
    def is_target(self) -> bool:
        """Whether it is set up for programs without MPI."""
        return bool(self.cc or self.cxx or self.runner)

    @property
    def lacks_address(self) -> bool:
        """A cross-compiler and its runner may be on this machine."""
        logs_in = any(getattr(self, key) is not None for key in _LOGIN_KEYS)
        return self.name != LOCAL and not self.address and (logs_in or not self.is_target)

    @property
    def is_local(self) -> bool:
        return self.address is None

    @property
    def has_queue(self) -> bool:
        """Known only once the scheduler is named or detected."""
        return self.scheduler not in (None, "none")

    @property
    def has_nodes(self) -> bool:
        """Whether ranks may run on other machines than the one that we log in to."""
        return self.has_queue or bool(self.machines)

    @property
    def label(self) -> str:
        """How a sentence names this host."""
        return "this machine" if self.is_local else f"host '{self.name}'"


def hosts_file() -> Path:
    named = os.environ.get("RANKLOOM_HOSTS")
    return Path(named).expanduser() if named else user_config_path("rankloom", appauthor=False) / "hosts.toml"


def load_hosts() -> dict[str, Host]:
    """Every host by name, with "local" first."""
    hosts = {LOCAL: Host(name=LOCAL)}
    path = hosts_file()
    if path.exists():
        hosts.update(read_hosts(path))
    return hosts


def read_hosts(path: Path) -> dict[str, Host]:
    return _HostsFile(path).hosts()


def find_host(name: str, changes: Mapping[str, str] | None = None) -> Host:
    """`changes` are what one run asks for instead of the host's own settings."""
    hosts = load_hosts()
    if name not in hosts:
        otherwise = f"Choose one of {', '.join(hosts)}, or add a table [hosts.{name}] to {hosts_file()}."
        raise UserError(f"There is no host named '{name}'.", did_you_mean(name, hosts, otherwise))
    return changed_host(hosts[name], changes, Resources.model_fields) if changes else hosts[name]


def changed_host(host: Host, typed: Mapping[str, str], allowed: Iterable[str] = Host.model_fields) -> Host:
    """The host with settings as people type them. A blank one is left out."""
    known, settings = [key for key in allowed if key != "name"], host.model_dump(exclude_defaults=True)
    for given, text in typed.items():
        if (key := given.replace("-", "_")) not in known:
            advice = did_you_mean(key.lower(), known, f"The settings are {', '.join(known)}.")
            raise UserError(f"'{given}' cannot be set here.", advice)
        settings.pop(key, None)
        if text.strip():
            settings[key] = text
    if Host.model_construct(**settings).lacks_address:
        raise UserError("The host has no address.", "Give its name on the network, or an alias from your ssh config.")
    try:
        return Host.model_validate(settings, strict=False)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        advice = f"Write {_EXPECTED.get(key, 'one path').replace(' in quotes', '')}."
        raise UserError(f"'{str(settings[key])[:80]}' is not valid for '{key}'.", advice) from None


class _HostsFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path)

    def hosts(self) -> dict[str, Host]:
        document = self._parse()
        check_format(document.pop("format", FORMAT), FORMAT, "hosts file", self._place("format"))
        tables = document.pop("hosts", {})
        if document or not isinstance(tables, dict):
            stray = next(iter(document), "hosts")
            raise UserError(f"'{stray}' is not a host.", "Begin each host with [hosts.NAME].", self._place(stray))
        return {name: self._host(name, table) for name, table in tables.items()}

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise UserError("The brackets are nested too deeply.", "Remove them.", Place(str(self._path))) from None
        except ValueError as error:
            cause, _, position = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", position)
            where = Place(str(self._path), int(line[1]) if line else len(self._text.splitlines()))
            advice = "Write each setting once, as key = \"text\"; put a path with backslashes in 'single quotes'."
            raise UserError(f"This is not valid TOML: {cause}.", advice, where) from None

    def _host(self, name: str, table: object) -> Host:
        if not isinstance(table, dict):
            raise UserError(f"'{name}' is not a host.", "Begin each host with [hosts.NAME].", self._place(name))
        known = [key for key in Host.model_fields if key != "name"]
        for key in table:
            where = self._place(name, key)
            if key in ("password", "passphrase"):
                raise UserError("The hosts file never holds a secret.", "Remove it: you are asked when needed.", where)
            if key not in known:
                advice = did_you_mean(key.lower(), known, f"The settings are {', '.join(known)}.")
                raise UserError(f"Host '{name}' has an unknown setting '{key}'.", advice, where)
            if name == LOCAL and key in _LOGIN_KEYS:
                message = f"The host 'local' is this machine, so it takes no '{key}'."
                raise UserError(message, "Give a remote host another name.", where)
        if Host.model_construct(name=name, **table).lacks_address:
            raise UserError(f"Host '{name}' has no address.", 'Add address = "its.host.name".', self._place(name))
        try:
            return Host(name=name, **table)
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            advice = f"Write {_EXPECTED.get(key, 'one path in quotes')}."
            raise UserError(f"The '{key}' of host '{name}' is not valid.", advice, self._place(name, key)) from None

    def _place(self, *keys: str) -> Place:
        """Where the last of these nested keys is written. tomllib keeps no positions."""
        position = 0
        for key in keys:
            written = re.compile(rf"""^[^#=\n]*?(?<![\w-]){re.escape(key)}["']?[ \t]*[\].=]""", re.MULTILINE)
            if found := written.search(self._text, position):
                position = found.start()
        return Place(str(self._path), self._text.count("\n", 0, position) + 1)
