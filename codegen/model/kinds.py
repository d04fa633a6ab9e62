"""The kinds of step and the keys that each takes: one table for the file format and the editor."""

from dataclasses import dataclass
from typing import Literal

from codegen.model.drawing import LANGUAGES

Family = Literal["compute", "send", "receive", "wait", "collective", "control"]

MODES = ("standard", "synchronous", "buffered")
OPERATIONS = ("sum", "prod", "min", "max", "and", "or", "minloc", "maxloc")
LOOP_OPERATIONS = OPERATIONS[:6]
SCHEDULES = ("static", "dynamic")
COUNTING = ("for", "parallel")  # the kinds with a loop variable
ANY = "any"
CASES = "cases"  # the block of a select; in the file it stands directly under the kind


@dataclass(frozen=True)
class Kind:
    family: Family
    summary: str
    example: str  # of the subject; empty where the kind has none
    fields: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()


_AMONG = ("over", "hub")

KINDS: dict[str, Kind] = {
    "code": Kind("compute", "Compute in C, C++ or Python.", "relax the grid", ("changes", "cost", *LANGUAGES)),
    "set": Kind("compute", "Store a value, or copy an array.", "total = total + x"),
    "swap": Kind("compute", "Let two variables trade their contents.", "u, v"),
    "resize": Kind("compute", "Give a [] array its size, filled with zeros.", "x[n]"),
    "print": Kind("compute", "Write a line of output.", "total {total:.3f}"),
    "require": Kind("compute", "Stop the program unless a condition holds.", "n > 0", ("message",)),
    "send": Kind("send", "Send data on a channel.", "x", ("channel", "to", "mode", "request")),
    # Its block is for a receive within a select.
    "receive": Kind("receive", "Receive data from a channel.", "x", ("channel", "from", "sender", "request"), ("do",)),
    "exchange": Kind("send", "Send and receive in one step.", "x", ("into", "channel", "to", "from")),
    "wait": Kind("wait", "Finish all that was started under a request's name.", "halo"),
    "select": Kind("receive", "Take whichever of several channels has a message first.", "", ("from",), (CASES,)),
    "barrier": Kind("collective", "Wait until all ranks are here.", "", _AMONG),
    "broadcast": Kind("collective", "Copy the root's data to all ranks.", "x", ("into", "root", *_AMONG)),
    "reduce": Kind("collective", "Combine all ranks' data at the root.", "x", ("into", "op", "root", *_AMONG)),
    "allreduce": Kind("collective", "Combine all ranks' data, for all ranks.", "x", ("into", "op", *_AMONG)),
    "scan": Kind(
        "collective", "Combine the data of the ranks up to this one.", "x", ("into", "op", "exclusive", *_AMONG)
    ),
    "scatter": Kind("collective", "Deal the root's array to the ranks.", "a", ("into", "root", "counts", *_AMONG)),
    "gather": Kind("collective", "Collect the ranks' parts at the root.", "part", ("into", "root", "counts", *_AMONG)),
    "allgather": Kind("collective", "Collect the ranks' parts, for all ranks.", "part", ("into", "counts", *_AMONG)),
    "alltoall": Kind(
        "collective", "Each rank deals a part to every rank.", "a", ("into", "counts", "into_counts", *_AMONG)
    ),
    "for": Kind("control", "Repeat for each number of a range.", "i in range(n)", (), ("do",)),
    "parallel": Kind(
        "control",
        "Share the turns of a loop among the rank's threads.",
        "i in range(n)",
        ("reduction", "private", "schedule", "chunk"),
        ("do",),
    ),
    "while": Kind("control", "Repeat while a condition holds.", "change > tolerance", (), ("do",)),
    "if": Kind("control", "Choose by a condition.", "me == 0", (), ("then", "else")),
    "break": Kind("control", "Leave the innermost loop.", ""),
}

FIELD_HELP = {
    "changes": "The variables that the code writes. Left out: all that it names.",
    "cost": "The seconds that the code takes, as an expression.",
    "message": "What to say when the condition fails.",
    "channel": "The channel's name. It has one sending and one receiving process.",
    "to": "An index in the receiving process, or none. Left out where that has one rank.",
    "from": "An index in the sending process, any, or none. Left out where that has one rank.",
    "mode": "standard, synchronous, buffered, or a string parameter that holds one of them.",
    "request": "A name makes the step nonblocking; a wait step with that name finishes it.",
    "sender": "A variable that keeps the index of the rank that sent.",
    "into": "Where the result goes. Left out: in place.",
    "op": "How values are combined. Left out: sum.",
    "root": "The root's index. Left out: 0. On a hub: a process, as in sink or worker[i].",
    "counts": "Rank r's share of rows, as in block_size(n, count, r), or an int array.",
    "into_counts": "The rows that come from rank r, or an int array. Left out: the ranks tell each other.",
    "exclusive": "true leaves this rank's own data out.",
    "over": "One of the process's groups. Left out: the whole process.",
    "hub": "A name that joins this step with steps of other processes.",
    "reduction": "The variables that the turns combine, as in sum(found), max(worst). Also prod, min, and, or.",
    "private": "The variables of which each turn has its own, starting at zero.",
    "schedule": "static deals the chunks out beforehand, dynamic to whichever thread is free. Or a string parameter.",
    "chunk": "The turns that a thread takes at once. Left out: one block for each thread, or eight if dynamic.",
}
