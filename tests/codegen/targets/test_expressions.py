"""An expression has one value: in C, in C++, in Python, and for the checker."""

import random

import pytest

from codegen.expressions.arithmetic import Undefined
from codegen.expressions.evaluate import evaluate
from codegen.expressions.tree import Symbol
from codegen.expressions.types import Scalar
from codegen.meaning.scopes import Scope
from codegen.model.drawing import LANGUAGES
from groundwork.errors import UserError
from tests.codegen.targets.building import Built

VALUES = {"a": 7, "b": -3, "big": 2147483647, "low": -2147483647, "zero": 0, "x": 2.5, "y": -0.75}
TYPES = {name: "int" if isinstance(value, int) else "double" for name, value in VALUES.items()}
FORMS = [
    *(f"({{}} {sign} {{}})" for sign in [*"+-*/%&|^<>", "//", "**", "<<", ">>", "==", "!=", "<=", "and", "or"]),
    *(f"{name}({{}})" for name in ("-", "not ", "abs", "int", "isqrt", "log2", "ceil_log2", "sqrt")),
    *(f"{name}({{}}, {{}})" for name in ("min", "max")),
    *(f"block_{name}({{}}, {{}}, {{}})" for name in ("start", "size", "owner")),
    "({} if {} else {})",
]
FOREGONE = ["type-limits", "tautological-compare", "bool-compare", "div-by-zero", "overflow", "shift-count-overflow"]


def random_expression(chance, depth):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice([*VALUES, *VALUES, "1", "2", "5", "33", "0.5", "3000000000"])
    form = chance.choice(FORMS)
    return "(" + form.format(*(random_expression(chance, depth - 1) for _ in range(form.count("{}")))) + ")"


def cases(number):
    chance = random.Random(1)
    scope = Scope({name: Symbol(name, "parameter", Scalar(kind)) for name, kind in TYPES.items()}, {})
    while number:
        text = random_expression(chance, 3)
        try:
            value = evaluate(scope.value(text), lambda read: VALUES[read.data.symbol.name])
        except (UserError, Undefined):
            continue
        if value == value:  # printf gives NaN a sign
            number -= 1
            yield text, f"{value:g}" if isinstance(value, float) else str(value).lower()


@pytest.mark.parametrize("language", LANGUAGES)
def test_random_expressions_agree_with_their_meaning(language, tmp_path):
    texts, expected = zip(*cases(1200), strict=True)
    drawing = "\n".join(
        [
            "format: 1",
            # Random text is full of tests with a foregone answer, of which a compiler rightly warns.
            "preamble:\n  c: |",
            *(f'    #pragma GCC diagnostic ignored "-W{warning}"' for warning in FOREGONE),
            "parameters:",
            *(f"  {name}: {{type: {TYPES[name]}, default: {value}}}" for name, value in VALUES.items()),
            "processes:\n  node:\n    count: 1\n    steps:",
            *(f'      - print: "{{{text}}}"' for text in texts),
        ]
    )
    printed = Built(drawing, language, tmp_path).lines(1)
    assert [case for case in zip(texts, printed, expected, strict=True) if case[1] != case[2]] == []
