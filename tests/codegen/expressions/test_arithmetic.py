import ast
import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.expressions import build
from codegen.expressions.arithmetic import Undefined, block_owner, block_size, block_start, grid_dims, grid_index
from codegen.expressions.memory import element_count, first_offset, footprint
from codegen.expressions.types import INT_BOUNDS, LONG_BOUNDS, NONE
from groundwork.errors import UserError
from tests.codegen.expressions.compiling import SCOPE, scope_of, value_of

BINARY = [f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "//", "%", "<", "==", ">=")]
ON_NUMBERS = [*BINARY, "(-{})", "(not {})", "abs({})", "min({}, {}, {})", "max({}, {})", "({} if {} else {})"]
ON_NUMBERS += ["({} < {} <= {})", "(1 if {} and {} or {} else 0)"]
ON_WHOLES = ["({} & {})", "({} | {})", "({} ^ {})", "({} << ({} & 7))", "({} >> ({} & 63))", "({} ** ({} & 3))"]
small = st.integers(-20, 20)


def formulas(forms, leaves):
    def grow(parts):
        return st.builds(lambda form, *three: form.format(*three), st.sampled_from(forms), parts, parts, parts)

    return st.recursive(grow(leaves), grow, max_leaves=4)


def python_value(text, values):
    return eval(text, dict(values))


def overflows(text, values):
    for node in ast.walk(ast.parse(text)):
        try:
            if isinstance(node, ast.expr) and abs(python_value(ast.unparse(node), values)) > LONG_BOUNDS[1]:
                return True
        except (TypeError, ZeroDivisionError):  # a function's name; a part that is skipped
            continue
    return False


def agrees_with_python(text, values):
    try:
        expr = SCOPE.value(text)
    except UserError as error:
        assert "divides by zero" in str(error)
        return
    try:
        expected = python_value(text, values)
    except ZeroDivisionError:
        if " / " not in text:  # real division gives inf or nan, as in C
            with pytest.raises(Undefined):
                value_of(expr, **values)
        return
    try:
        assert value_of(expr, **values) == expected
    except Undefined:
        assert overflows(text, values)


@settings(max_examples=300)
@given(formulas(ON_NUMBERS + ON_WHOLES, st.sampled_from("abc") | small.map("({})".format)), small, small, st.data())
def test_whole_numbers_agree_with_python(text, a, b, data):
    agrees_with_python(text, {"a": a, "b": b, "c": data.draw(st.integers(*LONG_BOUNDS))})


@settings(max_examples=150)
@given(formulas([*ON_NUMBERS, "({} / {})", "int({})"], st.sampled_from(["a", "x", "2.5", "-0.25", "3"])), small, small)
def test_reals_agree_with_python(text, a, eighths):
    agrees_with_python(text, {"a": a, "x": eighths / 8})


EDGES = [LONG_BOUNDS[0], INT_BOUNDS[0], -3, -1, 0, 1, 2, 5, 63, INT_BOUNDS[1], LONG_BOUNDS[1]]
OPERATIONS = [f"a {operator} b" for operator in ("+", "-", "*", "//", "%", "**", "&", "|", "^", "<<", ">>")]
OPERATIONS += [f"{name}(a)" for name in ("-", "abs", "isqrt", "log2", "ceil_log2")]
OPERATIONS += ["min(a, b)", "max(a, b)", "a if c else b", "(a < b) + c"]
OPERATIONS += [f"block_{name}(a, b, c)" for name in ("start", "size", "owner")]


@pytest.mark.parametrize("text", OPERATIONS)
@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(EDGES), st.sampled_from(EDGES)).map(sorted), min_size=3, max_size=3))
def test_no_value_leaves_its_bounds(text, ranges):
    expr = scope_of(**dict(zip("abc", map(tuple, ranges), strict=True))).value(text)
    for a, b, c in product(*([edge for edge in EDGES if low <= edge <= high] for low, high in ranges)):
        try:
            assert expr.bounds[0] <= value_of(expr, a=a, b=b, c=c) <= expr.bounds[1], (a, b, c)
        except Undefined:
            continue


@given(*[formulas(BINARY[:3], st.sampled_from(["a", "b", "1", "2", "-3"]))] * 2, small, small)
def test_gathering_terms_keeps_the_value(left, right, a, b):
    difference = build.minus(SCOPE.value(left), SCOPE.value(right))
    assert value_of(difference, a=a, b=b) == python_value(f"{left} - {right}", {"a": a, "b": b})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(0 - 1) % 4", 3),
        ("-7 // 2", -4),
        ("7 / 2", 3.5),
        ("-2 ** 2", -4),
        ("2.0 ** -1", 0.5),
        ("1 / (1 - 1)", math.inf),
        ("int(-2.7)", -2),
        ("2 and 3", True),
        ("true + True + TRUE", 3),
        ("false and 1 // (1 - 1)", False),
        ("isqrt(24) + log2(9) * 10 + ceil_log2(9) * 100", 434),
        ("'a#' == \"a#\"", True),
        ("none", NONE),
        ("1 +\r\n 2", 3),
        pytest.param(f"min({'7,' * 490}3)", 3, id="a long min"),
    ],
)
def test_values(text, expected):
    value = value_of(SCOPE.value(text))
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    "text",
    [
        *("2 ** 63", "9 ** 9 ** 9", "2 ** -1", "1 << 64", "1 >> -1", "1 % (1 - 1)", "int(1e30)", "log2(0)"),
        *("isqrt(-1)", "block_size(4, 0, 0)", "block_start(4, 2, 3)", "block_owner(4, 2, 4)"),
    ],
)
def test_what_has_no_value(text):
    with pytest.raises(Undefined):
        value_of(SCOPE.value(text))


def test_blocks_are_those_of_numpy():
    for n, parts in product(range(12), range(1, 8)):
        for i, block in enumerate(np.array_split(range(n), parts)):
            assert list(range(block_start(n, parts, i), block_start(n, parts, i + 1))) == list(block)
            assert block_size(n, parts, i) == len(block)
            assert all(block_owner(n, parts, k) == i for k in block)


def test_grids():
    assert [grid_dims([None, None], count) for count in (1, 7, 12, 16)] == [[1, 1], [7, 1], [4, 3], [4, 4]]
    assert (grid_dims([None] * 3, 64), grid_dims([2, None], 6)) == ([4, 4, 4], [2, 3])
    for wanted in ([4, None], [2, 2], [0, None], [-2, -3]):
        with pytest.raises(Undefined):
            grid_dims(wanted, 6)
    assert [grid_index([2, 3], [False, True], at) for at in ((1, 2), (0, -1), (2, 0))] == [5, 2, NONE]


@given(st.data())
def test_slices_and_slices_of_slices_lie_where_numpy_puts_them(data):
    whole = np.arange(5 * 4 * 6).reshape(5, 4, 6)
    text, view = "u", whole
    for _ in range(2):
        subscripts = []
        for extent in view.shape[: data.draw(st.integers(1, 3))]:
            start = data.draw(st.integers(0, extent - 1))
            stop = data.draw(st.integers(start + 1, extent))
            subscripts.append(data.draw(st.sampled_from([f"{start}", ":", f"{start}:{stop}", f"{start}::2", "::3"])))
        text += f"[{', '.join(subscripts)}]" if subscripts else ""
        view = python_value(text, {"u": whole})
    part = SCOPE.data(text)
    layout = footprint(part)
    offsets = value_of(first_offset(part), whole.shape) + np.arange(value_of(layout.block, whole.shape))
    for count, stride in reversed(layout.repeats):
        offsets = np.add.outer(np.arange(value_of(count, whole.shape)) * value_of(stride, whole.shape), offsets)
    assert offsets.ravel().tolist() == view.ravel().tolist()
    assert value_of(element_count(part), whole.shape) == view.size
