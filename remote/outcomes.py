"""Putting the way a job ended into one sentence of cause and one of cure."""

import re

from groundwork.findings import Finding
from groundwork.words import format_bytes, format_seconds
from remote.building import first_error
from remote.job import Job, Outcome
from remote.watching import Ending

OUTPUT_LIMIT = 1 << 30

_READ_OUTPUT = "Its error output may say more."
_BAD_MEMORY = "Look for an index out of range, a bad pointer, or a count larger than its buffer."
_SIGNALS = {
    "SEGV": ("a segmentation fault", _BAD_MEMORY),
    "BUS": ("a bus error", _BAD_MEMORY),
    "FPE": ("an arithmetic error", "Look for an integer division by zero."),
    "ABRT": ("an abort", "Look in its error output for a failed assertion or damaged memory."),
    "ILL": ("an illegal instruction", "Look at the compiler's warnings, and for flags meant for another processor."),
    "KILL": ("a kill from outside", "The machine may have run out of memory: try a smaller problem."),
}


def cancelled(exit_code: int | None = None) -> Outcome:
    return Outcome("cancelled", exit_code, Finding("cancelled", "The run was stopped.", severity="info"))


def build_failed(log: bytes) -> Outcome:
    message = f"The program does not compile: {first_error(log) or 'the compiler gave no reason'}."
    return Outcome("build_failed", None, Finding("compile_error", message, "The build log has the rest."))


def explain(job: Job, ending: Ending, failures: str, stderr: str) -> Outcome:
    """`failures` has a line from rank.sh for each rank that failed by itself, the earliest first."""
    if ending.reason == "cancelled":
        return cancelled(ending.code)
    if ending.reason == "timed_out":
        message = f"The program was stopped at its time limit of {format_seconds(job.timeout or 0)}."
        advice = "Raise the limit, or look for ranks that wait for each other."
        return Outcome("timed_out", ending.code, Finding("timeout", message, advice))
    if ending.reason == "flooded":
        message = f"The program was stopped after printing more than {format_bytes(OUTPUT_LIMIT)}."
        finding = Finding("output_limit", message, "Look for an endless loop, or write the data to a file.")
    elif ending.code is None:
        advice = "It may have been killed, or the host restarted or its disk is full. Run it again."
        finding = Finding("job_lost", "The job disappeared before it had ended.", advice)
    elif ending.code == 0 and not failures:
        return Outcome("succeeded", 0, None)
    else:
        finding = _failure(ending.code, failures, stderr)
    return Outcome("failed", ending.code, finding)


def _failure(launcher_code: int, failures: str, stderr: str) -> Finding:
    first = re.match(r"(\S+) (\d+) (\w*)", failures)
    rank, code, signal = first.groups() if first else ("?", str(launcher_code), "")
    # The launcher may end a rank that aborts before that rank has written its line.
    abort = re.search(r"MPI_ABORT was invoked on rank (\d+) in communicator MPI_COMM_WORLD", stderr)
    abort = abort or re.search(r"Abort\(-?\d+\) on node (\d+)", stderr)
    if abort and not signal:
        rank = abort[1]

    advice = _READ_OUTPUT
    if signal:
        meaning, advice = _SIGNALS.get(signal, ("a signal", advice))
        what = f"crashed with {meaning} (SIG{signal})"
    elif raised := _python_exception(stderr):
        what, advice = f"raised {raised}", "The traceback in its error output shows where."
    elif refused := re.search(r"An error occurred in (MPI_\w+).*?\*\*\* (MPI_ERR_[^\n]*)", stderr, re.DOTALL):
        what, advice = f"failed in {refused[1]} ({refused[2].strip()})", "Check the arguments of that call."
    elif abort or "MPI_ABORT was invoked" in stderr:
        what = f"called MPI_Abort with code {code}"
    elif not first and (
        early := re.search(r"process rank (\d+) with PID \d+ on\s+node \S+ exiting improperly", stderr)
    ):
        rank, what = early[1], "ended without calling MPI_Finalize"
        advice = "Every rank must call MPI_Init and MPI_Finalize."
    else:
        what = f"ended with exit code {code}"
    if rank.isdigit():
        return Finding("crash", f"Rank {rank} {what}.", advice, ranks=(int(rank),))
    return Finding("crash", f"{'The program' if what.startswith('ended') else 'A rank'} {what}.", advice)


def _python_exception(stderr: str) -> str:
    found = re.search(r'^  File ".*\n(?: .*\n)*([A-Za-z_][\w.]*(?:: .*)?)$', stderr, re.MULTILINE)
    return found[1][:300].rstrip(".") if found else ""
