"""Who takes part in a collective step, and who is its root."""

import ast
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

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

T = TypeVar("T")


@dataclass(frozen=True)
class Meeting:
    """One step's view of a collective."""

    site: Site
    team: Team
    root: Expr | None  # None where every rank gets the result
    at_root: Expr | bool  # a bool where that is the same for all ranks of this process
    fellows: Sequence[Site]  # all steps that may meet: they must agree on which MPI calls are made
    processes: tuple[Team, ...] = ()  # of a hub, in rank order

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

    def root_process(self, fellow: Site) -> Team:
        return _hub_root(fellow, self.processes)[0]

    def is_root_process(self, fellow: Site) -> bool:
        """Whether the root of a fellow step on the hub is in that step's own process."""
        return self.root_process(fellow) == fellow.scope.home.team

    def ask_fellows(self, question: Callable[[Site], T]) -> list[T]:
        answers = []
        for fellow in self.fellows:
            with suppress(UserError, AlreadyReported):  # that step's own turn reports it
                answers.append(question(fellow))
        return answers


def hub_members(name: str, sites: Iterable[Site]) -> tuple[Team, ...]:
    return tuple(dict.fromkeys(site.scope.home.team for site in sites if site.text("hub") == name))


def meeting_of(site: Site, sites: Sequence[Site]) -> Meeting:
    rooted = "root" in KINDS[site.step.kind].fields
    if site.text("hub"):
        return _on_hub(site, sites, rooted)
    with in_field("over"):
        own = site.text("over") in ("", site.scope.home.process.name)
        team = site.scope.home.team if own else site.scope.home.group(site.text("over"))
    if not rooted:
        return Meeting(site, team, None, True, [site])
    root = site.whole("root", "A root") if site.text("root") else build.ZERO
    _check_root(site, root, site.scope.home.team)
    return Meeting(site, team, root, build.operate("==", me_in(team), root), [site])


def _on_hub(site: Site, sites: Sequence[Site], rooted: bool) -> Meeting:
    name, kind, home = site.text("hub"), site.step.kind, site.scope.home.team
    with in_field("hub"):
        check_label(name, "hub")
    if site.text("over"):
        raise UserError("A step runs over a group or on a hub, not both.", "Remove one of them.", Place(key="over"))
    members = hub_members(name, sites)
    fellows = [other for other in sites if other.text("hub") == name and other.step.kind == kind]
    if missing := [member for member in members if member not in hub_members(name, fellows)]:
        message = f"{missing[0].name} is on the hub '{name}', but has no {kind} step there."
        raise UserError(
            message, "Give every process of a hub the same steps.", Place(key="hub"), kind="collective_mismatch"
        )
    if len(members) == 1:
        site.warn(f"The hub '{name}' joins {home.name} with no other process.", "Name it in a step of another process.")
    team = Team("hub", name)
    if not rooted:
        return Meeting(site, team, None, True, fellows, members)
    with in_field("root"):
        owner, index = _hub_root(site, members)
    _check_root(site, index, owner)
    counts = site.scope.counts
    root = reduce(build.plus, (counts[member.name] for member in members[: members.index(owner)]), index)
    at_root = owner == home and (counts[home.name].bounds == (1, 1) or build.operate("==", me_in(home), index))
    return Meeting(site, team, root, at_root, fellows, members)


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
