"""Commands that start jobs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.words import counted, format_seconds
from rankloom.cli.options import (
    DrawingArgument,
    HostOption,
    LanguageOption,
    RanksOption,
    SettingsOption,
    chosen_language,
)
from rankloom.cli.parameters import given_parameters
from rankloom.cli.streams import Exit, say, show, tell, tell_notes

if TYPE_CHECKING:
    from ide.workflows.results import RunResult

_ARGUMENTS = "rankloom.arguments"
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".py", ".f", ".f90")


class WithProgramArguments(TyperCommand):
    """Sets aside what follows `--`, which the parser would mix with the command's own arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


def run(
    context: typer.Context,
    file: DrawingArgument,
    ranks: RanksOption,
    folder: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="RUN", help="The run folder. An earlier run in it is replaced."),
    ] = None,
    host: HostOption = "local",
    settings: SettingsOption = None,
    language: LanguageOption = None,
    timeout: Annotated[
        float | None, typer.Option("--timeout", metavar="S", help="Stop the program after this many seconds.")
    ] = None,
    no_trace: Annotated[bool, typer.Option("--no-trace", help="Run the plain program, and record nothing.")] = False,
) -> None:
    """Build a drawing, run it, and keep its output and trace.

    ARGS are values for its parameters, in the order that it declares them.
    """
    from codegen.storage.files import load_drawing
    from ide.workflows.run import RunRequest, run_drawing
    from rankloom.cli.terminal import Terminal

    if file.suffix.lower() in _SOURCE_SUFFIXES:
        raise UserError("This is a source file, not a drawing.", "Name a file NAME.loom.yaml.", Place(str(file)))
    source = load_drawing(file)
    request = RunRequest(
        source.drawing,
        ranks,
        like=source,
        base=file.parent,
        language=chosen_language(language),
        host=host,
        parameters=given_parameters(list(source.drawing.parameters), settings or [], context.meta[_ARGUMENTS]),
        folder=folder,
        timeout=timeout,
        trace=not no_trace,
    )
    terminal = Terminal()
    result = terminal.attend(lambda: run_drawing(request, terminal, terminal.progress))
    _report(result)
    if isinstance(terminal.output_error, BrokenPipeError):
        raise typer.Exit(Exit.PIPE_CLOSED)
    if error := terminal.output_error:
        raise UserError(f"The program's output cannot be passed on: {error.strerror}.", "Send it somewhere else.")
    if terminal.progress.cancelled:
        raise typer.Exit(Exit.INTERRUPTED)
    if result.manifest.status != "succeeded":
        raise typer.Exit(Exit.FAILED)


def _report(result: "RunResult") -> None:
    from viz.analysis.summary import count_messages, describe_odd_messages

    manifest, trace = result.manifest, result.trace
    tell(finding for finding in manifest.findings if finding.kind != "cancelled")
    ending = {"succeeded": "Finished. ", "cancelled": "Stopped. "}.get(manifest.status, "")
    if trace:
        tell_notes(trace.notes)
    if trace and manifest.status == "succeeded":
        messages = count_messages(trace)
        tell_notes(describe_odd_messages(messages))
        ending = (
            f"Finished after {format_seconds(trace.duration / 1e9)}, with {counted(messages['count'], 'message')}. "
        )
    say(f"{ending}The run is in {result.folder.path}")


def doctor(host_name: HostOption = "local") -> None:
    """Check that a host can run and trace programs."""
    from rankloom.cli.terminal import Terminal
    from remote.doctor import examine
    from remote.hosts import find_host

    host, terminal = find_host(host_name), Terminal()
    checks = terminal.attend(lambda: examine(host, terminal, terminal.progress))
    terminal.progress.raise_if_cancelled()
    width = max(len(check.name) for check in checks)
    for check in checks:
        show(f"{'ok' if check.ok else 'FAILED':<8}{check.name:<{width}}  {check.detail} {check.advice}".rstrip())
    if not all(check.ok for check in checks):
        raise typer.Exit(Exit.FAILED)
