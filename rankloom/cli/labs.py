"""Commands for a course: labs, and grading."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError
from groundwork.words import counted
from rankloom.cli.options import ChangesOption, HostOption, JsonOption, given_changes
from rankloom.cli.streams import Exit, say, show, tell_notes

if TYPE_CHECKING:
    from ide.workflows.grading.sheets import Grade
    from ide.workflows.labs.judging import Verdict

app = typer.Typer(rich_markup_mode=None)
_A_LAB = "A lab's folder, or a name from 'rankloom lab list'."
LabArgument = Annotated[str, typer.Argument(metavar="LAB", help=_A_LAB)]
CopyArgument = Annotated[Path, typer.Argument(metavar="[DIR]", help="Your copy of the lab.", show_default=False)]


@app.callback(invoke_without_command=True)
def _start(context: typer.Context) -> None:
    """Work on a lab and hand it in, or write one."""
    if not context.invoked_subcommand:
        list_labs()


@app.command("list")
def list_labs() -> None:
    """List the labs that come with Rankloom, in the order of a course."""
    from ide.workflows.labs.library import shipped_labs
    from ide.workflows.labs.reading import load_lab

    labs = {name: load_lab(folder) for name, folder in shipped_labs().items()}
    width = max(map(len, labs))
    show("\n".join(f"{name:<{width}}  {lab.title}. {lab.summary}" for name, lab in labs.items()))


@app.command()
def start(
    name: LabArgument,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new folder; the lab's name by default.")
    ] = None,
) -> None:
    """Make a student's copy of a lab, which has no solution and no hidden checks."""
    from ide.workflows.labs.library import find_lab, start_lab

    lab = start_lab(find_lab(name), folder or Path(Path(name).absolute().name))
    say(f"Wrote {lab.folder}. The task is in instructions.md, and your program in work/.")
    say("Open that folder with 'rankloom open', or go there and use 'rankloom lab check'.")


@app.command()
def check(
    folder: CopyArgument = Path(),
    host: HostOption = "local",
    changes: ChangesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run your program, and say what is still wrong."""
    from ide.workflows.labs.checking import RUNS, CheckingRequest, check_work
    from ide.workflows.labs.library import open_copy
    from rankloom.cli.terminal import Terminal

    request, terminal = CheckingRequest(open_copy(folder), host, given_changes(changes)), Terminal()

    def reached(verdict: "Verdict") -> None:
        if not as_json:
            terminal.show(verdict.as_text())

    marks = terminal.attend(lambda: check_work(request, terminal, terminal.progress, reached))
    if as_json:
        checks = [verdict.as_json() for verdict in marks.verdicts]
        figures = {"passed": marks.passed, "points": marks.points, "possible": marks.possible}
        show(json.dumps(figures | {"checks": checks}, indent=2))
    else:
        show(marks.headline)
    if not marks.passed:
        if any(each.state == "failed" and each.evidence and each.evidence.run for each in marks.verdicts):
            say(f"The checks' runs are in {request.lab.folder / RUNS}")
        raise typer.Exit(Exit.FAILED)


@app.command("hand-in")
def hand_in(
    folder: CopyArgument = Path(),
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="The archive; hand-in.zip in the lab by default."),
    ] = None,
    host: HostOption = "local",
    changes: ChangesOption = None,
) -> None:
    """Check your program, and pack the drawing, plain sources and a report into one archive."""
    from ide.workflows.labs import handing_in
    from ide.workflows.labs.checking import CheckingRequest
    from ide.workflows.labs.library import open_copy
    from rankloom.cli.terminal import Terminal

    request, terminal = CheckingRequest(open_copy(folder), host, given_changes(changes)), Terminal()
    archive = output or request.lab.folder / "hand-in.zip"
    done = terminal.attend(
        lambda: handing_in.hand_in(
            request, archive, terminal, terminal.progress, lambda each: terminal.show(each.as_text())
        )
    )
    show(done.marks.headline)
    tell_notes(done.notes)
    if not done.marks.passed:
        say("warning: Not all checks pass. You can mend that, and make the archive again.")
    say(f"Wrote {archive}")


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    model: Annotated[str, typer.Option("--from", metavar="LAB", help=_A_LAB)] = "first-message",
) -> None:
    """For a lecturer: begin a lab of your own from a whole one, with its solution."""
    from ide.workflows.labs.library import find_lab, new_lab

    new_lab(find_lab(model), folder)
    say(f"Wrote {folder}. Change all of its files to suit your task, then try it with 'rankloom lab verify'.")


@app.command()
def verify(name: LabArgument, host: HostOption = "local", changes: ChangesOption = None) -> None:
    """For a lecturer: see that a lab's starter fails, and that its solution passes."""
    from ide.workflows.labs.checking import CheckingRequest, verify_lab
    from ide.workflows.labs.library import find_lab
    from rankloom.cli.terminal import Terminal

    request, terminal = CheckingRequest(find_lab(name), host, given_changes(changes)), Terminal()
    found = terminal.attend(lambda: verify_lab(request, terminal, terminal.progress))
    if found.starter:
        show(f"The starter fails, as it should:\n{found.starter.as_text()}\n")
    else:
        show("The starter passes all that a student can check on any machine, and should not.\n")
    show("The solution passes:" if found.solution.passed else "The solution fails, and should not:")
    show("\n".join(verdict.as_text() for verdict in found.solution.verdicts))
    for warning in found.warnings:
        say(f"warning: {warning}")
    if not found.sound:
        raise typer.Exit(Exit.FAILED)


def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An archive, a folder or a file for each student.")],
    name: Annotated[str, typer.Option("--lab", metavar="LAB", help=_A_LAB)],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="A new folder for the grades.")],
    timeout: Annotated[
        float | None,
        typer.Option(metavar="S", min=0.1, max=3600, help="Seconds for each run; the lab's own by default."),
    ] = None,
    memory: Annotated[int, typer.Option(metavar="MIB", min=256, max=1 << 24, help="Memory for each hand-in.")] = 2048,
    disk: Annotated[int, typer.Option(metavar="MIB", min=8, max=1 << 24, help="Files of each hand-in.")] = 256,
    shown: Annotated[
        list[Path] | None,
        typer.Option(
            "--show", metavar="DIR", exists=True, file_okay=False, help="Let the sandbox read this folder too."
        ),
    ] = None,
    only_confined: Annotated[bool, typer.Option("--only-confined", help="Run nothing without a sandbox.")] = False,
) -> None:
    """Run a lab's checks on every hand-in, and write grades.csv and a page of feedback for each student."""
    from ide.workflows.grading.batch import GradingRequest, grade_folder
    from ide.workflows.labs.library import find_lab
    from rankloom.cli.terminal import Terminal

    if timeout and math.isnan(timeout):
        raise UserError("nan is not a time limit.", "Give a number of seconds above 0.")
    request, terminal = GradingRequest(find_lab(name), folder, output, timeout, memory, disk, shown or ()), Terminal()

    def unconfined(warning: str) -> None:
        if only_confined:
            raise UserError(f"Nothing was graded. {warning}", kind="missing_tool")
        terminal.notice(f"warning: {warning}")

    def graded(grade: "Grade") -> None:
        points = f"{grade.marks.points:g}/{grade.marks.possible:g}"
        terminal.show(f"{grade.result:<8}{points:>7}  {grade.student}{grade.problem and ': '}{grade.problem[:200]}")

    book = terminal.attend(lambda: grade_folder(request, terminal.progress, unconfined, graded))
    how = "in a sandbox" if book.grades[0].confined else "NOT CONFINED"
    say(f"Graded {counted(len(book.grades), 'hand-in')}, {how}. Wrote {book.table} and the feedback beside it.")
    if skipped := sum(bool(each.marks.count("skipped")) for each in book.grades):
        tell_notes([f"A timed check was skipped for {counted(skipped, 'hand-in')}. The feedback says why."])
