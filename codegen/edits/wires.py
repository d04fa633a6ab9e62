"""The connection rules: what a wire between two places makes, and which wires are refused."""

import re
from dataclasses import replace
from typing import Literal

from codegen.edits.errors import IncompatibleEnds
from codegen.edits.guessing import guess_declaration
from codegen.edits.processes import change_process
from codegen.edits.slots import Slot, block_at, locate, process_named
from codegen.edits.steps import change_step, insert_step, rewrite_steps, set_field, tidy_layout, with_field, with_new_id
from codegen.model.drawing import NO_DATA, Drawing, Process, Step, listed_names
from codegen.model.identity import unused_name
from codegen.model.kinds import ANY, CASES, KINDS
from codegen.model.wiring import RECEIVING_KINDS, SENDING_KINDS, channels, hubs

Terminal = str | Slot  # the id of a step that is there, or the place for a new one
Link = Literal["channel", "hub"]

NEXT, PREVIOUS = "(me + 1) % count", "(me - 1) % count"
_NEW_DATA, _NEW_TYPE = "value", "int"


def link_of(step: Step) -> Link | None:
    """The key through which a step can be wired."""
    keys = KINDS[step.kind].fields
    return "channel" if "channel" in keys else "hub" if "hub" in keys else None


def can_pair(first: Step, second: Step) -> bool:
    if link_of(first) == "hub":
        return first.kind == second.kind
    return any(a.kind in SENDING_KINDS and b.kind in RECEIVING_KINDS for a, b in ((first, second), (second, first)))


def new_channel_name(drawing: Drawing) -> str:
    return unused_name("data", channels(drawing))


def with_channel(drawing: Drawing, step_id: str) -> Drawing:
    """A message step that names no channel takes the first that waits for such an end, or else a new one."""
    step = locate(drawing, step_id).step
    if link_of(step) != "channel" or "channel" in step.fields:
        return drawing
    waiting = (
        name
        for name, ends in channels(drawing).items()
        if (step.kind == "send" and not ends.sends) or (step.kind == "receive" and not ends.receives)
    )
    return set_field(drawing, step_id, "channel", next(waiting, new_channel_name(drawing)))


def connect(drawing: Drawing, source: Terminal, target: Terminal) -> tuple[Drawing, Link, str]:
    """Wire two places, making the steps, the variable and the channel or hub that are missing. Also gives its name."""
    source = _passing_on(drawing, source, target) or source
    first, second = _step_at(drawing, source), _step_at(drawing, target)
    present = [step for step in (first, second) if step]
    if not all(map(link_of, present)) or (first and second and not can_pair(first, second)):
        advice = "Join a send with a receive, or two collective steps of one kind."
        raise IncompatibleEnds("These two steps cannot be wired together.", advice)
    if present and link_of(present[0]) == "hub":
        drawing, name = _join_hub(drawing, source, target) if first else _join_hub(drawing, target, source)
        return drawing, "hub", name
    if (first and first.kind == "receive") or (second and second.kind == "send"):
        source, target = target, source
    drawing, name = _join_channel(drawing, source, target)
    return drawing, "channel", name


def disconnect(drawing: Drawing, link: Link, name: str) -> Drawing:
    """Take a channel or a hub away. Its steps stay, ready for another wire."""
    return tidy_layout(
        rewrite_steps(drawing, lambda step: with_field(step, link, "") if step.fields.get(link) == name else step)
    )


def _passing_on(drawing: Drawing, source: Terminal, target: Terminal) -> Slot | None:
    """A wire from a receive to a process that is not its sender is the next stage of a pipeline."""
    if isinstance(source, Slot) or not isinstance(target, Slot):
        return None
    found = locate(drawing, source)
    ends = channels(drawing).get(found.step.fields.get("channel", ""))
    if found.step.kind != "receive" or not (ends and ends.sends) or ends.sends[0][0].name == target.process:
        return None
    return Slot(found.process.name, 0, source, "do") if found.slot.block == CASES else found.slot.next()


def _stored_above(drawing: Drawing, slot: Slot) -> str:
    """The variable that the row above has just written, which is what a send there is most likely for."""
    if not (slot.index or slot.parent):
        return ""
    step = block_at(drawing, slot)[slot.index - 1] if slot.index else locate(drawing, slot.parent or "").step
    if step.kind == "code":
        written = next(iter(listed_names(step.fields.get("changes", ""))), "")
    elif step.kind in ("set", "resize", "receive", "exchange") or link_of(step) == "hub":
        written = step.fields.get("into", step.subject)
    else:
        return ""
    variable, sender = re.split(r"\W", written.strip())[0], process_named(drawing, slot.process)
    known = variable in sender.variables or variable == NO_DATA
    return variable if known or (variable and guess_declaration(drawing, sender.name, variable)) else ""


def _join_channel(drawing: Drawing, source: Terminal, target: Terminal) -> tuple[Drawing, str]:
    sender, receiver = _process_at(drawing, source), _process_at(drawing, target)
    present = [step for step in (_step_at(drawing, source), _step_at(drawing, target)) if step]
    name = next((step.fields["channel"] for step in present if "channel" in step.fields), new_channel_name(drawing))
    stored = _stored_above(drawing, source) if isinstance(source, Slot) else ""
    data = next((step.subject for step in present if step.subject), stored or _NEW_DATA)
    variable = re.split(r"\W", data)[0]
    declared = sender.variables.get(variable) or receiver.variables.get(variable)
    if declared is None and data == stored != NO_DATA and (guess := guess_declaration(drawing, sender.name, data)):
        declared = guess.text
    if declared is None and data.isidentifier() and data != NO_DATA:  # a loop variable or a constant, or nothing yet
        data = variable = _NEW_DATA
        declared = _NEW_TYPE

    ring = sender.name == receiver.name
    to = NEXT if ring else "" if receiver.count == "1" else "0"
    origin = PREVIOUS if ring else "" if sender.count == "1" else ANY
    if (target if isinstance(target, Slot) else locate(drawing, target).slot).block == CASES:
        origin = ""  # the select says where from
    ends = [(target, receiver, "receive", "from", origin), (source, sender, "send", "to", to)]
    # The later place first, so that the earlier one still means what it did.
    for terminal, process, kind, key, peer in sorted(ends, key=lambda end: -_index(end[0])):
        step = _step_at(drawing, terminal) or Step("", kind)
        if declared and not step.subject:
            drawing = _declare(drawing, process.name, variable, declared)
        step = with_field(replace(step, subject=step.subject or data), "channel", name)
        drawing = _put(drawing, terminal, with_field(step, key, step.fields.get(key, peer)))

    wired = channels(drawing)[name]
    for verb, members in (("sends", wired.sends), ("receives", wired.receives)):
        if len(names := dict.fromkeys(process.name for process, _ in members)) > 1:
            message = f"Only one process {verb} on a channel, and '{name}' would have {' and '.join(names)}."
            raise IncompatibleEnds(message, "Start the wire from a row that has no channel yet.")
    return drawing, name


def _join_hub(drawing: Drawing, source: Terminal, target: Terminal) -> tuple[Drawing, str]:
    assert isinstance(source, str)
    first, other = locate(drawing, source), _process_at(drawing, target)
    if other.name == first.process.name:
        advice = "Within one process a collective step needs no wire."
        raise IncompatibleEnds("A hub joins steps of different processes.", advice)
    second = _step_at(drawing, target)
    if second is None:
        shared = {key: text for key, text in first.step.fields.items() if key in ("op", "root")}
        second = Step("", first.step.kind, first.step.subject, shared)
        if declared := first.process.variables.get(second.subject):
            drawing = _declare(drawing, other.name, second.subject, declared)
    name = first.step.fields.get("hub") or second.fields.get("hub") or unused_name("everyone", hubs(drawing))
    return set_field(_put(drawing, target, with_field(second, "hub", name)), source, "hub", name), name


def _put(drawing: Drawing, terminal: Terminal, step: Step) -> Drawing:
    if isinstance(terminal, Slot):
        return insert_step(drawing, terminal, with_new_id(drawing, step))
    return change_step(drawing, terminal, lambda _: step)


def _declare(drawing: Drawing, process: str, variable: str, declared: str) -> Drawing:
    variables = process_named(drawing, process).variables
    return change_process(drawing, process, variables={**variables, variable: variables.get(variable, declared)})


def _index(terminal: Terminal) -> int:
    return terminal.index if isinstance(terminal, Slot) else 0


def _step_at(drawing: Drawing, terminal: Terminal) -> Step | None:
    return None if isinstance(terminal, Slot) else locate(drawing, terminal).step


def _process_at(drawing: Drawing, terminal: Terminal) -> Process:
    return process_named(drawing, terminal.process) if isinstance(terminal, Slot) else locate(drawing, terminal).process
