"""What each operator and function means. The generated C and Python must agree with this, and tests hold them to it."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from codegen.expressions.types import LONG_BOUNDS, NONE


class Undefined(Exception):
    """An expression has no value: a division by zero, an overflow."""


def fitted(value: int) -> int:
    if not LONG_BOUNDS[0] <= value <= LONG_BOUNDS[1]:
        raise Undefined("the result does not fit 64 bits")
    return value


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _nonzero(b: Any) -> Any:
    if b == 0:
        raise Undefined("division by zero")
    return b


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, float):
        try:
            return math.pow(base, exponent)
        except (ValueError, OverflowError):
            raise Undefined(f"{base:g} ** {exponent:g} has no finite value") from None
    if exponent < 0:
        raise Undefined("a whole number to a negative power is not whole")
    return fitted(base ** (exponent if abs(base) < 2 else min(exponent, 64)))


def _shift(bits: int) -> int:
    if not 0 <= bits < 64:
        raise Undefined(f"a shift by {bits} bits")
    return bits


def _at_least(least: int, name: str, value: int) -> int:
    if value < least:
        raise Undefined(f"{name} needs at least {least}, not {value}")
    return value


def _truncate(value: float) -> int:
    if not math.isfinite(value):
        raise Undefined(f"{value} is not a whole number")
    return fitted(int(value))


def block_start(n: int, parts: int, i: int) -> int:
    if not 0 <= i <= _at_least(1, "a number of blocks", parts):
        raise Undefined(f"block_start has no block {i} among {parts}")
    return i * (n // parts) + min(i, n % parts)


def block_size(n: int, parts: int, i: int) -> int:
    return n // _at_least(1, "a number of blocks", parts) + (i < n % parts)


def block_owner(n: int, parts: int, k: int) -> int:
    if not 0 <= k < n:
        raise Undefined(f"block_owner has no item {k} among {n}")
    small, larger = divmod(n, _at_least(1, "a number of blocks", parts))
    return k // (small + 1) if k < larger * (small + 1) else (k - larger) // small


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: fitted(result) if isinstance(result := function(*operands), int) else result


# Left out: "and", "or" and "if", which skip operands, and what depends on the rank or the clock.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": _checked(operator.add),
    "-": _checked(operator.sub),
    "*": _checked(operator.mul),
    "/": _divide,
    "//": _checked(lambda a, b: a // _nonzero(b)),
    "%": lambda a, b: a % _nonzero(b),
    "**": _power,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, bits: fitted(a << _shift(bits)),
    ">>": lambda a, bits: a >> _shift(bits),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "negative": _checked(operator.neg),
    "not": operator.not_,
    "int": _truncate,
    "real": float,
    "min": min,
    "max": max,
    "abs": _checked(abs),
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "isqrt": lambda n: math.isqrt(_at_least(0, "isqrt", n)),
    "log2": lambda n: _at_least(1, "log2", n).bit_length() - 1,
    "ceil_log2": lambda n: (_at_least(1, "ceil_log2", n) - 1).bit_length(),
    "block_start": block_start,
    "block_size": _checked(block_size),
    "block_owner": block_owner,
}


def grid_dims(wanted: Sequence[int | None], count: int) -> list[int]:
    """Fill in the `auto` (None) dimensions, from the last: each is the largest divisor that is at most an even share.

    MPI_Dims_create is not used, since MPIs disagree about it.
    """
    fixed = math.prod(extent for extent in wanted if extent is not None)
    dims, rest, free = [], count // max(fixed, 1), list(wanted).count(None)
    for extent in reversed(wanted):
        if extent is None:
            extent = max(1, round(rest ** (1 / free)))
            while extent > 1 and (rest % extent or extent**free > rest):
                extent -= 1
            rest, free = rest // extent, free - 1
        dims.append(extent)
    if min(dims) < 1 or math.prod(dims) != count:
        raise Undefined(f"the grid's dimensions do not fit its {count} ranks")
    return dims[::-1]


def grid_index(dims: Sequence[int], wraps: Sequence[bool], coords: Sequence[int]) -> int:
    """The index of the rank at these coordinates, or NONE past an open edge."""
    index = 0
    for extent, wrap, coordinate in zip(dims, wraps, coords, strict=True):
        if not wrap and not 0 <= coordinate < extent:
            return NONE
        index = index * extent + coordinate % extent
    return index
