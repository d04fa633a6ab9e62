"""Checking a student's own work, and a lecturer's own lab. Neither is confined."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from ide.workflows.labs.judging import Marks, Verdict, judge, local_cores
from ide.workflows.labs.lab import SOLUTION, START, Lab
from ide.workflows.labs.trials import Bench
from remote.hosts.settings import LOCAL, find_host
from remote.job import Observer

RUNS = "runs"


@dataclass(frozen=True)
class CheckingRequest:
    lab: Lab
    host: str = LOCAL
    changes: Mapping[str, str] = field(default_factory=dict)  # to the host's job settings


@dataclass(frozen=True)
class Verification:
    starter: Verdict | None  # the first check that it fails
    solution: Marks
    warnings: tuple[str, ...]

    @property
    def sound(self) -> bool:
        return self.starter is not None and self.solution.passed


def check_work(
    request: CheckingRequest, observer: Observer, progress: Progress, reached: Callable[[Verdict], object]
) -> Marks:
    """The last run of each check stays in the lab's folder, until the next time."""
    verdicts = []
    for verdict in _judge(request, request.lab.work, request.lab.folder / RUNS, observer, progress):
        verdicts.append(verdict)
        reached(verdict)
    return Marks(verdicts)


def verify_lab(request: CheckingRequest, observer: Observer, progress: Progress) -> Verification:
    lab = request.lab
    for name, what in ((START, "starting program"), (SOLUTION, "reference solution")):
        if not (lab.folder / name).is_dir():
            raise UserError(f"The lab has no folder {name}/.", f"Put the {what} there.", Place(str(lab.folder)))
    with TemporaryDirectory(prefix="rankloom-") as runs:
        verdicts = _judge(request, lab.starter, Path(runs), observer, progress)
        # A student must be able to see that there is work to do, on any machine.
        steady = (each for each in verdicts if not (each.check.hidden or each.check.is_timed))
        starter = next((verdict for verdict in steady if verdict.state == "failed"), None)
        solution = Marks(list(_judge(request, lab.folder / SOLUTION, Path(runs), observer, progress)))
    return Verification(starter, solution, tuple(weaknesses(lab)))


def weaknesses(lab: Lab) -> Iterator[str]:
    results = {text for check in lab.checks for text in check.output.values()}
    if len(results) < 2 and len({path for check in lab.checks for path in check.files.values()}) < 2:
        yield "The checks expect one result at most, which a constant can give. Add a check with other parameters."
    if not any(check.counts_calls or check.is_timed for check in lab.checks):
        yield "One rank alone could pass. Add 'messages' or 'requires' to a check."
    if not any(check.hidden for check in lab.checks):
        yield "Students see every expected result. Checks in hidden/checks.yaml are made only when you grade."


def _judge(
    request: CheckingRequest, work: Path, runs: Path, observer: Observer, progress: Progress
) -> Iterator[Verdict]:
    host = find_host(request.host, request.changes)
    cores = local_cores() if host.is_local and not host.has_nodes else None
    bench = Bench(work, runs.absolute(), observer, progress, request.host, request.changes)
    return judge(request.lab, bench, cores, progress)
