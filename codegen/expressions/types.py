"""The types of stored values. Expressions compute in BOOL, LONG, DOUBLE and STRING only."""

from dataclasses import dataclass
from enum import Enum

Bounds = tuple[int, int]

INT_BOUNDS: Bounds = (-(2**31), 2**31 - 1)
LONG_BOUNDS: Bounds = (-(2**63), 2**63 - 1)
NONE = INT_BOUNDS[0]  # the peer `none`: it fits an int, and no arithmetic on ranks yields it by accident
MAX_RANKS = 2**24
MAX_ELEMENTS = INT_BOUNDS[1]  # MPI counts are ints
MAX_DIMENSIONS = 6


class Scalar(Enum):
    BOOL = "bool"
    CHAR = "char"
    INT = "int"
    LONG = "long"
    FLOAT = "float"
    DOUBLE = "double"
    STRING = "string"

    def __str__(self) -> str:
        return self.value

    @property
    def is_real(self) -> bool:
        return self in (Scalar.FLOAT, Scalar.DOUBLE)

    @property
    def is_whole(self) -> bool:
        return self in (Scalar.CHAR, Scalar.INT, Scalar.LONG)

    @property
    def computed(self) -> "Scalar":
        """The type that a stored value has within an expression."""
        return Scalar.DOUBLE if self.is_real else Scalar.LONG if self.is_whole else self

    @property
    def bounds(self) -> Bounds:
        return {Scalar.BOOL: (0, 1), Scalar.CHAR: (0, 255), Scalar.INT: INT_BOUNDS}.get(self, LONG_BOUNDS)


STORABLE = {str(scalar): scalar for scalar in Scalar if scalar.is_whole or scalar.is_real}


@dataclass(frozen=True)
class Field:
    name: str
    element: "Element"
    shape: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return self.name


Element = Scalar | Record


def within(inner: Bounds, outer: Bounds) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
