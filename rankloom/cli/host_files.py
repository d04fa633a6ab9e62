"""Handing a host to a class: `rankloom hosts share` and `rankloom hosts take`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from rankloom.cli.streams import say, show


def share(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of your hosts.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The file to hand out, NAME.toml.")],
) -> None:
    """Write a host to a file for others, without your user name and your key."""
    from remote.hosts.sharing import describe_host, share_host

    show(describe_host(share_host(name, output)))
    say(f"Wrote {output}. See that it holds no secret, and no alias from your own ssh config.")


def take(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from 'rankloom hosts share'.")],
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your user name there; asked for by default.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Take it without being asked.")] = False,
) -> None:
    """Add a host that was handed out. What it will run is shown first."""
    from remote.hosts.editing import add_host, check_new_name
    from remote.hosts.settings import hosts_file
    from remote.hosts.sharing import describe_host, for_user, read_shared_host

    host = read_shared_host(file)
    check_new_name(host.name)
    show(describe_host(host))
    if not (user and yes) and not (sys.stdin and sys.stdin.isatty()):
        raise UserError("The host was not added.", "If you trust these settings, repeat this with --user NAME --yes.")
    if not user:  # an answer after reading is consent enough
        user = _ask("To take it, type your user name there:")
    elif not yes and _ask("Take it? [yes/no]").lower() not in ("y", "yes"):
        user = ""
    if not user:
        raise UserError("The host was not added.")
    add_host(for_user(host, user))
    say(f"Added '{host.name}' to {hosts_file()}. Try it with: rankloom doctor --on '{host.name}'")


def _ask(question: str) -> str:
    say(question, end=" ")
    return sys.stdin.readline().strip()
