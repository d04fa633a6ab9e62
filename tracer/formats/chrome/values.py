"""Numbers and names from JSON values, which may be of any type."""

from decimal import Decimal
from typing import Any

from tracer.trace import NONE

_LARGEST = 1 << 52  # microseconds; as nanoseconds, two such still add up within 64 bits


class Unusable(Exception):
    """An event lacks what it needs."""


def number(value: Any, largest: int = _LARGEST) -> int | Decimal:
    try:
        if type(value) is str and len(value) < 60:
            value = Decimal(value)
        if type(value) in (int, Decimal) and -largest < value < largest:
            return value  # type: ignore[no-any-return]
    except ArithmeticError:
        pass
    raise Unusable


def nanoseconds(microseconds: Any) -> int:
    return round(number(microseconds) * 1000)


def whole(args: dict[str, Any], *keys: str, otherwise: int = NONE, beyond: int = 1 << 31) -> int:
    """The first of these that is a count."""
    for key in keys:
        if type(value := args.get(key)) is int and 0 <= value < beyond:
            return value
    return otherwise


def label(value: Any) -> str:
    text = str(value)[:500] if type(value) in (str, int, Decimal) else ""
    return text if text.isascii() else text.encode(errors="replace").decode()


def mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}
