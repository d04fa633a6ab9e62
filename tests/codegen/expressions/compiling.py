"""Expressions over a few names, with no drawing around them."""

from codegen.expressions.evaluate import evaluate
from codegen.expressions.tree import Symbol
from codegen.expressions.types import Field, Record, Scalar
from codegen.meaning.scopes import Scope


def scope_of(**bounds):
    """Whole numbers with these bounds, the real x, the text s, the record body, and the arrays v and u."""
    symbols = [Symbol(name, "variable", Scalar.LONG, bounds=given) for name, given in bounds.items()]
    symbols += [
        Symbol("x", "variable", Scalar.DOUBLE),
        Symbol("s", "parameter", Scalar.STRING),
        Symbol("body", "variable", Record("Body", (Field("pos", Scalar.DOUBLE, (3,)),))),
        Symbol("v", "variable", Scalar.CHAR, 1, None),
        Symbol("u", "variable", Scalar.INT, 3, None),
    ]
    return Scope({symbol.name: symbol for symbol in symbols}, {})


SCOPE = scope_of(a=None, b=None, c=None)


def value_of(expr, shape=(), **values):
    return evaluate(expr, lambda leaf: shape[leaf.axis] if hasattr(leaf, "axis") else values[leaf.data.symbol.name])
