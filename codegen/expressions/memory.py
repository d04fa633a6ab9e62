"""Where a slice lies within its array, which is row-major in every language."""

from dataclasses import dataclass

from codegen.expressions.build import ONE, ZERO, plus, product, times
from codegen.expressions.tree import Data, Expr, Span


@dataclass(frozen=True)
class Footprint:
    """Runs of `block` elements, repeated by each (count, stride) of `repeats`, outermost first."""

    block: Expr
    repeats: tuple[tuple[Expr, Expr], ...]


def footprint(data: Data) -> Footprint:
    extents = data.extents
    block, repeats = product(extents[len(data.subscripts) :]), []
    for axis, subscript in enumerate(data.subscripts):
        if isinstance(subscript, Span):
            if axis == len(data.subscripts) - 1 and subscript.step == ONE:
                block = times(subscript.length, block)
            else:
                repeats.append((subscript.length, times(subscript.step, product(extents[axis + 1 :]))))
    return Footprint(block, tuple(repeats))


def is_contiguous(data: Data) -> bool:
    return not footprint(data).repeats


def element_count(data: Data | None) -> Expr:
    return product(data.shape) if data else ZERO


def first_indices(data: Data) -> list[Expr]:
    starts = [subscript.start if isinstance(subscript, Span) else subscript for subscript in data.subscripts]
    return starts + [ZERO] * (len(data.extents) - len(starts))


def first_offset(data: Data) -> Expr:
    offset: Expr = ZERO
    for index, extent in zip(first_indices(data), data.extents, strict=True):
        offset = plus(times(offset, extent), index)
    return offset
