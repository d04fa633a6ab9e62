"""A host file to hand out: one host, without anything that belongs to one person."""

import re
from pathlib import Path

import tomlkit

from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Place
from remote.hosts.settings import FORMAT, Host, changed_host, find_host, hosts_file, read_hosts

_PERSONAL = ("user", "key", "known_hosts", "keyring")
# Any other setting may be executed.
_PLAIN = (
    "address", "port", "jump", "transport", "scheduler", "poll_interval", "workdir", "partition", "account", "nodes",
    "ranks_per_node", "threads", "time", "memory", "machines", *_PERSONAL,
)  # fmt: skip
_MACHINE = re.compile(r"[\w.:\[\]-]*")  # ssh puts these names into a command for this machine's shell
_WITH_USER = ("workdir", "account")  # where {user} stands for the student's name
_SECRET = re.compile(
    r"(?i)(pass(word|wd|phrase)|secret|token|api_?key)\w*\s*=\s*\S|sshpass|PRIVATE KEY|://[^/\s]+:[^/\s]+@"
)


def share_host(name: str, path: Path) -> Host:
    host = find_host(name)
    if host.is_local:
        raise UserError("The host 'local' is this machine, and cannot be handed out.", "Name one that has an address.")
    if path.resolve() == hosts_file().resolve():
        raise UserError("This is your own hosts file.", "Choose another name.", Place(str(path)))
    user = host.user or (host.address or "").rpartition("@")[0]
    shared = _impersonal(host, Place())
    if user and shared.workdir:
        folders = ("{user}" if part == user else part for part in shared.workdir.split("/"))
        shared = shared.model_copy(update={"workdir": "/".join(folders)})
    settings = shared.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    head = "# For Rankloom. Take it with: rankloom hosts take FILE\n"
    write_atomically(path, head + tomlkit.dumps({"format": FORMAT, "hosts": {name: {"address": None, **settings}}}))
    return shared


def read_shared_host(path: Path) -> Host:
    """Nothing is executed, and nothing kept."""
    hosts, where = list(read_hosts(path).values()), Place(str(path))
    if len(hosts) != 1 or hosts[0].is_local:
        advice = "Ask for the file that 'rankloom hosts share' writes."
        raise UserError("A file that is handed out holds one host, and not 'local'.", advice, where)
    return _impersonal(hosts[0], where)


def for_user(host: Host, user: str) -> Host:
    if not re.fullmatch(r"\w[\w.@\\-]{0,99}", user := user.strip()):
        raise UserError(f"'{user[:80]}' is not a user name.", "Give the name with which you log in to that machine.")
    typed = {key: value.replace("{user}", user) for key in _WITH_USER if (value := getattr(host, key))}
    if host.jump:
        typed["jump"] = ",".join(f"{user}@{hop}" for hop in host.jump.split(","))
    return changed_host(host, typed | {"user": user})


def describe_host(host: Host) -> str:
    """Every setting, for reading before it is trusted."""
    settings = host.model_dump(exclude_defaults=True, exclude={"name"})

    def lines(keys: list[str]) -> list[str]:
        texts = {key: "\n".join(value) if isinstance(value := settings[key], tuple) else str(value) for key in keys}
        return [f"  {key}: {_visible(text)}" for key, text in texts.items()]

    plain, executed = ([key for key in settings if (key not in _PLAIN) == runs] for runs in (False, True))
    warning = "It runs these on that machine, in your name:" if executed else "It runs no commands of its own."
    return "\n".join([f"The host '{_visible(host.name)}':", *lines(plain), warning, *lines(executed)])


def _visible(text: str) -> str:
    """Neither control characters nor a run of blanks can put a command out of sight."""
    lines = (re.sub(" {8,}", " " * 8, line.replace("\t", " ")) for line in text.split("\n") if line.strip())
    return "\n    ".join("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line) for line in lines)


def _impersonal(host: Host, where: Place) -> Host:
    for key, value in host.model_dump(exclude={"name", *_PLAIN}, exclude_defaults=True).items():
        if _SECRET.search(str(value)):
            advice = "Remove it: a file that is handed out never holds one."
            raise UserError(f"The '{key}' of host '{host.name}' seems to hold a secret.", advice, where)
    address, *hops = (each.rpartition("@")[2] for each in (host.address or "", *(host.jump or "").split(",")))
    if odd := next((each for each in (address, *hops) if not _MACHINE.fullmatch(each)), None):
        raise UserError(f"'{odd[:80]}' is not the name of a machine.", "Use letters, digits and . - _", where)
    return changed_host(host, dict.fromkeys(_PERSONAL, "") | {"address": address, "jump": ",".join(hops)})
