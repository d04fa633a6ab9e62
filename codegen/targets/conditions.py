"""Conditions as a person would write them."""

from codegen.expressions import build
from codegen.expressions.tree import Expr, Operation
from codegen.expressions.types import Scalar


def negated(condition: Expr) -> Expr:
    opposites = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
    match condition:
        case Operation("not", (inner,)):
            return inner
        case Operation(name, operands) if name in opposites and operands[0].type is not Scalar.DOUBLE:
            return build.operate(opposites[name], *operands)
    return build.operate("not", condition)
