"""The steps that meet on a hub are written apart, and MPI hangs or garbles data where they disagree."""

from collections.abc import Callable
from contextlib import suppress

from codegen.expressions.tree import Data
from codegen.meaning.report import AlreadyReported
from codegen.meaning.site import Site
from codegen.meaning.teams import Meeting
from codegen.model.kinds import OPERATIONS
from groundwork.errors import UserError
from groundwork.findings import Place

Trait = Callable[[Site], str | None]  # in words; None agrees with anything


def check_agreement(meeting: Meeting) -> None:
    """Which steps meet is known only at run time, so each process above needs just one step that could."""
    site = meeting.site
    if not site.text("hub"):
        return
    for process in meeting.processes[: meeting.processes.index(site.scope.home.team)]:
        candidates = [fellow for fellow in meeting.fellows if fellow.scope.home.team == process]
        for key, trait in _traits(meeting):
            if (own := _ask(trait, site)) is None:
                continue
            agreeing = [fellow for fellow in candidates if _ask(trait, fellow) in (own, None)]
            if not agreeing:
                message = f"This step {own}, but that of {process.name} {_ask(trait, candidates[0])}."
                advice = f"Make the steps on the hub '{meeting.team.name}' agree."
                raise UserError(message, advice, Place(key=key), kind="collective_mismatch")
            candidates = agreeing


def works_in_place(site: Site) -> bool:
    return site.target("into") in (None, site.payload())


def _traits(meeting: Meeting) -> list[tuple[str | None, Trait]]:
    kind = meeting.site.step.kind
    traits: list[tuple[str | None, Trait]] = [
        (None, _element),
        ("op", lambda site: f"combines by {op}" if (op := site.text("op") or OPERATIONS[0]) in OPERATIONS else None),
        ("exclusive", lambda site: "is exclusive" if site.text("exclusive").lower() == "true" else "is inclusive"),
    ]
    if meeting.root:
        traits.append(("root", lambda site: f"has its root in {meeting.root_process(site).name}"))
    if kind in ("allgather", "alltoall"):
        traits.append(("into", lambda site: "works in place" if works_in_place(site) else "has 'into'"))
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
