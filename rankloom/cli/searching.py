"""The search for a job's bottleneck."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from groundwork.errors import UserError
from groundwork.findings import Place
from rankloom.cli.options import ChangesOption, JsonOption, LanguageOption, SettingsOption, ThreadsOption
from rankloom.cli.probing import BudgetOption
from rankloom.cli.recording import ProbesChoice
from rankloom.cli.running import ARGUMENTS, AROUND, FolderOption, TimeoutOption, run
from rankloom.cli.streams import Exit, show

if TYPE_CHECKING:
    from groundwork.progress import Progress
    from ide.workflows.probing.searching import SearchSettings
    from ide.workflows.results import RunResult
    from remote.job import Observer
    from viz.analysis.search.outcome import Outcome

    Work = Callable[[Observer, Progress], RunResult]


def search(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="JOB|FILE...", help="A running job, or a run that was searched; with -n, what to run."),
    ],
    ranks: Annotated[
        int | None, typer.Option("-n", "--ranks", metavar="N", help="Run the files on this many ranks.")
    ] = None,
    budget: BudgetOption = "5%",
    window: Annotated[
        float, typer.Option("--window", metavar="S", help="Measure each question this long: a round of the main loop.")
    ] = 1.0,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the job once the search has ended.")] = False,
    as_json: JsonOption = False,
    folder: FolderOption = None,
    host: Annotated[str | None, typer.Option("--on", metavar="HOST", help="A host from the hosts file.")] = None,
    threads: ThreadsOption = None,
    changes: ChangesOption = None,
    settings: SettingsOption = None,
    language: LanguageOption = None,
    flags: Annotated[list[str] | None, typer.Option("--flags", metavar="FLAGS", help="For compiling sources.")] = None,
    program: Annotated[str | None, typer.Option("--program", metavar="NAME", help="Of a folder's programs.")] = None,
    timeout: TimeoutOption = None,
    probes: Annotated[
        ProbesChoice | None, typer.Option("--probes", case_sensitive=False, help="As for 'run'; on by default.")
    ] = None,
) -> None:
    """Find where a job's time goes while it runs: why, on which ranks, in which function and line, and when."""
    from ide.workflows.probing.searching import SearchSettings
    from tracer.probes.orders import read_budget

    chosen = SearchSettings(read_budget(budget), window)
    options: dict[str, Any] = {"folder": folder, "changes": changes, "settings": settings, "language": language}
    options |= {"flags": flags, "program": program, "timeout": timeout, "threads": threads}
    if ranks is not None:
        options |= {"host": host or "local", "probes": probes or ProbesChoice.ON}
        return _start_and_search(context, lambda: run(context, files, ranks, **options), chosen, stop, as_json)
    if len(files) > 1 or files[0].is_file() or any([host, probes, context.meta[ARGUMENTS], *options.values()]):
        raise UserError("To start a program, the search needs the number of ranks.", "Add -n N, or name only a job.")
    return _tell(_search_running(files[0], chosen, stop), as_json)


def _tell(outcome: "Outcome", as_json: bool) -> None:
    from viz.analysis.search.outcome import describe_search

    show(json.dumps(outcome.as_json(), indent=2) if as_json else describe_search(outcome))
    if not outcome.conclusions:
        raise typer.Exit(Exit.FAILED)


def _search_running(word: Path, settings: "SearchSettings", stop: bool) -> "Outcome":
    from ide.workflows.jobs.open_jobs import cancel_job, find_job
    from ide.workflows.probing.searching import search_job
    from rankloom.cli.terminal import Terminal
    from tracer.runs import RunFolder
    from viz.analysis.search.outcome import load_search

    if word.is_dir() and not (ended := RunFolder(word)).job_file.exists():
        if ended.search.exists():
            return load_search(ended.search)
        if ended.manifest_file.exists():
            advice = "Search its program while it runs. 'rankloom diagnose' explains a finished run."
            raise UserError("This run has ended, and was not searched.", advice, Place(str(word)))
        raise UserError("To start a program, the search needs the number of ranks.", "Add -n N.", Place(str(word)))
    job, terminal = find_job(str(word)), Terminal(owns_job=False)
    terminal.progress.report("Searching")
    outcome = terminal.attend(lambda: search_job(job, settings, terminal, terminal.progress))
    if stop and outcome.finished:
        terminal.notice(terminal.attend(lambda: cancel_job(job, terminal, terminal.progress)))
    return outcome


def _start_and_search(
    context: typer.Context, start: Callable[[], None], settings: "SearchSettings", stop: bool, as_json: bool
) -> None:
    from ide.workflows.probing.searching import SearchAlong

    attending: list[tuple[Observer, Progress]] = []
    stopped = False

    def on_end(outcome: "Outcome") -> None:
        nonlocal stopped
        observer, progress = attending[0]
        if outcome.finished and stop and not progress.cancelled:
            stopped = True
            progress.cancel()
        elif outcome.finished and outcome.conclusions:
            observer.notice(f"Found: {outcome.conclusions[0]}\nThe job goes on. Ctrl+C stops it.")

    along = SearchAlong(settings, on_end)

    class Searching:
        """The observer, which also starts the search, and keeps the program's output out of the JSON."""

        def __getattr__(self, name: str) -> object:
            return getattr(attending[0][0], name)

        def following(self, folder: Any, _: int) -> None:
            along.follow(folder)

        def output(self, stream: Any, data: bytes) -> None:
            attending[0][0].output("stderr" if as_json else stream, data)

    def around(work: "Work") -> "Work":
        def attended(observer: "Observer", progress: "Progress") -> "RunResult":
            attending.append((observer, progress))
            return work(cast("Observer", Searching()), progress)

        return attended

    context.meta[AROUND], ending = around, None
    try:
        start()
    except typer.Exit as left:
        ending = None if stopped else left
    if outcome := along.outcome():
        _tell(outcome, as_json)
    if ending:
        raise ending
