"""Tries every way in which a program can run, and gives the verdict."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from codegen.checker import explain
from codegen.checker.choices import Choice, apply, choices
from codegen.checker.fingerprint import Fingerprint, Fingerprints
from codegen.checker.machine import Machine, run
from codegen.checker.raw_mpi import raw_mpi_in
from codegen.checker.state import Job, Status
from codegen.checker.values import Fault
from codegen.meaning.launch import Launch
from codegen.meaning.program import Program
from groundwork.findings import Finding, Place
from groundwork.progress import Progress
from groundwork.words import counted

DEFAULT_BUDGET = 10_000_000
QUICK_BUDGET = 1_000_000
MOST_RANKS = 65_536
_SLICE = 5_000  # instructions between two looks at the budget
_STATE_COST = 6  # for each rank, in instructions

Outcome = Literal["safe", "deadlock", "invalid", "undecided"]
_History: TypeAlias = "tuple[_History, Choice] | None"


@dataclass(frozen=True)
class Verdict:
    verdict: Outcome
    findings: tuple[Finding, ...] = ()
    steps: int = 0  # the work done, in the unit of the budget
    states: int = 0  # in which there was something to choose
    schedule: tuple[Choice, ...] | None = None  # the choices that lead to the fault


@dataclass(frozen=True)
class _Failure:
    verdict: Outcome
    findings: Sequence[Finding]
    schedule: tuple[Choice, ...]
    guessed: Place | None


class _OutOfBudget(Exception):
    pass


def check(
    program: Program,
    launch: Launch,
    progress: Progress | None = None,
    budget: int = DEFAULT_BUDGET,
    other_sources: Mapping[str, str] | None = None,
) -> Verdict:
    """`other_sources` are the texts of the files that are compiled or imported with it. Raises Cancelled."""
    if launch.size > MOST_RANKS:
        reason = f"The checker follows up to {MOST_RANKS:,} ranks."
        return Verdict("undecided", (_undecided(reason, "Check it with fewer."),))
    verdict = _Search(Machine(program, launch), progress or Progress(), budget).verdict()
    if not (raw := next(raw_mpi_in(program, other_sources or {}), None)):
        return verdict
    rest = {"safe": "found no fault", "undecided": "could not decide either"}.get(verdict.verdict, "found a fault")
    reason = f"This code calls MPI itself, which the checker cannot follow. In the drawn steps alone it {rest}."
    findings = (_undecided(reason, "Draw those calls as steps.", raw), *map(_doubted, verdict.findings))
    return replace(verdict, verdict="undecided", findings=findings)


def _undecided(message: str, advice: str, where: Place | None = None) -> Finding:
    return Finding("undecided", message, advice, where or Place(), "warning")


def _doubted(finding: Finding) -> Finding:
    return replace(finding, severity="warning") if finding.severity == "error" else finding


class _Search:
    def __init__(self, machine: Machine, progress: Progress, budget: int) -> None:
        self._machine, self._progress, self._budget = machine, progress, budget
        self._fingerprints = Fingerprints(machine)
        self._seen: set[Hashable] = set()
        self._open: list[tuple[Job, Choice, _History, bool]] = []  # the last says whether the job is needed again
        self._steps = self._next_look = self._good_ends = 0
        self._failure: _Failure | None = None
        self._busiest = Place()

    def verdict(self) -> Verdict:
        complete = True
        try:
            self._explore()
        except _OutOfBudget:
            complete = False
        failure, result = self._failure, Verdict("safe", (), self._steps, len(self._seen))
        # What was assumed may never be so. But if every way fails, one of them is the real one.
        if failure and (not failure.guessed or (complete and not self._good_ends)):
            return replace(result, verdict=failure.verdict, findings=tuple(failure.findings), schedule=failure.schedule)
        if failure:
            message = "The program fails for some results of its code steps, and the checker cannot know them."
            advice = "If all ranks must agree here, share the value with a broadcast or an allreduce."
            findings = (_undecided(message, advice, failure.guessed), *map(_doubted, failure.findings))
            return replace(result, verdict="undecided", findings=findings, schedule=failure.schedule)
        if not complete:
            tried = f"{counted(self._steps, 'step')} and {counted(len(self._seen), 'state')} with a choice"
            message = f"The checker used up its budget. It found no fault in {tried}."
            advice = "Check with fewer ranks, smaller parameters or a larger budget; or look for an endless loop."
            return replace(result, verdict="undecided", findings=(_undecided(message, advice, self._busiest),))
        if not self._good_ends:
            finding = _undecided("The program has no deadlock, but it never ends.", "Give its loop a way out.")
            return replace(result, verdict="undecided", findings=(finding,))
        return result

    def _explore(self) -> None:
        self._follow(self._machine.create(), None)
        while self._open and not (self._failure and not self._failure.guessed):
            job, choice, history, shared = self._open.pop()
            self._follow(job.copy() if shared else job, (history, choice))

    def _follow(self, job: Job, history: _History) -> None:
        """Make the history's last choice, and run on to the next."""
        try:
            apply(job, history[1]) if history else self._machine.set_up(job)
            self._run(job)
            if all(rank.status is Status.FINISHED for rank in job.ranks):
                if fault := explain.leftovers(job):
                    raise fault
                self._good_ends += 1
                return
        except Fault as fault:
            self._fail("invalid", [explain.of_fault(fault)], job, history)
            return
        self._spend(_STATE_COST * len(job.ranks))
        fingerprint = Fingerprint(self._fingerprints, job)
        if fingerprint.key in self._seen:
            return
        if ways := choices(job, fingerprint.likeness):
            self._seen.add(fingerprint.key)
            self._open += [(job, choice, history, index > 0) for index, choice in enumerate(reversed(ways))]
        else:
            self._fail("deadlock", explain.of_deadlock(job), job, history)

    def _run(self, job: Job) -> None:
        ready = job.ready
        while ready:
            rank = ready.popleft()
            self._steps += run(rank, _SLICE)
            if rank.status is Status.READY:
                ready.append(rank)
            if self._steps + job.work >= self._next_look:
                self._busiest = rank.at.place
                self._spend(job.work)
                job.work = 0

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps >= self._next_look:
            self._next_look = self._steps + _SLICE
            self._progress.raise_if_cancelled()
            self._progress.report("Checking", min(1.0, self._steps / self._budget))
            if self._steps >= self._budget:
                raise _OutOfBudget

    def _fail(self, verdict: Outcome, findings: list[Finding], job: Job, history: _History) -> None:
        if self._failure and job.guessed:
            return
        schedule: list[Choice] = []
        while history:
            history, choice = history
            schedule.append(choice)
        schedule.reverse()
        findings[0] = explain.with_history(findings[0], schedule)
        self._failure = _Failure(verdict, findings, tuple(schedule), job.guessed)
