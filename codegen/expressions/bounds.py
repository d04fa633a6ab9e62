"""The range of values that a whole-number operation can give.

It lets the generated code drop casts and checks that cannot matter: `(me + 1) % count` stays as it is.
"""

from collections.abc import Sequence

from codegen.expressions.types import INT_BOUNDS, LONG_BOUNDS, MAX_RANKS, NONE, Bounds, within

_FIXED: dict[str, Bounds] = {
    "log2": (0, 62),
    "ceil_log2": (0, 63),
    "coords": (0, MAX_RANKS),
    "dims": (1, MAX_RANKS),
    "neighbor": (NONE, MAX_RANKS),
    "at": (NONE, MAX_RANKS),
}


def bounds_of(name: str, operands: Sequence[Bounds]) -> Bounds:
    low, high = _FIXED.get(name) or _unclipped(name, operands)
    return (low, high) if within((low, high), LONG_BOUNDS) else (0 if low >= 0 else LONG_BOUNDS[0], LONG_BOUNDS[1])


def _unclipped(name: str, operands: Sequence[Bounds]) -> Bounds:
    (low, high), (other_low, other_high) = operands[0], operands[-1]
    size = max(-low, high)
    natural = all(bounds[0] >= 0 for bounds in operands)
    narrow = INT_BOUNDS if all(within(bounds, INT_BOUNDS) for bounds in operands) else LONG_BOUNDS
    match name:
        case "int":
            return low, high
        case "+":
            return low + other_low, high + other_high
        case "-":
            return low - other_high, high - other_low
        case "negative":
            return -high, -low
        case "*":
            products = [a * b for a in (low, high) for b in (other_low, other_high)]
            return min(products), max(products)
        case "//" | ">>" if other_low >= 0:
            return min(low, 0), max(high, 0)
        case "//":
            return -size, size
        case "%":
            return min(other_low + 1, 0), max(other_high - 1, 0)
        case "**" if low >= 1:
            return 1, high ** min(max(other_high, 0), 64)
        case "<<" if low >= 0:
            return low, high << min(max(other_high, 0), 64)
        case "&" | "|" | "^":
            return (0, (1 << max(high, other_high).bit_length()) - 1) if natural else narrow
        case "min" | "max":
            choose = min if name == "min" else max
            return choose(low, other_low), choose(high, other_high)
        case "if":
            return min(operands[1][0], other_low), max(operands[1][1], other_high)
        case "abs":
            return 0, size
        case "isqrt":
            return 0, 1 << (max(high, 0).bit_length() + 1) // 2
        case "block_owner":
            return 0, max(operands[1][1], 0)
        case "block_size" | "block_start":
            return min(low, 0), max(high, 0) + (name == "block_size" and other_low < 0)
    return LONG_BOUNDS
