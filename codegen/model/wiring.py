"""Channels and hubs. They are not declared: they exist through the steps that name them."""

from dataclasses import dataclass, field

from codegen.model.drawing import Drawing, Process, Step, walk
from codegen.model.kinds import CASES

SENDING_KINDS = ("send", "exchange")
RECEIVING_KINDS = ("receive", "exchange")

End = tuple[Process, Step]


@dataclass(frozen=True)
class Ends:
    sends: list[End] = field(default_factory=list)
    receives: list[End] = field(default_factory=list)


def channels(drawing: Drawing) -> dict[str, Ends]:
    found: dict[str, Ends] = {}
    for process, step in drawing.all_steps():
        if name := step.fields.get("channel"):
            ends = found.setdefault(name, Ends())
            if step.kind in SENDING_KINDS:
                ends.sends.append((process, step))
            if step.kind in RECEIVING_KINDS:
                ends.receives.append((process, step))
    return found


def hubs(drawing: Drawing) -> dict[str, list[End]]:
    found: dict[str, list[End]] = {}
    for process, step in drawing.all_steps():
        if name := step.fields.get("hub"):
            found.setdefault(name, []).append((process, step))
    return found


def awaited_in(process: Process, step: Step) -> list[Step]:
    """The steps whose messages a rank that is held up in this step may be waiting for."""
    if step.kind == "wait":
        return [each for each in walk(process.steps) if each.fields.get("request") == step.subject]
    return list(step.blocks.get(CASES, ())) if step.kind == "select" else [step]
