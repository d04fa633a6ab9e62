"""Channels as wholes: who sends, who receives, what travels, and on which communicator."""

from collections.abc import Mapping
from contextlib import suppress

from codegen.expressions.tree import Data
from codegen.expressions.types import Element
from codegen.meaning.names import check_label
from codegen.meaning.program import Channel
from codegen.meaning.report import AlreadyReported
from codegen.meaning.site import Site
from codegen.model.drawing import NO_DATA, Drawing
from codegen.model.kinds import CASES
from codegen.model.labels import place_of
from codegen.model.wiring import Ends, channels
from groundwork.errors import UserError


def settle_channels(drawing: Drawing, sites: Mapping[str, Site]) -> dict[str, Channel]:
    """Those without a fault."""
    wiring = channels(drawing)
    lanes = _lanes(drawing, wiring)
    settled: dict[str, Channel] = {}
    for tag, (name, ends) in enumerate(wiring.items(), start=1):
        first = (ends.sends + ends.receives)[0]
        with sites[first[1].id].report.at(place_of(*first, "channel")):
            check_label(name, "channel")
            if twin := next((other for other in settled if other.upper() == name.upper()), None):
                raise UserError(f"The channels '{twin}' and '{name}' differ only in case.", "Rename one of them.")
            sends, receives = ([sites[step.id] for _, step in end] for end in (ends.sends, ends.receives))
            _check_end(name, sends, "send")
            _check_end(name, receives, "receive")
            sender, receiver = (end[0].scope.home.team for end in (sends, receives))
            settled[name] = Channel(name, tag, sender, receiver, *_cargo(sends, receives), lanes.get(name))
    return settled


def _check_end(name: str, end: list[Site], verb: str) -> None:
    if not end:
        raise UserError(
            f"No step {verb}s on the channel '{name}'.", f"Add a {verb} step, or check the name's spelling."
        )
    if len(processes := list(dict.fromkeys(site.scope.home.process.name for site in end))) > 1:
        advice = "A channel has one sending and one receiving process: give each pair a channel of its own."
        raise UserError(f"Both {processes[0]} and {processes[1]} {verb} on the channel '{name}'.", advice)


def _cargo(sends: list[Site], receives: list[Site]) -> tuple[Element | None, str]:
    """The element that the receiver expects, and words for the wire."""
    keys = [(site, "into" if site.text("into") else None) for site in receives] + [(site, None) for site in sends]
    for site, key in keys:
        with suppress(UserError, AlreadyReported):  # the step's own turn reports it
            if site.text(key) != NO_DATA and isinstance(data := site.scope.operand(site.text(key)), Data):
                declared = site.scope.home.process.variables.get(data.symbol.name) if data.is_variable else None
                return data.element, declared or f"{data.element}{'[]' if data.shape else ''}"
    return None, ""


def _lanes(drawing: Drawing, wiring: Mapping[str, Ends]) -> dict[str, str]:
    """A select probes for any tag, so its channels get a communicator of their own where others reach its process."""
    lanes: dict[str, str] = {}
    for process in drawing.processes:
        groups: list[set[str]] = []
        for owner, step in drawing.all_steps():
            if owner is process and step.kind == "select":
                probed = {case.fields["channel"] for case in step.blocks.get(CASES, ()) if case.fields.get("channel")}
                joined = probed.union(*(group for group in groups if group & probed))
                groups = [*(group for group in groups if not group & probed), joined]
        incoming = {name for name, ends in wiring.items() if any(owner is process for owner, _ in ends.receives)}
        for group in groups:
            if group and group != incoming:
                lanes |= dict.fromkeys(group, min(group))
    return lanes
