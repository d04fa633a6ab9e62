"""Making a lab's checks, and saying what is still wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import psutil

from groundwork.files import read_bytes
from groundwork.progress import Progress
from groundwork.words import counted
from ide.workflows.labs.comparing import file_difference, text_difference
from ide.workflows.labs.lab import Check, Lab
from ide.workflows.labs.reading import LARGEST_FILE
from ide.workflows.labs.trials import Evidence, Examiner, Trial

State = Literal["passed", "failed", "skipped"]
_TIMINGS = 3  # the best counts, since a disturbance only ever makes a run worse


@dataclass(frozen=True)
class Verdict:
    check: Check
    state: State
    problems: tuple[str, ...] = ()  # or why it was skipped
    ranks: int | None = None  # of the trial that decided
    evidence: Evidence | None = None

    @property
    def setting(self) -> str:
        if not self.ranks:
            return ""
        values = ", ".join(f"{name} = {value}" for name, value in self.check.parameters.items())
        return f"On {counted(self.ranks, 'rank')}{values and ', with '}{values}"

    @property
    def hint(self) -> str:
        return self.check.hint if self.state == "failed" and self.ranks else ""

    def as_text(self) -> str:
        lines = [self.setting and f"{self.setting}:", *self.problems, self.hint and f"Hint: {self.hint}"]
        details = [f"{'':9}{line}" for line in lines if line and self.state != "passed"]
        return "\n".join(
            [f"{self.state.upper() if self.state == 'failed' else self.state:<9}{self.check.name}", *details]
        )

    def as_json(self) -> dict[str, Any]:
        run = self.evidence and self.evidence.run
        head = {"name": self.check.name, "state": self.state, "points": self.check.points, "ranks": self.ranks}
        return head | {"problems": list(self.problems), "run": run and str(run)}


@dataclass(frozen=True)
class Marks:
    verdicts: Sequence[Verdict]

    def count(self, state: State) -> int:
        return sum(verdict.state == state for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return not self.count("failed")

    @property
    def points(self) -> float:
        return sum(verdict.check.points for verdict in self.verdicts if verdict.state == "passed")

    @property
    def possible(self) -> float:
        """A check that was skipped counts neither way."""
        return sum(verdict.check.points for verdict in self.verdicts if verdict.state != "skipped")

    @property
    def headline(self) -> str:
        skipped = self.count("skipped")
        made = counted(len(self.verdicts) - skipped, "check")
        return f"{self.count('passed')} of {made} passed{f', and {skipped} skipped' * bool(skipped)}."


def local_cores() -> int:
    """Two threads of one core do not do the work of two."""
    process = psutil.Process()
    allowed = len(process.cpu_affinity() or ()) if hasattr(process, "cpu_affinity") else 0
    return min(filter(None, [allowed, psutil.cpu_count(logical=False)]), default=1)


def judge(lab: Lab, examine: Examiner, cores: int | None, progress: Progress) -> Iterator[Verdict]:
    """A verdict for each check, as it is reached. `cores` is None where only a run can tell."""
    hopeless = False
    for number, check in enumerate(lab.checks, 1):
        progress.raise_if_cancelled()
        progress.report(f"Check {number} of {len(lab.checks)}", (number - 1) / len(lab.checks))
        if hopeless:
            yield Verdict(check, "failed", ("Not tried, because of the fault above.",))
            continue
        inputs = {name: read_bytes(path, LARGEST_FILE) for name, path in check.inputs.items()}
        trial = Trial(1, lab.seconds, check.parameters, check.strict, inputs, tuple(check.files), f"check-{number}")
        verdict = _worst(_on_ranks(check, replace(trial, ranks=ranks), examine, cores) for ranks in check.ranks)
        hopeless = bool(verdict.evidence and verdict.evidence.hopeless)
        yield verdict


def _worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The first that fails ends the trying. A check passes on those numbers of ranks that could be judged."""
    seen = []
    for verdict in verdicts:
        if verdict.state == "failed":
            return verdict
        seen.append(verdict)
    return next((verdict for verdict in reversed(seen) if verdict.state == "passed"), seen[0])


def _on_ranks(check: Check, trial: Trial, examine: Examiner, cores: int | None) -> Verdict:
    ranks = trial.ranks
    if check.is_timed and cores is not None and ranks > cores:
        return Verdict(check, "skipped", (f"It needs {ranks} cores, and this machine has {cores}.",), ranks)
    timed: list[Verdict] = []
    fastest_alone = float("inf")
    for _ in range(_TIMINGS):
        evidence = examine(trial)
        if problems := tuple(problems_of(check, ranks, evidence)):
            return Verdict(check, "failed", problems, ranks, evidence)
        disturbance = evidence.disturbance
        if check.efficiency is not None and not disturbance:
            alone = examine(replace(trial, ranks=1, label=f"{trial.label}-alone"))
            if alone.fault:
                return Verdict(check, "failed", (str(alone.fault),), 1, alone)
            # A slow run on one rank would flatter the program.
            fastest_alone, disturbance = min(fastest_alone, alone.seconds), alone.disturbance
        if check.is_timed and disturbance:
            timed.append(Verdict(check, "skipped", (disturbance,), ranks, evidence))
        elif problems := tuple(_slowness(check, ranks, evidence, fastest_alone)):
            timed.append(Verdict(check, "failed", problems, ranks, evidence))
        else:
            return Verdict(check, "passed", (), ranks, evidence)
    return sorted(timed, key=lambda verdict: verdict.state == "failed")[_TIMINGS // 2]  # as most of them say


def problems_of(check: Check, ranks: int, evidence: Evidence) -> Iterator[str]:
    """All that does not depend on time."""
    if evidence.fault:
        yield str(evidence.fault)
        return
    if ranks in check.output and (
        wrong := text_difference(evidence.output, check.output[ranks], check.tolerance, check.any_order)
    ):
        yield f"The output {wrong}."
    for name, path in check.files.items():
        if name not in evidence.files:
            yield f"The program did not write {name}."
        elif wrong := file_difference(evidence.files[name], read_bytes(path, LARGEST_FILE), check.tolerance):
            yield f"{name} {wrong}."
    if not evidence.complete and (check.counts_calls or check.is_timed):
        yield "Not all calls could be recorded. The program makes far too many, or a rank skips MPI_Finalize."
        return
    for choices in check.requires:
        if not set(choices) & set(evidence.calls):
            yield f"The program must call {' or '.join(choices)}."
    if banned := [name for name in check.forbids if name in evidence.calls]:
        yield f"The program calls {', '.join(banned)}, which this lab does not allow."
    for limits, found, words in (
        (check.messages, evidence.messages, f"The ranks sent {counted(evidence.messages, 'message')}"),
        (check.bytes, evidence.bytes_sent, f"The ranks sent {counted(evidence.bytes_sent, 'byte')}"),
        (
            check.busiest_sender,
            evidence.busiest_sender,
            f"The busiest rank sent {counted(evidence.busiest_sender, 'message')}",
        ),
    ):
        if ranks in limits and found not in limits[ranks]:
            yield f"{words}, and should send {limits[ranks]}."


def _slowness(check: Check, ranks: int, evidence: Evidence, alone: float) -> Iterator[str]:
    if check.balance is not None and evidence.balance < check.balance:
        yield f"The load balance is {evidence.balance:.0%}, and should be at least {check.balance:.0%}."
    if check.efficiency is not None and (speedup := alone / max(evidence.seconds, 1e-9)) < check.efficiency * ranks:
        reached = f"The speed-up is {speedup:.2f}, an efficiency of {speedup / ranks:.0%}"
        yield f"{reached}, which should be at least {check.efficiency:.0%}."
