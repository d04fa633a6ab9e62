"""The command that runs scaling studies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError
from groundwork.words import format_seconds
from rankloom.cli.opening import opened_drawing
from rankloom.cli.options import ChangesOption, LanguageOption, chosen_language, given_changes
from rankloom.cli.running import ARGUMENTS
from rankloom.cli.simulating import assumption
from rankloom.cli.streams import Exit, say, show, tell_notes

if TYPE_CHECKING:
    from viz.analysis.scaling.study import Result, Study


def scale(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="A drawing; sources or their folder; or a study to resume.")
    ],
    ranks: Annotated[
        str | None, typer.Option("-n", "--ranks", metavar="LIST", help="As in 1,2,4 or 2-8, or 1-64x2 to double.")
    ] = None,
    threads: Annotated[
        str | None, typer.Option("--threads", metavar="LIST", help="Threads of each rank, with a curve for each.")
    ] = None,
    folder: Annotated[Path | None, typer.Option("-o", "--output", metavar="STUDY", help="The study's folder.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="NAME=VALUE,...", help="A parameter, with a curve for each value."),
    ] = None,
    weak: Annotated[
        list[str] | None,
        typer.Option("--weak", metavar="NAME[^POWER]", help="Weak scaling: multiply this parameter by the ranks."),
    ] = None,
    repeats: Annotated[int | None, typer.Option("--repeats", metavar="N", help="Runs of each; 3 by default.")] = None,
    baseline: Annotated[
        str | None, typer.Option("--baseline", metavar="FILE|SECONDS", help="A sequential program, or its time.")
    ] = None,
    host: Annotated[str | None, typer.Option("--on", metavar="HOST", help="A host from the hosts file.")] = None,
    changes: ChangesOption = None,
    queued: Annotated[int, typer.Option("--queue", metavar="N", help="The most jobs in a scheduler's queue.")] = 8,
    timeout: Annotated[str | None, typer.Option("--timeout", metavar="S", help="The time limit of each run.")] = None,
    language: LanguageOption = None,
    flags: Annotated[list[str] | None, typer.Option("--flags", metavar="FLAGS", help="For compiling sources.")] = None,
    program: Annotated[str | None, typer.Option("--program", metavar="NAME", help="One of a folder's.")] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Simulate a drawing in place of running it.")] = False,
    machine: Annotated[str | None, typer.Option("--machine", metavar="M", help="As for 'simulate'.")] = None,
    like: Annotated[str | None, typer.Option("--like", metavar="RUN", help="As for 'simulate'.")] = None,
    assume: Annotated[
        list[str] | None, typer.Option("--assume", metavar="STEP=NUMBER", help="As for 'simulate'.")
    ] = None,
) -> None:
    """Run a program on several numbers of ranks, and tell how it scales. 'rankloom plot STUDY' draws it.

    ARGS go to your own sources. In them and in FLAGS, {NAME} stands for a parameter's value and {ranks} for the ranks.
    """
    from ide.workflows.own_code.running import Launch, SourcesRequest, split_words
    from ide.workflows.own_code.selecting import is_own_code
    from ide.workflows.run import RunRequest
    from ide.workflows.studies.designing import StudyRequest, begin_study
    from viz.analysis.machines.files import DEFAULT
    from viz.analysis.scaling.study import Simulation, study_folder

    arguments, host_name = context.meta[ARGUMENTS], host or "local"
    if queued < 1:
        raise UserError(f"A queue cannot hold {queued} jobs.", "Give --queue 1 or more.")
    if not simulate and (machine or like or assume):
        raise UserError("--machine, --like and --assume are for a simulation.", "Add --simulate, or leave them out.")
    if simulate and (host or changes or timeout):
        raise UserError("--on, --set and --timeout are for real runs.", "Leave them out, or leave out --simulate.")
    if ranks and (more := [str(file) for file in files[1:] if str(file).isdigit()]):
        raise UserError("The ranks are one word.", f"Write -n {','.join([ranks, *more])}")
    if old := study_folder(files[0]):
        given = ranks, folder, settings, weak, repeats, baseline, host, changes, timeout, language, flags, program
        if any(each is not None for each in (*given, threads)) or simulate or arguments or files[1:]:
            advice = "Give only its folder. To add ranks or repeats, repeat the command that made it, with more."
            raise UserError("A study is resumed as it was designed.", advice)
        return _attend(old, queued)
    run: RunRequest | SourcesRequest
    if len(files) > 1 or is_own_code(files[0]):
        if language:
            raise UserError("--language is for drawings.", "Leave it out.")
        launch, words = (
            Launch(1, host_name, changes=given_changes(changes)),
            split_words(" ".join(flags or ()), "flags"),
        )
        run = SourcesRequest(files, launch, Path.cwd(), arguments, words, program)
    else:
        source = opened_drawing(files[0])
        if flags or program or arguments:
            raise UserError("--flags, --program and ARGS are for your own sources.", "Set parameters with -p.")
        run = RunRequest(
            source.drawing,
            1,
            like=source,
            base=files[0].parent,
            language=chosen_language(language),
            host=host_name,
            changes=given_changes(changes),
        )
    if ranks is None or folder is None:
        raise UserError("A new study needs its ranks and a folder.", "Add them, as in: -n 1,2,4 -o study")
    model = Simulation(machine=machine or DEFAULT, like=like, assumed=dict(map(assumption, assume or ())))
    sweep = ranks, settings or (), weak or (), repeats, baseline or "", timeout or ""
    begin_study(StudyRequest(run, folder, *sweep, simulation=model if simulate else None, threads=threads or ""))
    return _attend(folder, queued)


def _attend(folder: Path, queued: int) -> None:
    from groundwork.progress import Cancelled
    from ide.workflows.studies.running import TABLE, describe_left_jobs, run_study
    from rankloom.cli.terminal import Terminal
    from viz.analysis.scaling.study import load_study
    from viz.analysis.scaling.words import crowding, describe_point, describe_standing, describe_study

    terminal, resume = Terminal(), f"To run the rest: rankloom scale {folder}"

    def tell(study: "Study", result: "Result") -> None:
        outcome = f"failed: {result.failure}"
        if measured := result.measured:
            outcome = format_seconds(measured.time) + f" ({crowding(study.design.threads)})" * measured.oversubscribed
            outcome += " (other work took the cores)" * measured.disturbed
        terminal.notice(f"{describe_point(study.design, result.point)}: {outcome}")

    try:
        study = terminal.attend(lambda: run_study(folder, terminal, terminal.progress, tell, queued))
    except (Cancelled, UserError):
        tell_notes(filter(None, [f"{describe_standing(load_study(folder))} {resume}", describe_left_jobs(folder)]))
        raise
    show(describe_study(study))
    say(f"The numbers are in {folder / TABLE}. For a picture: rankloom plot {folder} -o speedup.png")
    if failures := study.failures():
        if (first := folder / failures[0].point.folder).is_dir():
            say(f"The first run that failed is in {first}, with its output.")
        say(f"To try the failed runs again: rankloom scale {folder}")
        raise typer.Exit(Exit.FAILED)
