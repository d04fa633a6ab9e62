"""Commands that start jobs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from groundwork.errors import UserError
from groundwork.words import format_seconds
from rankloom.cli.opening import opened_drawing
from rankloom.cli.options import (
    ChangesOption,
    HostOption,
    LanguageOption,
    RanksOption,
    SettingsOption,
    ThreadsOption,
    chosen_language,
    given_changes,
)
from rankloom.cli.parameters import given_parameters
from rankloom.cli.recording import (
    LimitOption,
    ProbesChoice,
    ProbesOption,
    RecordOption,
    ReplayOption,
    StrictOption,
    chosen_recording,
)
from rankloom.cli.streams import Exit, say, show, tell_notes

if TYPE_CHECKING:
    from groundwork.progress import Progress
    from ide.workflows.results import RunResult
    from remote.job import Observer

ARGUMENTS = "rankloom.arguments"
AROUND = "rankloom.around"  # a function that wraps the work of `run`, for a command that calls it


def _seconds(text: str) -> float:
    from remote.hosts.resources import seconds_in

    for reading in (float, seconds_in):
        with suppress(ValueError):
            return float(reading(text))
    raise typer.BadParameter("Write seconds, or as in 10m, 2h or 1:30:00.")


FolderOption = Annotated[
    Path | None,
    typer.Option(
        "-o", "--output", metavar="RUN",
        help="The run folder; an earlier run in it is replaced. By default a new one, which is kept for 30 days.",
    ),
]  # fmt: skip
TimeoutOption = Annotated[
    float | None,
    typer.Option("--timeout", metavar="S", parser=_seconds, help="Stop the program after S seconds, or as in 10m."),
]
DetachOption = Annotated[
    bool, typer.Option("--detach", help="Submit the job, print its id, and leave it to 'rankloom jobs'.")
]


class WithProgramArguments(TyperCommand):
    """Sets aside what follows `--`, which the parser would mix with the command's own arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


def run(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A drawing; C, C++, Fortran or Python sources; or their folder."),
    ],
    ranks: Annotated[
        int | None, typer.Option("-n", "--ranks", metavar="N", help="The number of ranks. Not needed without MPI.")
    ] = None,
    folder: FolderOption = None,
    host: HostOption = "local",
    threads: ThreadsOption = None,
    changes: ChangesOption = None,
    settings: SettingsOption = None,
    language: LanguageOption = None,
    flags: Annotated[
        list[str] | None, typer.Option("--flags", metavar="FLAGS", help="For compiling sources, as in '-O3 -lfftw3'.")
    ] = None,
    program: Annotated[
        str | None, typer.Option("--program", metavar="NAME", help="Which of a folder's programs to run.")
    ] = None,
    timeout: TimeoutOption = None,
    record: RecordOption = None,
    limit: LimitOption = None,
    strict: StrictOption = False,
    replay: ReplayOption = None,
    probes: ProbesOption = ProbesChoice.AUTO,
    no_trace: Annotated[bool, typer.Option("--no-trace", help="Run the plain program, and record nothing.")] = False,
    detach: DetachOption = False,
) -> None:
    """Build a drawing or your own sources, run the program, and keep its output and trace.

    ARGS go to the program. For a drawing they are values for its parameters, in the order that it declares them.
    """
    from ide.workflows.own_code.running import Launch, SourcesRequest, no_ranks, run_sources, split_words
    from ide.workflows.own_code.selecting import is_own_code
    from rankloom.cli.terminal import standard_input

    if no_trace and (record or limit):
        raise UserError("--record and --trace-limit are about the trace.", "Leave them out, or leave out --no-trace.")
    if no_trace and (strict or replay):
        raise UserError("--strict and --replay work only while tracing.", "Leave them out, or leave out --no-trace.")
    if no_trace and probes in (ProbesChoice.ON, ProbesChoice.SWITCHES):
        raise UserError("Probes work only while tracing.", "Leave out --probes, or leave out --no-trace.")
    arguments, recording = context.meta[ARGUMENTS], chosen_recording(record, limit, strict, replay, probes)
    around = context.meta.get(AROUND, lambda work: work)
    if len(files) > 1 or is_own_code(files[0]):
        if settings or language:
            raise UserError("-p and --language are for drawings.", "Give the program's arguments after --.")
        count = 1 if ranks is None else ranks
        launch = Launch(
            count, host, folder, timeout, not no_trace, recording, standard_input(), given_changes(changes, threads)
        )
        words = split_words(" ".join(flags or ()), "flags")
        sources = SourcesRequest(files, launch, Path.cwd(), arguments, words, program, has_ranks=ranks is not None)
        return attend(around(lambda observer, progress: run_sources(sources, observer, progress)), detach)

    from ide.workflows.run import RunRequest, run_drawing

    source = opened_drawing(files[0])
    if ranks is None:
        raise no_ranks()
    if flags or program:
        raise UserError("--flags and --program are for your own sources.", "A drawing has its own key 'flags'.")
    request = RunRequest(
        source.drawing,
        ranks,
        like=source,
        base=files[0].parent,
        language=chosen_language(language),
        host=host,
        changes=given_changes(changes, threads),
        parameters=given_parameters(list(source.drawing.parameters), settings or [], arguments),
        folder=folder,
        timeout=timeout,
        trace=not no_trace,
        recording=recording,
    )
    return attend(around(lambda observer, progress: run_drawing(request, observer, progress)), detach)


def trace(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What each rank runs; no mpiexec.")],
    ranks: RanksOption,
    threads: ThreadsOption = None,
    folder: FolderOption = None,
    host: HostOption = "local",
    changes: ChangesOption = None,
    timeout: TimeoutOption = None,
    record: RecordOption = None,
    limit: LimitOption = None,
    strict: StrictOption = False,
    replay: ReplayOption = None,
    detach: DetachOption = False,
) -> None:
    """Run a program that is built already, and keep its output and trace."""
    from ide.workflows.own_code.running import Launch, run_command
    from rankloom.cli.terminal import standard_input

    launch = Launch(
        ranks,
        host,
        folder,
        timeout,
        True,
        chosen_recording(record, limit, strict, replay),
        standard_input(),
        given_changes(changes, threads),
    )
    attend(lambda observer, progress: run_command(command, Path.cwd(), launch, observer, progress), detach)


def api(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put them.")],
    bsp: Annotated[bool, typer.Option("--bsp", help="Write BSPlib instead: bsp.h and bsp.c.")] = False,
    tasks: Annotated[
        bool, typer.Option("--tasks", help="Write the recorder for embedded and other programs without MPI instead.")
    ] = False,
) -> None:
    """Write rankloom.h, rankloom_trace.py and rankloom_tbb.cpp, to mark regions in a program of your own build."""
    from groundwork.files import write_atomically
    from tracer.libraries import bsp_sources, tasks_sources
    from tracer.monitor import api_sources

    libraries = (bsp_sources() if bsp else {}) | (tasks_sources() if tasks else {})
    for name, content in (libraries or api_sources("c") | api_sources("python") | api_sources("tbb")).items():
        write_atomically(folder / name, content)
        say(f"Wrote {folder / name}")


def attend(work: Callable[["Observer", "Progress"], "RunResult"], detach: bool = False, owns_job: bool = True) -> None:
    from rankloom.cli.terminal import Terminal
    from remote.attending import Detached

    terminal = Terminal(owns_job)
    terminal.leaving = detach
    try:
        result = terminal.attend(lambda: work(terminal, terminal.progress))
    except Detached as left:
        handle = left.job.record.handle
        if terminal.progress.cancelled or not detach:
            fate = "was told to stop" if terminal.progress.cancelled else "is kept"
            say(f"The job {fate}. To collect it: rankloom jobs collect {handle}")
            raise typer.Exit(Exit.PIPE_CLOSED if terminal.output_error else Exit.INTERRUPTED) from None
        show(handle)
        say(f"Submitted. To bring it into {left.job.run.path}: rankloom jobs collect {handle}")
        return
    report(result)
    if isinstance(terminal.output_error, BrokenPipeError):
        raise typer.Exit(Exit.PIPE_CLOSED)
    if error := terminal.output_error:
        raise UserError(f"The program's output cannot be passed on: {error.strerror}.", "Send it somewhere else.")
    if terminal.progress.cancelled:
        raise typer.Exit(Exit.INTERRUPTED)
    if result.manifest.status != "succeeded":
        raise typer.Exit(Exit.FAILED)


def report(result: "RunResult") -> None:
    from rankloom.cli.traces import tell_findings
    from tracer.wording import extent
    from viz.analysis.summary import accuracy_of, count_messages, describe_odd_messages

    manifest, trace = result.manifest, result.trace
    told = tell_findings(result)
    ending = {"succeeded": "Finished. ", "cancelled": "Stopped. "}.get(manifest.status, "")
    if trace:
        tell_notes(trace.notes)
    if trace and manifest.status == "succeeded":
        messages = count_messages(trace)
        tell_notes(describe_odd_messages(messages | {"unmatched_sends": 0} if "unmatched_send" in told else messages))
        ending = f"Finished after {format_seconds(trace.duration / 1e9)}, with {extent(trace)}. "
    tell_notes(filter(None, [result.describe_files(), *result.notes]))
    if trace and (accuracy := accuracy_of(trace)):
        ending += f"{accuracy} "
    say(f"{ending}The run is in {result.folder.path}")
