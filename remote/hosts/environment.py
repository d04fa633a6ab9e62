"""Entering a host's environment: its login scripts, its `setup` and its modules."""

import shlex

from remote.hosts.settings import Host

_SETUP_FAILED = 97
LOGIN_SHELL = '"$(command -v bash || echo /bin/sh)"'


def setup_steps(host: Host) -> list[str]:
    """Shell lines that end the shell if they fail."""
    steps = [f"eval {shlex.quote(host.setup)}"] if host.setup else []
    if host.modules:
        steps.append(shlex.join(["module", "load", *host.modules]))
    return [f"{step} || exit {_SETUP_FAILED}" for step in steps]


def needs_login_shell(host: Host) -> bool:
    """Sites often define `module` in login shells only."""
    return not host.is_local or bool(host.modules)


def in_environment(host: Host, script: str) -> str:
    """A command that becomes `script`, run in that environment. What is printed on the way goes to stderr."""
    command = f"exec /bin/sh -c {shlex.quote(script)}"
    steps, login = setup_steps(host), needs_login_shell(host)
    if not steps and not login:
        return command
    setup = "\n".join([*steps, f"{command} >&7 7>&-"])
    return f"exec {LOGIN_SHELL} {'-l' * login} -c {shlex.quote(setup)} 7>&1 >&2 </dev/null"
