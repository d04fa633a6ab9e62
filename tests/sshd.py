"""A real OpenSSH server on loopback, for root and for ordinary users.

It has one account of its own, given to it through nss_wrapper: the user id of whoever runs the tests, under another
name, home folder and password. Nothing of the machine's accounts or of the user's ~/.ssh is used or changed.
"""

import json
import os
import secrets
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bcrypt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.hotp import HOTP

from tests.support import need, quick_profile

USER = "tester"
_TOKEN = secrets.token_bytes(20)
_ROOTS = (Path("/"), Path(sys.prefix) / "system")  # scripts/test unpacks what the machine lacks into the second


@dataclass(frozen=True)
class Sshd:
    folder: Path
    port: int
    password: str

    @property
    def home(self):
        return self.folder / "home"

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def settings(self, **changes):
        """A table of the hosts file for this server. A change to None leaves that setting out."""
        settings = {
            "address": "127.0.0.1",
            "port": self.port,
            "user": USER,
            "key": str(self.folder / "user_key"),
            "known_hosts": str(self.folder / "known_hosts"),
            "python": sys.executable,
        } | changes
        return {key: value for key, value in settings.items() if value is not None}

    def code(self):
        """The one-time code that is due."""
        used = (self.folder / "oath").read_text().split()[4:5]
        return HOTP(_TOKEN, 6, SHA1()).generate(int(used[0]) + 1 if used else 0).decode()

    def authorize(self, public_key):
        with (self.folder / "authorized_keys").open("a") as file:
            file.write(public_key + "\n")


def hosts_toml(name, settings):
    return f"[hosts.{name}]\n" + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in settings.items())


def make_key(path, passphrase=None):
    """Write a new private key, and return the public one."""
    key = Ed25519PrivateKey.generate()
    lock = serialization.NoEncryption()
    if passphrase:
        lock = serialization.PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(passphrase.encode())
    path.touch(mode=0o600)
    path.write_bytes(key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, lock))
    return key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


@contextmanager
def running_sshd(folder, *options, shell="/bin/bash", pam=None):
    """`options` are lines of sshd_config, which take the place of ours. `pam` lists "password" and "code" steps."""
    program, wrapper = _find("usr/sbin/sshd"), _find("usr/lib/*/libnss_wrapper.so")
    if not (program and wrapper):
        need("openssh-server and libnss-wrapper (scripts/test fetches them)")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # where a root sshd confines itself

    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Sshd(folder, free.getsockname()[1], secrets.token_hex(16))
    server.home.mkdir(parents=True)
    server.authorize(make_key(folder / "user_key"))
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {make_key(folder / 'host_key')}\n")
    if pam:
        options = (*options, "UsePAM yes", "KbdInteractiveAuthentication yes")
    (folder / "sshd_config").write_text("\n".join([*options, *_config(server)]) + "\n")
    environment = _private_account(server, shell) | {"LD_PRELOAD": wrapper.name}  # its path may hold spaces
    environment["LD_LIBRARY_PATH"] = ":".join(map(str, [*_ROOTS[1].glob("**/lib/*-linux-*"), wrapper.parent]))
    command = [program, "-D", "-f", folder / "sshd_config", "-E", folder / "log"]
    if pam:
        command = _with_private_pam(server, pam) + command
    (folder / "log").touch()
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 20
            while "Server listening" not in server.log:
                assert process.poll() is None and time.monotonic() < deadline, f"sshd did not start: {server.log}"
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()


def _find(pattern):
    return next((path for root in _ROOTS for path in root.glob(pattern)), None)


def _config(server):
    yield f"ListenAddress 127.0.0.1:{server.port}"
    yield f'HostKey "{server.folder}/host_key"'
    yield f'AuthorizedKeysFile "{server.folder}/authorized_keys"'
    yield from (f"AllowUsers {USER}", "PermitRootLogin yes", "StrictModes no", "UsePAM no", "PidFile none")
    yield "KexAlgorithms curve25519-sha256@libssh.org"  # the default takes ten times as long
    yield from ("PasswordAuthentication yes", "KbdInteractiveAuthentication no")
    # From 9.8 on sshd is several programs, and it shuts out an address whose logins have failed.
    if session := _find("usr/lib/openssh/sshd-session"):
        yield from (f'SshdSessionPath "{session}"', "PerSourcePenalties no")
    if auth := _find("usr/lib/openssh/sshd-auth"):
        yield f'SshdAuthPath "{auth}"'


def _private_account(server, shell):
    hashed = bcrypt.hashpw(server.password.encode(), bcrypt.gensalt(4)).decode()
    (server.folder / "passwd").write_text(
        f"{USER}:{hashed}:{os.getuid()}:{os.getgid()}::{server.home}:{shell}\nsshd:*:65534:65534::/run/sshd:/bin/false\n"
    )
    (server.folder / "group").write_text(f"{USER}:x:{os.getgid()}:\n")
    # The account finds the same compiler and MPI as the tests, even where those are not the machine's own.
    shared = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
    exports = [f"export {name}={shlex.quote(os.environ[name])}\n" for name in shared if name in os.environ]
    (server.home / ".profile").write_text("".join(exports) + quick_profile())
    return {"NSS_WRAPPER_PASSWD": str(server.folder / "passwd"), "NSS_WRAPPER_GROUP": str(server.folder / "group")}


def _with_private_pam(server, steps):
    """The start of a command that sees accounts and PAM rules of its own, in a mount namespace."""
    folder, oath = server.folder, _find("usr/lib/*/security/pam_oath.so") or _find("lib/*/security/pam_oath.so")
    unshare = ["unshare", "--mount", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]
    if not oath or subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        need("libpam-oath (scripts/test fetches it) and mount namespaces")
    (folder / "pam_oath.so").symlink_to(oath)  # its path may hold spaces
    (folder / "oath").write_text(f"HOTP {USER} - {_TOKEN.hex()}\n")
    (folder / "notice").write_text("Have your token ready.")
    rules = {
        "password": "auth requisite pam_unix.so nodelay",
        "code": f"auth optional pam_echo.so file={folder}/notice\n"
        f"auth requisite {folder}/pam_oath.so usersfile={folder}/oath window=1",
    }
    (folder / "pam.d").mkdir()
    permits = [f"{stage} required pam_permit.so" for stage in ("auth", "account", "session")]
    (folder / "pam.d/sshd").write_text("\n".join([*(rules[step] for step in steps), *permits]) + "\n")
    (folder / "shadow").write_text(f"{USER}:*:::::::\n")
    mounts = 'for name in passwd shadow pam.d; do mount --bind "$0/$name" "/etc/$name" || exit; done; exec "$@"'
    return [*unshare, "sh", "-c", mounts, folder]
