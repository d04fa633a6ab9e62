"""The `rankloom` command. Each command imports what it needs when it is called, so that the others start quickly."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.findings import Finding, Place
from groundwork.progress import Cancelled
from rankloom import __version__
from rankloom.cli import (
    checking,
    completing,
    drawings,
    exporting,
    host_files,
    hosts,
    jobs,
    labs,
    models,
    pictures,
    probing,
    reporting,
    running,
    scaling,
    searching,
    simulating,
    traces,
    usage,
    views,
    window,
)
from rankloom.cli.helping import give_help
from rankloom.cli.streams import Exit, erase_status, say, show, tell

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("open")(window.open_window)
app.command()(drawings.examples)
app.command()(drawings.new)
app.command()(checking.check)
app.command()(pictures.picture)
app.command()(drawings.generate)
app.command(cls=running.WithProgramArguments)(running.run)
app.command(context_settings={"allow_interspersed_args": False})(running.trace)
app.command()(running.api)
app.command()(simulating.simulate)
app.command()(traces.summary)
app.command()(traces.diagnose)
app.command()(probing.probe)
app.command(cls=running.WithProgramArguments)(searching.search)
app.command()(views.plot)
app.command()(reporting.report)
app.command()(views.compare)
app.command(cls=running.WithProgramArguments)(scaling.scale)
app.command()(exporting.export)
app.command()(models.calibrate)
app.command()(models.predict)
app.add_typer(jobs.app, name="jobs")
app.add_typer(hosts.app, name="hosts")
hosts.app.command()(host_files.share)
hosts.app.command()(host_files.take)
app.command()(hosts.doctor)
app.add_typer(labs.app, name="lab")
app.command()(labs.grade)
app.command()(completing.completion)
give_help(app)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Draw an MPI program, run it, and see where the time went. With no command, the window opens."""
    if version:
        show(f"rankloom {__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        window.open_window()


def main() -> None:
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    atexit.register(gc.freeze)  # or all of them would be visited once more on the way out
    atexit.register(erase_status)
    if sys.argv[1:2] == ["help"]:  # as users of git type it
        sys.argv[1:] = [*sys.argv[2:], "--help"]
    try:
        if sys.argv[1:2] == [completing.REQUEST] and len(sys.argv) > 2:
            show(completing.answer(app, *sys.argv[2:4]))
        else:
            sys.exit(app(prog_name="rankloom", standalone_mode=False) or 0)
    except usage.UsageError as error:
        tell([usage.explain(error, sys.argv)])
        sys.exit(Exit.BAD_INPUT)
    except (Cancelled, typer.Abort):
        say("Stopped.")
        sys.exit(Exit.INTERRUPTED)
    except UserError as error:
        tell(error.findings)
        sys.exit(Exit.BAD_INPUT)
    except OSError as error:
        tell([Finding("bad_input", f"{error.strerror or error}.", where=Place(error.filename and str(error.filename)))])
        sys.exit(Exit.BAD_INPUT)
