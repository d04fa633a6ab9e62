"""Parallel loops: their keys, and the steps that threads cannot run side by side."""

import re
from collections.abc import Iterable, Mapping

from codegen.expressions import build
from codegen.expressions.formats import formatted
from codegen.expressions.tree import Expr, Literal, Symbol
from codegen.expressions.types import Scalar
from codegen.meaning.program import For, ParallelFor, Require, Statement
from codegen.meaning.races import check_sharing
from codegen.meaning.report import in_field
from codegen.meaning.site import Site, writable
from codegen.model.drawing import Step, listed_names
from codegen.model.kinds import KINDS, LOOP_OPERATIONS, SCHEDULES
from groundwork.errors import UserError, did_you_mean

_WITHOUT_MPI = ("compute", "control")


def refuse_misfits(steps: Iterable[Step], sites: Mapping[str, Site], in_inner_loop: bool = False) -> None:
    """Reports each step of a parallel loop that has no place there."""
    for step in steps:
        site = sites[step.id]
        with site.report.at(site.place):
            if KINDS[step.kind].family not in _WITHOUT_MPI:
                advice = "Move it before or after the loop: only a rank's main thread calls MPI."
                raise UserError(f"A parallel loop cannot hold the step '{step.kind}'.", advice)
            if step.kind == "parallel":
                raise UserError("This parallel loop is within another.", "Make one of them a for step.")
            if step.kind == "break" and not in_inner_loop:
                advice = "Its turns run in no order, so none is the last. Skip the work with an if step."
                raise UserError("A break cannot leave a parallel loop.", advice)
            for block in step.blocks.values():
                refuse_misfits(block, sites, in_inner_loop or step.kind in ("for", "while"))


def lower_parallel(site: Site, loop: For) -> list[Statement]:
    checks: list[Statement] = []
    with in_field("reduction"):
        reductions = [_reduction(site, text) for text in listed_names(site.text("reduction"))]
    with in_field("private"):
        private = [_number(site, name, "private") for name in listed_names(site.text("private"))]
    listed = [*(symbol for _, symbol in reductions), *private]
    if twice := next((symbol for symbol in listed if listed.count(symbol) > 1), None):
        raise UserError(f"'{twice.name}' is listed twice.", "Name it once, under reduction or under private.")
    with in_field("schedule"):
        dynamic = _is_dynamic(site, checks)
    with in_field("chunk"):
        chunk = _chunk(site, checks) if site.text("chunk") else None
    outer = {symbol: site.temporary(f"outer_{symbol.name}", symbol.element) for symbol in private}
    shared_out = ParallelFor(
        *(loop.variable, loop.start, loop.stop, loop.step, loop.body),
        reductions={symbol: op for op, symbol in reductions},
        private=outer,
        dynamic=dynamic,
        chunk=chunk,
    )
    check_sharing(shared_out, site.report)
    return [*checks, shared_out]


def _reduction(site: Site, text: str) -> tuple[str, Symbol]:
    if not (found := re.fullmatch(r"(\w+)\s*\((.*)\)", text, re.DOTALL)):
        example = text if text.isidentifier() else "total"
        raise UserError(f"'{text[:40]}' does not say how the threads' values are combined.", f"Write sum({example}).")
    if (op := found[1]) not in LOOP_OPERATIONS:
        advice = did_you_mean(op, LOOP_OPERATIONS, f"Use one of: {', '.join(LOOP_OPERATIONS)}.")
        raise UserError(f"'{op[:40]}' is not an operation of a parallel loop.", advice)
    symbol = _number(site, found[2].strip(), "reduced")
    if op in ("and", "or") and symbol.element in (Scalar.FLOAT, Scalar.DOUBLE):
        raise UserError(f"'{op}' takes whole numbers.", f"Declare {symbol.name} as an int.", kind="type_mismatch")
    return op, symbol


def _number(site: Site, name: str, use: str) -> Symbol:
    data = writable(site.scope.data(name))
    if not data.is_variable or data.shape or not isinstance(data.element, Scalar):
        advice = "Give each turn its own element of an array, or declare scratch space within a code step."
        raise UserError(f"Only a variable that holds one number can be {use}, and '{name}' is none.", advice)
    return data.symbol


def _is_dynamic(site: Site, checks: list[Statement]) -> Expr:
    if (text := site.text("schedule") or SCHEDULES[0]) in SCHEDULES:
        return site.scope.condition("true" if text == "dynamic" else "false")
    parameter = site.scope.find(text) if text in site.scope.parameters else None
    if not isinstance(parameter, Symbol) or parameter.element is not Scalar.STRING:
        advice = did_you_mean(text, SCHEDULES, "Use static, dynamic, or a string parameter that holds one of them.")
        raise UserError(f"'{text[:40]}' is not a schedule.", advice)
    is_known = site.scope.condition(" or ".join(f'{text} == "{name}"' for name in SCHEDULES))
    checks.append(Require(is_known, ("'", formatted(build.read(parameter)), "' is no schedule: use static or dynamic")))
    return site.scope.condition(f'{text} == "dynamic"')


def _chunk(site: Site, checks: list[Statement]) -> Expr:
    chunk = site.whole("chunk", "A chunk's size")
    if chunk.bounds[1] < 1:
        raise UserError("A chunk has at least one turn.", "Give 1 or more, or leave it out.")
    if chunk.bounds[0] < 1 and not isinstance(chunk, Literal):
        message = ("a chunk has at least one turn, not ", formatted(chunk))
        checks.append(Require(build.operate(">=", chunk, build.ONE), message))
    return chunk
