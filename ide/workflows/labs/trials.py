"""One run of a student's program, and what was seen of it. A trial holds nothing of what is expected."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import BaseModel, ConfigDict

from codegen.meaning.launch import plan_launch
from codegen.storage.files import DrawingFile, load_drawing
from codegen.targets.generate import generate
from groundwork.errors import FindingsError, UserError
from groundwork.files import MEBIBYTE, read_bytes, write_atomically
from groundwork.findings import Finding, errors_in
from groundwork.progress import Progress
from groundwork.words import counted, format_bytes
from ide.workflows.checking.verdicts import CheckRequest, check_drawing
from ide.workflows.diagnosing import with_errors
from ide.workflows.labs.library import files_in
from ide.workflows.labs.programs import find_program
from ide.workflows.labs.reading import LARGEST_FILE
from ide.workflows.own_code.gathering import NAMED_BYTES, read_code
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.own_code.selecting import select
from ide.workflows.results import RunResult
from ide.workflows.run import RunRequest, run_drawing
from ide.workflows.sources import located_in, program_files
from remote.hosts.settings import LOCAL
from remote.job import Answer, Observer, Question, Recording, Stream
from tracer.trace import NONE, Role, Trace
from viz.analysis.activity import main_threads
from viz.analysis.diagnosis import errors_of
from viz.analysis.index import Index
from viz.analysis.nesting import computing_time

MOST_OUTPUT = MEBIBYTE
_MOST_RECORDS = 32 * MEBIBYTE
_CHECKER_BUDGET = 1_000_000
_ERRORS_KEPT = 2000  # bytes
_DISTURBED = 0.1  # the share of the run for which a rank may have waited for a core


@dataclass(frozen=True)
class Trial:
    ranks: int
    seconds: float
    parameters: Mapping[str, str] = field(default_factory=dict)
    strict: bool = False
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    files: tuple[str, ...] = ()  # to be brought back
    label: str = "run"  # the name of its run folder


class Evidence(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)

    fault: Finding | None = None  # why it did not end well
    hopeless: bool = False  # every other trial would end so too
    run: Path | None = None
    output: str = ""
    errors: str = ""  # the end of its error output
    files: dict[str, bytes] = {}
    complete: bool = True
    calls: list[str] = []
    messages: int = 0
    bytes_sent: int = 0
    busiest_sender: int = 0
    seconds: float = 0
    balance: float = 0
    disturbance: str = ""  # why its times mean little


Examiner = Callable[[Trial], Evidence]


@dataclass(frozen=True)
class Bench:
    """Tries the program in a folder. What is wrong with it is evidence; what is wrong with the host is raised."""

    work: Path
    runs: Path
    observer: Observer
    progress: Progress
    host: str = LOCAL
    changes: Mapping[str, str] = field(default_factory=dict)  # to the host's job settings

    def __call__(self, trial: Trial) -> Evidence:
        try:
            program = find_program(self.work.absolute())
        except UserError as error:
            return Evidence(fault=error.findings[0], hopeless=True)
        with _with_inputs(program, trial.inputs) as placed:
            evidence = self._try(placed, trial)
            if evidence.fault:
                evidence.fault = _told_from(evidence.fault, placed if placed.is_dir() else placed.parent, self.runs)
        return evidence

    def _try(self, program: Path, trial: Trial) -> Evidence:
        try:
            source = self._examined(program, trial)
        except UserError as error:
            return Evidence(fault=error.findings[0])
        watch, folder = _Watch(self.observer, self.progress), self.runs / trial.label
        recording = Recording(limit=_MOST_RECORDS, strict=trial.strict)
        if source:
            request = RunRequest(source.drawing, trial.ranks, source, program.parent, None, self.host, trial.parameters)
            request = replace(request, folder=folder, timeout=trial.seconds, recording=recording, changes=self.changes)
            result = run_drawing(request, watch, watch.progress)
        else:
            launch = Launch(trial.ranks, self.host, folder, trial.seconds, recording=recording, changes=self.changes)
            sources = SourcesRequest([program], launch, program, tuple(trial.parameters.values()))
            result = run_sources(sources, watch, watch.progress)
        self.progress.raise_if_cancelled()
        return _evidence_of(result, trial, watch.flooded)

    def _examined(self, program: Path, trial: Trial) -> DrawingFile | None:
        """Raises what can be told without running. Gives the drawing, if it is one."""
        if program.is_dir():
            select([program], None, lambda path: read_code(path, {}))
            return None
        source = load_drawing(program)
        drawing = replace(source.drawing, files=tuple(dict.fromkeys([*source.drawing.files, *trial.inputs])))
        source = replace(source, drawing=drawing) if trial.inputs else source
        with located_in(source):
            generated = generate(drawing, drawing.language, plain=False, strict=trial.strict)
            plan_launch(generated.program, trial.ranks, trial.parameters)
            program_files(drawing, generated, program.parent)
            if trial.strict:  # a run tries only one of the orders that MPI allows
                request = CheckRequest(drawing, trial.ranks, trial.parameters, source, program.parent, _CHECKER_BUDGET)
                if (verdict := check_drawing(request, self.progress).verdict).verdict == "deadlock":
                    raise FindingsError(verdict.findings)
        return source


@contextmanager
def _with_inputs(program: Path, inputs: Mapping[str, bytes]) -> Iterator[Path]:
    """The student's own files stay as they are."""
    if not inputs:
        yield program
        return
    home = program if program.is_dir() else program.parent
    with TemporaryDirectory(prefix="rankloom-") as scratch:
        copy = Path(scratch, home.name)
        own = {path.relative_to(home).as_posix(): read_bytes(path, NAMED_BYTES) for path in files_in(home)}
        for name, content in {**own, **inputs}.items():
            write_atomically(copy / name, content)
        yield copy / program.relative_to(home)


class _Stoppable(Progress):
    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer = outer

    @property
    def cancelled(self) -> bool:
        return super().cancelled or self._outer.cancelled


class _Watch(Observer):
    """Shows nothing, stops a flood, and passes a login's questions on."""

    def __init__(self, outer: Observer, progress: Progress) -> None:
        self._outer, self._printed, self.progress = outer, 0, _Stoppable(progress)

    @property
    def flooded(self) -> bool:
        return self._printed > MOST_OUTPUT

    def output(self, stream: Stream, data: bytes) -> None:
        self._printed += len(data)
        if self.flooded:
            self.progress.cancel()

    def notice(self, text: str) -> None:
        self._outer.notice(text)

    def confirm(self, question: str) -> bool:
        return self._outer.confirm(question)

    def answer(self, question: Question) -> Answer | None:
        return self._outer.answer(question)


def _told_from(fault: Finding, home: Path, runs: Path) -> Finding:
    """Without paths that mean nothing to a reader of the feedback."""
    file = fault.where.file and fault.where.file.removeprefix(f"{home}{os.sep}")
    advice = "Look for an endless loop, or for ranks that wait for each other." if fault.kind == "timeout" else ""
    advice = advice or ("" if str(runs) in fault.advice else fault.advice)
    return replace(fault, where=replace(fault.where, file=file), advice=advice)


def _evidence_of(result: RunResult, trial: Trial, flooded: bool) -> Evidence:
    run, trace = result.folder, result.trace
    with run.stdout.open("rb") as output, run.stderr.open("rb") as errors:
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - _ERRORS_KEPT))
        texts = [content.decode(errors="replace") for content in (output.read(MOST_OUTPUT), errors.read())]
    evidence = Evidence(fault=_fault_of(result, flooded), run=run.path, output=texts[0], errors=texts[1])
    evidence.hopeless = result.manifest.status == "build_failed"
    if trace and not evidence.fault:
        for name in trial.files:
            if (run.files / name).is_file():
                with (run.files / name).open("rb") as file:
                    evidence.files[name] = file.read(2 * LARGEST_FILE)
        _measure(trace, evidence)
    return evidence


def _fault_of(result: RunResult, flooded: bool) -> Finding | None:
    manifest, trace = result.manifest, result.trace
    if flooded:
        message = f"The program printed more than {format_bytes(MOST_OUTPUT)}."
        return Finding("output_limit", message, "Look for an endless loop, and remove what you print for debugging.")
    if full := [finding for finding in manifest.findings if finding.kind == "disk_full"]:
        return full[0]
    ending = errors_in(manifest.findings)
    in_trace = [found.finding for found in errors_of(Index(trace))] if trace else []
    if manifest.status == "timed_out":  # of a program that was cut off, only a deadlock is known to be a fault
        ending = errors_in(with_errors(ending, [each for each in in_trace if each.kind == "deadlock"]))
    if faults := [*ending, *in_trace]:
        return faults[0]
    if manifest.status != "succeeded":
        return Finding("crash", "The program was stopped before its end.")
    if not trace or len(trace.ranks) != manifest.ranks:
        return Finding("no_trace", "No MPI call was seen.", "Every rank must call MPI_Init and MPI_Finalize.")
    return None


def _measure(trace: Trace, evidence: Evidence) -> None:
    regions, messages = trace.regions, trace.messages
    used, sent = np.unique(trace.intervals.region), messages.send != NONE
    useful = computing_time(trace)[main_threads(trace)]
    evidence.complete, evidence.seconds = trace.complete, trace.duration / 1e9
    evidence.calls = sorted(set(map(str, regions.name[used[regions.role[used] == Role.CALL]])))
    evidence.messages, evidence.bytes_sent = int(sent.sum()), int(messages.bytes[sent].sum())
    evidence.busiest_sender = int(np.bincount(messages.sender[sent]).max(initial=0))
    evidence.balance = float(useful.mean() / useful.max()) if useful.max() else 1
    if (waited := trace.ranks.queued.max()) > _DISTURBED * trace.duration:
        share = min(1, waited / max(1, trace.duration))
        evidence.disturbance = f"The machine was busy: a rank waited for a core for {share:.0%} of the run."
    cores = dict(zip(trace.ranks.host, trace.ranks.host_cores.tolist(), strict=True))
    for host, ranks in Counter(trace.ranks.host).items():
        if 0 < cores[host] < ranks:
            evidence.disturbance = f"{counted(ranks, 'rank')} had to share {counted(cores[host], 'core')}."
