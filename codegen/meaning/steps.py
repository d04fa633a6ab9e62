"""From steps to statements: control flow here, and the other kinds by the modules that know them."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from codegen.expressions import build
from codegen.expressions.compiler import Compiler
from codegen.expressions.formats import parse_format
from codegen.expressions.syntax import not_understood, parse_statement
from codegen.expressions.tree import Data, Literal, Symbol
from codegen.expressions.types import Scalar
from codegen.meaning import collectives, distribution, storing
from codegen.meaning.agreement import check_agreement
from codegen.meaning.code_steps import lower_code, plain_lines
from codegen.meaning.messages import Messages, lower_wait, select_source
from codegen.meaning.parallel import lower_parallel, refuse_misfits
from codegen.meaning.program import (
    Block,
    Break,
    Case,
    Channel,
    For,
    If,
    Marked,
    Print,
    Require,
    Select,
    Statement,
    While,
)
from codegen.meaning.report import AlreadyReported, Report, in_field
from codegen.meaning.scopes import StepScope, stored_type
from codegen.meaning.site import Site
from codegen.meaning.teams import Hubs, meeting_of
from codegen.model.drawing import Language, Step
from codegen.model.kinds import CASES, COUNTING, KINDS
from groundwork.errors import UserError

_LOCAL = {"set": storing.lower_set, "swap": storing.lower_swap, "resize": storing.lower_resize, "wait": lower_wait}
_COLLECTIVE = {
    "barrier": collectives.lower_barrier,
    "broadcast": collectives.lower_broadcast,
    "scatter": distribution.lower_scatter,
    "alltoall": distribution.lower_alltoall,
    **dict.fromkeys(("reduce", "allreduce", "scan"), collectives.lower_reduction),
    **dict.fromkeys(("gather", "allgather"), distribution.lower_gather),
}


class Survey:
    """A first pass, which gives every step its scope. Lowering one step needs those of its partners."""

    def __init__(self, report: Report) -> None:
        self.sites: dict[str, Site] = {}
        self.loops: dict[str, For] = {}  # without their bodies
        self._report = report

    def visit(self, steps: Iterable[Step], scope: StepScope) -> None:
        for step in steps:
            site = self.sites[step.id] = Site(step, scope, len(self.sites), self._report)
            inner = self._loop_scope(site) if step.kind in COUNTING else scope
            for name in KINDS[step.kind].blocks:
                self.visit(step.blocks.get(name, ()), inner)

    def _loop_scope(self, site: Site) -> StepScope:
        name = site.text(None).partition(" ")[0]
        with self._report.at(site.place):
            loop = self.loops[site.step.id] = _loop(site)
            return site.scope.binding(loop.variable.name, loop.variable)
        return site.scope.binding(name, None)


def _loop(site: Site) -> For:
    example = KINDS["for"].example
    try:
        parsed = parse_statement(f"for {site.text(None)}: pass", example)
    except UserError:
        raise not_understood(site.text(None), example) from None
    match parsed:
        case ast.For(ast.Name(name), ast.Call(ast.Name("range"), arguments, []), [ast.Pass()]) if (
            1 <= len(arguments) <= 3
        ):
            given = [Compiler(site.scope).whole(argument, "A bound of range") for argument in arguments]
        case _:
            raise not_understood(site.text(None), example)
    site.scope.home.check_unused(name, "loop variable")
    if name in site.scope.bound:
        raise UserError(f"A loop around this one counts with '{name}' too.", "Use another name.")
    start, stop, step = (build.ZERO, given[0], build.ONE) if len(given) == 1 else (*given, build.ONE)[:3]
    if step == build.ZERO:
        raise UserError("The step of a range cannot be 0.", "Use 1 or -1.")
    low = start.bounds[0] if step.bounds[0] > 0 else min(start.bounds[0], stop.bounds[0])
    high = max(start.bounds[1], stop.bounds[1])
    return For(
        Symbol(name, "loop variable", stored_type(Scalar.LONG, (low, high)), bounds=(low, high)), start, stop, step, ()
    )


class Lowering:
    def __init__(self, survey: Survey, channels: Mapping[str, Channel], language: Language | None) -> None:
        self._sites = survey.sites
        self._loops = survey.loops
        self.hubs = Hubs(survey.sites.values())
        self._messages = Messages(channels)
        self._language = language

    def block(self, steps: Iterable[Step], in_loop: bool = False) -> Block:
        return tuple(self._marked(self._sites[step.id], in_loop) for step in steps)

    def _marked(self, site: Site, in_loop: bool) -> Marked:
        step = site.step
        in_loop = in_loop or step.kind in (*COUNTING, "while")
        # The blocks come first, so that a fault in this step hides none within it.
        cases = list(self._cases(site, in_loop))
        blocks = {name: self.block(steps, in_loop) for name, steps in step.blocks.items() if name != CASES}
        with site.report.at(site.place):
            if step.kind == "break" and not in_loop:
                raise UserError("This break is in no loop.", "Move it into a for or a while.")
            body = self._select(site, cases) if step.kind == "select" else self._statements(site, blocks)
            return Marked(site.place, site.number, tuple(body))
        return Marked(site.place, site.number, ())

    def _statements(self, site: Site, blocks: Mapping[str, Block]) -> list[Statement]:
        match kind := site.step.kind:
            case "code":
                return lower_code(site, self._language)
            case "print":
                return [Print(parse_format(plain_lines(site.step.subject), site.scope.operand))]
            case "require":
                return [_requirement(site)]
            case "send":
                return self._messages.send(site)
            case "receive" if blocks.get("do"):
                raise UserError("Only a receive within a select has steps of its own.", "Move them after it.")
            case "receive":
                return [self._messages.receive(site)]
            case "exchange":
                return self._messages.exchange(site)
            case "for":
                return self._for(site, blocks.get("do", ()))
            case "parallel":
                refuse_misfits(site.step.blocks.get("do", ()), self._sites)
                *checks, loop = self._for(site, blocks.get("do", ()))
                assert isinstance(loop, For)
                return [*checks, *lower_parallel(site, loop)]
            case "while":
                return [While(site.scope.condition(site.text(None)), blocks.get("do", ()))]
            case "if":
                return [If(site.scope.condition(site.text(None)), blocks.get("then", ()), blocks.get("else", ()))]
            case "break":
                return [Break()]
        if kind in _LOCAL:
            return _LOCAL[kind](site)
        check_agreement(meeting := meeting_of(site, self.hubs))
        return _COLLECTIVE[kind](meeting)

    def _for(self, site: Site, body: Block) -> list[Statement]:
        if site.step.id not in self._loops:
            raise AlreadyReported
        loop = replace(self._loops[site.step.id], body=body)
        if isinstance(loop.step, Literal) or loop.step.bounds[0] > 0:
            return [loop]
        return [Require(build.operate("!=", loop.step, build.ZERO), ("the step of a range cannot be 0",)), loop]

    def _cases(self, select: Site, in_loop: bool) -> Iterator[Case]:
        for step in select.step.blocks.get(CASES, ()):
            site, body = self._sites[step.id], self.block(step.blocks.get("do", ()), in_loop)
            with site.report.at(site.place):
                if step.kind != "receive":
                    raise UserError("A select holds only receive steps.", "Move this step into one of them.")
                yield Case(site.place, site.number, self._messages.receive(site, probed=True), body)

    def _select(self, site: Site, cases: list[Case]) -> list[Statement]:
        if not (steps := site.step.blocks.get(CASES, ())):
            raise UserError("This select has nothing to choose from.", "Put receive steps into it.")
        if len(cases) < len(steps):
            raise AlreadyReported
        source = select_source(site, [self._sites[step.id] for step in steps], [case.receive.channel for case in cases])
        return [Select(source, tuple(cases))]


def _requirement(site: Site) -> Require:
    condition = site.scope.condition(site.text(None))
    with in_field("message"):
        message = parse_format(plain_lines(site.text("message")), site.scope.operand)
        if any(not isinstance(piece, str) and isinstance(piece.value, Data) for piece in message):
            raise UserError("A message cannot show a whole array.", "Show one element, or print the array first.")
    return Require(condition, message or (f"{' '.join(site.text(None).split())} is required",))
