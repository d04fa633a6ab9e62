"""The steps that meet on a hub are written apart, and MPI hangs or garbles data where they disagree."""

from collections.abc import Callable
from contextlib import suppress

from codegen.expressions.tree import Data, Team
from codegen.meaning.report import AlreadyReported
from codegen.meaning.site import Site
from codegen.meaning.teams import Fellows, Meeting
from codegen.model.kinds import KINDS, OPERATIONS
from groundwork.errors import UserError
from groundwork.findings import Place

Trait = Callable[[Site], str | None]  # in words; None agrees with anything


def check_agreement(meeting: Meeting) -> None:
    """Which steps meet is known only at run time, so each process above needs just one step that could."""
    site, fellows = meeting.site, meeting.fellows
    if not site.text("hub"):
        return
    home, own = _described(fellows, site)
    by_process: dict[Team, list[tuple[str | None, ...]]] = {}
    for process, traits in fellows.ask(_described):
        by_process.setdefault(process, []).append(traits)
    keys = list(_traits(fellows, site.step.kind))
    for process in fellows.processes[: fellows.processes.index(home)]:
        candidates = by_process[process]
        for index, trait in enumerate(own):
            if trait is None:
                continue
            agreeing = [traits for traits in candidates if traits[index] in (trait, None)]
            if not agreeing:
                message = f"This step {trait}, but that of {process.name} {candidates[0][index]}."
                advice = f"Make the steps on the hub '{meeting.team.name}' agree."
                raise UserError(message, advice, Place(key=keys[index]), kind="collective_mismatch")
            candidates = agreeing


def works_in_place(site: Site) -> bool:
    return site.target("into") in (None, site.payload())


def _described(fellows: Fellows, site: Site) -> tuple[Team, tuple[str | None, ...]]:
    return site.scope.home.team, tuple(_ask(trait, site) for trait in _traits(fellows, site.step.kind).values())


def _traits(fellows: Fellows, kind: str) -> dict[str | None, Trait]:
    """By the key that each is about."""
    traits: dict[str | None, Trait] = {
        None: _element,
        "op": lambda site: f"combines by {op}" if (op := site.text("op") or OPERATIONS[0]) in OPERATIONS else None,
        "exclusive": lambda site: "is exclusive" if site.text("exclusive").lower() == "true" else "is inclusive",
    }
    if "root" in KINDS[kind].fields:
        traits["root"] = lambda site: f"has its root in {fellows.root_process(site).name}"
    if kind in ("allgather", "alltoall"):
        traits["into"] = lambda site: "works in place" if works_in_place(site) else "has 'into'"
    return traits


def _element(site: Site) -> str | None:
    if site.step.kind in ("broadcast", "scatter"):
        data = site.target("into") or site.payload()
    else:
        data = site.payload() or site.target("into")
    if data is None and site.step.kind == "broadcast":
        return "has no data"
    return f"has data of type {data.element}" if isinstance(data, Data) else None


def _ask(trait: Trait, site: Site) -> str | None:
    with suppress(UserError, AlreadyReported):  # that step's own turn reports it
        return trait(site)
    return None
