"""Marking every hand-in of a folder by the lecturer's own checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from groundwork.errors import UserError
from groundwork.files import MEBIBYTE
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.grading.archives import is_clutter, read_hand_in, student_name
from ide.workflows.grading.cell import Cell, Quarters
from ide.workflows.grading.confining import prepare_quarters
from ide.workflows.grading.limits import Limits
from ide.workflows.grading.sheets import Grade, GradeBook
from ide.workflows.labs.judging import Marks, Verdict, judge, local_cores
from ide.workflows.labs.lab import Lab

_OWN_PROCESSES, _PROCESSES_PER_RANK = 32, 4


@dataclass(frozen=True)
class GradingRequest:
    lab: Lab
    hand_ins: Path
    output: Path
    seconds: float | None = None  # for each run; the lab's own by default
    memory: int = Limits.memory // MEBIBYTE
    disk: int = Limits.disk // MEBIBYTE
    shown: Sequence[Path] = ()  # further folders that the sandbox may read


def grade_folder(
    request: GradingRequest,
    progress: Progress,
    unconfined: Callable[[str], None],
    graded: Callable[[Grade], object],
) -> GradeBook:
    """`unconfined` is told why, before any student's code runs, and may raise. A stop keeps the grades so far."""
    lab = replace(request.lab, seconds=request.seconds or request.lab.seconds)
    paths = _hand_ins(request)
    book = GradeBook(lab, request.output)
    tried = (ranks for check in lab.checks for ranks in check.ranks if not check.is_timed or ranks <= local_cores())
    ranks = max(tried, default=1)
    limits = Limits(request.memory * MEBIBYTE, request.disk * MEBIBYTE, _OWN_PROCESSES + _PROCESSES_PER_RANK * ranks)
    secrets = [lab.folder, request.hand_ins, request.output]
    quarters, why = prepare_quarters(limits, ranks, request.shown, secrets, progress)
    if why:
        unconfined(
            f"The students' code is NOT CONFINED, because {why}. It can read and change your files, "
            "the solution and the other hand-ins, and use the network."
        )
    progress.raise_if_cancelled()
    book.begin()
    for number, path in enumerate(paths):
        progress.report(f"Grading {number + 1} of {len(paths)}", number / len(paths))
        progress.raise_if_cancelled()
        graded(book.add(_grade(lab, path, quarters, progress)))
    return book


def _hand_ins(request: GradingRequest) -> list[Path]:
    folder, ours = request.hand_ins, (request.output.resolve(), request.lab.folder.resolve())
    if not folder.is_dir():
        raise UserError("This is not a folder.", "Name the folder that holds the hand-ins.", Place(str(folder)))
    paths = [
        path
        for path in sorted(folder.iterdir(), key=lambda path: (path.name.casefold(), path.name))
        if not is_clutter(path.name) and (path.is_symlink() or path.resolve() not in ours)
    ]
    if not paths:
        advice = "Put an archive, a folder or a file there for each student."
        raise UserError("This folder holds no hand-in.", advice, Place(str(folder)))
    return paths


def _grade(lab: Lab, path: Path, quarters: Quarters, progress: Progress) -> Grade:
    grade = Grade(student_name(path), path.name, Marks([]), quarters.sandbox is not None)
    try:
        files = read_hand_in(path)
    except UserError as error:
        refusal = f"{error.findings[0].message} {error.findings[0].advice}".strip()
        return replace(grade, marks=Marks([Verdict(check, "failed") for check in lab.checks]), refusal=refusal)
    with Cell(quarters, files, progress) as examine:
        return replace(grade, marks=Marks([_brief(each) for each in judge(lab, examine, local_cores(), Progress())]))


def _brief(verdict: Verdict) -> Verdict:
    """A large class must not keep all that it printed and wrote in memory."""
    if not (seen := verdict.evidence):
        return verdict
    kept = seen.model_copy(update={"output": seen.output[:2000], "errors": seen.errors[-2000:], "files": {}})
    return replace(verdict, evidence=kept, problems=tuple(problem[:1000] for problem in verdict.problems))
