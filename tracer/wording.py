"""Sentences are written for MPI. This puts them into the terms of a BSP program, or of one made of tasks."""

import re
from collections.abc import Callable

import numpy as np

from groundwork.words import counted
from tracer.trace import NONE, Trace

_PHRASES = {
    "bsp": {
        "outside MPI": "outside BSPlib",
        "MPI_Finalize": "bsp_end",
        "the last MPI call": "bsp_end",
        "within MPI": "within BSPlib",
        "Within MPI": "Within BSPlib",
        "into MPI": "into BSPlib",
        "n MPI": "n BSPlib",
        "Let all ranks of a communicator call the same collectives in the same order": (
            "Let all processes call bsp_sync equally often"
        ),
        "every rank of the communicator": "every process",
    },
    "tasks": {
        ", or post the receive with MPI_Irecv and work meanwhile": ", or give the waiting task other work",
        "Post the receive with MPI_Irecv before that work, or send with MPI_Isend and work meanwhile": (
            "Receive before that work, or make the queue longer"
        ),
        "Use MPI_Sendrecv or nonblocking calls, so that all ranks send at once": "Make the queues longer",
        "; MPI_Scan or MPI_Bcast may serve": "",
        "Hand out larger tasks": "Hand out larger jobs",
        "the last MPI call": "the last event",
        "MPI spins while it waits, and that counts as CPU use.": "",
        "outside MPI": "outside sends, receives and waits",
        "within MPI": "in sends, receives and waits",
        "into MPI": "into sends, receives and waits",
        "Within MPI": "In calls",
        "n MPI": "n calls",
        "Other MPI": "Other calls",
    },
}
_NUMBERS = r"\d+(?: to \d+|(?:, \d+)* and (?:[\d,]+ more|\d+))?"
_RANKS = re.compile(rf"(?<![\w/.-])([Rr])ank(s?)(?![\w/-]|\.\w)(?: ({_NUMBERS})(?![\w%]|\.\d))?")
_MOST_NAMED, _MOST_EXPLAINED = 4, 64


def worded(trace: Trace, text: str) -> str:
    """A name of the user's stays as it is, if it stands alone or in double quotes."""
    if trace.paradigm == "mpi" or not ("MPI" in text or "ank" in text):
        return text
    if any(text in names for names in (trace.regions.name, trace.ranks.process, trace.counters.name)):
        return text
    parts = text.split('"')
    parts[::2] = [_reworded(trace, part) for part in parts[::2]]
    return '"'.join(parts)


def extent(trace: Trace) -> str:
    """How much a run communicated, in its own measure."""
    if trace.paradigm == "bsp":
        return counted(int(trace.supersteps.number.max(initial=-1)) + 1, "superstep")
    messages = int(np.count_nonzero(trace.messages.send != NONE))
    if not messages and len(trace.collectives):
        return counted(len(np.unique(trace.collectives.operation)), "collective")
    return counted(messages, "message")


def task_numbers(trace: Trace) -> str:
    """For a view that has room only for numbers. Empty unless they stand for tasks."""
    names = trace.ranks.process[:_MOST_EXPLAINED] if trace.paradigm == "tasks" else ()
    return ", ".join(f'{number}: "{name}"' for number, name in enumerate(names))


def _reworded(trace: Trace, text: str) -> str:
    for old, new in _PHRASES[trace.paradigm].items():
        text = re.sub(rf"{re.escape(old)}(?!_)", new, text)
    return _RANKS.sub(_as_tasks(trace), text) if trace.paradigm == "tasks" else text


def _as_tasks(trace: Trace) -> Callable[[re.Match[str]], str]:
    names = trace.ranks.process

    def replacement(found: re.Match[str]) -> str:
        word, listed = ("Task" if found[1] == "R" else "task") + found[2], found[3] or ""
        numbers = [int(number) for number in re.findall(r"\d+", listed)]
        if " to " in listed and found[2]:
            numbers = list(range(numbers[0], min(numbers[1], numbers[0] + _MOST_NAMED) + 1))
        elif not found[2] and numbers and numbers[0] < len(names):
            return f'{word} "{names[numbers[0]]}"{listed.lstrip("0123456789")}'  # the rest is not about ranks
        if not numbers or "more" in listed or len(numbers) > _MOST_NAMED or max(numbers) >= len(names):
            return f"{word} {listed}".rstrip()
        *others, last = (f'"{names[number]}"' for number in numbers)
        return f"{word} {', '.join(others)}{' and ' * bool(others)}{last}"

    return replacement
