"""Commands for jobs that were left running, or whose connection was lost."""

import json
import math
from typing import Annotated

import typer

from groundwork.errors import UserError
from rankloom.cli.options import JsonOption
from rankloom.cli.running import attend
from rankloom.cli.streams import say, show

app = typer.Typer(rich_markup_mode=None)

JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="Its id from the list, or its run folder.")]
OnlyOption = Annotated[str | None, typer.Option("--on", metavar="HOST", help="Only the jobs of this host.")]


@app.callback(invoke_without_command=True)
def _jobs(context: typer.Context, host: OnlyOption = None, as_json: JsonOption = False) -> None:
    """List the jobs that have not been collected; collect, cancel or clean them."""
    if not context.invoked_subcommand:
        list_(host, as_json)


@app.command("list")
def list_(host: OnlyOption = None, as_json: JsonOption = False) -> None:
    """List the jobs that have not been collected, with their state and why they wait."""
    from ide.workflows.jobs.open_jobs import list_jobs
    from rankloom.cli.terminal import Terminal
    from remote.hosts.settings import find_host

    only, terminal = host and find_host(host).name, Terminal()
    jobs = terminal.attend(lambda: list_jobs(terminal, terminal.progress, only))
    if as_json:
        return show(json.dumps({"jobs": [job.as_json() for job in jobs]}, indent=2))
    if not jobs:
        return say("There is no job to be collected.")
    rows = [("JOB", "NAME", "HOST", "RANKS", "STARTED", "STATE"), *(job.cells() for job in jobs)]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for row in rows:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    return None


@app.command()
def collect(
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="Its id, or its run folder. By default all that have ended.")
    ] = None,
) -> None:
    """Follow a job to its end and collect it, as 'rankloom run' would have. Ctrl+C leaves it running."""
    from functools import partial

    from ide.workflows.jobs.open_jobs import collect_job, find_job, list_jobs
    from rankloom.cli.streams import Exit, tell
    from rankloom.cli.terminal import Terminal

    if job is not None:
        return attend(partial(collect_job, find_job(job)), owns_job=False)
    terminal, worst = Terminal(), 0
    listed = terminal.attend(lambda: list_jobs(terminal, terminal.progress))
    if not listed:
        say("There is no job to be collected.")
    for each in listed:
        if each.state != "ended":
            say(f"Job {each.job.record.handle} is left as it is: {each.standing}.")
            continue
        try:
            attend(partial(collect_job, each.job), owns_job=False)
        except UserError as error:
            tell(error.findings)
            worst = Exit.BAD_INPUT
        except typer.Exit as ended:
            if ended.exit_code != Exit.FAILED:
                raise
            worst = max(worst, Exit.FAILED)
    raise typer.Exit(worst)


@app.command()
def cancel(job: JobArgument) -> None:
    """Stop a job, and collect what it has done so far."""
    from ide.workflows.jobs.open_jobs import cancel_job, collect_job, find_job
    from rankloom.cli.running import report
    from rankloom.cli.terminal import Terminal

    found, terminal = find_job(job), Terminal()
    done = terminal.attend(lambda: cancel_job(found, terminal, terminal.progress))
    if found.homeless:
        return say(done)
    try:
        report(terminal.attend(lambda: collect_job(found, terminal, terminal.progress)))
    except UserError as error:
        if error.findings[0].kind != "job_claimed" and found.run.job_file.exists():
            raise
        say(f"{done} The window or command that follows it collects it.")
    return None


@app.command()
def clean(
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="A job to stop and give up, with all that was not collected.")
    ] = None,
    host: Annotated[str | None, typer.Option("--on", metavar="HOST", help="By default this machine.")] = None,
    days: Annotated[float | None, typer.Option("--days", metavar="D", help="Keep what is newer; 7 by default.")] = None,
) -> None:
    """Delete old job folders, builds and uploads from a host. Listed jobs, and any that still run, are kept."""
    from ide.workflows.jobs.open_jobs import KEPT_DAYS, clean_host, discard_job, find_job
    from rankloom.cli.terminal import Terminal

    terminal, age = Terminal(), KEPT_DAYS if days is None else days
    if job is not None and (host or days is not None):
        raise UserError("--on and --days are for cleaning a host.", "Leave them out, or leave out the job.")
    if not 0 <= age < math.inf:
        raise UserError(f"{age:g} is not a number of days.", "Give 0 or more.")
    if job is not None:
        say(terminal.attend(lambda: discard_job(find_job(job), terminal, terminal.progress)))
    else:
        say(terminal.attend(lambda: clean_host(host or "local", age, terminal, terminal.progress)))
