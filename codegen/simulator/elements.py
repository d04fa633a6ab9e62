"""The elements of messages, as a trace names and measures them."""

import math
from collections import Counter

from codegen.expressions.types import Element, Record, Scalar
from codegen.targets.datatypes import BASIC

_BYTES = {Scalar.CHAR: 1, Scalar.INT: 4, Scalar.LONG: 8, Scalar.FLOAT: 4, Scalar.DOUBLE: 8}


def datatype_of(element: Element | None) -> tuple[str, int]:
    """Its name and its bytes, without padding."""
    if element is None:
        return "MPI_BYTE", 1
    scalars = _scalars(element)
    size = sum(_BYTES[scalar] * number for scalar, number in scalars.items())
    if isinstance(element, Record):
        return ", ".join(f"{number} MPI_{BASIC[scalar]}" for scalar, number in scalars.items()), size
    return f"MPI_{BASIC[element]}", size


def _scalars(element: Element) -> Counter[Scalar]:
    if isinstance(element, Scalar):
        return Counter([element if element in _BYTES else Scalar.INT])
    found: Counter[Scalar] = Counter()
    for field in element.fields:
        found.update({scalar: number * math.prod(field.shape) for scalar, number in _scalars(field.element).items()})
    return found
