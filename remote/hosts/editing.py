"""Adding hosts to the hosts file, and removing them. Its comments and layout stay."""

import re
import uuid

import tomlkit
from tomlkit.items import InlineTable, Table

from groundwork.errors import UserError
from groundwork.files import read_text, write_atomically
from remote.hosts.settings import FORMAT, LOCAL, Host, find_host, hosts_file, load_hosts


def check_new_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,62}(?<! )", name):
        raise UserError(f"'{name}' is no name for a host.", "Use letters, digits, spaces and . - _")
    if name in load_hosts():
        raise UserError(f"There is a host named '{name}' already.", "Choose another name, or remove that one first.")


def add_host(host: Host) -> None:
    check_new_name(host.name)
    document = _read()
    settings = host.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    settings = dict(sorted(settings.items(), key=lambda setting: setting[0] != "address"))
    if isinstance(hosts := document.get("hosts"), InlineTable):
        hosts[host.name] = settings
        _write(document.as_string())
    else:
        _write(f"{document.as_string().rstrip()}\n\n{tomlkit.dumps({'hosts': {host.name: settings}})}")


def remove_host(name: str) -> None:
    if find_host(name).name == LOCAL:
        raise UserError("The host 'local' is this machine, and cannot be removed.")
    document, mark = _read(), uuid.uuid4().hex
    hosts = document.get("hosts", {})
    table = hosts[name]
    if isinstance(table, Table) and not table.is_super_table():
        # The comments that stand above the next host count as part of this table, so only its lines go.
        for key in list(table):
            del table[key]
        table.comment(mark)
    else:
        del hosts[name]
    _write(re.sub(f"(?m)^.*{mark}.*\n?", "", document.as_string()))


def _read() -> tomlkit.TOMLDocument:
    path = hosts_file()
    text = read_text(path).replace("\r\n", "\n") if path.exists() else f"format = {FORMAT}\n"
    return tomlkit.parse(text)


def _write(text: str) -> None:
    path = hosts_file()
    from_windows = path.exists() and b"\r" in path.read_bytes()
    write_atomically(path, (text.replace("\n", "\r\n") if from_windows else text).encode())
