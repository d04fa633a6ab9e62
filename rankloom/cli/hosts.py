"""Commands about the machines that run jobs."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from rankloom.cli.options import ChangesOption, HostOption, JsonOption, RanksOption, given_changes
from rankloom.cli.running import TimeoutOption
from rankloom.cli.streams import Exit, say, show

if TYPE_CHECKING:
    from remote.hosts.doctor import Check

app = typer.Typer(rich_markup_mode=None)
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The name that --on takes.")]


@app.callback(invoke_without_command=True)
def _start(context: typer.Context) -> None:
    """List, add and remove the machines that run jobs."""
    if not context.invoked_subcommand:
        list_hosts()


@app.command("list")
def list_hosts(as_json: JsonOption = False) -> None:
    """Show each host, its address and its scheduler."""
    from remote.hosts.settings import hosts_file, load_hosts

    hosts = load_hosts().values()
    if as_json:
        listed = [host.model_dump(include={"name", "address", "scheduler"}) for host in hosts]
        return show(json.dumps({"hosts": listed}, indent=2))
    rows = [(host.name, host.address or "this machine", host.scheduler or "") for host in hosts]
    names, addresses = (max(len(row[column]) for row in rows) for column in (0, 1))
    for name, address, scheduler in rows:
        show(f"{name:<{names}}  {address:<{addresses}}  {scheduler}".rstrip())
    return say(f"The hosts file is {hosts_file()}")


@app.command()
def add(
    name: NameArgument,
    address: Annotated[
        str,
        typer.Argument(
            metavar="[ADDRESS]",
            help="[USER@]HOST, or an alias from your ssh config. None for a cc and a runner on this machine.",
        ),
    ] = "",
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any setting of the hosts file, such as modules=openmpi."),
    ] = None,
    no_test: Annotated[bool, typer.Option("--no-test", help="Add it as it is, without logging in.")] = False,
) -> None:
    """Log in, find the scheduler, compilers and MPI, prove them with a two-rank job, and keep the host."""
    from rankloom.cli.terminal import Terminal
    from remote.hosts.adding import survey
    from remote.hosts.editing import add_host, check_new_name
    from remote.hosts.settings import Host, changed_host, hosts_file

    check_new_name(name)
    new = changed_host(Host(name=name), {**given_changes(changes), "address": address})
    if not no_test:
        terminal = Terminal()
        found = terminal.attend(lambda: survey(new, terminal, terminal.progress, prove=True))
        terminal.progress.raise_if_cancelled()
        _show_checks(found.checks)
        if found.partitions:
            say(f"Its partitions are {', '.join(found.partitions)}.")
        if not found.ok:
            say("The host was not added. Change its settings with --set, or add it anyway with --no-test.")
            raise typer.Exit(Exit.FAILED)
        new = found.host
    add_host(new)
    say(f"Added '{name}' to {hosts_file()}")


@app.command()
def remove(name: NameArgument) -> None:
    """Take a host out of the hosts file. Nothing on the host is touched."""
    from remote.hosts.editing import remove_host

    remove_host(name)
    say(f"Removed '{name}'.")


@app.command()
def script(
    name: NameArgument, ranks: RanksOption, changes: ChangesOption = None, timeout: TimeoutOption = None
) -> None:
    """Print the job script that a run would send, and send nothing."""
    from rankloom.cli.terminal import Terminal
    from remote.hosts.settings import find_host
    from remote.previewing import preview_script

    host, terminal = find_host(name, given_changes(changes)), Terminal()
    show(terminal.attend(lambda: preview_script(host, ranks, timeout, terminal, terminal.progress)).rstrip())


def doctor(host_name: HostOption = "local", changes: ChangesOption = None) -> None:
    """Check that a host can run and trace programs."""
    from rankloom.cli.terminal import Terminal
    from remote.hosts.doctor import examine
    from remote.hosts.settings import find_host

    host, terminal = find_host(host_name, given_changes(changes)), Terminal()
    checks = terminal.attend(lambda: examine(host, terminal, terminal.progress))
    terminal.progress.raise_if_cancelled()
    _show_checks(checks)
    if not all(check.ok for check in checks):
        raise typer.Exit(Exit.FAILED)


def _show_checks(checks: list["Check"]) -> None:
    width = max(len(check.name) for check in checks)
    for check in checks:
        show(f"{'ok' if check.ok else 'FAILED':<8}{check.name:<{width}}  {check.detail} {check.advice}".rstrip())
