"""The value of an expression."""

from collections.abc import Callable

from codegen.expressions.arithmetic import FUNCTIONS
from codegen.expressions.tree import Expr, Literal, Operation, Value


def evaluate(expr: Expr, known: Callable[[Expr], Value]) -> Value:
    """`known` gives the value of whatever depends on the program's state. Raises Undefined."""
    match expr:
        case Literal(value):
            return value
        case Operation("and", operands):
            return all(evaluate(operand, known) for operand in operands)
        case Operation("or", operands):
            return any(evaluate(operand, known) for operand in operands)
        case Operation("if", (condition, then, otherwise)):
            return evaluate(then if evaluate(condition, known) else otherwise, known)
        case Operation(name, operands) if name in FUNCTIONS:
            result: Value = FUNCTIONS[name](*(evaluate(operand, known) for operand in operands))
            return result
    return known(expr)
