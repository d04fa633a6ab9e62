"""Putting the way a job ended into one sentence of cause and one of cure."""

import re
from dataclasses import replace
from typing import NamedTuple

from groundwork.findings import Finding
from groundwork.words import format_bytes, format_seconds
from remote.building.compiling import first_error
from remote.job import Job, Outcome
from remote.schedulers import Standing
from remote.watching import Ending
from tracer.runs import Status

OUTPUT_LIMIT = 1 << 30

_OPEN_MPI_ERROR = re.compile(r"An error occurred in MPI_(\w+).*?\*\*\* (MPI_ERR_[^\n]*)", re.DOTALL)
_OPEN_MPI_CLASSES = {
    "1": "BUFFER", "2": "COUNT", "3": "TYPE", "4": "TAG", "5": "COMM", "6": "RANK",
    "7": "REQUEST", "8": "ROOT", "9": "GROUP", "10": "OP", "13": "ARG", "15": "TRUNCATE",
}  # fmt: skip
_MPICH_ERROR = re.compile(r"Fatal error in (?:P?MPI|internal)_(\w+): ([^,\n]*)")

_READ_OUTPUT = "Its error output may say more."
_MORE_TIME = "Raise the setting 'time', or look for ranks that wait for each other."
_RUN_AGAIN = "Run it again, and tell the cluster's administrators if it happens again."
_BAD_MEMORY = "Look for an index out of range, a bad pointer, or a count larger than its buffer."
_SIGNALS = {
    "SEGV": ("a segmentation fault", _BAD_MEMORY),
    "BUS": ("a bus error", _BAD_MEMORY),
    "FPE": ("an arithmetic error", "Look for an integer division by zero."),
    "ABRT": ("an abort", "Look in its error output for a failed assertion or damaged memory."),
    "ILL": ("an illegal instruction", "Look at the compiler's warnings, and for flags meant for another processor."),
    "KILL": ("a kill from outside", "The machine may have run out of memory: try a smaller problem."),
}
_BY_SCHEDULER: dict[str, tuple[Status, str, str, str]] = {
    "cancelled": ("cancelled", "cancelled", "The job was cancelled outside Rankloom", ""),
    "timed_out": ("timed_out", "timeout", "The scheduler ended the job at its time limit", _MORE_TIME),
    "node_failed": ("failed", "node_lost", "A node of the job failed", _RUN_AGAIN),
    "out_of_memory": ("failed", "job_lost", "The job ran out of memory", "Raise the setting 'memory'."),
    "over_limit": ("failed", "job_lost", "The scheduler ended the job at a limit", "Raise 'time' or 'memory'."),
    "killed": ("failed", "job_lost", "The scheduler killed the job", "It may have been deleted from the queue."),
    "preempted": (
        "failed",
        "job_lost",
        "The job had to make way for another",
        "Run it again, or on another partition.",
    ),
    "not_started": ("failed", "job_refused", "The scheduler could not start the job", "Check the host's settings."),
}


class _RankExit(NamedTuple):
    rank: str
    code: str
    signal: str


def cancelled(exit_code: int | None = None) -> Outcome:
    return Outcome("cancelled", exit_code, Finding("cancelled", "The run was stopped.", severity="info"))


def build_failed(log: bytes) -> Outcome:
    if re.search(rb"undefined reference to .main'", log):
        message = "None of the sources has a main program. Name all of the program's sources, or their folder."
        return Outcome("build_failed", None, Finding("compile_error", message))
    message = f"The program does not compile: {first_error(log) or 'the compiler gave no reason'}."
    return Outcome("build_failed", None, Finding("compile_error", message, "The build log has the rest."))


def needs_last_word(ending: Ending) -> bool:
    """Whether only the scheduler can say why the job ended."""
    return ending.reason.partition(" ")[0] in ("vanished", "signalled")


def explain(job: Job, ending: Ending, rank_exits: str, stderr: str, last_word: Standing | None = None) -> Outcome:
    """`rank_exits` has a line from rank.sh for each rank that the launcher did not kill, the earliest first."""
    reason, _, detail = ending.reason.strip().partition(" ")
    if needs_last_word(ending):
        return _ended_from_outside(ending, last_word or Standing("ended"), detail)
    if reason == "out_of_time":
        message = f"The program was stopped as the job's time of {format_seconds(float(detail))} ran out."
        return Outcome("timed_out", ending.code, Finding("timeout", message, _MORE_TIME))
    if reason == "disk_full":
        return _on_full_disk(explain(job, Ending(ending.code, "ended"), rank_exits, stderr))
    if finding := _fault_of_host(job, reason, detail):
        return Outcome("failed", ending.code, finding)
    exits = [_RankExit(*fields) for fields in re.findall(r"^(\S+) (\d+) (\w*)$", rank_exits, re.MULTILINE)]
    if ending.reason == "lingered":  # the code that our own signal gave the launcher says nothing
        codes = [int(exit.code) for exit in exits if exit.code != "0"]
        ending = Ending(codes[0] if codes else int(len(exits) < job.ranks), "ended")
    if ending.reason == "cancelled":
        return cancelled(ending.code)
    if ending.reason == "timed_out":
        message = f"The program was stopped at its time limit of {format_seconds(job.timeout or 0)}."
        advice = "Raise the limit, or look for ranks that wait for each other."
        return Outcome("timed_out", ending.code, Finding("timeout", message, advice))
    if ending.reason == "flooded":
        message = f"The program was stopped after printing more than {format_bytes(OUTPUT_LIMIT)}."
        finding = Finding("output_limit", message, "Look for an endless loop, or write the data to a file.")
    elif ending.code == 0 and all(exit.code == "0" for exit in exits):
        return Outcome("succeeded", 0, None)
    else:
        finding = _failure(job, ending.code or 0, exits, stderr)
    return Outcome("failed", ending.code, finding)


def _ended_from_outside(ending: Ending, standing: Standing, lost_nodes: str) -> Outcome:
    advice = "It may have been killed, or the host restarted or its disk is full. Run it again."
    unknown = "The job disappeared before it had ended" if ending.code is None else "The job was ended from outside"
    status, kind, message, advice = _BY_SCHEDULER.get(standing.cause, ("failed", "job_lost", unknown, advice))
    said = lost_nodes if standing.cause == "node_failed" and lost_nodes else standing.reason
    finding = Finding(kind, f"{message} ({said})." if said else f"{message}.", advice)
    return Outcome(status, ending.code, replace(finding, severity="info") if status == "cancelled" else finding)


def _fault_of_host(job: Job, reason: str, nodes: str) -> Finding | None:
    if reason == "alone":
        message = f"The launcher started {job.ranks} jobs of one rank each, not one job of {job.ranks} ranks."
        advice = (
            "It does not fit the program's MPI. See that 'launcher', 'mpiexec', 'mpicc' and mpi4py belong together."
        )
        return Finding("wrong_launcher", message, advice)
    if reason == "node_lost":
        names = nodes.split()
        listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
        return Finding(
            "node_lost", f"Node{'s' * (len(names) > 1)} {listed} stopped answering during the job.", _RUN_AGAIN
        )
    if reason == "no_scratch":
        return Finding("disk_full", f"No folder could be made in /tmp on {nodes}.", "That disk may be full.")
    return None


def _on_full_disk(outcome: Outcome) -> Outcome:
    """The program may have ended well for all that."""
    message = "The disk that holds the job's folder is full, or its quota is used up."
    advice = "Make room there, or set another 'workdir'."
    if outcome.finding:
        return replace(outcome, finding=Finding("disk_full", f"{message} {outcome.finding.message}", advice))
    remark = Finding("disk_full", f"{message} Output, files and trace may be cut short.", advice, severity="warning")
    return replace(outcome, remarks=(remark,))


def _failure(job: Job, launcher_code: int, exits: list[_RankExit], stderr: str) -> Finding:
    failed = [exit for exit in exits if exit.code != "0"]
    rank, code, signal = failed[0] if failed else ("?", str(launcher_code), "")
    # The launcher may end a rank that aborts before that rank has written its line.
    abort = re.search(r"(?:MPI_ABORT was invoked on rank|Abort\(-?\d+\) on node) (\d+)", stderr)
    if abort and not failed:
        rank = abort[1]

    advice = _READ_OUTPUT
    if signal:
        meaning, advice = _SIGNALS.get(signal, ("a signal", advice))
        what = f"crashed with {meaning} (SIG{signal})"
    elif (job.program.language == "python" or job.program.recipe == "command") and (
        raised := _python_exception(stderr)
    ):
        what, advice = f"raised {raised}", "The traceback in its error output shows where."
    elif refused := _OPEN_MPI_ERROR.search(stderr) or _MPICH_ERROR.search(stderr):
        what, advice = f"failed in MPI_{refused[1]} ({refused[2].strip()})", "Check the arguments of that call."
    elif abort:
        what = f"called MPI_Abort with code {code}"
    elif "show_help.c" in stderr and (failed or not exits):
        # Open MPI 4.1 sometimes garbles its own report on the way to the launcher, and leaves only the code.
        what, advice = f"aborted with code {code}", "That code was given to MPI_Abort"
        advice += f", or else means MPI_ERR_{_OPEN_MPI_CLASSES[code]}." if code in _OPEN_MPI_CLASSES else "."
    elif exits and not failed:
        rank = exits[0].rank if len(exits) < job.ranks else "?"
        what, advice = "ended without calling MPI_Finalize", "Every rank must call MPI_Init and MPI_Finalize."
    elif failed:
        what = f"ended with exit code {code}"
    else:
        return Finding("crash", f"The launcher ended with exit code {code}.", advice)
    if rank.isdigit():
        return Finding("crash", f"Rank {rank} {what}.", advice, ranks=(int(rank),))
    return Finding("crash", f"A rank {what}.", advice)


def without_causes(stderr: str) -> str:
    """Python prints the exceptions that were handled before the one that ended the program."""
    return re.split(r"another exception occurred:\n|direct cause of the following exception:\n", stderr)[-1]


def _python_exception(stderr: str) -> str:
    found = re.search(r'^  File ".*\n(?: .*\n)*([A-Za-z_][\w.]*(?:: .*)?)$', without_causes(stderr), re.MULTILINE)
    return found[1][:300].rstrip(".") if found else ""
