"""Who takes part in a collective step, and who is its root."""

import ast
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

from codegen.expressions import build
from codegen.expressions.compiler import Compiler
from codegen.expressions.syntax import parse_expression
from codegen.expressions.tree import Expr, Team
from codegen.meaning.names import check_label
from codegen.meaning.program import If, Statement
from codegen.meaning.report import AlreadyReported, in_field
from codegen.meaning.scopes import count_of, me_in
from codegen.meaning.site import Site
from codegen.model.kinds import KINDS
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place

T = TypeVar("T", bound=Hashable)


class Fellows:
    """All steps that may meet: they must agree on which MPI calls are made."""

    def __init__(self, processes: tuple[Team, ...] = (), sites: Iterable[Site] = ()) -> None:
        self.processes = processes  # of a hub, in rank order
        self.sites = list(sites)
        self._answers: dict[Hashable, dict[Any, None]] = {}

    def ask(self, question: Callable[["Fellows", Site], T]) -> list[T]:
        """The different answers. Every step asks the same, so they are kept: pass a named function."""
        if question not in self._answers:
            answers = self._answers[question] = {}
            for site in self.sites:
                with suppress(UserError, AlreadyReported):  # that step's own turn reports it
                    answers[question(self, site)] = None
        return list(self._answers[question])

    def root_process(self, site: Site) -> Team:
        return _hub_root(site, self.processes)[0]

    def is_root_process(self, site: Site) -> bool:
        """Whether the root of a step on the hub is in that step's own process."""
        return self.root_process(site) == site.scope.home.team


class Hubs:
    def __init__(self, sites: Iterable[Site]) -> None:
        on_hubs = [site for site in sites if site.text("hub")]
        members: dict[str, dict[Team, None]] = {}
        for site in on_hubs:
            members.setdefault(site.text("hub"), {})[site.scope.home.team] = None
        self.members = {name: tuple(teams) for name, teams in members.items()}
        self.fellows: dict[tuple[str, str], Fellows] = {}  # by hub and kind of step
        for site in on_hubs:
            name = site.text("hub")
            self.fellows.setdefault((name, site.step.kind), Fellows(self.members[name])).sites.append(site)


@dataclass(frozen=True)
class Meeting:
    """One step's view of a collective."""

    site: Site
    team: Team
    root: Expr | None  # None where every rank gets the result
    at_root: Expr | bool  # a bool where that is the same for all ranks of this process
    fellows: Fellows

    @property
    def me(self) -> Expr:
        return me_in(self.team)

    @property
    def count(self) -> Expr:
        return count_of(self.team)

    @property
    def root_index(self) -> Expr:
        return self.root or build.ZERO

    def by_role(self, root: Sequence[Statement], others: Sequence[Statement] = ()) -> list[Statement]:
        if isinstance(self.at_root, bool):
            return list(root if self.at_root else others)
        if root:
            return [If(self.at_root, tuple(root), tuple(others))]
        return [If(build.operate("!=", self.me, self.root_index), tuple(others))] if others else []


def meeting_of(site: Site, hubs: Hubs) -> Meeting:
    rooted = "root" in KINDS[site.step.kind].fields
    if site.text("hub"):
        return _on_hub(site, hubs.fellows[site.text("hub"), site.step.kind], rooted)
    with in_field("over"):
        own = site.text("over") in ("", site.scope.home.process.name)
        team = site.scope.home.team if own else site.scope.home.group(site.text("over"))
    if not rooted:
        return Meeting(site, team, None, True, Fellows(sites=[site]))
    root = site.whole("root", "A root") if site.text("root") else build.ZERO
    _check_root(site, root, site.scope.home.team)
    return Meeting(site, team, root, build.operate("==", me_in(team), root), Fellows(sites=[site]))


def _process_of(_: Fellows, site: Site) -> Team:
    return site.scope.home.team


def _on_hub(site: Site, fellows: Fellows, rooted: bool) -> Meeting:
    name, kind, home = site.text("hub"), site.step.kind, site.scope.home.team
    with in_field("hub"):
        check_label(name, "hub")
    if site.text("over"):
        raise UserError("A step runs over a group or on a hub, not both.", "Remove one of them.", Place(key="over"))
    members, present = fellows.processes, set(fellows.ask(_process_of))
    if missing := [member for member in members if member not in present]:
        message = f"{missing[0].name} is on the hub '{name}', but has no {kind} step there."
        raise UserError(
            message, "Give every process of a hub the same steps.", Place(key="hub"), kind="collective_mismatch"
        )
    if len(members) == 1:
        site.warn(f"The hub '{name}' joins {home.name} with no other process.", "Name it in a step of another process.")
    team = Team("hub", name)
    if not rooted:
        return Meeting(site, team, None, True, fellows)
    with in_field("root"):
        owner, index = _hub_root(site, members)
    _check_root(site, index, owner)
    counts = site.scope.counts
    root = reduce(build.plus, (counts[member.name] for member in members[: members.index(owner)]), index)
    at_root = owner == home and (counts[home.name].bounds == (1, 1) or build.operate("==", me_in(home), index))
    return Meeting(site, team, root, at_root, fellows)


def _check_root(site: Site, index: Expr, process: Team) -> None:
    if index.bounds[1] < 0 or index.bounds[0] >= max(site.scope.counts[process.name].bounds[1], 1):
        message, advice = f"{process.name} has no rank to be the root {site.text('root')}.", "Ranks count from 0."
        raise UserError(message, advice, Place(key="root"), kind="peer_out_of_range")


def _hub_root(site: Site, members: Sequence[Team]) -> tuple[Team, Expr]:
    by_name = {member.name: member for member in members}
    match parse_expression(site.text("root") or members[0].name, "sink or worker[0]"):
        case ast.Name(name) if name in by_name:
            return by_name[name], build.ZERO
        case ast.Subscript(ast.Name(name), index) if name in by_name:
            return by_name[name], Compiler(site.scope).whole(index, "A root")
    advice = did_you_mean(site.text("root"), by_name, f"Write {members[0].name} or {members[-1].name}[0].")
    raise UserError(f"On a hub the root is one of its processes: {', '.join(by_name)}.", advice)
