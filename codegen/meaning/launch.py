"""A program for one run: its parameters given, its requirements tested, and its ranks dealt to the processes."""

from collections.abc import Mapping
from dataclasses import dataclass

from codegen.expressions.arithmetic import Undefined
from codegen.expressions.evaluate import evaluate
from codegen.expressions.tree import WORLD, Expr, Member, Read, Symbol, Team, Value, parts
from codegen.expressions.types import MAX_RANKS, Scalar
from codegen.meaning.declarations import parameter_value
from codegen.meaning.program import Condition, Program, Send, statements_in
from codegen.model.kinds import MODES
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place
from groundwork.words import counted


@dataclass(frozen=True)
class Launch:
    size: int
    parameters: Mapping[Symbol, Value]
    counts: Mapping[Team, int]  # of the processes, in rank order


def plan_launch(program: Program, size: int, given: Mapping[str, str]) -> Launch:
    if not 1 <= size <= MAX_RANKS:
        raise UserError(f"A program cannot run on {size} ranks.", f"Choose 1 to {MAX_RANKS:,}.")
    parameters = _parameters(program, given)
    counts = {WORLD: size}

    def known(expr: Expr) -> Value:
        assert isinstance(expr, Member | Read)
        return counts[expr.team] if isinstance(expr, Member) else parameters[expr.data.symbol]

    def value(expr: Expr, place: Place) -> Value:
        try:
            return evaluate(expr, known)
        except Undefined as error:
            raise UserError(f"This has no value: {error}.", "Change the ranks or the parameters.", place) from None

    def test(after_dealing: bool) -> None:
        for condition in program.requires:
            if needs_counts(condition) == after_dealing and not value(condition.holds, condition.place):
                used = (part.data.symbol for part in parts(condition.holds) if isinstance(part, Read))
                setting = [
                    counted(size, "rank"),
                    *(f"{symbol.name} = {parameters[symbol]}" for symbol in dict.fromkeys(used)),
                ]
                message = f"The program requires {condition.text}, which is not so with {', '.join(setting)}."
                raise UserError(message, "Change the ranks or the parameters.", condition.place, kind="requirement")

    test(after_dealing=False)
    for routine in program.routines:
        if routine.count:
            place = Place(process=routine.team.name, key="count")
            counts[routine.team] = int(value(routine.count, place))
            if counts[routine.team] < 0:
                raise UserError(f"Its count is {counts[routine.team]}.", "Use more ranks, or other parameters.", place)
    fixed = sum(counts.values()) - size
    rest = next((routine.team for routine in program.routines if not routine.count), None)
    if size <= fixed if rest else size != fixed:
        needed = f"at least {counted(fixed + 1, 'rank')}" if rest else f"exactly {counted(fixed, 'rank')}"
        message = f"The processes need {needed}, not {size}."
        raise UserError(message, f"Run it on {needed}.", Place(key="processes"), kind="requirement")
    if rest:
        counts[rest] = size - fixed
    test(after_dealing=True)
    return Launch(size, parameters, {routine.team: counts[routine.team] for routine in program.routines})


def needs_counts(condition: Condition) -> bool:
    """Such a requirement is tested after the ranks are dealt; the others may be what makes dealing possible."""
    return any(isinstance(part, Member) and part.team != WORLD for part in parts(condition.holds))


def _parameters(program: Program, given: Mapping[str, str]) -> dict[Symbol, Value]:
    symbols = {symbol.name: symbol for symbol in program.parameters}
    values = dict(program.parameters)
    for name, text in given.items():
        if name not in symbols:
            advice = did_you_mean(name, symbols, f"It has: {', '.join(symbols)}." if symbols else "It has none.")
            raise UserError(f"The drawing has no parameter '{name}'.", advice)
        element = symbols[name].element
        assert isinstance(element, Scalar)
        values[symbols[name]] = parameter_value(name, element, text)
    for routine in program.routines:
        for send in statements_in(routine.body):
            if isinstance(send, Send) and isinstance(send.mode, Symbol) and values[send.mode] not in MODES:
                message = f"The parameter '{send.mode.name}' is a send mode, and cannot be '{values[send.mode]}'."
                raise UserError(message, f"Use one of: {', '.join(MODES)}.")
    return values
